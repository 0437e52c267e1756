"""What each crate may depend on."""

import re
import subprocess
import tomllib

import pytest
from support.program import ROOT

# A crate uses only those of earlier layers.
LAYERS = [
    {"veduta-table", "veduta-imaging"},
    {"veduta-core", "veduta-atlas", "veduta-lettering"},
    {"veduta-reader", "veduta-store", "veduta-typeset", "veduta-models"},
    {"veduta-sources"},
    {"veduta-agent"},
    {"veduta-lab"},
    {"veduta"},
]
PURE = ["veduta-table", "veduta-core", "veduta-atlas", "veduta-reader"]
OWNERS = {
    "axum": {"veduta"},
    "clap": {"veduta"},
    "rmcp": {"veduta"},
    "reqwest": {"veduta-models", "veduta-sources", "veduta"},
    "rig-core": {"veduta-models"},
    "rusqlite": {"veduta-store", "veduta-sources"},
    "sqlparser": {"veduta-table"},
    "typst": {"veduta-typeset"},
}
USES = {
    manifest.parent.name: set(tomllib.loads(manifest.read_text())["dependencies"])
    for manifest in ROOT.glob("crates/*/Cargo.toml")
}
OUTSIDE = re.compile(r"\b(fs|net|env)::|\bstd(in|out|err)\(|\bCommand::|::now\(|\be?print(ln)?!")


def test_a_crate_uses_only_earlier_layers():
    assert set().union(*LAYERS) == set(USES)
    for at, layer in enumerate(LAYERS):
        for crate in layer:
            assert USES[crate] & set(USES) <= set().union(*LAYERS[:at]), crate


def test_a_large_library_stays_with_the_crates_whose_job_needs_it():
    assert {library: {crate for crate in USES if library in USES[crate]} for library in OWNERS} == OWNERS


@pytest.mark.parametrize("crate", PURE)
def test_a_pure_crate_reaches_no_file_network_or_clock(crate):
    command = [
        "cargo",
        "tree",
        "--locked",
        "--offline",
        "--edges=normal",
        "--prefix=none",
        "--package",
        crate,
    ]
    lines = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    libraries = {line.split()[0] for line in lines}
    assert libraries & set(USES) <= set(PURE)
    assert not libraries & {"tokio", "hyper", "rusqlite", "tempfile", "walkdir"}
    sources = (ROOT / "crates" / crate / "src").rglob("*.rs")
    assert [path for path in sources if OUTSIDE.search(path.read_text())] == []


def test_only_the_binary_prints():
    sources = ROOT.glob("crates/veduta-*/src/**/*.rs")
    assert [path for path in sources if re.search(r"\be?print(ln)?!", path.read_text())] == []
