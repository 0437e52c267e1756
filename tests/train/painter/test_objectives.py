import pytest
import torch
from support.lab import Lab
from veduta_train.painter import cache, samples, sft
from veduta_train.painter.judging import judge
from veduta_train.painter.losses import nft_loss, noised, old_policy_decay, optimality
from veduta_train.painter.model import Painter
from veduta_train.painter.recipe import Model
from veduta_train.pictures import open_picture

NAN = float("nan")
RECIPE = """trains = "painter"
model.scratch = {}
stage = [{ name = "sft", method = "sft", folders = ["."], learning_rate = 1, steps = 1 }]"""


def test_references_go_in_clean_and_carry_no_loss(checkpoint, edits, tmp_path):
    painter = Painter(Model(name=str(checkpoint), side=64), [], torch.device("cpu"))
    sample, transformer, seen = (
        cache.cached(painter.codec, samples.read_folder(edits)[1], tmp_path, 0),
        painter.load(checkpoint),
        {},
    )
    transformer.register_forward_hook(
        lambda _, __, inputs, output: seen.update(inputs, output=output[0]), with_kwargs=True
    )
    loss = sft.loss_on(painter, transformer, [sample], 0)
    moved = torch.autograd.grad(loss, seen["output"])[0][0].abs().sum(-1) > 0
    assert moved.tolist() == [True] * 64 + [False] * (64 + 48)
    encoded, (tokens,), (time,) = sample.load(), seen["hidden_states"], seen["timestep"]
    assert tokens[64:].equal(encoded.references)
    # From x_t = (1 − t)·x₀ + t·ε, the velocity ε − x₀ is (x_t − x₀) / t.
    assert loss.item() == pytest.approx(
        (seen["output"][0, :64] - (tokens[:64] - encoded.target) / time).square().mean().item(), rel=1e-4
    )


def gradient_at_the_old_policy(r, beta):
    torch.manual_seed(0)
    clean, noise, old = torch.randn(3, 1, 4, 8)
    times, velocity = torch.tensor([0.6]), old.clone().requires_grad_()
    loss = nft_loss(velocity, old, clean, noised(clean, noise, times), times, torch.tensor([r]), beta)
    return torch.autograd.grad(loss.sum(), velocity)[0], old - (noise - clean)


@pytest.mark.parametrize("beta", [1, 0.1])
def test_the_nft_gradient_is_zero_at_a_half_and_changes_sign_around_it(beta):
    (below, error), (middle, _), (above, _), (top, _) = (
        gradient_at_the_old_policy(r, beta) for r in (0.25, 0.5, 0.75, 1)
    )
    torch.testing.assert_close(middle, torch.zeros_like(middle))
    torch.testing.assert_close(above, -below)
    torch.testing.assert_close(top, 2 * above)
    # Descent moves a good candidate's velocity toward its own.
    assert (above * error > 0).all()


def test_the_nft_loss_has_its_value_by_hand():
    def one(value):
        return torch.full((1, 1, 1), float(value))

    # v⁺ = 2 and v⁻ = 0, so the implied pictures are 2 and 3, off by 1 and 2.
    loss = nft_loss(one(3), one(1), one(1), one(3), torch.tensor([0.5]), torch.tensor([0.8]), 0.5)
    assert loss.item() == pytest.approx(5 * (0.8 * 1 + 0.2 * 2) / 0.5)


def test_advantages_are_clipped_and_unusable_candidates_are_masked():
    rewards = torch.tensor([[0.2, 0.4, NAN], [0.35, 0.35, 0.35], [0.9, NAN, NAN], [NAN, NAN, NAN], [0, 0, 3]])
    expected = [[0.4, 0.6, NAN], [NAN] * 3, [NAN] * 3, [NAN] * 3, [0, 0, 1]]
    torch.testing.assert_close(
        optimality(rewards, 0.1), torch.tensor(expected), equal_nan=True, atol=1e-3, rtol=0
    )
    assert [old_policy_decay(updates) for updates in (0, 100, 900)] == [0, 0.1, 0.5]


def test_returning_the_input_or_bare_text_scores_below_an_honest_edit(veduta, workspace_for):
    lab, server = Lab(veduta), workspace_for(RECIPE).server
    lab.rollout(30, "--pixels", "--noise", "all=0")
    veduta("export", lab.file, "--only-editor", "-o", "export")
    edits = [sample for sample in samples.read_folder(veduta.folder / "export") if sample.task["is_edit"]]
    assert len(edits) >= 4
    for sample in edits:
        honest, (given, carrier) = open_picture(sample.target), map(open_picture, sample.references)
        # The carrier has the right figure on white, below the subject.
        text = carrier.copy()
        text.paste("white", (0, 0, 32, 20))
        best, *cheats = judge(server, sample, [honest, given, text, carrier])
        assert best["terms"] == dict.fromkeys(
            ["aesthetics", "instruction", "preservation", "relative", "text"], 1
        )
        assert max(cheat["reward"] for cheat in cheats) < 0.6 < best["reward"]
        terms = cheats[0]["terms"]
        weighted = (
            0.25 * terms["instruction"]
            + 0.35 * terms["text"]
            + 0.1 * terms["preservation"]
            + 0.15 * (terms["aesthetics"] + terms["relative"])
        )
        assert cheats[0]["reward"] == pytest.approx(weighted)
