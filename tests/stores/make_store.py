"""Makes a small store with one run of each kind, and records what this version reads from it.

    PYTHONPATH=tests VEDUTA_BIN=$PWD/target/debug/veduta python tests/stores/make_store.py tests/stores/v2

Run it once for each new format. A committed store is never made again: it stands for those that users have.
To add runs to a released format, give its binary and a new folder, followed by the names of their groups.
"""

import contextlib
import getpass
import json
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from PIL import Image
from support.desk import fact, item, square, write_library
from support.program import ROOT, Veduta
from support.served import SHOPS, SHOPS_CSV, Served
from support.server import HANG_UP, Reply, Server
from support.stores import HERE, KEYED, LEDGER, SIGN, TOTALS, Models, drawn, exported, listed
from support.wikimedia import Wikimedia

MOST_BYTES = 2_000_000
FROM_LIBRARY = ["--library", f"{HERE}/library"]
INTO_OUT = ["-o", f"{HERE}/out"]
LIBRARY = {
    "arden.md": "# Arden\n\n![Arden](arden.svg)\n\n- Height: 42 m\n- Width: 7 m\n",
    "brill.md": "# Brill\n\n![Brill](brill.png)\n\n- Height: 31 m\n- Width: 9 m\n",
    "arden.svg": square("red"),
    "brill.png": b"\x89PNG cut short",
}
TOWN = "# {0}\n\n![{0}]({0}.svg)\n\n- Population: {1}\n- Area: {2} sq km\n- Founded: {3}\n- Twin: {4}\n"
LIBRARIES = {
    "library": LIBRARY,
    "towns": {
        "Corve.md": TOWN.format("Corve", "1,240,000 (2021 est.)", 400, 1850, "Dunn"),
        "Dunn.md": TOWN.format("Dunn", "about 830,000", 250, 1910, "Corve"),
        "Corve.svg": square("red"),
        # Its picture is transparent on the right.
        "Dunn.svg": square("blue").replace('width="8"', 'width="6"'),
    },
    "tables": {
        "farms.csv": "Farm,Yield (t),Staff\nElm,120,4\nFir,340,9\nOak,275,\n",
        "rain.csv": "Station,2021,2022,2023\nHolm,610,720,655\nJura,480,455,530\n",
        "mills.csv": "Mill;Output\nKelder;1.250,5\nLowick;980,25\n",
    },
    "chinese": {"城镇.csv": "城镇,人口,面积\n青山,12万,40平方公里\n白水,8万,25平方公里\n"},
    "books": {"ledger.csv": LEDGER},
}
PAGE = "384x256"
TWO_BALLS = "A story. Panel 1: a red ball. Panel 2: a blue ball."
RAIN = {"Holm": ["610", "720", "655"], "Jura": ["480", "455", "530"]}


def library(name):
    return ["--library", f"{HERE}/{name}"]


class Agent:
    """An outside agent's run."""

    def __init__(self, veduta, request, *options):
        self.veduta = veduta
        self.run = veduta.start(request, "--seed", 1, "--size", PAGE, *INTO_OUT, *options)

    def __call__(self, tool, **arguments):
        """Gives the id of the last evidence, if there is any."""
        answer = self.veduta.step(self.run, tool, **arguments)
        assert answer["ok"], answer["observation"]
        return answer["evidence"][-1]["id"] if answer.get("evidence") else None

    def paint(self, **job):
        self("plan", slots=[{"id": "a", "goal": "a ball", "checkpoints": ["A green ball"]}])
        return self("paint", jobs=[{"slot": "a", "prompt": "a green ball", **job}])

    def finish(self, image, **more):
        self("finish", images=[image], **more)
        return {"run": self.run}

    def deliver(self, **page):
        return self.finish(self("compose", **page))

    def chart(self):
        rows = self.veduta.step(self.run, "read_page", source="rain.csv")["evidence"]
        items = []
        for station, values in RAIN.items():
            source = next(row["id"] for row in rows if station in row["text"])
            facts = [fact(str(year), value, source) for year, value in enumerate(values, 2021)]
            items.append(item(station, *facts))
        return self("compose", layout="chart", title="Rain", items=items)


