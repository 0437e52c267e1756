"""An edit changes what was asked, and not a pixel more."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from support.careless_painter import COLOURS, colours_of, ground, with_discs
from support.deliveries import changed_outside, checks, notes, picture, pixels

HOLE = (96, 64, 64, 64)


def grid(size):
    sheet = ground(size)
    pen = ImageDraw.Draw(sheet)
    for at in range(0, max(size), 50):
        pen.line((at, 0, at, size[1]), fill=(60, 60, 60), width=4)
        pen.line((0, at, size[0], at), fill=(60, 60, 60), width=4)
    return sheet


@pytest.mark.parametrize(
    "habits",
    [
        {"shift": (6, 0), "zoom": 1.02},
        {"shift": (-9, 7)},
        {"zoom": 0.96},
        {"tint": (18, 4, -15)},
        {"shift": (5, -4), "zoom": 1.04, "tint": (-14, 0, 12), "repaints": True},
    ],
    ids=lambda habits: "+".join(habits),
)
def test_shift_zoom_and_tint_are_taken_out(edit, save, painter, habits):
    vars(painter).update(habits)
    source = grid((1001, 751))
    source.paste(COLOURS["red"], (680, 160, 800, 280))
    region = (620, 100, 240, 240)
    manifest = edit(save(source), "Make the square blue", region=region)
    assert (manifest["status"], notes(manifest)) == ("passed", "")
    assert changed_outside(source, picture(manifest), region) == 0
    result = pixels(picture(manifest))[..., :3]
    rows, columns = np.nonzero(abs(result - COLOURS["blue"]).max(axis=2) < 60)
    assert [columns.min(), rows.min(), columns.max(), rows.max()] == pytest.approx(
        [680, 160, 799, 279], abs=2.5
    )
    assert list(result[220, 740]) == pytest.approx(COLOURS["blue"], abs=7)
    # The ground above the square, which the painter should have left alone.
    assert abs((result - pixels(source)[..., :3])[115:140, 660:840].mean(axis=(0, 1))).max() < 3


def test_a_painting_that_cannot_be_aligned_is_used_and_said_to_be(edit, save, painter):
    source = grid((384, 256))
    painter.script = [Image.new("RGB", source.size, COLOURS["blue"])]
    manifest = edit(save(source), "Add a blue square", region=HOLE)
    assert "could not be aligned" in notes(manifest)
    assert changed_outside(source, picture(manifest), HOLE) == 0
    assert colours_of(picture(manifest)) == {"blue"}


def test_five_chained_edits_leave_the_rest_identical(edit, save, painter):
    vars(painter).update(shift=(4, -3), zoom=1.02, tint=(10, 0, -10), repaints=True)
    source = grid((401, 263))
    path, regions = save(source), [(10 + 76 * n, 20 + 35 * n, 70, 70) for n in range(5)]
    for colour, region in zip(COLOURS, regions, strict=False):
        before = Image.open(path)
        path = edit(path, f"Add a {colour} square", region=region)["images"][0]["path"]
        assert changed_outside(before, Image.open(path), region) == 0
    assert changed_outside(source, Image.open(path), *regions) == 0
    assert len(colours_of(Image.open(path))) == 5


@pytest.mark.parametrize(
    ("mode", "closed", "hole"), [("RGBA", "white", (0, 0, 0, 0)), ("L", "black", 255)], ids=["alpha", "white"]
)
def test_a_mask_of_either_kind_protects_all_but_its_hole(edit, save, painter, mode, closed, hole):
    painter.repaints = True
    source, mask = grid((384, 256)), Image.new(mode, (384, 256), closed)
    ImageDraw.Draw(mask).ellipse((96, 64, 159, 127), fill=hole)
    manifest = edit(save(source), "Add a blue square", "--mask", save(mask, "mask.png"))
    protected = (pixels(mask) == pixels(mask)[0, 0]).all(axis=2)
    assert (pixels(picture(manifest)) == pixels(source))[protected].all()
    assert manifest["status"] == "passed"


def test_the_report_shows_what_the_mask_lets_change(edit, save, tmp_path):
    mask = Image.new("L", (384, 256))
    mask.paste(255, (96, 64, 160, 128))
    edit(save(grid((384, 256))), "Add a blue square", "--mask", save(mask, "mask.png"), "-o", "out")
    assert "What could change" in (tmp_path / "out/report.html").read_text()


def test_transparent_pixels_outside_the_region_keep_their_values(edit, save):
    source = grid((384, 256)).convert("RGBA")
    source.putalpha(
        Image.linear_gradient("L").resize(source.size).point(lambda value: max(0, 300 - 2 * value))
    )
    manifest = edit(save(source), "Add a blue square", region=HOLE)
    assert changed_outside(source, picture(manifest), HOLE) == 0


def test_a_large_picture_keeps_its_size_and_the_painter_sees_the_region_close_up(edit, save, painter):
    source, region = ground((4000, 600)), (3500, 200, 200, 200)
    manifest = edit(save(source), "Add a blue square", "--vision", "none", region=region)
    assert changed_outside(source, picture(manifest), region) == 0
    assert abs(pixels(picture(manifest))[300, 3600, :3] - COLOURS["blue"]).max() < 8
    assert (np.asarray(painter.orders[0].mask)[..., 3] == 0).any(axis=0).sum() > 200 * 768 / 4000 * 1.5


def test_an_edit_that_changed_nothing_fails(edit, save, painter):
    painter.script = [grid((384, 256))]
    manifest = edit(save(painter.script[0]), "Add a square", "--vision", "none", region=HOLE)
    assert list(checks(manifest, "fail")) == ["The region has changed"]


def test_the_vision_model_locates_a_local_change(edit, save, painter, vision):
    vision.before = lambda question: "[250, 250, 500, 500]" if "WHOLE" in question.text else None
    painter.repaints, source = True, grid((384, 256))
    manifest = edit(save(source), "Add a blue square")
    assert manifest["status"] == "passed"
    assert changed_outside(source, picture(manifest), (80, 50, 130, 90)) == 0


def test_a_change_to_the_whole_picture_is_left_whole(edit, save, painter):
    painter.tint, source = (-40, -40, 0), grid((401, 263))
    manifest = edit(save(source), "Make it night")
    assert "whole picture" in notes(manifest)
    assert (pixels(picture(manifest)) - pixels(source))[..., 0].mean() == pytest.approx(-40, abs=2)


def test_a_failed_edit_is_tried_again_from_the_input(edit, save, painter):
    painter.script = [["red"], ["blue"]]
    assert edit(save(ground((256, 256))), "Add a blue ball")["status"] == "passed"
    assert [colours_of(order.images[0]) for order in painter.orders] == [set(), set()]


def test_further_pictures_follow_the_one_to_edit(edit, save, painter):
    base, *others = (
        save(with_discs(ground((256, 256)), [name]), f"{n}.png") for n, name in enumerate(COLOURS)
    )
    edit(base, "Put both balls in", "-i", others[0], "-i", others[1])
    assert [colours_of(image) for image in painter.orders[0].images] == [{"red"}, {"green"}, {"blue"}]


@pytest.mark.parametrize("size", [(333, 333), (500, 281), (201, 463)])
@pytest.mark.parametrize("command", ["make", "edit"])
def test_any_size_comes_out_exact_and_discs_stay_round(make, edit, save, command, size):
    request, asked = "a green ball", "{}x{}".format(*size)
    if command == "make":
        result = picture(make(request, size=asked))
    else:
        result = picture(edit(save(ground((384, 256))), request, "--size", asked))
    disc = abs(pixels(result)[..., :3] - COLOURS["green"]).max(axis=2) < 35
    assert result.size == size
    assert disc.any(axis=0).sum() == pytest.approx(disc.any(axis=1).sum(), abs=2) != 0


@pytest.mark.parametrize(
    "options", [["--region", "300,0,100,100"], ["--mask", "small.png"], ["--mask", "shut.png"]]
)
def test_a_region_or_mask_that_cannot_be_used_costs_nothing(veduta, save, painter, options):
    save(Image.new("L", (10, 10), "white"), "small.png")
    save(Image.new("L", (384, 256)), "shut.png")
    done = veduta("edit", save(ground((384, 256))), "Add a ball", *options)
    assert (done.returncode, painter.orders) == (2, [])
