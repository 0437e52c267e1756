"""Tries each wheel in a folder, and packs its program as an archive for those with no Python."""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
IS_WINDOWS = os.name == "nt"


def installed(wheel: Path, folder: Path) -> Path:
    """The program, in a new environment."""
    venv.create(folder, with_pip=True)
    programs = folder / ("Scripts" if IS_WINDOWS else "bin")
    subprocess.run([programs / "pip", "install", "--quiet", "--no-index", wheel], check=True)
    return programs / ("veduta.exe" if IS_WINDOWS else "veduta")


def make_a_chart(program: Path, folder: Path) -> None:
    (folder / "sales.csv").write_text("Region,Sales\nNorth,10\nSouth,45\nNorth,20\n")
    done = subprocess.run(
        [
            program,
            "make",
            "Total sales by region",
            "--library",
            "sales.csv",
            "--no-web",
            "-o",
            "out",
            "--json",
        ],
        cwd=folder,
        env=os.environ
        | {"VEDUTA_HOME": str(folder / "home"), "VEDUTA_POLICY": "builtin", "VEDUTA_PAINTER": "none"},
        stdout=subprocess.PIPE,
        check=True,
    )
    rows = (folder / "out" / "data-1.csv").read_text(encoding="utf-8-sig").split()[-2:]
    if json.loads(done.stdout)["status"] != "passed" or rows != ["South,45", "North,30"]:
        raise SystemExit(f"{program} did not draw the right chart: {rows}")


def pack(wheel: Path) -> str:
    name, version, *_, platform = wheel.stem.split("-")
    stem = f"{name}-{version}-{platform.split('.')[0]}"
    with tempfile.TemporaryDirectory() as scratch:
        program = installed(wheel, Path(scratch, "environment"))
        make_a_chart(program, Path(scratch))
        (contents := Path(scratch, stem)).mkdir()
        for file in (program, ROOT / "LICENSE", ROOT / "README.md"):
            shutil.copy(file, contents)
        return shutil.make_archive(
            str(wheel.with_name(stem)), "zip" if IS_WINDOWS else "gztar", scratch, stem
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where `maturin build --release --out` wrote")
    wheels = sorted(parser.parse_args().folder.resolve().glob("*.whl"))
    if not wheels:
        raise SystemExit(
            "There is no wheel in that folder; build one with `maturin build --release --out FOLDER`"
        )
    for wheel in wheels:
        print(pack(wheel))


if __name__ == "__main__":
    main()
