"""Any edit can be undone or redone by itself, and the rest stay."""

import random

import numpy as np
import pytest
from PIL import Image, ImageDraw
from support.careless_painter import COLOURS, colours_of, ground
from support.deliveries import changed_outside, checks, files, pdf_text, picture, pixels
from support.flyers import flyer, lines_of

LEFT, RIGHT = "20,80,90,90", "140,80,90,90"


@pytest.fixture
def revise(veduta):
    return lambda run, request, *options: veduta.json(
        "revise", run["run"], request, "--json", "--seed", 2, *options
    )


@pytest.fixture
def two_edits(edit, revise, save, without_tesseract):
    first = edit(save(ground((256, 256))), "Add a red hat", "--region", LEFT)
    return revise(first, "Repaint this part with a blue scarf", "--region", RIGHT)


def layers(manifest):
    return [layer["undone"] for layer in manifest["images"][0]["layers"]]


def test_undoing_the_price_keeps_the_later_date(edit, revise, save):
    run = edit(save(flyer("Saturday, June 5", "Tickets $49")), "Change $49 to $39", "--painter", "none")
    both = revise(run, "Change June 5 to June 12")
    undone = revise(both, "Undo the price")
    assert (lines_of(picture(undone)), layers(undone)) == (
        ["Saturday, June 12", "Tickets $49"],
        [True, False],
    )
    assert files(revise(undone, "Redo the price")) == files(both)
    unknown = revise(both, "Undo the moustache")
    assert unknown["status"] == "failed" and '1: Change "$49" to "$39"' in unknown["message"]


def test_a_second_brush_keeps_the_first(two_edits, revise, painter):
    assert (colours_of(picture(two_edits)), layers(two_edits)) == ({"red", "blue"}, [False, False])
    assert colours_of(picture(revise(two_edits, "Undo the hat"))) == {"blue"}
    assert len(painter.orders) == 2


@pytest.mark.parametrize(
    ("request_", "colours", "region"),
    [("Redo: green", {"red", "green"}, RIGHT), ("Redo the hat, cyan", {"cyan", "blue"}, LEFT)],
)
def test_another_try_keeps_its_mask_and_takes_a_short_instruction(
    two_edits, revise, painter, vision, request_, colours, region
):
    vision.before = lambda question: "Yes." if question.claim and not question.is_probe else None
    again = revise(two_edits, request_)
    assert (colours_of(picture(again)), len(painter.orders)) == (colours, 3)
    assert changed_outside(picture(two_edits), picture(again), tuple(map(int, region.split(",")))) == 0
    assert files(revise(again, "Undo")) == files(two_edits)


@pytest.mark.usefixtures("without_tesseract")
def test_an_edit_under_a_whole_repainting(edit, revise, save, painter):
    hat = edit(save(ground((256, 256))), "Add a red hat", "--region", "10,10,60,60")
    ball = revise(hat, "Add a blue ball")
    assert colours_of(picture(revise(ball, "Undo the hat"))) == {"blue"}
    painter.tint = (-40, -40, -40)
    haunted = revise(revise(hat, "Make it night", "--vision", "none"), "Undo the hat")
    assert haunted["status"] == "partial" and "layer 2" in str(checks(haunted, "unchecked"))


def test_new_words_and_new_art_are_undone_apart(make, revise, painter):
    first = make('A poster of a red ball, titled "Spring Fair"', size="384x256")
    run = revise(revise(first, "Change Spring to Summer"), "Add a blue ball")
    for request, title, colours in [
        ("Undo the ball", "Summer Fair", {"red"}),
        ("Undo summer", "Spring Fair", {"red", "blue"}),
    ]:
        undone = revise(run, request)
        assert (pdf_text(undone), colours_of(picture(undone))) == (title, colours)
    assert len(painter.orders) == 2


WORDS = {
    "price": "Change $49 to $1,395",
    "date": "Change June 5 to October 12",
    "name": 'Change "Anna" to "Priya"',
}


