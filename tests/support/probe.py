"""Reads the two-digit number on the picture that a vision model is probed with.

The probe has one typeface, so matching its digits is exact, where Tesseract misreads some numbers.
"""

from PIL import Image

# Bold Inter, with each digit stretched to fill its cell.
DIGITS = """
..####..  ...#####  ..####..  ..####..  ....###.  #######.  ..####..  ########  ..####..  ..####..
.######.  ########  .######.  .######.  ...####.  #######.  .######.  ########  .######.  .######.
###..###  ###.####  ##....##  ##....##  ...####.  ##......  .#....##  .....###  ##...###  ##...###
##....##  ....####  ##....##  .....##.  ..##.##.  ##.###..  ##..#...  .....##.  .##..##.  ##....##
##....##  ....####  .....###  ...####.  .##..##.  #######.  #######.  ....##..  ..####..  ###..###
##....##  ....####  ....###.  ...####.  ##...##.  ##....##  ###..###  ...###..  .######.  .#######
##....##  ....####  ...###..  ......##  ########  ......##  ##....##  ...##...  ##....##  ...#..##
###..###  ....####  .###....  ##....##  ########  ##....##  ###...##  ..###...  ##....##  ##...##.
.######.  ....####  ########  .#######  .....##.  .######.  .######.  ..##....  ########  .######.
..####..  ....####  ########  ..####..  .....##.  ..####..  ..####..  .##.....  ..####..  ..####..
"""
ROWS = [line.split() for line in DIGITS.strip().split("\n")]
CELL = (len(ROWS[0][0]), len(ROWS))
TEMPLATES = [[255 * (mark == "#") for mark in "".join(rows)] for rows in zip(*ROWS, strict=True)]


def digit_in(ink: Image.Image) -> int:
    cells = ink.crop(ink.getbbox()).resize(CELL, Image.Resampling.BOX).tobytes()
    distances = [sum((a - b) ** 2 for a, b in zip(cells, each, strict=True)) for each in TEMPLATES]
    return distances.index(min(distances))


def number_in(picture: Image.Image) -> int:
    ink = picture.convert("L").point(lambda level: 255 * (level < 128))
    ink = ink.crop(ink.getbbox())
    width, height = ink.size
    columns = ink.resize((width, 1), Image.Resampling.BOX).tobytes()
    # Kerning leaves no blank column in a pair such as 74, so the cut goes where there is least ink.
    cut = min(range(width // 4, width * 3 // 4), key=columns.__getitem__)
    return 10 * digit_in(ink.crop((0, 0, cut, height))) + digit_in(ink.crop((cut, 0, width, height)))
