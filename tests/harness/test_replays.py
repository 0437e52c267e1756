"""Episodes that a language model played through `start` and `step`, seeing only what the tools said."""

import json
from pathlib import Path

import pytest
from support.desk import failed_checks, library_named, printed

REPLAYS = sorted((Path(__file__).parent / "replays").glob("*.json"))


@pytest.mark.parametrize("path", REPLAYS, ids=lambda path: path.stem)
def test_a_model_written_episode_still_plays(veduta, path):
    replay = json.loads(path.read_text())
    run = veduta.start(replay["request"], "--library", library_named(replay["library"]))
    for step in replay["steps"]:
        answer = veduta.step(run, step["tool"], **step["arguments"])
        assert answer["ok"] == step["ok"], answer["observation"]
    manifest = answer["manifest"]
    assert (manifest["status"], failed_checks(manifest)) == (replay["status"], [])
    text = printed(manifest)
    assert [words for words in replay["prints"] if words not in text] == []
