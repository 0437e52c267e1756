"""The frozen VAE and vision-language encoder of a Qwen-Image-Edit checkpoint, through its own pipeline."""

from collections.abc import Sequence
from typing import Any

import torch
from diffusers.pipelines.qwenimage import pipeline_qwenimage_edit_plus as stock
from PIL.Image import Image

from veduta_train.errors import WrongCall
from veduta_train.painter.codec import Codec, Grid, bucket


class StockCodec(Codec):
    multiple = 32

    def __init__(self, name: str, side: int, dtype: torch.dtype, device: torch.device) -> None:
        loader: Any = stock.QwenImageEditPlusPipeline
        try:
            self.pipeline = loader.from_pretrained(name, transformer=None, torch_dtype=dtype)
        except (OSError, ValueError) as cause:
            raise WrongCall(
                f"`{name}` cannot be loaded as a Qwen-Image-Edit pipeline; check `model.name`. {cause}"
            ) from None
        self.vae, self.scheduler = self.pipeline.vae.to(device), self.pipeline.scheduler
        self.side, self.device = side, device
        self.channels, self.token_side = 4 * self.pipeline.latent_channels, 2 * self.pipeline.vae_scale_factor

    def encode_text(self, instruction: str, references: Sequence[Image]) -> torch.Tensor:
        self.pipeline.text_encoder.to(self.device)
        sizes = [
            bucket(reference.size, stock.CONDITION_IMAGE_SIZE, self.multiple) for reference in references
        ]
        small = [
            self.pipeline.image_processor.resize(own, height, width)
            for own, (width, height) in zip(references, sizes, strict=True)
        ]
        embeddings: torch.Tensor = self.pipeline.encode_prompt(instruction, small or None, self.device)[0]
        return embeddings[0]

    def encode_picture(self, picture: Image, size: tuple[int, int]) -> torch.Tensor:
        pixels = self.pipeline.image_processor.preprocess(picture, size[1], size[0]).unsqueeze(2)
        latents = self.pipeline._encode_vae_image(pixels.to(self.device, self.vae.dtype), None)
        packed: torch.Tensor = self.pipeline._pack_latents(latents, 1, latents.shape[1], *latents.shape[3:])
        return packed[0]

    @torch.no_grad()
    def decode(self, tokens: torch.Tensor, grid: Grid) -> list[Image]:
        height, width = (count * self.token_side for count in grid)
        latents = self.pipeline._unpack_latents(tokens, height, width, self.pipeline.vae_scale_factor).to(
            self.vae.dtype
        )
        mean, deviation = (
            latents.new_tensor(self.vae.config[key]).view(1, -1, 1, 1, 1)
            for key in ("latents_mean", "latents_std")
        )
        # One at a time, since decoding takes more memory than anything else here.
        pixels = torch.cat(
            [self.vae.decode(own).sample[:, :, 0] for own in (latents * deviation + mean).split(1)]
        )
        pictures: list[Image] = self.pipeline.image_processor.postprocess(pixels)
        return pictures

    def rest(self) -> None:
        self.pipeline.text_encoder.to("cpu")
