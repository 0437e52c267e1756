"""A user's folder of samples."""

import shutil

import pytest
import torch
from PIL import Image
from veduta_train.errors import Stop
from veduta_train.painter.cache import prepare
from veduta_train.painter.pixel_codec import PixelCodec
from veduta_train.painter.recipe import Scratch
from veduta_train.painter.run import run, without_held_out
from veduta_train.painter.samples import read_folder
from veduta_train.pictures import open_picture

RECIPE = """trains = "painter"
model = {{ scratch = {{ width = 32, layers = 1 }}, side = 32 }}
stage = [{{ name = "sft", method = "sft", folders = ["{edits}"], learning_rate = 1e-3, steps = 1 }},
{more}]"""


@pytest.fixture
def prepared(workspace_for, edits):
    workspace, codec = (
        workspace_for(RECIPE.format(edits=edits, more="")),
        PixelCodec(Scratch(), 32, ["blue", "very"]),
    )
    return lambda: prepare(workspace, codec, read_folder(edits), True)


def test_each_reference_keeps_its_place_and_its_proportions(prepared, edits, picture):
    picture((50, 50), 0).save(edits / "sample 2" / "10.png")
    usable, skipped = prepared()
    assert not skipped
    assert [path.name for path in usable[1].sample.references] == ["1.png", "2.png", "10.png"]
    assert usable[1].grids == ((4, 4), (2, 8), (6, 3), (4, 4))


def test_a_sample_as_windows_and_a_phone_save_it_is_the_same_sample(prepared, edits):
    clean, folder = prepared()[0][1].load(), edits / "sample 2"
    text = (folder / "instruction.txt").read_text()
    (folder / "instruction.txt").rename(folder / "Instruction.TXT").write_text(text + "\r\n", "utf-16")
    (folder / "target.png").rename(folder / "Target.PNG")
    turned, exif = Image.open(folder / "1.png").rotate(90, expand=True), Image.Exif()
    exif[0x0112] = 6
    turned.save(folder / "1.png", exif=exif)
    for litter in ["Thumbs.db", ".DS_Store", "._1.png"]:
        (folder / litter).write_bytes(b"\0")
    torch.testing.assert_close(vars(prepared()[0][1].load()), vars(clean))


BREAKAGES = {
    "2.png cannot be read": lambda folder: (folder / "2.png").write_bytes(
        (folder / "2.png").read_bytes()[:200]
    ),
    "3.heic cannot be read": lambda folder: (folder / "3.heic").write_bytes(b"\0\0\0\x18ftypheic"),
    "has no target": lambda folder: (folder / "target.png").unlink(),
    "has no instruction": lambda folder: (folder / "instruction.txt").write_text("\n"),
    "save it again as UTF-8": lambda folder: (folder / "instruction.txt").write_text("改成蓝色", "gbk"),
    "has 6 references": lambda folder: [
        shutil.copy(folder / "1.png", folder / f"{n}.png") for n in range(3, 7)
    ],
}


@pytest.mark.parametrize("said", BREAKAGES)
def test_a_broken_sample_is_named_and_skipped(prepared, edits, capsys, said):
    BREAKAGES[said](edits / "sample 2")
    usable, (reason,) = prepared()
    assert len(usable) == 2
    assert "sample 2" in reason and said in reason and reason in capsys.readouterr().err


def test_a_changed_picture_is_encoded_again_and_no_other_is(prepared, edits, picture):
    before = [(own.path, own.path.stat().st_mtime_ns) for own in prepared()[0]]
    picture((90, 90), 99).save(edits / "sample 3" / "target.png")
    after = [(own.path, own.path.stat().st_mtime_ns) for own in prepared()[0]]
    assert [old == new for old, new in zip(before, after, strict=True)] == [True, True, False]


def test_nft_on_a_users_folder_with_no_model_judge_stops_before_sft(workspace_for, edits):
    nft = f'{{ name = "rl", method = "nft", folders = ["{edits}"], learning_rate = 1e-3, rounds = 1 }}'
    workspace = workspace_for(RECIPE.format(edits=edits, more=nft))
    with pytest.raises(Stop, match="harness.judge"):
        run(workspace.recipe, workspace, None)
    assert not (workspace.folder / "sft").exists()


def test_sixteen_bits_of_grey_are_scaled_and_not_clipped(tmp_path):
    Image.new("I;16", (4, 4), 100 * 257).save(tmp_path / "depth.png")
    assert open_picture(tmp_path / "depth.png").getpixel((0, 0)) == (100, 100, 100)


def test_a_sample_that_is_evaluated_on_is_not_learnt(prepared):
    usable, _ = prepared()
    assert without_held_out(usable, prepared()[0][:1], "sft") == usable[1:]
