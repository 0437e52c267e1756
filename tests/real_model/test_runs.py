"""Whole runs with the test model as the policy. The painter and the vision model are mocks."""

import json

import pytest
from PIL import Image
from support.careless_painter import SIZES, Painter, colours_in, colours_of, ground
from support.chat_mocks import Vision
from support.program import ROOT, SOLAR_SYSTEM

pytestmark = [pytest.mark.real_model, pytest.mark.usefixtures("model")]


def test_init_finds_it_and_doctor_passes_it(veduta, server):
    del veduta.env["VEDUTA_POLICY"]
    veduta.env["VEDUTA_LOCAL_SERVERS"] = server
    assert "vision: none found" in veduta("init").stderr
    done = veduta("doctor")
    assert done.returncode == 0 and "held to a schema" in done.stdout


@pytest.mark.parametrize(
    ("asked", "library"),
    [
        ("total revenue by shop", ROOT / "examples" / "bakery" / "ledger.csv"),
        ("Compare Earth and Mars by diameter", SOLAR_SYSTEM),
    ],
)
def test_it_draws_the_rows_that_were_asked_for(veduta, asked, library):
    made = veduta.make(asked, "--library", library)
    assert {check["text"]: check["verdict"] for check in made["brief"]}[
        "The rows are the ones asked for"
    ] == "pass"


# The request, the colour that the painter leaves out until it is told to mend it, and how many pictures.
PAINTED = [
    ('A poster of a red tractor under a blue sky, with the words "Harvest Day"', "red", 1),
    ('Make a flyer showing a green frog, titled "Pond Club"', "green", 1),
    ('A birthday card with red and green balloons that says "Happy Birthday"', "green", 1),
    ('一张海报，画一个 blue 的灯笼，标题是"Lantern Night"', "blue", 1),
    ("edit: add a purple umbrella", "purple", 1),
    ("edit: put a yellow boat and a blue buoy on the water", "yellow", 1),
    ("edit: give the wall a red door", "red", 1),
    ("Two matching pictures of a robot: one with a red hat, one with a green scarf", "green", 2),
    ("A set of three icons: a red apple, a yellow lemon and a purple plum", "purple", 3),
    ("A two-panel story: a cat finds a blue ball, then chases a cyan fish", "cyan", 2),
]


@pytest.mark.parametrize(("asked", "dropped", "count"), PAINTED)
def test_it_repairs_what_the_painter_left_out(veduta, serve, asked, dropped, count):
    veduta.settings.write_text(f'[models."compat:brush"]\nsizes = {json.dumps(SIZES)}')
    painter = Painter(drops=(dropped,))
    models = [
        "--painter",
        f"compat:brush@{serve(painter).url}/v1",
        "--vision",
        f"compat:eye@{serve(Vision()).url}/v1",
    ]
    ground((384, 256)).save(veduta.folder / "photo.png")
    is_edit = asked.startswith("edit: ")
    command = ["edit", "photo.png", asked[6:]] if is_edit else ["make", asked, "--size", "512x384"]
    made = veduta.json(*command, *models, "--json", "--max-turns", 16)
    seen = [event.get("text", "") for event in veduta.events(made["run"]) if event["event"] == "observed"]
    print(len(seen), "calls,", sum(text.startswith("Refused: wrong arguments") for text in seen), "malformed")
    assert (made["status"] in ("passed", "unchecked"), len(made["images"])) == (True, count), made["message"]
    shown = set().union(*(colours_of(Image.open(image["path"])) for image in made["images"]))
    assert shown >= set(colours_in(asked)) and len(painter.orders) > count
