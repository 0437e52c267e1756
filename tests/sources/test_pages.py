"""`read_page` on any address."""

import gzip
import itertools
import threading

import pytest
from support.research import ask, configure, html, pdf, swatch, texts
from support.server import HANG_UP, Reply

ARTICLE = """<nav>Home: 1 cm</nav><script>var wingspan = "2 cm"</script><h1>Grey heron</h1>
<h2>Diet</h2><p>It eats fish.</p>
<h2>Size</h2><p>Wingspan: 185&nbsp;cm<sup class="reference">[3]</sup></p><p hidden>Wingspan: 3 cm</p>
<footer>Call us: 4 cm</footer>"""


def read(veduta, site, reply, name="page", **arguments):
    site.pages[f"/{name}"] = reply
    return ask(veduta, "read_page", source=f"{site.url}/{name}", **arguments)


def typed(body, media_type, **headers):
    return Reply(body, headers={"Content-Type": media_type, **headers})


def test_a_focus_brings_its_section_without_the_pages_clutter(veduta, site):
    assert texts(read(veduta, site, html(ARTICLE), focus="wingspan")) == "Grey heron › Size\nWingspan: 185 cm"


def test_a_focus_that_the_page_lacks_brings_its_headings(veduta, site):
    answer = read(veduta, site, html(ARTICLE), focus="migration")
    assert answer["evidence"] == []
    assert "Diet; Size" in answer["observation"]


FORMS = {
    "pdf": typed(pdf(["Grey heron", "", "Wingspan: 185 cm"]), "application/pdf"),
    "pdf as a download": typed(pdf(["Grey heron"], ["Wingspan: 185 cm"]), "application/octet-stream"),
    "csv": typed("Name,Wingspan\nGrey heron,185 cm\nEgret,95 cm\n", "text/csv"),
    "text": typed("Grey heron\n\nWingspan: 185 cm\n", "text/plain"),
    "html with no type": Reply(f"<!DOCTYPE html><html><body>{ARTICLE}</body></html>"),
    "gzip": typed(gzip.compress(ARTICLE.encode()), "text/html", **{"Content-Encoding": "gzip"}),
    # ASP.NET wraps the whole page in a form, and old sites lay it out in a table.
    "html in a form": html(f"<form><table><tr><td>{ARTICLE}</td></tr></table></form>"),
}


@pytest.mark.parametrize("reply", FORMS.values(), ids=FORMS)
def test_a_page_is_read_in_whatever_form_it_comes(veduta, site, reply):
    found = texts(read(veduta, site, reply, focus="wingspan"))
    assert "Wingspan: 185 cm" in found.split("\n")


@pytest.mark.parametrize(("text", "charset"), [("翼展：185厘米", "gbk"), ("Price: £5 ½", "windows-1252")])
def test_a_page_is_read_in_the_encoding_that_it_declares(veduta, site, text, charset):
    reply = typed(f"<p>{text}</p>".encode(charset), f"text/html; charset={charset}")
    assert text.replace("：", ": ") in texts(read(veduta, site, reply))


def test_the_row_in_focus_is_found_in_a_long_table(veduta, site):
    rows = "".join(f"<tr><td>Pond {n}x<td>{n} m<td>Velm" for n in range(500))
    table = f"<table><tr><th>Name<th>Depth<th>Region{rows}<tr><td>Orma<td>84 m<td>Velm</table>"
    assert "Depth: 84 m" in read(veduta, site, html(table), focus="Orma depth")["evidence"][0]["text"]


def test_a_long_page_gives_a_short_observation(veduta, site):
    answer = read(veduta, site, html("<p>The heron stands still in the shallow water. </p>" * 8000))
    assert answer["evidence"]
    assert len(answer["observation"]) < 10_000


def test_a_redirect_is_followed_and_the_page_is_cached(veduta, site):
    site.pages["/new"] = html(ARTICLE)
    for _ in range(2):
        assert "185 cm" in texts(read(veduta, site, Reply(status=301, headers={"Location": "/new"})))
    assert [request.path for request in site.requests] == ["/page", "/new"]


FAILURES = {
    "missing": (lambda: Reply(status=404), "404"),
    "loop": (lambda: Reply(status=302, headers={"Location": "/page"}), "redirects too often"),
    "hang-up": (lambda: HANG_UP, "Cannot read"),
    "picture": (lambda: typed(swatch("red"), "image/png"), "not text"),
    "scan": (lambda: typed(pdf([]), "application/pdf"), "no text layer"),
    "declared too large": (
        lambda: Reply(iter([b"x"]), headers={"Content-Length": str(1 << 30)}),
        "over 25 MB",
    ),
    "endless": (lambda: Reply(itertools.repeat(b"x" * 65536)), "over 25 MB"),
    "large when unpacked": (
        lambda: typed(gzip.compress(bytes(26 << 20), 1), "text/html", **{"Content-Encoding": "gzip"}),
        "over 25 MB",
    ),
}


@pytest.mark.parametrize(("reply", "reason"), FAILURES.values(), ids=FAILURES)
def test_a_page_that_cannot_be_read_says_why(veduta, site, reply, reason):
    answer = read(veduta, site, reply())
    assert (answer["ok"], answer["evidence"]) == (False, [])
    assert reason in answer["observation"]


def test_a_server_that_drips_is_given_up_on(veduta, site):
    configure(veduta, allow=[site.url], timeout_seconds=1)
    over = threading.Event()

    def drip():
        while not over.wait(0.1):
            yield b"x"

    answer = read(veduta, site, Reply(drip()))
    over.set()
    assert "took too long" in answer["observation"]
