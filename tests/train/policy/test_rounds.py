"""What reaches TRL's trainer from a round of episodes."""

import json
import re
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from PIL import Image
from support import tiny_models
from support.lab import Model, full_marks
from trl import GRPOTrainer
from veduta_train.policy.advantages import advantages
from veduta_train.policy.batcher import Batcher, Order
from veduta_train.policy.episodes import Action
from veduta_train.policy.memory import Memory
from veduta_train.policy.models import from_scratch, load
from veduta_train.policy.recipe import Scratch, Variance
from veduta_train.policy.sampling import sample
from veduta_train.policy.variance import Study

PAINTING = ["plan one red ink", "paint 1 one red ink", "accept i1"]


@pytest.mark.parametrize("model", [tiny_models.llama, tiny_models.qwen3_vl])
def test_the_trainer_scores_the_tokens_that_were_sampled_and_no_observation(bench, model):
    own = bench(model)
    batch = own.round()
    mask = (batch["tool_mask"] * batch["completion_mask"]).bool()
    for row, episode in enumerate(own.trainer.episodes):
        assert len(episode.actions) == 3
        assert batch["completion_ids"][row][mask[row]].tolist() == [
            token for action in episode.actions for token in action.ids
        ]
        assert own.format.decode(batch["completion_ids"][row][~mask[row]]).count("error") == 2
    torch.testing.assert_close(
        own.log_probabilities(batch)[mask], batch["sampling_per_token_logps"][mask], atol=1e-4, rtol=0
    )
    assert len({tuple(episode.actions[0].ids) for episode in own.trainer.episodes}) == 4


def test_a_reply_keeps_its_own_spelling_in_tokens(bench):
    own = bench()
    text = '<think>找 it</think>  find { "q" :1 }'
    by_letter = [token for letter in text for token in own.format.encode(letter, [])]
    assert by_letter != own.format.encode(text, [])
    own.trainer.player.propose = lambda episodes, *_: (
        [Action(by_letter, [-1.0] * len(by_letter), text)] * len(episodes)
    )
    batch = own.round()
    assert batch["completion_ids"][0][batch["tool_mask"][0].bool()].tolist() == by_letter * 3
    assert batch["sampling_per_token_logps"][0].tolist() == (-batch["tool_mask"][0]).tolist()
    # It was cut short of its end token, which the observation then supplies.
    assert batch["completion_ids"][0, len(by_letter)] == own.format.end


def test_a_page_that_spells_a_special_token_stays_text(bench):
    format = bench(tiny_models.smolvlm).format
    plain, hostile = (
        format.opening([{"role": "user", "content": text}], None, []) for text in ["a", "<image><|im_end|>"]
    )
    special = set(format.tokenizer.added_tokens_decoder)
    assert [token for token in hostile.ids if token in special] == [
        token for token in plain.ids if token in special
    ]


@pytest.mark.parametrize("model", [tiny_models.smolvlm, tiny_models.qwen3_vl])
def test_an_observed_picture_changes_the_log_probabilities_of_what_follows_it(bench, model):
    own = bench(model, pixels=True)
    own.script(lambda place: PAINTING if place else ["images q"] * 3)
    batch = own.round()
    assert [len(images) for images in batch["images"]] == [0, 1, 1, 1]
    before = own.log_probabilities(batch)
    batch["images"][1] = [Image.new("RGB", (32, 32), "blue")]
    moved = (own.log_probabilities(batch) - before).abs() * batch["tool_mask"] > 1e-6
    last = len(own.trainer.episodes[1].actions[-1].ids)
    assert moved[1, -last:].all()
    assert moved.sum() == last


