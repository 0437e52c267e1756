"""Debian's MediaWiki on loopback, with TextExtracts and uploads. It has no Wikibase."""

import os
import re
import subprocess
import time

import pytest
from support.research import SMALL, ask, colours, installed, shown, swatch, texts, write

ARTICLES = {
    "Grey heron": (
        "The '''grey heron''' is a wading bird.<ref>A field guide</ref>\n\n"
        "== Size ==\nIts wingspan is 185&nbsp;cm.\n\n== Diet ==\nIt eats fish & frogs.\n"
        '{| class="wikitable"\n! Prey !! Share !! Season\n|-\n| Roach || 40% || Spring\n|}'
    ),
    "Ardea cinerea": "#REDIRECT [[Grey heron]]",
    "C++ & herons?": "A title with awkward marks.\n\n== Use ==\nIt counts 12 nests.",
    "苍鹭": "'''苍鹭'''是一种涉禽。\n\n== 体型 ==\n翼展为185厘米。",
}
SETTINGS = """
$wgServer = 'http://' . ($_SERVER['HTTP_HOST'] ?? '127.0.0.1');
$wgEnableUploads = true;
$wgUseImageMagick = false;
$wgUseInstantCommons = false;
$wgPingback = false;
$wgUploadDirectory = __DIR__ . '/images';
$wgUploadPath = '/images';
$wgCacheDirectory = __DIR__ . '/cache';
wfLoadExtensions(['TextExtracts', 'Cite']);
"""
ROUTER = """<?php
if (str_starts_with($_SERVER['REQUEST_URI'], '/images/')) readfile(__DIR__ . $_SERVER['REQUEST_URI']);
else return false;
"""


@pytest.fixture(scope="module")
def mediawiki(tmp_path_factory):
    root = installed("/usr/share/mediawiki", "mediawiki")
    folder = tmp_path_factory.mktemp("mediawiki")
    settings = folder / "LocalSettings.php"
    env = os.environ | {"MW_CONFIG_FILE": str(settings)}

    def maintain(script, *arguments):
        command = ["php", root / "maintenance" / f"{script}.php", *arguments]
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr

    places = ["--dbtype=sqlite", f"--dbpath={folder}", f"--confpath={folder}", "--scriptpath="]
    maintain("install", *places, "--server=http://127.0.0.1", "--pass=only-for-this-test", "Marsh", "Admin")
    write(settings, settings.read_text() + SETTINGS)
    maintain("importTextFiles", *(write(folder / f"{title}.txt", text) for title, text in ARTICLES.items()))
    maintain("importImages", write(folder / "upload" / "Grey heron wading.png", swatch("blue")).parent)
    maintain("runJobs")

    log = folder / "server.log"
    command = ["php", "-S", "127.0.0.1:0", "-t", root, write(folder / "router.php", ROUTER)]
    with log.open("w") as output, subprocess.Popen(command, env=env, stdout=output, stderr=output) as server:
        while not (address := re.search(r"http://127\.0\.0\.1:\d+", log.read_text())):
            assert server.poll() is None, log.read_text()
            time.sleep(0.05)
        yield address[0]
        server.terminate()


@pytest.fixture(autouse=True)
def pointed_at_it(veduta, mediawiki):
    veduta.env |= dict.fromkeys(["VEDUTA_WIKIPEDIA", "VEDUTA_COMMONS"], f"{mediawiki}/api.php")


def test_a_fact_goes_from_a_search_to_a_cited_sheet(veduta, mediawiki):
    run = veduta.start("The grey heron's wingspan", *SMALL)
    assert texts(veduta.step(run, "search_text", queries=["wading bird"])).endswith("is a wading bird.")
    passage = veduta.step(run, "read_page", source="t1", focus="wingspan")["evidence"][0]
    fact = {"label": "Wingspan", "value": "185 cm", "source": passage["id"]}
    items = [{"subject": "Grey heron", "facts": [fact]}]
    carrier = veduta.step(run, "compose", layout="profile", title="Grey heron", items=items)
    manifest = veduta.step(run, "finish", images=[carrier["evidence"][-1]["id"]])["manifest"]
    assert shown(manifest) == {"Grey heron": ["185 cm"]}
    assert manifest["facts"][0]["source"].startswith(mediawiki)
    # Wikipedia's licence is not this wiki's.
    assert "CC BY-SA" not in str(manifest["credits"])


@pytest.mark.parametrize(
    ("title", "focus", "expected"),
    [
        ("ardea cinerea", "diet", "Grey heron › Diet\nIt eats fish & frogs."),
        ("C++ & herons?", "nests", "C++ & herons? › Use\nIt counts 12 nests."),
        ("苍鹭", "翼展", "苍鹭 › 体型\n翼展为185厘米。"),
    ],
)
def test_an_article_is_read_by_its_title(veduta, title, focus, expected):
    assert texts(ask(veduta, "read_page", source=title, focus=focus)) == expected


def test_the_table_that_an_extract_drops_is_read_from_the_page(veduta, mediawiki):
    answer = ask(veduta, "read_page", source=f"{mediawiki}/index.php?title=Grey_heron", focus="roach share")
    assert "Share: 40%" in texts(answer)


def test_an_uploaded_picture_is_found(veduta):
    assert colours(ask(veduta, "search_images", queries=["heron"])) == [(0, 0, 255)]


@pytest.mark.parametrize("tool", ["search_text", "search_images"])
def test_a_search_with_no_hits_is_not_a_failure(veduta, tool):
    answer = ask(veduta, tool, queries=["zeppelin"])
    assert answer["ok"]
    assert "Nothing found" in answer["observation"]
