"""Makes a small store with one run of each kind, and records what this version reads from it.

    PYTHONPATH=tests VEDUTA_BIN=$PWD/target/debug/veduta python tests/stores/make_store.py tests/stores/v2

Run it once for each new format. A committed store is never made again: it stands for those that users have.
"""

import getpass
import json
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from support.desk import square, write_library
from support.program import ROOT, Veduta
from support.served import SHOPS, SHOPS_CSV, Served
from support.server import HANG_UP, Reply, Server
from support.stores import HERE, KEYED, Models, exported

MOST_BYTES = 300_000
FROM_LIBRARY = ["--library", f"{HERE}/library"]
INTO_OUT = ["-o", f"{HERE}/out"]
LIBRARY = {
    "arden.md": "# Arden\n\n![Arden](arden.svg)\n\n- Height: 42 m\n- Width: 7 m\n",
    "brill.md": "# Brill\n\n![Brill](brill.png)\n\n- Height: 31 m\n- Width: 9 m\n",
    "arden.svg": square("red"),
    "brill.png": b"\x89PNG cut short",
}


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
    story = run("repaired set", "make", "A story. Panel 1: a red ball. Panel 2: a blue ball.", roles=checked)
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


def main(target):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        veduta = Veduta(folder, Server(lambda _: Reply(status=404)).url)
        models = Models(veduta, Server)
        write_library(folder / "library", LIBRARY)
        Image.new("RGB", (128, 128), "grey").save(folder / "wall.png")
        Image.new("RGB", (32, 32), "teal").save(folder / "teal.png")
        mask = Image.new("L", (128, 128))
        mask.paste(255, (32, 32, 96, 96))
        mask.save(folder / "mask.png")
        runs = by_command(veduta, models) | by_outside_agent(veduta, models) | by_server(veduta, models)
        record = {
            "listed": veduta.json("runs", "--json"),
            "cast": veduta("cast", "list").stdout,
            "runs": {name: run | exported(veduta, run["run"]) for name, run in runs.items()},
        }
        veduta("gc")
        target.mkdir()
        # Indexes are made again, and locks hold nothing.
        derived = shutil.ignore_patterns("libraries", "index", "locks")
        shutil.copytree(folder / "home", target / "home", ignore=derived)
        shutil.copytree(folder / "library", target / "library")
        (target / "record.json").write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n")
    data = b"".join(path.read_bytes() for path in target.rglob("*") if path.is_file())
    assert len(data) < MOST_BYTES, len(data)
    for private in (name, ROOT, Path.home(), f"/{getpass.getuser()}/"):
        assert str(private).encode() not in data, private


if __name__ == "__main__":
    main(Path(sys.argv[1]))