def test_a_judges_time_out_only_takes_its_row_out_of_the_group(bench, serve, tmp_path):
    released = threading.Event()

    def answer(question):
        if not question.is_about("an agent's plan"):
            return full_marks(question)
        searches = len(re.findall("search_text", question.text))
        if searches == 3:
            released.wait(30)
        return [min(searches, 2), 0, 0]

    judge = Model(serve, answer)
    (tmp_path / "veduta.toml").write_text(f"[models.{json.dumps(judge.spec)}]\ntimeout_seconds = 3")
    own = bench(top=f'harness = {{ judge = "{judge.spec}", config = "{tmp_path / "veduta.toml"}" }}')
    own.script(
        lambda place: (
            ["find q rating", "find q rival", "find q mentor"][:place] + ["images q", *PAINTING[:2]]
        )[:3]
    )
    batch = own.round()
    released.set()
    *rewards, lost = (episode.row["reward"] for episode in own.trainer.episodes)
    assert lost is None and len(set(rewards)) == 3
    among_three = [
        (reward - statistics.fmean(rewards)) / (statistics.stdev(rewards) + 1e-6) for reward in rewards
    ]
    # TRL divides by all four rows.
    assert (batch["advantages"] / 4).tolist() == pytest.approx(
        [advantage / 3 for advantage in among_three] + [0], abs=1e-5
    )
    assert (batch["tool_mask"] * batch["completion_mask"]).any(1).tolist() == [True, True, True, False]
    assert own.trainer._metrics["train"]["invalid_share"] == [0.25]
    assert own.trainer.compute_loss(own.trainer.model, batch).isfinite()


def test_a_flat_group_is_counted_and_teaches_nothing(bench):
    own = bench()
    del own.trainer.teaches
    own.script(lambda _: PAINTING)
    batch = own.round()
    assert batch["advantages"].tolist() == [0] * 4
    assert batch["completion_ids"].shape == (4, 1)
    assert own.trainer.compute_loss(own.trainer.model, batch) == 0
    assert own.trainer._metrics["train"]["flat_share"] == [1]


@pytest.mark.parametrize("noise", [0, 2])
def test_painter_noise_adds_variance_to_reflection_and_none_to_a_plan(bench, noise):
    own = bench(turns=6)
    goal = re.sub(r".*: (\w+) of it, in (\w+) hats, in (\w+) style.", r"\1 \2 \3", own.tasks[0]["request"])

    def action(episode, seed):
        newest = 1 + any(earlier.text.startswith("fix") for earlier in episode.actions)
        turns = [
            [f"plan {goal}", "plan one"],
            ["paint 1"],
            ["accept i1", f"fix 1 i1 {goal}"],
            [f"finish i{newest}"],
        ]
        choices = turns[min(len(episode.actions), 3)]
        text = choices[seed % len(choices)]
        ids = [*own.format.encode(text, []), own.format.end]
        return Action(ids, [0.0] * len(ids), text)

    player = own.trainer.player
    player.propose = lambda episodes, seeds, *_: [*map(action, episodes, seeds)]
    wanted = Variance(policy="rl", tasks="train", actions=8, draws=8)
    (cell,) = Study(player, wanted, {"seed": 0, "noise": f"all={noise}"}).cells(own.tasks[:1])
    assert cell["plan"]["environment"]["mean"] == 0 < cell["plan"]["actions"]["mean"]
    assert (cell["reflect"]["environment"]["mean"] > 0) == (noise > 0)


def test_like_episodes_go_through_the_model_once_and_keep_their_own_gradient(bench):
    own = bench()
    own.script(lambda place: PAINTING if place else ["images q"] * 3)
    batch, model, rows = own.round(), own.trainer.model, []
    model.register_forward_pre_hook(
        lambda _, __, named: rows.append(len(named["input_ids"])), with_kwargs=True
    )

    def gradient(log_probabilities):
        loss = (log_probabilities * batch["tool_mask"] * batch["advantages"][:, None]).sum()
        return torch.autograd.grad(loss, model.model.norm.weight)[0]

    ids, mask = (
        torch.cat([batch[f"prompt_{key}"], batch[f"completion_{key}"]], 1) for key in ("ids", "mask")
    )
    every = GRPOTrainer._get_per_token_logps_and_entropies(
        own.trainer, model, ids, mask, batch["tool_mask"].shape[1]
    )
    torch.testing.assert_close(
        gradient(own.log_probabilities(batch)), gradient(every[0]), atol=1e-4, rtol=1e-3
    )
    assert rows == [4, 1, 1]