def by_command(veduta, models):
    """Each run, with the roles that its models play and the options that resume it, if it is halted."""
    runs = {}

    def run(name, *arguments, roles=(), size="128x128", resume=None):
        options = [*models.flags(*roles), "--seed", 1, "--size", size, *INTO_OUT, "--json"]
        manifest = veduta.json(*arguments, *options)
        assert bool(manifest["stopped"] if resume is not None else manifest["images"]), manifest
        runs[name] = {"run": manifest["run"], "roles": roles, "resume": resume}
        return manifest

    painted, checked = ["painter"], ["painter", "vision"]
    sheet = run("fact sheet", "make", "Compare Arden and Brill by height", *FROM_LIBRARY, size="480x320")
    assert sheet["status"] == "passed"
    models.painter.drops = ("blue",)
    story = run("repaired set", "make", TWO_BALLS, roles=checked)
    assert (story["status"], story["usage"]["paintings"]) == ("passed", 3)
    models.painter.drops = ()
    run("revision", "revise", "last", "Add a green ball", "--only", 2, roles=painted)
    run("edit", "edit", "wall.png", "Add a yellow square", "--mask", "mask.png", roles=painted)
    veduta("cast", "save", "Mara", "--from", story["run"], "--description", "round and red")
    # No run uses this picture, so only the cast keeps it from `gc`.
    veduta("cast", "save", "Teal", "--style", "-i", "teal.png")
    run("in review", "make", "Mara and a cyan ball", "--review", roles=painted, resume=["--approve"])
    more_turns = ["--max-turns", "9"]
    run("out of turns", "make", "A sign", "--max-turns", 1, roles=["policy"], resume=more_turns)
    models.painter.before = lambda _: HANG_UP
    run("in doubt", "make", "a green ball", roles=painted, resume=["--repaint"])
    veduta("resume", "last", "--repaint")
    models.painter.before = None
    return runs


def by_outside_agent(veduta, models):
    """One run that inspects a picture and gives up, and one left open, which names no model."""
    looked = veduta.start("Is it red?", "-i", "wall.png", *INTO_OUT, *models.flags("vision"))
    assert veduta.step(looked, "inspect", images=["i1"], question="Is this true of the picture? Red")["ok"]
    assert veduta.step(looked, "finish", images=[], message="It is not red.")["done"]
    run = veduta.start("Arden", "--size", "480x320", *FROM_LIBRARY, *INTO_OUT)
    assert veduta.step(run, "read_page", source="Arden")["ok"]
    assert veduta.step(run, "search_images", queries=["Arden", "Brill"])["ok"]
    return {"inspection": {"run": looked}, "open": {"run": run}}


def by_server(veduta, models):
    server = Served(veduta)
    upload = server.make(SHOPS, [("document", ("shops.csv", SHOPS_CSV))], size="240x160")
    server.close()
    server = Served(veduta, *models.flags("painter"))
    keyed = server.post("/v1/images/generations", **KEYED).raise_for_status()
    server.close()
    return {"upload": {"run": upload["run"]}, "keyed": {"run": keyed.headers["x-request-id"]}}


def layouts(veduta, models):
    """Each way to compose, with each kind of fact."""

    def on_towns(request, *options):
        agent = Agent(veduta, request, *library("towns"), *options)
        agent("read_page", source=["Corve", "Dunn"])
        agent("search_images", queries=["Corve", "Dunn"])
        return agent

    def both(label, first, second):
        return [item("Corve", fact(label, first)), item("Dunn", fact(label, second, "t2"))]

    areas, founded = both("Area", "400 sq km", "250 sq km"), both("Founded", "1850", "1910")
    inputs = {
        "people": {"value": "1,240,000", "source": "t1"},
        "area": {"value": "400 sq km", "source": "t1"},
    }
    corve = item(
        "Corve",
        fact("Population", "1,240,000", display="1.2 million"),
        {"label": "Density", "formula": "people / area", "inputs": inputs},
        {"label": "Mayor"},
        image="i1",
    )
    speech = [{"text": "Hello", "at": [0.5, 0.7]}]
    pages = {
        "comparison": {
            "subtitle": "Twins",
            "items": [each | {"image": image} for each, image in zip(areas, ["i1", "i2"], strict=True)],
            "theme": "paper",
        },
        "ranking": {"items": both("Population", "1,240,000", "830,000"), "order": "ascending"},
        "profile": {"items": [corve]},
        "timeline": {"items": founded, "sort_by": "Founded"},
        "panels": {"items": [item("", image="i1", speech=speech), item("", image="i2", caption="Later")]},
        "poster": {"subtitle": "Since 1850", "facts": [fact("Founded", "1850", subject="Corve")]},
        "labels": {"items": [areas[0] | {"at": [0.3, 0.5]}, item("Dunn", at=[0.7, 0.6])]},
        "sheet": {"items": [item("Corve", image="i1"), item("Dunn", image="i2")]},
    }
    runs = {
        layout: on_towns("Corve and Dunn").deliver(layout=layout, title="Towns", **page)
        for layout, page in pages.items()
    }
    code, area = '#image("i1", width: 60pt)\nCorve has 400 sq km', fact("Area", "400 sq km", subject="Corve")
    runs["code"] = on_towns("Corve").deliver(code=code, images=["i1"], facts=[area])
    translated = item("Corve", fact("友城", "Dunn", display="邓恩"), display="科夫")
    runs["translated"] = on_towns("科夫的友城").deliver(layout="profile", title="科夫", items=[translated])
    agent = Agent(veduta, "Rain by year", *library("tables"))
    runs["chart"] = agent.finish(agent.chart(), missing=[{"subject": "Isley", "label": "Rain"}])
    agent = Agent(veduta, "The sign's figure", "-i", "wall.png", *models.flags("vision"))
    models.vision.before = lambda question: "It gives 1,342 m." if "How high" in question.text else None
    agent("inspect", images=["i1"], question="How high?")
    models.vision.before = None
    read = item("Stow", fact("Height", "1,342 m", "i1"))
    runs["read from a picture"] = agent.deliver(layout="profile", title="Stow", items=[read])
    return runs