@pytest.mark.parametrize("seed", range(4))
def test_any_chain_is_its_surviving_edits_in_order(veduta, edit, revise, save, painter, seed):
    """The regions overlap, and the price and the date share a line."""
    rng, veduta.env["VEDUTA_VISION"] = random.Random(seed), "none"
    source = flyer("June 5, only $49", "With Anna", ground=Image.new("RGB", (768, 512), "white"))
    source.paste(ground((768, 240)), (0, 272))
    edits = [(request, []) for request in WORDS.values()] + [
        (f"Add a {colour} patch", ["--region", f"{rng.randint(20, 200)},{rng.randint(280, 340)},160,150"])
        for colour in ("red", "green", "blue")
    ]

    def fill_the_hole(order):
        hole = order.mask.getchannel("A").point(lambda alpha: 255 * (alpha < 128))
        painter.script = [
            Image.composite(
                Image.new("RGB", hole.size, COLOURS[order.prompt.split()[2]]),
                order.images[0].convert("RGB"),
                hole,
            )
        ]

    # A painter that ignores what is under its hole, so that painting again would give the same.
    painter.paint = lambda order: fill_the_hole(order) or painter.script.pop()

    def carried_out(run, request, options):
        return revise(run, request, *options) if run else edit(save(source), request, *options)

    rng.shuffle(edits)
    run, made, undone = None, [], set()
    for _ in range(9):
        standing = set(range(len(made))) - undone
        move = rng.choice(
            ["edit"] * 2 * (len(made) < len(edits)) + ["undo"] * bool(standing) + ["redo"] * bool(undone)
        )
        if move == "edit":
            made.append(edits[len(made)])
            run = carried_out(run, *made[-1])
        else:
            at = rng.choice(sorted(standing if move == "undo" else undone))
            undone ^= {at}
            run = revise(run, f"{move} layer {at + 1}")
        assert layers(run) == [at in undone for at in range(len(made))]
    assert len(painter.orders) == sum(bool(options) for _, options in made)

    afresh = None
    for own in (own for at, own in enumerate(made) if at not in undone):
        afresh = carried_out(afresh, *own)
    assert changed_outside(picture(afresh) if afresh else source, picture(run)) == 0


@pytest.mark.usefixtures("without_tesseract")
class TestWhatAnEditKeeps:
    @pytest.mark.parametrize("options", [["--region", "60,60,136,136"], []], ids=["region", "whole"])
    def test_transparency(self, edit, save, painter, options):
        source = Image.new("RGBA", (256, 256))
        source.paste(ground((100, 256)), (0, 0))
        source.paste(ground((256, 30), 1), (0, 0))

        def on_white(order):
            flat = Image.alpha_composite(
                Image.new("RGBA", order.size, "white"), order.images[0].convert("RGBA")
            )
            ImageDraw.Draw(flat).rectangle((85, 110, 140, 150), COLOURS["blue"])
            return flat.convert("RGB")

        painter.paint = on_white
        result = pixels(picture(edit(save(source), "Add a blue flag", *options)))
        assert result[160:, 104:, 3].max() == 0 and result[:, :96, 3].min() == 255
        assert list(result[130, 120]) == [*COLOURS["blue"], 255]
        assert painter.orders[0].background == "transparent"

    @pytest.mark.parametrize("ending", ["png", "jpg", "tiff"])
    def test_resolution(self, edit, revise, tmp_path, ending):
        ground((256, 256)).save(tmp_path / f"print.{ending}", dpi=(300, 300))
        run = revise(
            edit(f"print.{ending}", "Add a red hat", "--region", LEFT), "Add a blue hat", "--format", "jpg"
        )
        for kind in ("path", "jpg"):
            assert Image.open(run["images"][0][kind]).info["dpi"] == pytest.approx((300, 300), abs=0.01)

    def test_a_photo_comes_back_as_a_jpeg_without_its_place(self, edit, revise, painter, tmp_path):
        tags = Image.Exif()
        tags[0x0112], tags.get_ifd(0x8825)[1] = 6, "N"
        ground((384, 256)).save(tmp_path / "phone.jpg", exif=tags)
        run = revise(edit("phone.jpg", "Add a red hat", "--region", LEFT), "Save it as a JPEG")
        result = Image.open(run["images"][0]["jpg"])
        assert (result.format, result.size, dict(result.getexif()), len(painter.orders)) == (
            "JPEG",
            (256, 384),
            {},
            1,
        )
        assert b"trainedAlgorithmicMedia".lower() in result.info["xmp"].lower()
        assert np.abs(pixels(result) - pixels(picture(run))).mean() < 2
