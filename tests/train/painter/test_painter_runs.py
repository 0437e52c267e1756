"""Whole recipes, through the command, and the way back."""

import base64
import io

import httpx
import openai
import pytest
import torch
from PIL import Image, ImageChops
from safetensors.torch import load_file
from support.trainer import two_processes
from veduta_train.painter import nft
from veduta_train.painter.run import run

RECIPE = """trains = "painter"
model = { scratch = { width = 64, layers = 1 }, side = 32, sampling_steps = 2 }
tasks.train = { count = 60, where = { count = [1], hops = [1, 2] } }
tasks.test = { count = 6, split = "held_out", where = { is_edit = [true] } }

[[stage]]
name = "sft"
method = "sft"
taught = [{ tasks = "train" }]
learning_rate = 5e-3
batch = 8
steps = 100
every = 50

[[stage]]
name = "rl"
method = "nft"
taught = [{ tasks = "train" }]
learning_rate = 1e-4
rounds = 3
groups_per_round = 3
every = 1
"""
EVALUATION = '[evaluation]\ntaught = [{ tasks = "test", noise = "all=0" }]'


def weights(folder):
    return load_file(folder / "model/transformer/diffusion_pytorch_model.safetensors")


@pytest.fixture(scope="module")
def whole(shared_trainer):
    return shared_trainer.metrics(RECIPE + EVALUATION), shared_trainer.folder / "run"


@pytest.fixture(scope="module")
def url(whole, shared_trainer):
    with shared_trainer.serving(whole[1] / "rl") as address:
        yield address


def test_a_recipe_learns_and_reports_each_reward_apart(whole):
    metrics, folder = whole
    assert metrics["simulated"] and metrics["held_out"]["sft"] > metrics["held_out"]["untrained"]
    scores = metrics["evaluation"]["scores"]
    assert scores["sft"]["pixel_error"]["mean"] < 0.7 * scores["untrained"]["pixel_error"]["mean"]
    assert all(
        scores["rl"][term]["count"] == 6
        for term in ["instruction", "text", "preservation", "aesthetics", "relative"]
    )
    assert metrics["stages"]["rl"]["updates"] == 3
    assert Image.open(folder / "samples.png").height > Image.open(folder / "curves.png").height


def test_an_interrupted_stage_resumes_to_the_same_weights(whole, workspace_for, monkeypatch):
    workspace, play = workspace_for(RECIPE), nft.Round.play

    def until_the_last(self, chosen):
        if self.training.state["step"] == 3:
            raise KeyboardInterrupt
        return play(self, chosen)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(nft.Round, "play", until_the_last)
        run(workspace.recipe, workspace, None)
    assert run(workspace.recipe, workspace, None)["stages"]["rl"]["resumed"]
    torch.testing.assert_close(weights(workspace.folder / "rl"), weights(whole[1] / "rl"))


def test_a_stage_runs_in_two_processes(whole, trainer):
    stage = trainer.metrics(RECIPE.replace("steps = 100", "steps = 60") + two_processes())["stages"]["rl"]
    assert stage["updates"] == 3
    assert stage["paintings"] == 2 * whole[0]["stages"]["rl"]["paintings"] > 0


def test_the_official_client_edits_with_ordered_references_and_a_seed(url, picture):
    def edit(seeds, seed):
        files = [io.BytesIO() for _ in seeds]
        for file, own in zip(files, seeds, strict=True):
            picture((50, 70), own).save(file, "PNG")
        client = openai.OpenAI(base_url=url, api_key="none")
        uploads = [("1.png", file.getvalue()) for file in files]
        reply = client.images.edit(
            image=uploads, prompt="Change to blue", size="96x64", extra_body={"seed": seed}
        )
        return Image.open(io.BytesIO(base64.b64decode(reply.data[0].b64_json)))

    assert edit([1, 2], 0).size == (96, 64)
    assert edit([1, 2], 0) == edit([1, 2], 0)
    assert edit([1, 2], 1) != edit([1, 2], 0) != edit([2, 1], 0)


@pytest.mark.parametrize(
    ("request_", "status", "said"),
    [
        ({"data": {"prompt": "x"}, "files": {"image": ("a.png", b"<html>")}}, 400, "a.png cannot be read"),
        ({"data": {"prompt": "x"}, "files": [("image[]", ("a.png", b""))] * 6}, 400, "1 to 5"),
        ({"data": {"prompt": "x", "size": "0x0"}}, 400, "size"),
        ({"data": {"prompt": "x"}, "headers": {"Origin": "http://page.test"}}, 403, "web pages"),
    ],
)
def test_the_server_names_what_is_wrong(url, request_, status, said):
    reply = httpx.post(f"{url}/images/edits", **request_)
    assert reply.status_code == status and said in reply.json()["error"]["message"]


def test_veduta_edits_with_it_as_the_painter(url, veduta, picture):
    picture((64, 64), 1).save(veduta.folder / "before.png")
    manifest = veduta.json(
        "edit",
        "before.png",
        "Change to blue",
        "--region",
        "0,0,32,32",
        "--painter",
        f"compat:rl@{url}",
        "--no-web",
        "--json",
    )
    before, after = (
        Image.open(veduta.folder / name).convert("RGB")
        for name in ("before.png", manifest["images"][0]["path"])
    )
    assert ImageChops.difference(before, after).getbbox() == (0, 0, 32, 32)