def sheets(veduta, models):
    """What `builtin` makes of tables, Chinese, the request's own figures and the web."""

    def make(*arguments):
        manifest = veduta.json(*arguments, "--size", PAGE, "--seed", 1, *INTO_OUT, "--json")
        assert manifest["images"], manifest
        return {"run": manifest["run"]}

    runs = {
        "table": make("make", "Compare Elm and Fir by yield", *library("tables")),
        "revised table": make("revise", "last", "add Oak"),
        "decimal commas": make("make", "Rank the mills by output", *library("tables")),
        "chinese": make("make", "对比青山和白水的人口", *library("chinese")),
        "given figures": make("make", "A bar chart: apples 12, pears 7, plums 3"),
    }
    sites, env = Wikimedia(Server), veduta.env
    veduta.env = env | sites.variables
    settings = veduta.folder / "veduta.toml"
    before = settings.read_text()
    settings.write_text(f'{before}[sources]\nallow = ["{sites.thumbnails.url}"]\n')
    runs["web"] = make("make", "Compare Austria and Italy by population, with flags", "--web")
    settings.write_text(before)
    veduta.env = env
    agent = Agent(veduta, "Austria", "--web")
    assert not veduta.step(agent.run, "search_text", queries=["Austria"])["ok"]
    agent("finish", images=[], message="The web could not be reached.")
    return runs | {"outage": {"run": agent.run}}


def paintings(veduta, models):
    """Each way in which a page and a painting meet."""

    def painting(request, *options):
        return Agent(veduta, request, *models.flags("painter"), *options)

    def made(*arguments, size=PAGE, roles=("painter",)):
        manifest = veduta.json(
            *arguments, *models.flags(*roles), "--size", size, "--seed", 1, *INTO_OUT, "--json"
        )
        assert manifest["images"], manifest
        return {"run": manifest["run"]}

    runs = {}
    agent = painting("Rain by year, over a green ball", *library("tables"))
    runs["chart over a painting"] = agent.finish(agent.paint(overlay=agent.chart()))
    agent = painting("A green ball")
    code = agent("compose", code="#text(size: 40pt)[Fair]")
    runs["code over a painting"] = agent.finish(agent.paint(overlay=code))
    agent = painting("A sign on the wall", "-i", "wall.png")
    sign = agent("compose", layout="poster", title="Fair", size="96x64")
    runs["inset"] = agent.finish(agent.paint(base="i1", region=[16, 32, 96, 64], overlay=sign))
    agent = painting("A green ball", "--mode", "bare")
    draft = agent.paint(references=[agent("compose", layout="poster", title="Fair") + ": the design"])
    agent("reflect", decisions=[{"image": draft, "decision": "redo", "defects": ["dull"]}])
    runs["bare"] = agent.finish(draft)
    runs["painted table"] = made(
        "make", "Compare Elm and Fir by yield", "--theme", "bright", *library("tables")
    )
    runs["painted poster"] = made("make", 'A poster of a red ball, titled "Spring Fair"')
    runs["reworded"] = made("revise", "last", 'Change "Spring Fair" to "Summer Fair"')
    small = {"size": "128x128"}
    runs["region"] = made("edit", "wall.png", "Add a red square", "--region", "32,32,64,64", **small)
    runs["whole edit"] = made("edit", "wall.png", "Add a red ball", **small)
    runs["variants"] = made("make", "a red ball", "--count", 2, **small)
    veduta.env["VEDUTA_OCR"] = "true"
    agent = painting("A painted sign")
    veduta.env["VEDUTA_OCR"] = "false"
    agent("plan", slots=[{"id": "a", "goal": "a sign", "checkpoints": ['It reads "Summer Fair"']}])
    runs["wordless"] = agent.finish(agent("paint", jobs=[{"slot": "a", "prompt": "a sign"}]))
    return runs


