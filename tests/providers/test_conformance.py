"""What every provider must do. The same cases run on mocks and, with `-m live`, on real services.

VEDUTA_LIVE_CHATS and VEDUTA_LIVE_PAINTERS each hold specs, with spaces between them.
"""

import os

import pytest
from PIL import Image, ImageChops
from support import provider_scenes as scenes
from support.chat_services import CHATS
from support.paint_services import PAINTERS

PASSED_ON = {"VEDUTA_CONFIG", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"}


def live(variable):
    return [pytest.param(spec, marks=pytest.mark.live) for spec in os.environ.get(variable, "").split()]


def with_own_keys(veduta, spec):
    own = {name for name in os.environ if name.endswith("_KEY") or name.upper() in PASSED_ON}
    veduta.env |= {name: os.environ[name] for name in own}
    return spec


@pytest.fixture(params=CHATS + live("VEDUTA_LIVE_CHATS"))
def chat_spec(request, veduta, connect):
    if isinstance(request.param, str):
        return with_own_keys(veduta, request.param)
    chat, turns = connect(request.param), scenes.research()
    chat.improvise = lambda heard: turns.pop(0) if heard.tools else scenes.names_colours(heard)
    return chat.spec


@pytest.fixture(params=PAINTERS + live("VEDUTA_LIVE_PAINTERS"))
def painter_spec(request, veduta, connect):
    is_live = isinstance(request.param, str)
    return with_own_keys(veduta, request.param) if is_live else connect(request.param).spec


def test_a_policy_researches_and_delivers_a_cited_fact(veduta, chat_spec):
    manifest = scenes.ask(veduta, chat_spec, "--max-turns", 10)
    assert manifest["status"] == "passed", manifest["message"]
    assert [(fact["subject"], fact["value"]) for fact in manifest["facts"]] == [("Harbour Light", "47 m")]
    assert manifest["usage"]["input_tokens"] > 0 and manifest["usage"]["output_tokens"] > 0


@pytest.mark.parametrize(("colour", "kind"), [("red", "webp"), ("blue", "jpg")])
def test_a_vision_model_sees_the_picture(veduta, chat_spec, colour, kind):
    # Renamed, so that nothing but the pixels tells the colour.
    picture = scenes.swatch(veduta, colour, kind=kind).rename(veduta.folder / f"photo.{kind}")
    seen = scenes.inspect(veduta, chat_spec, picture)
    assert seen["ok"] and colour in seen["observation"].lower()


def test_a_painter_delivers_a_png_of_the_size_asked_for(veduta, painter_spec):
    manifest = scenes.paint(veduta, painter_spec, "--size", "301x200", "--max-paints", 1)
    assert manifest["status"] == "unchecked", manifest["message"]
    with Image.open(veduta.folder / manifest["images"][0]["path"]) as picture:
        assert (picture.format, picture.size) == ("PNG", (301, 200))
    assert manifest["usage"]["paintings"] == 1


def test_a_painter_edits_a_region_and_nothing_else(veduta, painter_spec):
    source = scenes.swatch(veduta, "khaki", (300, 200))
    options = [
        "--region",
        "100,60,100,80",
        "--painter",
        painter_spec,
        "--max-paints",
        1,
        "--no-web",
        "--json",
    ]
    manifest = veduta.json("edit", source, "add a blue ball", *options)
    changed = ImageChops.difference(scenes.delivered(veduta, manifest), Image.open(source)).getbbox()
    assert changed, "nothing was painted"
    left, top, right, bottom = changed
    assert left >= 100 and top >= 60 and right <= 200 and bottom <= 140
