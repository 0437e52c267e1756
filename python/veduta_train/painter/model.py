"""A painter: a transformer with its codec, in a folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import diffusers
import torch
from peft import LoraConfig, get_peft_model_state_dict
from PIL.Image import Image
from torch.nn.utils.rnn import pad_sequence

from veduta_train.files import read_json, write_json
from veduta_train.painter.codec import Codec, Encoded
from veduta_train.painter.pixel_codec import PixelCodec
from veduta_train.painter.recipe import Model
from veduta_train.painter.stock_codec import StockCodec
from veduta_train.recipe import Lora

LORA_MODULES = [
    "to_q",
    "to_k",
    "to_v",
    "to_out.0",
    "add_q_proj",
    "add_k_proj",
    "add_v_proj",
    "to_add_out",
    "net.0.proj",
    "net.2",
]
# The transformer, or a stand-in that calls it with other weights.
Network = Callable[..., Any]


@dataclass
class Painter:
    settings: Model
    vocabulary: list[str]
    device: torch.device

    def __post_init__(self) -> None:
        self.dtype: torch.dtype = getattr(torch, self.settings.dtype)
        self.codec: Codec = (
            PixelCodec(self.settings.scratch, self.settings.side, self.vocabulary)
            if self.settings.scratch
            else StockCodec(str(self.settings.name), self.settings.side, self.dtype, self.device)
        )

    @classmethod
    def described_in(cls, folder: Path, device: torch.device) -> "Painter":
        described = read_json(folder / "painter.json")
        return cls(Model.model_validate(described["model"]), described["vocabulary"], device)

    def load(self, folder: str | Path) -> Any:
        loader: Any = diffusers.QwenImageTransformer2DModel
        return loader.from_pretrained(folder, subfolder="transformer", torch_dtype=self.dtype).to(self.device)

    def save(self, transformer: Any, folder: Path) -> None:
        """Whole weights. A LoRA is saved as well, and then merged in."""
        if getattr(transformer, "peft_config", None):
            described = transformer.peft_config["default"].to_dict()
            diffusers.QwenImageEditPlusPipeline.save_lora_weights(
                folder, get_peft_model_state_dict(transformer), transformer_lora_adapter_metadata=described
            )
            transformer.fuse_lora()
            transformer.unload_lora()
        transformer.save_pretrained(folder / "transformer")
        write_json(
            folder / "painter.json", {"model": self.settings.model_dump(), "vocabulary": self.vocabulary}
        )

    def velocity(
        self, network: Network, batch: Sequence[Encoded], noisy: torch.Tensor, times: torch.Tensor
    ) -> torch.Tensor:
        """At the target's tokens only.

        The references follow them, clean, and every sample has the same grids.
        """
        grids = batch[0].grids
        references = torch.stack([sample.references for sample in batch]).to(noisy)
        text = pad_sequence([sample.text for sample in batch], batch_first=True)
        is_word = torch.arange(text.shape[1]) < torch.tensor([[len(sample.text)] for sample in batch])
        with torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32):
            (output,) = network(
                hidden_states=self.codec.transformer_input(torch.cat([noisy, references], 1), grids).to(
                    self.dtype
                ),
                timestep=times,
                encoder_hidden_states=text.to(self.device, self.dtype),
                encoder_hidden_states_mask=None if is_word.all() else is_word.to(self.device),
                img_shapes=[[(1, *grid) for grid in grids]] * len(batch),
                return_dict=False,
            )
        return self.codec.velocity(output[:, : noisy.shape[1]].float(), noisy, times)

    def noise(self, sample: Encoded, seeds: Sequence[int]) -> torch.Tensor:
        shape = (sample.grids[0][0] * sample.grids[0][1], self.codec.channels)
        return torch.stack(
            [torch.randn(shape, generator=torch.Generator().manual_seed(seed)) for seed in seeds]
        ).to(self.device)

    @torch.no_grad()
    def sample(
        self, network: Network, batch: Sequence[Encoded], seeds: Sequence[int], steps: int | None = None
    ) -> torch.Tensor:
        tokens = self.noise(batch[0], seeds)
        times = self.codec.times(batch[0].grids[0], steps or self.settings.sampling_steps).to(self.device)
        for now, then in zip(times, times[1:], strict=False):
            tokens = tokens + (then - now) * self.velocity(network, batch, tokens, now.expand(len(batch)))
        return tokens

    def paint(self, network: Network, sample: Encoded, seed: int, steps: int | None = None) -> Image:
        return self.codec.decode(self.sample(network, [sample], [seed], steps), sample.grids[0])[0]


def add_lora(transformer: Any, lora: Lora) -> None:
    transformer.requires_grad_(False)
    transformer.add_adapter(
        LoraConfig(r=lora.rank, lora_alpha=lora.alpha, target_modules=lora.modules or LORA_MODULES)
    )
