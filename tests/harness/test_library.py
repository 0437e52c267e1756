"""Indexing, search, and what ties a picture to a subject."""

import io
import os
import sqlite3
from contextlib import closing

import pytest
from PIL import Image
from support.desk import square, write_library
from support.program import LIBRARIES

TOWERS = {"arden.md": "# Arden\n\n- Height: 42 m\n", "brill.md": "# Brill\n\n- Height: 17 m\n"}


def search(veduta, library, query, tool="search_text"):
    return veduta.step(veduta.start("Look it up", "--library", library), tool, queries=[query])


def found(veduta, library, query):
    return "\n".join(passage["text"] for passage in search(veduta, library, query)["evidence"])


@pytest.fixture
def towers(veduta):
    library = write_library(veduta.folder / "towers", TOWERS)
    assert "42 m" in found(veduta, library, "Arden height")
    return library


def test_only_a_changed_file_is_read_again(veduta, towers):
    # A mark left in the index lasts only as long as its file is not read again.
    index = min((veduta.folder / "home" / "libraries").rglob("*.sqlite"), key=lambda file: len(file.parts))
    with closing(sqlite3.connect(index)) as database, database:
        database.execute("UPDATE records SET body = replace(body, ' m\"', ' marks\"')")
    (towers / "brill.md").write_text("# Brill\n\n- Height: 18 m\n")
    assert "18 m" in found(veduta, towers, "Brill height")
    assert "42 marks" in found(veduta, towers, "Arden height")


def test_a_change_that_keeps_size_and_time_is_seen(veduta, towers):
    page = towers / "arden.md"
    before = page.stat()
    page.write_text(TOWERS["arden.md"].replace("42", "43"))
    os.utime(page, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "43 m" in found(veduta, towers, "Arden height")


def test_a_deleted_file_is_forgotten_and_a_new_one_is_found(veduta, towers):
    (towers / "arden.md").unlink()
    write_library(towers, {"more/corve.txt": "Corve\n\nHeight: 9 m\n"})
    heights = found(veduta, towers, "height")
    assert ("42 m" in heights, "17 m" in heights, "9 m" in heights) == (False, True, True)
    assert sorted(path.name for path in towers.iterdir()) == ["brill.md", "more"]


def test_a_single_file_is_a_library(veduta, towers):
    heights = found(veduta, towers / "brill.md", "height")
    assert ("42 m" in heights, "17 m" in heights) == (False, True)


def test_broken_files_and_a_loop_of_links_do_not_hide_the_rest(veduta, towers):
    write_library(towers, {"noise.md": bytes(range(256)), "empty.csv": "", "arden.png": b"\x89PNG broken"})
    (towers / "loop").symlink_to(towers)
    assert "42 m" in found(veduta, towers, "Arden height")
    assert search(veduta, towers, "Arden", "search_images")["evidence"] == []


def test_a_passage_keeps_its_title_and_headings_or_its_row_and_column(veduta):
    files = {
        "a.md": "# Arden\n\n## Shape\n\n### Spire\n\nIt is gilded.\n",
        "b.csv": '\ufeffName,Roof\r\nBrill,"slate, mossy"\r\n',
    }
    library = write_library(veduta.folder / "library", files)
    assert found(veduta, library, "gilding") == "Arden › Shape › Spire\nIt is gilded."
    assert found(veduta, library, "slate") == "Brill\nName: Brill\nRoof: slate, mossy"


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("黄河的发源地在哪里", "黄河"),
        ("扬子江", "长江"),
        ("唐古拉", "长江"),
        ("成都", "四川"),
        ("广东GDP", "广东"),
    ],
)
def test_chinese_is_searched_without_spaces(veduta, query, title):
    assert found(veduta, LIBRARIES / "rivers-zh", query).startswith(title)


@pytest.mark.parametrize("query", ["zebra", '" OR * NEAR(', "title:zebra -", "🦓"])
def test_a_query_that_matches_nothing_says_so(veduta, towers, query):
    answer = search(veduta, towers, query)
    assert (answer["ok"], answer["evidence"]) == (True, [])
    assert "Nothing found" in answer["observation"]


def test_a_search_that_leaves_matches_out_says_so(veduta):
    table = "Name,Height\n" + "".join(f"Tower {number},{number} m\n" for number in range(30))
    answer = search(veduta, write_library(veduta.folder / "library", {"towers.csv": table}), "height")
    assert len(answer["evidence"]) < 30
    assert "Cut" in answer["observation"] and "query" in answer["observation"]


def test_read_page_cannot_leave_the_library(veduta, towers):
    (veduta.folder / "private.md").write_text("# Private\n\n- Code: swordfish\n")
    run = veduta.start("Look it up", "--library", towers)
    answer = veduta.step(run, "read_page", source=["../private.md", str(veduta.folder / "private.md")])
    assert "swordfish" not in str(answer)


def red(name):
    if name.endswith(".svg"):
        return square("red")
    file = io.BytesIO()
    Image.new("RGB", (256, 256), "red").save(file, Image.registered_extensions()[os.path.splitext(name)[1]])
    return file.getvalue()


@pytest.mark.parametrize(
    ("picture", "pages"),
    [
        ("p/1.png", {"arden.md": "# Arden\n\n![](p/1.png)\n\nOld.\n"}),
        ("p/1 b.png", {"a/arden.md": "# Arden\n\n![](../p/1%20b.png)\n\nOld.\n"}),
        ("p/1.jpg", {"towers.csv": "Name,Photo\nArden,p/1.jpg\nBrill,p/2.svg\n"}),
        ("p/1.webp", {"album.md": "# Album\n\n![Arden at dusk](p/1.webp)\n\n![Brill](p/2.svg)\n"}),
        ("p/arden_tower.svg", {}),
    ],
    ids=["page", "escaped-link", "row", "caption", "file-name"],
)
def test_a_picture_is_tied_to_its_subject(veduta, picture, pages):
    library = write_library(veduta.folder / "l", {picture: red(picture), "p/2.svg": square("blue"), **pages})
    [hit] = search(veduta, library, "Arden", "search_images")["evidence"]
    assert Image.open(hit["path"]).convert("RGB").getpixel((9, 9)) == pytest.approx((255, 0, 0), abs=4)


@pytest.mark.parametrize("query", ["granite belfry", "granite belfry zeppelin"])
def test_a_rare_word_is_found_among_thousands_of_rows_with_a_common_one(veduta, query):
    table = "Name,Note\n" + "".join(f"Tower {number},granite wall\n" for number in range(2500))
    files = {"towers.csv": table + "Zorn,granite belfry\nYarm,timber belfry\n"}
    text = found(veduta, write_library(veduta.folder / "many", files), query)
    assert "Zorn" in text and "wall" not in text
    assert ("Yarm" in text) == ("zeppelin" in query)
