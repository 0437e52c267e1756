"""Products and logos stay themselves."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from support.careless_painter import colours_of, ground
from support.chat_mocks import read
from support.deliveries import changed_outside, checks, notes, pdf_text, picture, pixels
from support.flyers import bottle, font, texture

REQUEST = 'Put this bottle on a kitchen counter, titled "Pure"'


def glass(image):
    return abs(pixels(image)[..., :3] - (20, 90, 60)).max(axis=2) < 12


def label_of(image):
    rows, columns = np.nonzero(glass(image))
    top, bottom = rows.min(), rows.max()
    label = image.crop(
        (columns.min() + 8, top + (bottom - top) * 0.5, columns.max() - 8, top + (bottom - top) * 0.8)
    )
    return read(label.resize((300, 250), Image.BICUBIC), 6).split()


def on_a_table():
    photo = texture((300, 480))
    photo.paste(bottle(None), mask=bottle(None))
    return photo


@pytest.mark.parametrize("photo", ["plain", "alpha", "mask"])
def test_a_product_is_cut_out_and_stands_on_its_shadow(make, save, painter, photo):
    painter.script = [Image.new("RGB", (768, 512), (190, 170, 140))]
    options = {
        "plain": lambda: ["-i", save(bottle())],
        "alpha": lambda: ["-i", save(bottle(None))],
        "mask": lambda: [
            "--lock",
            save(on_a_table()),
            "--lock-mask",
            save(bottle(None).getchannel("A"), "mask.png"),
        ],
    }[photo]()
    manifest = make(REQUEST, *options, size="768x512")
    result = picture(manifest)
    assert (manifest["status"], label_of(result), pdf_text(manifest)) == (
        "passed",
        ["ALPINE", "WATER"],
        "Pure",
    )
    assert [order.images for order in painter.orders] == [[]]
    rows, columns = np.nonzero(glass(result))
    # Beside its neck the painting shows, and under its foot that is darker.
    assert list(pixels(result)[rows.min() + 10, columns.min() + 5, :3]) == [190, 170, 140]
    assert pixels(result)[rows.max() + 3, round(columns.mean()), 0] < 160


def test_repairs_and_later_edits_work_behind_it(veduta, make, save, painter):
    painter.drops, painter.tint = ("red",), (10, 10, 10)
    first = make("Put this bottle beside a red ball", "-i", save(bottle()), size="768x512")
    second = veduta.json("revise", first["run"], "Add a yellow ball", "--json", "--seed", 2)
    assert (len(painter.orders), colours_of(picture(second))) == (3, {"red", "yellow"})
    assert not any(glass(image).any() for order in painter.orders for image in order.images)
    assert (glass(picture(first)) != glass(picture(second))).sum() < glass(picture(second)).sum() / 100


def test_it_is_set_on_the_users_photo_with_no_painter(edit, save, painter):
    source = ground((768, 512))
    manifest = edit(
        save(source), "Put this bottle here", "-i", save(bottle(), "bottle.png"), region=(400, 60, 250, 400)
    )
    assert (label_of(picture(manifest)), painter.orders) == (["ALPINE", "WATER"], [])
    assert changed_outside(source, picture(manifest), (380, 60, 290, 452)) == 0


def test_a_logo_loses_its_ground_and_casts_no_shadow(edit, save):
    logo, source = Image.new("RGB", (400, 200), "white"), Image.new("RGB", (768, 512), (200, 220, 240))
    ImageDraw.Draw(logo).text((200, 100), "OBO", "navy", font(150, "Noto Sans:bold"), "mm")
    result = pixels(
        picture(edit(save(source), "Add our logo at the bottom left", "-i", save(logo, "logo.png")))
    )
    rows, columns = np.nonzero((result[..., :3] != (200, 220, 240)).any(axis=2))
    assert rows.min() > 380 and columns.max() < 220 and result[..., 0].max() == 200


def test_lettering_in_a_reference_is_expected_and_must_stay(make, save, painter):
    labelled, blank = ground((768, 512)), ground((768, 512))
    labelled.paste(bottle(None), (100, 0), bottle(None))
    blank.paste((20, 90, 60), (160, 130, 340, 450))
    painter.script = [blank, labelled]
    manifest = make(REQUEST, "-i", save(on_a_table(), "bottle.png"), size="768x512")
    assert (manifest["status"], len(painter.orders)) == ("passed", 2)
    assert "It has the lettering of bottle.png" in checks(manifest, "pass")


def test_the_best_draft_is_never_one_that_lost_the_label(make, save, painter):
    labelled = ground((768, 512))
    labelled.paste(bottle(None), (400, 0), bottle(None))
    painter.script = [labelled, ["red", "blue"]]
    manifest = make(
        "This bottle with a red ball. There is a blue ball", "-i", save(on_a_table()), size="768x512"
    )
    assert len(painter.orders) > 1 and glass(picture(manifest)).any()


def test_a_busy_ground_is_said_to_need_a_mask(make, save):
    assert "--lock-mask" in notes(make("On a shelf", "--lock", save(on_a_table())))


def test_following_the_advice_keeps_the_labels(agent):
    run = agent("A labelled cell", "--vision", "none", size="768x512")
    run.plan("It is a cell")
    bare = run.paint()
    run.accept(bare)
    labels = run.compose(layout="labels", image=bare, items=[{"subject": "Nucleus", "at": [0.4, 0.5]}])["id"]
    answer = run("paint", jobs=[{"slot": "a", "prompt": "", "base": bare, "overlay": labels}])
    assert f"accept {answer['evidence'][0]['id']}" in answer["observation"]
    assert "Nucleus" in pdf_text(run.finish(bare))


def test_a_plain_background_is_removed_with_no_painter(edit, save, painter):
    result = pixels(picture(edit(save(bottle()), "Remove the background")))
    assert (result[10, 10, 3], list(result[240, 150]), painter.orders) == (0, [255] * 4, [])


def test_a_logo_keeps_off_the_words_and_can_be_moved_and_removed(veduta, edit, save, painter):
    source = Image.new("RGB", (768, 512), "white")
    ImageDraw.Draw(source).text((590, 80), "Summer Fair", "black", font(60), "rs")
    logo = save(Image.new("RGBA", (300, 100), (20, 90, 60)), "logo.png")
    placed = edit(save(source), "Add our logo at the top right", "-i", logo)
    assert placed["status"] == "passed" and np.nonzero(glass(picture(placed)))[1].min() > 590
    moved = veduta.json("revise", placed["run"], "Move the logo to the bottom left", "--json")
    rows, columns = np.nonzero(glass(picture(moved)))
    assert rows.min() > 400 and columns.max() < 220
    gone = veduta.json("revise", placed["run"], "Remove the logo", "--json")
    assert (changed_outside(source, picture(gone)), painter.orders) == (0, [])
