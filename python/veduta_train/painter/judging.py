"""A sample's candidate pictures, before the server's judge."""

from collections.abc import Sequence

from PIL import ImageOps
from PIL.Image import Image

from veduta_train.errors import Stop
from veduta_train.files import Json
from veduta_train.harness import Server
from veduta_train.painter.samples import Sample
from veduta_train.pictures import open_picture, to_base64

# The judge is shown no more than this.
EDGE = 1280
# For a sample that came with no task. Only a model can judge these.
CHECKLIST = {
    "instruction": "The picture does what the request asks, with the subjects of the inputs",
    "text": "Any words and numbers are spelt as the request and the inputs give them, and none is made up",
    "preservation": "Whatever the request does not ask to change is as in the inputs",
    "quality": "It is a finished picture with no artefacts, not bare text or a copy of an input",
}


def task_of(sample: Sample) -> Json:
    return sample.task or {
        "request": sample.instruction,
        "inputs": [
            to_base64(ImageOps.contain(own, (EDGE, EDGE)) if max(own.size) > EDGE else own)
            for own in map(open_picture, sample.references)
        ],
        "is_edit": True,
        "checklists": {
            "picture": [{"text": text, "dimension": dimension} for dimension, text in CHECKLIST.items()]
        },
    }


def judge(
    server: Server, sample: Sample, pictures: Sequence[Image], weights: Sequence[float] | None = None
) -> list[Json | None]:
    """Each picture's terms and reward, ranked among these; None where the judge failed."""
    first = None if sample.first is None else to_base64(open_picture(sample.references[sample.first]))
    images = [to_base64(picture) for picture in pictures]
    judged: list[Json | None] = server.post(
        "score-pictures",
        task=task_of(sample),
        picture=sample.picture,
        first=first,
        images=images,
        weights=weights,
    )["pictures"]
    return judged


def try_judging(server: Server, sample: Sample) -> None:
    if judge(server, sample, [open_picture(sample.references[0])]) == [None]:
        raise Stop(
            f"the judge gave no verdict on {sample.name}. Outside the simulator, "
            "set `harness.judge` to a vision "
            "model, and check that it answers"
        )