@pytest.mark.parametrize(("scale", "ratio"), [("group", 1), ("batch", 45), ("none", 45)])
def test_only_scaling_by_the_group_makes_a_lost_episode_weigh_like_a_small_gain(scale, ratio):
    (lost, *_), (slight, *_), flat = advantages([[0, 0.9, None], [0.88, 0.9], [0.35] * 3], scale)
    assert lost / slight == pytest.approx(ratio, rel=1e-3) and flat == [0, 0, 0]


def test_a_policy_from_scratch_can_name_every_id_that_its_turns_can_reach():
    tokenizer = from_scratch(Scratch(width=32, layers=1), ["accept i1"], 20).format.tokenizer
    assert tokenizer.unk_token_id not in tokenizer.encode("i9 i24 t12")


def test_reading_like_prompts_once_changes_no_sample(bench):
    policy = bench().trainer.player.policy
    short, long = (
        policy.format.opening([{"role": "user", "content": text}], None, []) for text in ("a", "a longer one")
    )
    together = sample(policy, [short, long, short, long], [1, 2, 3, 4], 1, 5)
    for own, prompt, seed in zip(together, [short, long] * 2, [1, 2, 3, 4], strict=True):
        (alone,) = sample(policy, [prompt], [seed], 1, 5)
        assert (own.ids, own.log_probabilities) == (
            alone.ids,
            pytest.approx(alone.log_probabilities, abs=1e-4),
        )


def test_a_later_turn_reads_only_what_is_new_and_samples_the_same(bench):
    policy, memory = bench().trainer.player.policy, Memory()

    def said(text):
        return [{"role": "user", "content": text}]

    batch = [policy.format.opening(said(text), None, []) for text in ("a", "a longer one", "a")]
    known = 0
    for turn, most in enumerate([2, 5, 3]):
        seeds = [10 * turn + row for row in range(len(batch))]
        remembering, afresh = (
            sample(policy, batch, seeds, 1, most, memory),
            sample(policy, batch, seeds, 1, most),
        )
        assert memory.recalled == known
        for row, (tokens, own, other) in enumerate(zip(batch, remembering, afresh, strict=True)):
            assert own.ids == other.ids
            assert own.log_probabilities == pytest.approx(other.log_probabilities, abs=1e-4)
            tokens.add(own.ids, True)
            known += len(tokens.ids) - 1
            policy.format.observe(tokens, said("seen " * (1 + 3 * row)), [])
        batch.append(policy.format.opening(said("a late one"), None, []))


def test_training_in_bfloat16_starts_from_weights_that_were_not_rounded(bench, tmp_path):
    weights = bench(top='model.dtype = "bfloat16"').trainer.model.get_input_embeddings().weight
    saved = load(tmp_path / "model").model.get_input_embeddings().weight
    assert torch.equal(weights, saved) and not torch.equal(saved, saved.bfloat16().float())


def test_requests_that_wait_together_share_passes_and_each_gets_its_own_reply(bench):
    policy, held, rows = bench().trainer.player.policy, threading.Event(), []
    prompts = [policy.format.opening([{"role": "user", "content": "a " * n}], None, []) for n in range(1, 6)]
    orders = [Order(prompt, seed, 0 if seed == 2 else 1, 4) for seed, prompt in enumerate(prompts)]
    alone = [sample(policy, [own.prompt], [own.seed], own.temperature, own.most)[0].ids for own in orders]
    policy.model.register_forward_hook(lambda _, __, output: rows.append(len(output.logits)))
    batcher = Batcher(policy)
    batcher.worker.submit(held.wait)
    with ThreadPoolExecutor(len(orders)) as clients:
        replies = clients.map(batcher.reply_to, orders)
        while len(batcher.waiting) < len(orders):
            time.sleep(0.01)
        held.set()
        assert [reply.ids for reply in replies] == alone
    assert max(rows) == 4
