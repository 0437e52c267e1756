"""The verl path, in verl's own environment."""

import json
import os
import subprocess
import sys

import pytest
from support.program import ROOT
from veduta_train.errors import Stop
from veduta_train.policy.cluster import launch
from veduta_train.policy.recipe import Cluster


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


def test_a_stage_whose_groups_are_all_void_is_stopped(tmp_path):
    void = json.dumps({"time": 1, "fault": "the judge is down"}) + "\n"
    (tmp_path / "groups-a.jsonl").write_text(void * (launch.HOPELESS - 1) + void[:9])
    launch.stop_if_hopeless(launch.groups_in(tmp_path))
    (tmp_path / "groups-b.jsonl").write_text(void)
    endless, cluster = (
        ["-c", "import time; time.sleep(600)"],
        Cluster(python=sys.executable, training_nodes=1, rollout_nodes=1),
    )
    with pytest.raises(Stop, match="the judge is down"):
        launch.call(cluster, endless, "", lambda: launch.stop_if_hopeless(launch.groups_in(tmp_path)))
