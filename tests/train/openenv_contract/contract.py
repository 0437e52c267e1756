"""OpenEnv's own client and types, and TRL's `environment_factory`, on a running `veduta serve`."""

import json
import os
import runpy
import sys
from pathlib import Path

import httpx
import pytest
import transformers
from openenv.core import GenericEnvClient
from openenv.core.env_server.types import (
    Action,
    EnvironmentMetadata,
    HealthResponse,
    SchemaResponse,
    State,
)
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from trl import GRPOTrainer
from trl.chat_template_utils import qwen3_chat_template

URL, TASKS = os.environ["VEDUTA_URL"], Path(os.environ["VEDUTA_TASKS"])
TOKEN = {"Authorization": f"Bearer {os.environ['VEDUTA_TOKEN']}"}
TASK = json.loads(TASKS.read_text().splitlines()[0])
PAGE = TASK["pages"][0]
CALLS = [
    PAGE["queries"][0],
    {"tool": "compose", "arguments": {"layout": PAGE["layouts"][0], "title": PAGE["title"], "data": "q1"}},
    {"tool": "finish", "arguments": {"images": ["i1"]}},
]


class Typed(Action):
    tool: str
    arguments: dict


@pytest.fixture
def client():
    with GenericEnvClient(f"{URL}/openenv", headers=TOKEN).sync() as own:
        yield own


def test_an_episode_is_rewarded_at_its_end(client):
    opening = client.reset(task=TASK, episode_id="first")
    assert TASK["request"] in opening.observation["observation"] and not opening.done
    steps = [client.step(Typed(**call)) for call in CALLS]
    assert [(step.reward, step.done) for step in steps] == [
        (0, False),
        (0, False),
        (pytest.approx(0.9), True),
    ]
    assert steps[-1].metadata["scores"]["exact"] == 1
    assert State(**client.state()) == State(episode_id="first", step_count=3)


def test_a_seed_alone_draws_a_task(client):
    first, again, other = (client.reset(seed=seed, compact=True).observation for seed in (1, 1, 2))
    assert first == again != other
    assert client.step({"text": "find q rating"}).observation["ok"]


def test_a_mistake_is_an_error_and_the_session_goes_on(client):
    with pytest.raises(RuntimeError, match="call reset"):
        client.step(CALLS[0])
    with pytest.raises(RuntimeError, match="tsak"):
        client.reset(tsak=TASK)
    client.reset(task=TASK)
    assert client.step(CALLS[0]).observation["ok"]


def test_it_needs_the_token():
    with pytest.raises(ConnectionError, match="401"), GenericEnvClient(f"{URL}/openenv").sync():
        pass


@pytest.mark.parametrize(
    ("path", "kind"),
    [("health", HealthResponse), ("metadata", EnvironmentMetadata), ("schema", SchemaResponse)],
)
def test_it_describes_itself_in_the_protocols_types(path, kind):
    assert kind(**httpx.get(f"{URL}/openenv/{path}", headers=TOKEN, trust_env=False).json())


def save_model(folder):
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    bytes_only = Tokenizer(models.BPE({token: number for number, token in enumerate(letters)}, []))
    bytes_only.pre_tokenizer, bytes_only.decoder = pre_tokenizers.ByteLevel(False), decoders.ByteLevel()
    bytes_only.add_special_tokens(["<|endoftext|>", "<|im_start|>", "<|im_end|>"])
    ends = {"eos_token": "<|im_end|>", "pad_token": "<|endoftext|>"}
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=bytes_only, chat_template=qwen3_chat_template, **ends
    )
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "head_dim": 8}
    config = transformers.Qwen3Config(
        vocab_size=len(tokenizer), num_attention_heads=1, num_key_value_heads=1, **sizes
    )
    transformers.Qwen3ForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return tokenizer


def test_the_example_trains_on_the_servers_rewards(tmp_path, monkeypatch):
    tokenizer, turns, rewards = save_model(tmp_path / "model"), [*CALLS], []

    def generate(trainer, prompts, *_, **__):
        """Random weights make no call, so one episode of the two follows a script."""
        call = json.dumps({"name": "call", "arguments": turns.pop(0)}) if turns else None
        texts = [f"<tool_call>\n{call}\n</tool_call>" if call else "Done.", "No."][: len(prompts)]
        return [tokenizer.encode(f"{text}<|im_end|>") for text in texts], None, None

    score = GRPOTrainer._calculate_rewards
    monkeypatch.setattr(GRPOTrainer, "_generate_single_turn", generate)
    monkeypatch.setattr(
        GRPOTrainer, "_calculate_rewards", lambda *given: rewards.append(score(*given)) or rewards[-1]
    )
    settings = {
        "output_dir": str(tmp_path),
        "max_steps": 1,
        "use_cpu": True,
        "bf16": False,
        "report_to": "none",
    }
    sizes = {"num_generations": 2, "per_device_train_batch_size": 2, "max_completion_length": 4000}
    (tmp_path / "config.json").write_text(json.dumps(settings | sizes))
    monkeypatch.setattr(
        sys, "argv", ["", str(tmp_path / "model"), URL, str(TASKS), str(tmp_path / "config.json")]
    )
    runpy.run_path(str(Path(__file__).parents[3] / "examples" / "train_with_trl.py"))
    assert rewards[0].flatten().tolist() == pytest.approx([0.9, 0])
