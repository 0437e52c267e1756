"""The native API: making, reviewing, stopping, revising and keeping pictures."""

import json

import pytest
from support.easel import (
    PRICE,
    assert_only_the_hole_changed,
    data_url,
    mask,
    opened,
    pictures,
    pixels,
    scene,
)
from support.served import MOONS, SHEET, SHOPS, SHOPS_CSV

STORY = "Panel 1: a fox wakes. Panel 2: the fox hunts."
SHOPS_FILE = [("document", ("shops.csv", SHOPS_CSV))]


def values(manifest):
    return [(fact["subject"], fact["value"]) for fact in manifest["facts"]]


def test_the_example_library_gives_a_picture_a_pdf_and_a_report(plain, nowhere):
    made = plain.make(MOONS, size=SHEET, example=True)
    assert made["facts"][0]["subject"] == "Ganymede"
    assert opened(plain.picture(made)).size == (480, 320)
    pdf, report = plain.get(made["images"][0]["pdf"]), plain.get(f"/api/runs/{made['run']}/files/report.html")
    assert (pdf.headers["content-type"], pdf.content[:5]) == ("application/pdf", b"%PDF-")
    assert "Ganymede" in report.text and "default-src 'none'" in report.headers["content-security-policy"]
    assert nowhere.requests == []


def test_every_example_that_the_studio_offers_works(plain):
    examples = plain.get("/api/config").json()["examples"]
    made = [plain.make(request, size="960x640", example=True) for request in examples]
    assert {run["request"]: run["status"] for run in made} == dict.fromkeys(examples, "passed")
    assert examples and all(run["facts"] for run in made)


def test_documents_serve_their_run_and_its_revisions_and_no_other(plain):
    made = plain.make(SHOPS, SHOPS_FILE, size=SHEET)
    assert values(made) == [("Birch", "340"), ("Cedar", "275"), ("Alder", "120")]
    revised = plain.make("Make it dark", size=None, revises=made["run"])
    assert values(revised) == values(made)
    assert pixels(plain.picture(revised)) != pixels(plain.picture(made))
    assert plain.make(SHOPS, size=SHEET)["facts"] == []


def test_a_library_is_read_again_when_it_changes(launch, tmp_path):
    (shops := tmp_path / "shops.csv").write_bytes(SHOPS_CSV)
    server = launch("--library", shops)
    assert values(server.make(SHOPS, size=SHEET))[0] == ("Birch", "340")
    shops.write_bytes(SHOPS_CSV + b"Dogwood,900\n")
    assert values(server.make(SHOPS, size=SHEET))[0] == ("Dogwood", "900")


@pytest.mark.parametrize(
    ("order", "status", "says"),
    [
        ({"request": ""}, 400, "characters"),
        ({"count": 25}, 400, "24"),
        ({"theme": "neon"}, 400, "paper"),
        ({"library": "."}, 400, "unknown field"),
        ({"edit": True}, 400, "needs a picture"),
        ({"edit": True, "images": [data_url(scene(1))], "region": [100, 100, 64, 64]}, 400, "inside"),
        ({"cast": ["Nobody"]}, 400, "Nobody"),
        ({"revises": "no-such-run"}, 404, "no-such-run"),
        ({"files": [("document", ("tool.exe", b"MZ"))]}, 400, "tool.exe"),
        ({"files": [("document", ("torn.docx", b"PK"))]}, 400, "torn.docx"),
        ({"files": SHOPS_FILE * 2}, 400, "two documents"),
        ({"files": [("document", ("a" * 300 + ".csv", SHOPS_CSV))]}, 400, "name"),
        ({"files": [("documents", ("shops.csv", SHOPS_CSV))]}, 400, "documents"),
    ],
)
def test_a_wrong_order_is_explained_and_starts_nothing(plain, order, status, says):
    answer = plain.send(**{"request": "a fox"} | order)
    assert answer.status_code == status and says in answer.json()["error"]["message"]
    assert plain.runs() == []


def test_what_is_not_there_is_a_404(server):
    run = server.make("a fox")["run"]
    files = [f"/api/runs/{run}/files/{name}" for name in ("0.png", "2.png", "2.pdf", "1.exe")]
    for path in [*files, "/api/runs/none", "/api/runs/none/events", f"/api/blobs/{'0' * 64}.png"]:
        assert server.get(path).status_code == 404, path
    for action in ("stop", "resume"):
        assert server.post(f"/api/runs/none/{action}").status_code == 404


def test_the_stream_is_live_and_is_the_record(server, easel, veduta):
    easel.hold()
    run = server.start("a fox")
    heard = []
    for message in server.stream(run):
        heard.append(message)
        if json.loads(message["data"]).get("event") == "charging":
            assert server.show(run)["status"] == "running"
            easel.release()
    assert heard.pop()["event"] == "end"
    assert [int(message["id"]) for message in heard] == list(range(len(heard)))
    assert [json.loads(message["data"]) for message in heard] == veduta.events(run)


