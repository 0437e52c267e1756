"""An old poster's figures are read, looked up afresh and replaced, and the rest of it stays."""

import re

from PIL import Image, ImageDraw, ImageFont
from support.careless_painter import colours_of, ground, with_discs, with_words
from support.chat_mocks import read
from support.deliveries import changed_outside, picture
from support.program import SOLAR_SYSTEM

FIGURES, CORNER = (20, 200, 440, 290), (500, 240, 240, 240)


def old_poster():
    poster = with_words(ground((768, 512)), ["Our neighbours"])
    pen = ImageDraw.Draw(poster)
    pen.rectangle((40, 230, 440, 460), fill="white")
    pen.text((60, 270), "Mars 6,100 km\n\nVenus 11,900 km", font=ImageFont.load_default(40), fill="black")
    return poster


def test_an_old_poster_is_brought_up_to_date(agent, save, painter, vision):
    vars(painter).update(shift=(5, -3), zoom=1.02, tint=(8, 0, -8), repaints=True, garbles=True)
    poster, candidates = old_poster(), [with_discs(ground((256, 256)), [name]) for name in ("blue", "red")]
    inputs = [
        part for n, image in enumerate([poster, *candidates]) for part in ("-i", save(image, f"{n}.png"))
    ]
    request = "Update the diameters on this poster, and add whichever of the other two pictures is Mars"
    run = agent(request, *inputs, "--library", SOLAR_SYSTEM, size=None)

    old = run("inspect", images=["i1"], question="Which figures does it give?")["observation"]
    subjects = re.findall(r"(\w+) [\d,]+ km", old)
    assert subjects == ["Mars", "Venus"]
    items = []
    for subject in subjects:
        passage = run("read_page", source=subject, focus="diameter")["evidence"][0]
        value = re.search("Diameter: (.*)", passage["text"])[1]
        items.append(
            {"subject": subject, "facts": [{"label": "Diameter", "value": value, "source": passage["id"]}]}
        )
    vision.before = lambda q: ", ".join(colours_of(q.pictures[0])) if "What colour" in q.text else None
    colours = run("inspect", images=["i2", "i3"], question="What colour is the planet?")["observation"]
    mars = re.search(r"(i\d): red", colours)[1]

    figures = run.compose(layout="comparison", items=items, size="440x290")["id"]
    slots = [
        {"id": "figures", "goal": "new figures", "checkpoints": ['It reads "6,779 km" and "12,104 km"']},
        {"id": "mars", "goal": "add Mars", "after": "figures", "checkpoints": ["There is a red planet"]},
    ]
    run("plan", slots=slots)
    painter.script = [ground((768, 512))]
    updated = run.paint("Clear this area", slot="figures", base="i1", region=FIGURES, overlay=figures)
    run.accept(updated)
    painter.script = []
    final = run.paint(
        "Add the red planet", slot="mars", base=updated, region=CORNER, references=f"{mars}: Mars"
    )
    manifest = run.finish(final)

    result = picture(manifest)
    assert {check["verdict"] for check in manifest["images"][0]["checkpoints"]} == {"pass"}
    assert changed_outside(poster, result, FIGURES, CORNER) == 0
    text = read(result.crop((20, 200, 460, 490)).resize((880, 580), Image.BICUBIC))
    assert re.findall(r"[\d,]{5,}", text) == ["6,779", "12,104"]
    assert [(fact["value"], fact["source"].split("/")[-1]) for fact in manifest["facts"]] == [
        ("6,779 km", "mars.md"),
        ("12,104 km", "venus.md"),
    ]
    assert colours_of(painter.orders[-1].images[1]) == {"red"}
    assert "red" in colours_of(result.crop((500, 240, 740, 480)))
