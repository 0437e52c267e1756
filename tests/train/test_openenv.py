"""The OpenEnv protocol, in OpenEnv's own environment."""

import os
import subprocess

from support.lab import Lab, write_rows
from support.program import ROOT
from support.served import Served
from support.worlds import ledger


def test_openenvs_client_and_trls_environment_factory_play_the_server(veduta):
    library = ledger(veduta.folder / "orders.csv")
    tasks = Lab(veduta).tasks(20, "--library", library, "--suite", "charts")
    plain = next(task for task in tasks if task["pages"][0]["keys"] == 1)
    write_rows(veduta.folder / "task.jsonl", [plain])
    server, tests = Served(veduta, "--library", library), ROOT / "tests" / "train" / "openenv_contract"
    env = veduta.env | {
        "VEDUTA_URL": server.url,
        "VEDUTA_TOKEN": server.token,
        "VEDUTA_TASKS": str(veduta.folder / "task.jsonl"),
    }
    command = [
        os.environ["VEDUTA_OPENENV_PYTHON"],
        "-m",
        "pytest",
        "-q",
        "--confcutdir",
        tests,
        tests / "contract.py",
    ]
    done = subprocess.run(
        command, env=env | {"OMP_NUM_THREADS": "1"}, cwd=ROOT, capture_output=True, text=True, timeout=900
    )
    server.close()
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
