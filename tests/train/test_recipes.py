"""What stops a run at its start."""

import json
import socket
from contextlib import nullcontext

import pytest
from support.program import ROOT
from support.scripted import Scripted
from support.trainer import recipe_of
from veduta_train.errors import Stop, WrongCall
from veduta_train.painter.recipe import PainterRecipe
from veduta_train.policy.demonstrations import taught_folder
from veduta_train.policy.recipe import PolicyRecipe
from veduta_train.policy.run import run
from veduta_train.recipe import read
from veduta_train.resuming import make_way

KINDS = {"policy": PolicyRecipe, "painter": PainterRecipe}
RECIPE = """trains = "policy"
model.scratch = {}
episodes.compact = true
tasks.train = { count = 8, suite = "easy" }
# 配方
[[stage]]
name = "sft"
method = "sft"
taught = [{ tasks = "train" }]
learning_rate = 1e-3
steps = 1

[[stage]]
name = "rl"
method = "gspo"
tasks = "train"
learning_rate = 1e-4
rounds = 1
"""


def with_top(line):
    return RECIPE.replace("# 配方", line)


@pytest.mark.parametrize("recipe", sorted((ROOT / "recipes").glob("*.toml")), ids=lambda path: path.stem)
def test_each_shipped_recipe_is_sound_but_for_the_data_that_its_user_brings(recipe, tmp_path):
    for name in ["library", "edits/train", "edits/test"]:
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "recipe.toml").write_bytes(recipe.read_bytes())
    assert read(tmp_path / "recipe.toml", KINDS).stage_names()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("learning_rate = 1e-4", "learning_rat = 1e-4", "did you mean `learning_rate`"),
        ("learning_rate = 1e-4", "learning_rate = nan", "learning_rate"),
        ('"gspo"', '"ppo"', "'grpo', 'gspo'"),
        ("rounds = 1", "rounds = 1\nstart = 'later'", "starts from `later`"),
        ('name = "rl"', 'name = "sft"', "is taken"),
        ('name = "rl"', 'name = "../rl"', "name"),
        ('tasks = "train"\n', 'tasks = "tarin"\n', "not one of: train"),
        ('suite = "easy"', 'split = "held_out"', "would learn from the held-out tasks"),
        ("count = 8", 'file = "gone.jsonl"', "gone.jsonl does not exist"),
        ("rounds = 1", "rounds = 1\nplaceholder = true", 'reward = "weagent"'),
        ("rounds = 1", "rounds = 1\nreward = 'paired'", "'visioncreator' or 'weagent'"),
        ("rounds = 1", "rounds = 1\nupdates_per_round = 1\nclip = [0.1, 0.1]", "`clip` does nothing"),
        ('tasks = "train" }', 'tasks = "train", teacher = "builtin", slips = 0.5 }', "`slips` does nothing"),
        ("# 配方", "episodes.learnt = true", "`learnt` does nothing"),
        ("# 配方", 'variance = { policy = "sft", tasks = "train" }', 'suite = "nested"'),
        ("steps = 1", "steps = ", "line 11"),
        ("# 配方", 'evaluation.tasks = ["train"]', "which are learnt from"),
        ('trains = "policy"', "", 'must begin with trains = "policy"'),
    ],
)
def test_a_bad_recipe_is_refused_with_its_cause(tmp_path, old, new, said):
    (tmp_path / "recipe.toml").write_text(RECIPE.replace(old, new))
    with pytest.raises(WrongCall, match=said):
        read(tmp_path / "recipe.toml", KINDS)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_saved_on_windows_is_the_same_recipe(tmp_path, encoding):
    (tmp_path / "plain.toml").write_text(RECIPE)
    (tmp_path / "windows.toml").write_text(RECIPE, encoding, newline="\r\n")
    assert read(tmp_path / "windows.toml", KINDS) == read(tmp_path / "plain.toml", KINDS)


