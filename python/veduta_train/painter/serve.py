"""A painter behind OpenAI's Images API."""

import secrets
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import torch
from fastapi import FastAPI, Form, UploadFile
from PIL import Image
from pydantic import BaseModel, Field

from veduta_train.errors import WrongCall
from veduta_train.files import Json
from veduta_train.painter.model import Painter
from veduta_train.painter.samples import MOST_REFERENCES
from veduta_train.pictures import open_picture, to_base64

LONGEST_SIDE = 8192
WIDEST_RATIO = 16


class Order(BaseModel):
    prompt: str = Field(min_length=1, max_length=8000)
    size: str = Field("auto", pattern=r"^(auto|[1-9]\d{0,4}x[1-9]\d{0,4})$")
    n: int = Field(1, ge=1, le=10)
    seed: int | None = Field(None, ge=0, lt=2**62)
    num_inference_steps: int | None = Field(None, ge=1, le=200)
    response_format: Literal["b64_json"] = "b64_json"
    output_format: Literal["png"] = "png"


class Edit(Order):
    image: list[UploadFile] = []
    images: list[UploadFile] = Field([], alias="image[]")
    mask: UploadFile | None = None


def read(upload: UploadFile) -> Image.Image:
    try:
        return open_picture(upload.file)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise WrongCall(f"{upload.filename} cannot be read as a picture; send PNG, JPEG or WebP") from None


def offer(app: FastAPI, folder: Path) -> None:
    painter = Painter.described_in(
        folder, torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    )
    transformer, busy = painter.load(folder), threading.Lock()
    # A model of a few pixels is best enlarged as blocks.
    resampling = Image.Resampling.NEAREST if painter.settings.scratch else Image.Resampling.LANCZOS

    def answer(order: Order, references: Sequence[Image.Image]) -> Json:
        usual = references[0].size if references else (painter.settings.side,) * 2
        width, height = usual if order.size == "auto" else map(int, order.size.split("x"))
        shapes = [(width, height), *(reference.size for reference in references)]
        if max(width, height) > LONGEST_SIDE or any(
            max(shape) > WIDEST_RATIO * min(shape) for shape in shapes
        ):
            raise WrongCall(
                f"a picture may be at most {LONGEST_SIDE} pixels a side, "
                f"and {WIDEST_RATIO} times as long as it is wide"
            )
        seed = secrets.randbits(32) if order.seed is None else order.seed
        with busy:
            sample = painter.codec.encode(order.prompt, references, (width, height))
            pictures = [
                painter.paint(transformer, sample, seed + number, order.num_inference_steps)
                for number in range(order.n)
            ]
        data = [{"b64_json": to_base64(picture.resize((width, height), resampling))} for picture in pictures]
        return {"created": int(time.time()), "data": data}

    @app.post("/v1/images/generations")
    def generate(order: Order) -> Json:
        return answer(order, [])

    @app.post("/v1/images/edits")
    def edit(order: Annotated[Edit, Form()]) -> Json:
        uploads = [*order.image, *order.images]
        if order.mask:
            raise WrongCall("this painter takes no mask; describe the region in the prompt")
        if not 1 <= len(uploads) <= MOST_REFERENCES:
            raise WrongCall(f"send 1 to {MOST_REFERENCES} pictures as `image` or `image[]`")
        return answer(order, [read(upload) for upload in uploads])
