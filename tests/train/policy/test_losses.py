"""The losses, against values worked out by hand."""

import math

import pytest
import torch
from support import tiny_models
from veduta_train.policy import models
from veduta_train.policy.variance import split_variance

# Two replies of two tokens, each around one token of observation.
OWN = [[1, 0, 1], [1, 0, 1]]


def loss_and_gradient(trainer, ratios, advantages):
    old = torch.full((2, 3), -2.0)
    now = (old + torch.tensor(ratios).log()).requires_grad_()
    trainer._get_per_token_logps_and_entropies = lambda *_, **__: (now, torch.zeros(2, 3), None)
    ones = torch.ones(2, 3, dtype=torch.long)
    batch = {f"{part}_{key}": ones for part in ("prompt", "completion") for key in ("ids", "mask")}
    batch |= {
        "tool_mask": torch.tensor(OWN),
        "advantages": torch.tensor(advantages),
        "old_per_token_logps": old,
    }
    loss = trainer.compute_loss(trainer.model, batch)
    return loss.item(), torch.autograd.grad(loss, now)[0]


def test_grpo_clips_each_token_at_a_fifth(bench):
    loss, gradient = loss_and_gradient(
        bench(method="grpo").trainer, [[1.5, 9, 0.9], [0.5, 9, 1.1]], [1.0, -2.0]
    )
    assert loss == pytest.approx((-(1.2 + 0.9) / 2 + 2 * (0.8 + 1.1) / 2) / 2)
    torch.testing.assert_close(gradient, torch.tensor([[0, 0, -0.9 / 4], [0, 0, 2 * 1.1 / 4]]))


@pytest.mark.parametrize(
    ("advantages", "expected", "slopes"),
    [
        # The sequences' ratios are 1.1 and 0.9. Both have moved the way that they should, so both are
        # clipped.
        ([1.0, -2.0], (-1.0004 + 2 * 0.9997) / 2, [0, 0]),
        ([-1.0, 2.0], (1.1 - 2 * 0.9) / 2, [1.1 / 4, -2 * 0.9 / 4]),
    ],
)
def test_gspo_clips_the_whole_sequence_by_the_geometric_mean_of_its_own_tokens(
    bench, advantages, expected, slopes
):
    loss, gradient = loss_and_gradient(bench().trainer, [[2.42, 9, 0.5], [0.27, 9, 3.0]], advantages)
    assert loss == pytest.approx(expected, abs=1e-6)
    torch.testing.assert_close(gradient, torch.tensor(slopes, dtype=torch.float)[:, None] * torch.tensor(OWN))


def test_sft_has_loss_on_the_replies_and_their_ends_and_nothing_else(tmp_path):
    policy = models.load(tiny_models.save_policy(tiny_models.llama, tmp_path))
    said = [("user", "draw"), ("assistant", "ab"), ("user", "seen a b"), ("assistant", "a")]
    tokens = policy.format.whole([{"role": role, "content": text} for role, text in said], None, [])
    batch, tokenizer = (
        policy.labelled([tokens, policy.format.whole([{"role": "user", "content": "x"}], None, [])]),
        policy.format.tokenizer,
    )
    labels = batch["labels"]
    assert tokenizer.decode(labels[labels != -100]) == "ab<|im_end|>a<|im_end|>"
    # A model that gives "a" three times the odds of any other token.
    logits = torch.zeros(*labels.shape, len(tokenizer))
    logits[..., tokenizer.convert_tokens_to_ids("a")] = math.log(3)
    policy.model.lm_head.register_forward_hook(lambda *_: logits.requires_grad_())
    loss = policy.model(**batch).loss
    assert loss.item() == pytest.approx(math.log(len(tokenizer) + 2) - 2 / 5 * math.log(3))
    has_gradient = torch.autograd.grad(loss, logits)[0].abs().sum(-1) > 0
    assert has_gradient[0, :-1].tolist() == [bool(own) for own in tokens.mask[1:]]
    assert not has_gradient[1].any()


def test_the_variance_split_recovers_known_variances():
    torch.manual_seed(0)
    # Two equally likely actions with score vectors (1, 0) and (0, 2), and values 1 and 0.
    gram, shares = torch.diag(torch.tensor([1.0, 4.0])), torch.tensor([0.5, 0.5])
    rewards = torch.tensor([[1.0], [0.0]]) + 3 * torch.randn(1, 40_000) + 0.5 * torch.randn(2, 40_000)
    split = split_variance(gram.double(), shares.double(), rewards.double())
    # g is (0.5, 0) or (0, -1). The luck that both actions share is gone under shared seeds.
    expected = {
        "actions": 0.25**2 + 0.5**2,
        "environment": 2.5 * (9 + 0.25),
        "environment_shared": 2.5 * 0.25 / 2,
    }
    assert split == pytest.approx(expected, rel=0.03)


def test_noise_alone_is_not_taken_for_signal():
    torch.manual_seed(0)
    signals = [
        split_variance(torch.eye(2), torch.tensor([0.5, 0.5]), torch.randn(2, 2))["actions"]
        for _ in range(2000)
    ]
    # The plain estimate would average 0.125.
    assert abs(sum(signals) / 2000) < 0.02