def test_the_command_exits_with_2_and_writes_nothing_for_a_bad_recipe(trainer):
    done = trainer(RECIPE.replace("rounds", "round"))
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "stage.2" in done.stderr
    assert not (trainer.folder / "run").exists()


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('harness = {{ judge = "compat:keyed@{closed}/v1", config = "{config}" }}', "set JUDGE_API_KEY"),
        ('harness.judge = "compat:judge@{closed}/v1"', "cannot reach compat:judge"),
        ('harness.url = "{closed}"', "cannot be reached"),
        ('episodes.noise = "colour=1"', "colour"),
    ],
)
def test_a_missing_key_or_an_unreachable_server_stops_the_run_before_any_training(
    workspace_for, tmp_path, capfd, line, said
):
    (tmp_path / "config.toml").write_text('models."compat:keyed".key_env = "JUDGE_API_KEY"')
    workspace = workspace_for(with_top(line.format(closed=closed_port(), config=tmp_path / "config.toml")))
    with pytest.raises(Stop) as stopped:
        run(workspace.recipe, workspace, None)
    assert said in capfd.readouterr().err + str(stopped.value)
    assert not (workspace.folder / "untrained").exists()


def test_a_misspelt_argument_for_a_later_trainer_stops_the_run_at_its_start(workspace_for):
    workspace = workspace_for(RECIPE + "trainer = { warmup = 1 }")
    with pytest.raises(WrongCall, match="trainer.warmup"):
        run(workspace.recipe, workspace, None)
    assert not (workspace.folder / "untrained").exists()


def test_a_missing_binary_is_named(workspace_for, monkeypatch):
    monkeypatch.setenv("VEDUTA_BIN", "/nowhere/veduta")
    workspace = workspace_for(RECIPE)
    with pytest.raises(Stop, match="cargo build --release"):
        run(workspace.recipe, workspace, None)


def test_a_lower_threshold_asks_a_paid_teacher_nothing_again(workspace_for, serve):
    teacher = Scripted(serve, ["finish"])
    asked = []
    for threshold in 8, 5:
        taught = f'tasks = "train", teacher = "compat:policy@{teacher.url}/v1", threshold = {threshold} }}'
        workspace = workspace_for(RECIPE.replace('tasks = "train" }', taught))
        assert taught_folder(workspace.recipe, workspace, workspace.recipe.stage[0].taught[0]).is_dir()
        asked.append(len(teacher.chats))
    assert asked[0] == asked[1] > 0


def test_a_teacher_that_does_not_answer_stops_the_run_before_the_stages_ahead_of_it(workspace_for, capfd):
    late = f'taught = [{{ tasks = "train", teacher = "compat:teacher@{closed_port()}/v1" }}]'
    workspace = workspace_for(
        f'{RECIPE}[[stage]]\nname = "late"\nmethod = "sft"\nsteps = 1\nlearning_rate = 1\n{late}'
    )
    with pytest.raises(Stop):
        run(workspace.recipe, workspace, None)
    assert "cannot reach compat:teacher" in capfd.readouterr().err
    assert not (workspace.folder / "untrained").exists()


@pytest.mark.parametrize(
    ("old", "new", "refused", "restarts"),
    [
        ("rounds = 1", "rounds = 1\nmicro_batch = 2", None, False),
        ("learning_rate = 1e-4", "learning_rate = 1e-5", None, True),
        ("learning_rate = 1e-3", "learning_rate = 1e-2", "the stage `sft`", False),
        ("count = 8", "count = 9", "`tasks.train`", False),
        ("scratch = {}", "scratch = { layers = 1 }", "`model`", False),
    ],
)
def test_a_folder_takes_a_changed_recipe_unless_finished_work_depends_on_the_change(
    tmp_path, old, new, refused, restarts
):
    before, after = (
        recipe_of(text).model_dump(mode="json", exclude_defaults=True)
        for text in (RECIPE, RECIPE.replace(old, new))
    )
    for name in ["recipe.json", "sft/stage.json", "rl/checkpoints/state", "data/tasks/train.jsonl"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(json.dumps(before))
    with pytest.raises(WrongCall, match=refused) if refused else nullcontext():
        make_way(tmp_path, after)
    assert (tmp_path / "rl/checkpoints").exists() != restarts


@pytest.mark.parametrize(
    ("setting", "remedy"), [('scale_rewards = "none"', "stage's own"), ("top_k = 5", "as it is")]
)
def test_an_argument_that_trl_would_take_and_ignore_is_refused(workspace_for, setting, remedy):
    workspace = workspace_for(f"{RECIPE}trainer.{setting}")
    with pytest.raises(WrongCall, match=f"would do nothing.*{remedy}"):
        run(workspace.recipe, workspace, None)
