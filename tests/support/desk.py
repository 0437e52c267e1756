"""A run that the test drives as its policy, and ways to read what comes out."""

import subprocess
from pathlib import Path

from support.program import LIBRARIES, SOLAR_SYSTEM


def library_named(name):
    return SOLAR_SYSTEM if name == "solar-system" else LIBRARIES / name


def write_library(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def square(colour):
    shape = f'<rect width="8" height="8" fill="{colour}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8">{shape}</svg>'


def pdf_text(path):
    """With white space made single, since lines break where they must."""
    return " ".join(subprocess.check_output(["pdftotext", "-raw", path, "-"], text=True).split())


def printed(manifest):
    return pdf_text(manifest["images"][0]["pdf"])


def failed_checks(manifest):
    checks = [check for image in manifest["images"] for check in image["checkpoints"]]
    return [check for check in checks if check["verdict"] == "fail"]


def fact(label, value, source="t1", **more):
    return {"label": label, "value": value, "source": source, **more}


def item(subject, *facts, **more):
    return {"subject": subject, "facts": list(facts), **more}


class Desk:
    """Reads every file given, in order, so that the first passage is t1."""

    def __init__(self, veduta, files, *options, request="A fact sheet", size="600x400"):
        self.veduta = veduta
        self.library = write_library(veduta.folder / "library", files or {"empty.md": "# Empty\n\nNothing."})
        self.run = veduta.start(request, "--library", self.library, "--size", size, *options)
        pages = [name for name in files if Path(name).suffix in (".md", ".txt", ".csv")]
        self.passages = self.must("read_page", source=pages)["evidence"] if pages else []

    def step(self, tool, /, **arguments):
        return self.veduta.step(self.run, tool, **arguments)

    def must(self, tool, /, **arguments):
        answer = self.step(tool, **arguments)
        assert answer["ok"], answer["observation"]
        return answer

    def compose(self, *items, layout="comparison", title="Facts", **more):
        return self.step("compose", layout=layout, title=title, items=list(items), **more)

    def deliver(self, composed):
        assert composed["ok"], composed["observation"]
        return self.must("finish", images=[composed["evidence"][-1]["id"]])["manifest"]