def test_last_event_id_picks_the_stream_up_where_it_broke(server):
    run = server.make("a fox")["run"]
    whole = list(server.stream(run))
    for seen in (0, 3, len(whole) - 2):
        assert list(server.stream(run, **{"Last-Event-ID": str(seen)})) == whole[seen + 1 :]


def test_nothing_is_painted_until_a_review_is_approved(server, easel):
    waiting = server.make("a fox", review=True)
    assert waiting["stopped"] == server.resume(waiting["run"])["stopped"] == "review"
    assert easel.billed == []
    made = server.resume(waiting["run"], approve=True)
    assert (made["status"], made["stopped"], made["usage"]["cost"]) == ("unchecked", None, PRICE)
    # A second click on the button.
    assert server.resume(made["run"], approve=True) == made
    assert len(easel.billed) == 1


def test_a_stop_keeps_the_painting_under_way_and_resume_does_the_rest(server, easel):
    easel.hold()
    run = server.start(STORY)
    easel.wait_for(1)
    assert server.post(f"/api/runs/{run}/resume").status_code == 409
    assert server.post(f"/api/runs/{run}/stop").status_code == 202
    easel.release()
    stopped = server.wait(run)
    assert (stopped["status"], stopped["stopped"], len(stopped["images"])) == ("partial", "interrupted", 1)
    first = server.picture(stopped)
    made = server.resume(run)
    assert (len(made["images"]), len(easel.billed), server.picture(made)) == (2, 2, first)


def test_the_servers_cost_cap_holds_until_a_resume_raises_it(launch, easel):
    server = launch("--painter", easel.spec, "--max-cost", 1.5 * PRICE)
    capped = server.make(STORY)
    assert (capped["stopped"], len(easel.billed)) == ("cost_cap", 1)
    assert server.post(f"/api/runs/{capped['run']}/resume", json={"max_cost": -1}).status_code == 400
    assert (server.resume(capped["run"], max_cost=1)["stopped"], len(easel.billed)) == (None, 2)


@pytest.mark.parametrize(
    "scope",
    [{"files": [("mask", ("mask.png", mask()))]}, {"mask": data_url(mask())}, {"region": [32, 32, 64, 64]}],
    ids=["mask file", "mask in JSON", "region"],
)
def test_a_brushed_revision_changes_one_part_of_one_picture(server, scope):
    made = server.make("a fox", count=2)
    before = [server.picture(made, number) for number in (1, 2)]
    assert server.send("add a hat", revises=made["run"], **scope).status_code == 400
    revised = server.make("add a hat", revises=made["run"], only="2", **scope)
    assert server.picture(revised, 1) == before[0]
    assert_only_the_hole_changed(before[1], server.picture(revised, 2))
    assert server.picture(made, 2) == before[1]
    assert [run["revises"] for run in server.runs()] == [made["run"], None]


def test_an_uploaded_picture_is_edited_inside_its_mask(server):
    files = [("image", ("fox.png", scene(1))), ("mask", ("mask.png", mask()))]
    assert_only_the_hole_changed(scene(1), server.picture(server.make("add a hat", files, edit=True)))


def test_a_saved_character_goes_to_the_painter_when_named(server, easel):
    made = server.make("a fox")
    assert (
        server.post("/api/cast", json={"name": "Mara", "run": made["run"], "picture": 2}).status_code == 400
    )
    assert server.post("/api/cast", json={"name": "Mara", "run": made["run"]}).status_code == 201
    [saved] = server.get("/api/cast").json()
    portrait = server.get(f"/api/blobs/{saved['pictures'][0]['blob']}").content
    assert (saved["name"], pixels(portrait)) == ("Mara", pixels(server.picture(made)))
    server.make("Mara on a beach")
    server.make("a walk in town", cast=["mara"])
    assert [len(pictures(request)) for request in easel.billed[1:]] == [1, 1]
    again = {"name": "mara", "run": made["run"]}
    assert server.post("/api/cast", json=again).json()["error"]["code"] == "name_in_use"
    assert server.post("/api/cast", json=again | {"replace": True}).json()["kept"] == "mara-1"


def test_an_output_folder_gets_each_runs_files(launch, easel, tmp_path):
    server = launch("--painter", easel.spec, "-o", "out")
    made = server.make("a fox")
    folder = tmp_path / "out" / made["run"]
    assert {file.name for file in folder.iterdir()} == {"1.png", "manifest.json", "report.html"}
    assert (folder / "1.png").read_bytes() == server.picture(made)
