"""The verl path, in verl's own environment."""

import os
import subprocess

from support.program import ROOT


def test_the_agent_loop_and_the_recipes_meet_verls_own_classes(trainer):
    tests = ROOT / "tests" / "train" / "verl_contract"
    command = [
        os.environ["VEDUTA_VERL_PYTHON"],
        "-m",
        "pytest",
        "--quiet",
        "--confcutdir",
        tests,
        tests / "contract.py",
    ]
    done = subprocess.run(command, env=trainer.env, cwd=ROOT, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
