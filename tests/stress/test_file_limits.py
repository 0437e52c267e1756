"""Files just past each stated limit, and small ones that would unfold past it."""

import gzip
import itertools
import zipfile
import zlib

import openpyxl
import pytest
from PIL import Image
from support.hardship import MB, assert_refused, sparse
from support.research import ask, colours, configure, html, swatch
from support.served import SHOPS
from support.server import Reply

SVG = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8"><rect width="8" height="8"/></svg>'


def packed(path, part, size):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(part, bytes(size))


def workbook_with_a_far_cell(path):
    """Ctrl+Down and a slip of the finger make this."""
    book = openpyxl.Workbook()
    book.active["A1"], book.active["AZ1048576"] = "Stall", "x"
    book.save(path)


def pdf_that_unpacks_to_a_gigabyte(path):
    packer = zlib.compressobj(wbits=-15)
    # After a full flush, a block stands alone and so can be repeated.
    block = packer.compress(b" " * MB) + packer.flush(zlib.Z_FULL_FLUSH)
    stream = b"\x78\x9c" + block * 1024 + packer.flush()
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Resources<<>>/Contents 4 0 R>>",
        b"<</Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (len(stream), stream),
    ]
    body, table = b"%PDF-1.4\n", b"xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    path.write_bytes(body + table + b"trailer<</Size 5/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % len(body))


# What the warning says, and how the file is written.
DOCUMENTS = {
    "large.md": ("over 100 MB; split it", lambda path: sparse(path, 100 * MB + 1)),
    "packed.docx": ("400 MB; split it", lambda path: packed(path, "word/document.xml", 400 * MB + 1)),
    "packed.xlsx": ("400 MB; split it", lambda path: packed(path, "xl/workbook.xml", 400 * MB + 1)),
    "packed.pdf": ("no text layer", pdf_that_unpacks_to_a_gigabyte),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_that_is_too_large_is_named_and_the_rest_of_the_library_is_used(veduta, library, name):
    said, write = DOCUMENTS[name]
    write(library / name)
    assert_refused(veduta("make", SHOPS), 0, f"{name} was skipped", said)


def test_a_cell_far_from_the_rest_does_not_keep_a_workbook_from_being_read(veduta, library):
    workbook_with_a_far_cell(library / "far cell.xlsx")
    done = veduta("make", SHOPS)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_library_of_over_a_million_files_is_refused(veduta, library):
    # Links to one folder are far cheaper to make than the files.
    (library / "0").mkdir()
    for number in range(1, 1001):
        (library / "0" / str(number)).touch()
        (library / str(number)).symlink_to("0")
    assert_refused(veduta("make", SHOPS), 2, "1000000 files", "smaller folder")


def flat(path, size, kind):
    Image.new("1", size).save(path, kind)


PICTURES = {
    "large.png": ("200 MB", lambda path: sparse(path, 200 * MB + 1, swatch("red"))),
    "wide.png": ("120 megapixels", lambda path: flat(path, (12_001, 10_000), "PNG")),
    "wide.jpg": ("120 megapixels", lambda path: flat(path, (12_001, 10_000), "JPEG")),
    "large.svg": ("20 MB", lambda path: path.write_bytes(SVG.ljust(20 * MB + 1))),
    "packed.svg": ("", lambda path: path.write_bytes(gzip.compress(b" " * MB) * 1024)),
}


@pytest.mark.parametrize("name", PICTURES)
def test_a_picture_that_is_too_large_is_refused_as_an_input_and_passed_over_in_a_library(
    veduta, painter, library, name
):
    said, write = PICTURES[name]
    path = library / f"heron {name}"
    write(path)
    assert_refused(veduta("edit", path, "Add a red ball"), 2, name, said)
    assert painter.orders == []
    (library / "heron.png").write_bytes(swatch("blue"))
    answer = ask(veduta, "search_images", queries=[f"heron {path.stem}"])
    assert name in answer["observation"] and said in answer["observation"]
    assert colours(ask(veduta, "search_images", queries=["heron"])) == [(0, 0, 255)]


def test_a_picture_from_a_stream_has_the_same_limit_as_one_from_a_file(veduta):
    assert_refused(veduta("start", "a fox", "--no-web", "-i", "/dev/zero"), 2, "200 MB")


def test_a_page_of_undeclared_length_is_cut_off_past_the_limit(veduta, serve):
    body = itertools.chain(itertools.repeat(b" " * MB, 25), [b"x"])
    site = serve(lambda _: Reply(body, headers={"Content-Type": "text/plain"}))
    configure(veduta, allow=[site.url])
    assert "over 25 MB" in ask(veduta, "read_page", source=site.url)["observation"]


@pytest.mark.parametrize(("redirects", "is_read"), [(5, True), (6, False)])
def test_five_redirects_are_followed_and_no_more(veduta, serve, redirects, is_read):
    def respond(request):
        left = int(request.path[1:])
        return Reply(status=302, headers={"Location": f"/{left - 1}"}) if left else html("<p>Depth: 84 m</p>")

    site = serve(respond)
    configure(veduta, allow=[site.url])
    answer = ask(veduta, "read_page", source=f"{site.url}/{redirects}")
    assert (answer["ok"], "redirect" in answer["observation"]) == (is_read, not is_read)
