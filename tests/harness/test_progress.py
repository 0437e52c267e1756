"""On a terminal, each stretch of work says what it is. Anywhere else, nothing is drawn."""

import contextlib
import os
import pty
import subprocess

import pytest


def on_a_terminal(veduta, *arguments):
    ours, theirs = pty.openpty()
    command, env = [veduta.binary, *arguments], veduta.env | {"TERM": "xterm"}
    with subprocess.Popen(
        command, cwd=veduta.folder, env=env, stdout=subprocess.DEVNULL, stderr=theirs
    ) as process:
        os.close(theirs)
        drawn = b""
        # Reading fails once the other end has closed.
        with contextlib.suppress(OSError):
            while more := os.read(ours, 4096):
                drawn += more
    os.close(ours)
    assert process.returncode == 0
    return drawn.decode()


@pytest.mark.parametrize(
    ("command", "stages"),
    [
        (["make", "Sales by region"], ["Getting ready", "Indexing", "Typesetting", "Writing the files"]),
        (["query", "SELECT Region FROM sales"], ["Querying"]),
    ],
    ids=["make", "query"],
)
def test_work_is_shown_only_on_a_terminal(veduta, command, stages):
    (veduta.folder / "sales.csv").write_text("Region,Sales\nNorth,10\nSouth,45\n")
    command = [*command, "--library", "sales.csv"]
    drawn = on_a_terminal(veduta, *command)
    assert [stage for stage in stages if stage in drawn] == stages
    assert veduta(*command).stderr == ""
