"""Providers and pages that trickle their answer, or never end it."""

import itertools
import json
import threading

import pytest
from support.careless_painter import Painter
from support.chat_mocks import Policy, Vision
from support.hardship import MB
from support.research import configure, html, texts
from support.server import Reply

JSON = {"Content-Type": "application/json"}
SIGN = [("compose", {"layout": "poster", "title": "Open"}), ("finish", {"images": ["i1"]})]


@pytest.fixture
def trickle():
    """Makes bodies that send a byte often enough to defeat a timeout on each read, and never end."""
    over = threading.Event()

    def body():
        while not over.wait(0.05):
            yield b" "

    yield body
    over.set()


@pytest.fixture
def model(veduta, serve):
    """Puts a server in a role. While it has a `fault`, that gives the body of each answer."""

    def install(role, respond, fault, timeout=1):
        server = serve(
            lambda request: Reply(server.fault(), headers=JSON) if server.fault else respond(request)
        )
        server.fault = fault
        with veduta.settings.open("a") as settings:
            settings.write(f'[models."compat:{role}"]\ntimeout_seconds = {timeout}\nsizes = ["128x128"]\n')
        veduta.env |= {f"VEDUTA_{role.upper()}": f"compat:{role}@{server.url}/v1", "VEDUTA_NO_WEB": "1"}
        veduta.env["VEDUTA_SIZE"] = "128x128"
        return server

    return install


def flood():
    return itertools.repeat(b" " * MB)


def test_a_policy_that_trickles_is_asked_three_times_and_the_run_resumes(veduta, model, trickle):
    server = model("policy", Policy(SIGN), trickle)
    done = veduta("make", "A sign", "--json")
    manifest = json.loads(done.stdout)
    chats = [request for request in server.requests if request.method == "POST"]
    assert (done.returncode, manifest["stopped"], len(chats)) == (1, "infrastructure", 3)
    server.fault = None
    assert veduta.json("resume", "last", "--json")["images"]


def test_a_painter_that_trickles_is_asked_once_and_the_run_resumes(veduta, model, trickle):
    server = model("painter", Painter(), trickle)
    assert veduta.make("a red ball")["stopped"] == "unknown_outcome"
    server.fault = None
    assert (veduta("resume", "last").returncode, len(server.requests)) == (1, 1)
    assert veduta.json("resume", "last", "--repaint", "--json")["images"]


def test_a_timeout_names_the_setting_that_lengthens_it(veduta, model, trickle):
    model("painter", Painter(), trickle)
    assert "timeout_seconds" in veduta.make("a red ball")["message"]


def test_a_vision_model_that_trickles_costs_the_verdicts_and_not_the_painting(
    veduta, painter, model, trickle
):
    model("vision", Vision(), trickle)
    done = veduta("make", "a red ball", "--json")
    [image] = json.loads(done.stdout)["images"]
    verdicts = {check["verdict"] for check in image["checkpoints"] if check["checker"] == "vision"}
    assert (done.returncode, verdicts, len(painter.orders)) == (3, {"unchecked"}, 1)


@pytest.mark.parametrize(("role", "stopped"), [("painter", "unknown_outcome"), ("policy", "infrastructure")])
def test_an_answer_without_end_is_cut_off_before_it_fills_the_memory(veduta, model, role, stopped):
    model(role, None, flood, timeout=120)
    manifest = veduta.make("a red ball")
    assert manifest["stopped"] == stopped
    assert " MB" in manifest["message"]


def test_a_page_that_trickles_holds_up_no_other_and_is_read_whole_later(veduta, serve, trickle):
    opening = b"<!doctype html><title>Orma</title><p>Depth: 8"
    pages = {
        "/slow": Reply(itertools.chain([opening], trickle()), headers={"Content-Type": "text/html"}),
        "/quick": html("<p>Herons live there.</p>"),
    }
    site = serve(lambda request: pages[request.path])
    configure(veduta, allow=[site.url], timeout_seconds=2)
    run = veduta.start("Lake Orma")
    answer = veduta.step(run, "read_page", source=[site.url + path for path in pages])
    assert "took too long" in answer["observation"]
    assert "Herons" in texts(answer) and "Depth" not in texts(answer)
    pages["/slow"] = html("<p>Depth: 84 m</p>")
    assert "84 m" in texts(veduta.step(run, "read_page", source=f"{site.url}/slow"))
