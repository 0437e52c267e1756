"""Pictures of print size take other paths, for speed, and must come out the same."""

import subprocess

import numpy as np
import pytest
from PIL import Image, ImageDraw
from support.careless_painter import COLOURS, ground
from support.deliveries import changed_outside, checks, notes, pdf_text, picture, pixels

POSTER = 'A poster of a meadow, with the title "Open Day"'
LARGE = (3000, 2000)


def grainy(size):
    """It compresses as badly as a photo."""
    grain = np.random.default_rng(0).integers(-25, 25, (size[1], size[0], 3))
    return Image.fromarray((np.asarray(ground(size)) + grain).astype("uint8"))


def test_a_patch_that_was_painted_smaller_lands_in_its_place(edit, save, painter, without_tesseract):
    vars(painter).update(shift=(5, -4), zoom=1.03, tint=(-14, 0, 12), repaints=True)
    source = ground(LARGE)
    for at in range(0, 3000, 150):
        ImageDraw.Draw(source).rectangle((at, 0, at + 12, 2000), fill=(60, 60, 60))
        ImageDraw.Draw(source).rectangle((0, at, 3000, at + 12), fill=(60, 60, 60))
    region = (2100, 1100, 800, 800)
    manifest = edit(save(source), "Add a blue square", region=region)
    assert (manifest["status"], notes(manifest)) == ("passed", "")
    assert changed_outside(source, picture(manifest), region) == 0
    result = pixels(picture(manifest))[..., :3]
    rows, columns = np.nonzero(abs(result - COLOURS["blue"]).max(axis=2) < 60)
    edges = [columns.min(), rows.min(), columns.max(), rows.max()]
    assert edges == pytest.approx([2300, 1300, 2699, 1699], abs=7)
    assert list(result[1500, 2500]) == pytest.approx(COLOURS["blue"], abs=7)


def test_a_large_photo_is_delivered_whole_with_its_labels(edit, painter, tmp_path, without_tesseract):
    source = grainy(LARGE)
    source.save(tmp_path / "photo.png", compress_level=0, dpi=(240, 240))
    manifest = edit(tmp_path / "photo.png", "Add a blue square", region=(100, 100, 400, 400))
    picture(manifest).verify()
    info = picture(manifest).info
    assert info["dpi"] == pytest.approx((240, 240), abs=0.1)
    assert "compositeWithTrainedAlgorithmicMedia" in info["XML:com.adobe.xmp"]
    assert changed_outside(source, picture(manifest), (100, 100, 400, 400)) == 0


def test_a_large_painting_is_exact_in_the_png_and_light_in_the_pdf(make, painter, without_tesseract):
    painter.script = [art := grainy(LARGE)]
    manifest = make(POSTER, "--format", "svg", size="3000x2000")
    assert changed_outside(art, picture(manifest), (0, 1200, 3000, 800)) == 0
    assert pdf_text(manifest) == "Open Day"
    command = ["pdfimages", "-list", manifest["images"][0]["pdf"]]
    (listed,) = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[2:]
    assert {"3000", "2000", "jpeg"} <= set(listed.split())
    with open(manifest["images"][0]["path"].replace(".png", ".svg")) as svg:
        assert "data:image/jpeg" in svg.read()


def test_stray_words_are_found_on_a_painting_that_was_enlarged(make, painter):
    painter.scribbles = ("Harvst Festval",)
    manifest = make(POSTER, "--max-paints", 1, size="3000x2000")
    assert "Harvst" in checks(manifest, "fail")["The painting has no stray text"]
