"""A stored file that is gone, cut short, or holds another picture."""

import json
from pathlib import Path

import pytest
from PIL import Image
from support.careless_painter import colours_of, encode, ground, with_discs
from support.hardship import assert_refused, contents
from support.served import SHOPS

HARMS = {
    "gone": Path.unlink,
    "emptied": lambda path: path.write_bytes(b""),
    "swapped": lambda path: path.write_bytes(encode(with_discs(ground((128, 128)), ["purple"]))),
}


@pytest.fixture(params=HARMS)
def damage(request, veduta):
    """Harms every blob of a kind, and gives a function that restores them, as from a backup."""

    def harm(kind="png"):
        backup = {path: path.read_bytes() for path in (veduta.folder / "home" / "blobs").rglob(f"*.{kind}")}
        for path in backup:
            HARMS[request.param](path)
        return lambda: [path.write_bytes(data) for path, data in backup.items()]

    return harm


def colours(manifest):
    return [colours_of(Image.open(image["path"])) for image in manifest["images"]]


def test_show_gives_no_path_to_a_damaged_picture(veduta, painter, damage):
    # Without the output folder's copy, the manifest points into the store.
    Path(veduta.make("a red ball")["images"][0]["path"]).unlink()
    restore = damage()
    assert_refused(veduta("show", "last", "--json"), 1, "damaged or gone", "backup")
    assert veduta.events("last")[-1]["event"] == "ended"
    restore()
    assert colours(veduta.json("show", "last", "--json")) == [{"red"}]


def test_a_damaged_pdf_does_not_replace_the_good_one_in_the_output_folder(veduta, library, damage):
    veduta.make(SHOPS, "-o", "out")
    before = contents(veduta.folder / "out")
    damage("pdf")
    assert_refused(veduta("show", "last", "-o", "out"), 1, ".pdf is damaged or gone", "backup")
    assert contents(veduta.folder / "out") == before


def test_resume_sends_no_damaged_reference_and_goes_on_once_it_is_restored(veduta, painter, damage):
    story = "A story. Panel 1: a red ball. Panel 2: a blue ball."
    assert veduta.make(story, "--max-paints", 1)["stopped"] == "paint_cap"
    restore = damage()
    assert_refused(veduta("resume", "last", "--max-paints", 2), 1, "damaged or gone", "backup")
    assert len(painter.orders) == 1
    restore()
    assert colours(veduta.json("resume", "last", "--max-paints", 2, "--json")) == [{"red"}, {"blue"}]
    assert len(painter.orders) == 2


def test_revise_edits_no_damaged_picture_and_goes_on_once_it_is_restored(veduta, painter, damage):
    veduta.make("a red ball")
    restore = damage()
    assert_refused(veduta("revise", "last", "Add a blue ball"), 1, "damaged or gone", "veduta resume")
    assert len(painter.orders) == 1
    restore()
    assert colours(veduta.json("resume", "last", "--json")) == [{"red", "blue"}]


def test_a_damaged_cast_picture_is_not_painted_from_and_is_mended_by_saving_it_again(veduta, painter, damage):
    with_discs(ground((128, 128)), ["green"]).save(veduta.folder / "mara.png")
    veduta("cast", "save", "Mara", "-i", "mara.png")
    damage()
    assert_refused(veduta("make", "Mara with a red ball"), 1, "damaged or gone")
    veduta("cast", "save", "Mara", "-i", "mara.png", "--replace")
    assert veduta("resume", "last").returncode == 0
    assert [colours_of(image) for order in painter.orders for image in order.images] == [{"green"}]


def test_a_server_names_a_damaged_picture_and_serves_it_again_once_restored(veduta, painter, damage, launch):
    server = launch()
    manifest = server.make("a red ball")
    picture = server.picture(manifest)
    events = [json.loads(message["data"]) for message in server.stream(manifest["run"])]
    blob = next(event["blob"] for event in events if "blob" in event)
    restore = damage()
    answer = server.get(manifest["images"][0]["path"])
    assert answer.status_code == 500
    assert f"{blob} is damaged or gone" in answer.json()["error"]["message"]
    assert server.get(f"/api/blobs/{blob}").status_code == 404
    assert server.make("a blue ball")["images"]
    restore()
    assert server.picture(manifest) == picture
