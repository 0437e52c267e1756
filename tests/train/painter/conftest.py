import random

import pytest
from PIL import Image
from support import tiny_models


def speckled(size, seed):
    return Image.frombytes("RGB", (4, 4), random.Random(seed).randbytes(48)).resize(size)


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """A whole Qwen-Image-Edit pipeline, VAE and encoder included."""
    folder = tmp_path_factory.mktemp("pipeline")
    tiny_models.qwen_image_edit().save_pretrained(folder)
    return folder


@pytest.fixture
def picture():
    return speckled


@pytest.fixture
def edits(tmp_path):
    """A user's folder of three samples, with references of mixed sizes."""
    for number, sizes in enumerate([[(80, 80)], [(200, 50), (60, 130)], [(80, 80)]], 1):
        folder = tmp_path / "edits" / f"sample {number}"
        folder.mkdir(parents=True)
        (folder / "instruction.txt").write_text(f"Make it {'very ' * number}blue")
        speckled((90, 90), number).save(folder / "target.png")
        for place, size in enumerate(sizes, 1):
            speckled(size, 10 * number + place).save(folder / f"{place}.png")
    return tmp_path / "edits"
