"""Our training against diffusers' own pipeline, at tiny size."""

import diffusers
import numpy as np
import pytest
import torch
from diffusers.pipelines.qwenimage import pipeline_qwenimage_edit_plus as stock
from support.lab import Model as Judge
from support.lab import full_marks
from veduta_train.painter.model import Painter
from veduta_train.painter.recipe import Model
from veduta_train.painter.run import run

SIDE = 64


@pytest.fixture(autouse=True)
def small_buckets(monkeypatch):
    """The pipeline scales every reference to a megapixel, and takes no argument for it."""
    monkeypatch.setattr(stock, "VAE_IMAGE_SIZE", SIDE * SIDE)
    monkeypatch.setattr(stock, "CONDITION_IMAGE_SIZE", 48 * 48)


def by_pipeline(pipeline, references, noise, steps, **options):
    size = {"width": SIDE, "height": SIDE, "num_inference_steps": steps, "true_cfg_scale": 1}
    return pipeline(references, "Make it blue", latents=noise, **size, **options).images


def test_mixed_size_references_give_the_pipelines_own_prediction_and_picture(checkpoint, picture):
    painter = Painter(Model(name=str(checkpoint), side=SIDE), [], torch.device("cpu"))
    transformer, pipeline = painter.load(checkpoint), diffusers.DiffusionPipeline.from_pretrained(checkpoint)
    references = [picture((200, 50), 1), picture((60, 130), 2), picture((33, 33), 3)]
    sample = painter.codec.encode("Make it blue", references, (SIDE, SIDE))
    assert sample.grids == ((8, 8), (4, 16), (12, 4), (8, 8))
    noise, predictions = painter.noise(sample, [7]), []
    pipeline.transformer.register_forward_hook(lambda _, __, output: predictions.append(output[0]))
    (theirs,) = by_pipeline(pipeline, references, noise, 3)
    torch.testing.assert_close(
        painter.velocity(transformer, [sample], noise, torch.ones(1)), predictions[0][:, :64]
    )
    assert (
        np.abs(np.asarray(painter.paint(transformer, sample, 7, 3), int) - np.asarray(theirs, int)).max() <= 1
    )
    # Beside a longer instruction, it is padded.
    longer = painter.codec.encode("Make it blue, and a good deal darker", references, (SIDE, SIDE))
    batched = painter.velocity(transformer, [sample, longer], noise.repeat(2, 1, 1), torch.ones(2))
    torch.testing.assert_close(batched[:1], predictions[0][:, :64])
    swapped = painter.codec.encode("Make it blue", references[::-1], (SIDE, SIDE))
    assert not torch.allclose(
        painter.velocity(transformer, [swapped], noise, torch.ones(1)), batched[:1], atol=1e-4
    )


@pytest.mark.parametrize("lora", ["", "lora = { rank = 2, alpha = 8 }"])
def test_both_stages_train_on_a_users_folder_and_load_in_the_pipeline(
    checkpoint, edits, picture, serve, workspace_for, lora
):
    judge = Judge(
        serve, lambda question: [question.pictures[-1].tobytes()[0] % 11] * len(full_marks(question))
    )
    shared = f'folders = ["{edits}"]\nlearning_rate = 1e-2\n{lora}'
    workspace = workspace_for(f"""trains = "painter"
        model = {{ name = "{checkpoint}", side = {SIDE}, sampling_steps = 2, gradient_checkpointing = true }}
        harness.judge = "{judge.spec}"
        [[stage]]
        name = "sft"
        method = "sft"
        steps = 2
        batch = 2
        accumulate = 2
        {shared}
        [[stage]]
        name = "rl"
        method = "nft"
        rounds = 2
        groups_per_round = 2
        group = 3
        micro_batch = 2
        {shared}""")
    assert run(workspace.recipe, workspace, None)["stages"]["rl"]["updates"] == 2
    assert len(list((workspace.folder / "data/cache").iterdir())) == 3
    references, noise = [picture((80, 80), 1)], torch.randn(1, 64, 16)

    def latents(stage=None, adapters=()):
        own = (
            {
                "transformer": diffusers.QwenImageTransformer2DModel.from_pretrained(
                    workspace.model_of(stage), subfolder="transformer"
                )
            }
            if stage
            else {}
        )
        pipeline = diffusers.DiffusionPipeline.from_pretrained(checkpoint, **own)
        for name in adapters:
            pipeline.load_lora_weights(workspace.model_of(name), adapter_name=name)
        if adapters:
            pipeline.set_adapters(list(adapters))
        return by_pipeline(pipeline, references, noise, 2, output_type="latent")

    untrained, sft, rl = latents(), latents("sft"), latents("rl")
    assert (untrained - sft).abs().max() > 1e-3 < (sft - rl).abs().max()
    if lora:
        torch.testing.assert_close(latents(adapters=["sft"]), sft, atol=1e-4, rtol=0)
        torch.testing.assert_close(latents(adapters=["sft", "rl"]), rl, atol=1e-4, rtol=0)