def halts(veduta, models):
    """The causes that `by_command` leaves out, and a crash."""
    runs = {}

    def halt(name, cause, *arguments, roles=("painter",), resume=(), sent=None, answer=None):
        def before(_):
            if sent:
                process.send_signal(sent)
                # Until it has died, or has said that it will stop.
                any("Stopping" in line for line in process.stderr)
            return answer

        models.painter.before = before
        options = [*models.flags(*roles), "--seed", 1, "--size", "128x128", *INTO_OUT, "--json"]
        with veduta.spawn("make", *arguments, *options) as process:
            process.stdout.read()
        models.painter.before = None
        manifest = veduta.json("show", "last", "--json")
        assert manifest["stopped"] == cause, manifest
        runs[name] = {"run": manifest["run"], "roles": roles, "resume": resume}

    def error(status, code):
        return Reply({"error": {"message": code.replace("_", " "), "code": code}}, status)

    halt("out of paintings", "paint_cap", TWO_BALLS, "--max-paints", 1, resume=["--max-paints", "2"])
    halt("out of money", "cost_cap", TWO_BALLS, "--max-cost", 0.05, resume=["--max-cost", "1"])
    halt("declined", "refused", "a red ball", answer=error(400, "moderation_blocked"))
    halt("broken painter", "infrastructure", "a red ball", answer=error(404, "model_not_found"))
    halt("interrupted", "interrupted", TWO_BALLS, sent=signal.SIGINT)
    halt("killed", None, "a red ball", sent=signal.SIGKILL, answer=HANG_UP, resume=["--repaint"])
    models.policy.calls = SIGN[:1]
    halt("repeating", "repetition", "A sign", roles=["policy"])
    models.policy.calls = SIGN
    return runs


def queries(veduta, _):
    if veduta("query", "--help").returncode:
        return {}
    manifest = veduta.make(
        "total amount by region", *library("books/ledger.csv"), "--size", "480x320", *INTO_OUT
    )
    assert (manifest["status"], drawn(manifest)) == ("passed", TOTALS), manifest
    return {"bound chart": {"run": manifest["run"]}}


GROUPS = [by_command, by_outside_agent, by_server, layouts, sheets, paintings, halts, queries]


def main(target, names):
    groups = [{group.__name__: group for group in GROUPS}[name] for name in names] or GROUPS
    assert not target.exists(), "a store is never made again"
    # The paths in manifests start from the working folder.
    with tempfile.TemporaryDirectory() as name, contextlib.chdir(name):
        folder = Path(name).resolve()
        veduta = Veduta(folder, Server(lambda _: Reply(status=404)).url)
        models = Models(veduta, Server)
        for shelf, files in LIBRARIES.items():
            write_library(folder / shelf, files)
        Image.new("RGB", (128, 128), "grey").save(folder / "wall.png")
        Image.new("RGB", (32, 32), "teal").save(folder / "teal.png")
        mask = Image.new("L", (128, 128))
        mask.paste(255, (32, 32, 96, 96))
        mask.save(folder / "mask.png")
        runs = {name: run for group in groups for name, run in group(veduta, models).items()}
        record = {
            "listed": listed(veduta),
            "cast": veduta("cast", "list").stdout,
            "runs": {name: run | exported(veduta, run["run"]) for name, run in runs.items()},
        }
        veduta("gc")
        target.mkdir()
        # Indexes and caches are made again, and locks hold nothing.
        derived = shutil.ignore_patterns("libraries", "index", "cache", "locks")
        shutil.copytree(folder / "home", target / "home", ignore=derived)
        events = (folder / "home" / "runs.sqlite").read_bytes()
        for shelf in LIBRARIES:
            if f"{HERE}/{shelf}".encode() in events:
                shutil.copytree(folder / shelf, target / shelf)
        (target / "record.json").write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n")
    data = b"".join(path.read_bytes() for path in target.rglob("*") if path.is_file())
    assert len(data) < MOST_BYTES, len(data)
    for private in (name, ROOT, Path.home(), f"/{getpass.getuser()}/"):
        assert str(private).encode() not in data, private


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
