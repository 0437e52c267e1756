"""SFT, RL and a served model must see the same tokens, with tools and pictures."""

import json

import pytest
from support import tiny_models
from support.lab import Lab
from support.server import Reply
from veduta_train.errors import WrongCall
from veduta_train.policy.conversation import Format, call_of, text_of
from veduta_train.policy.demonstrations import read_set, tokens_of
from veduta_train.policy.episodes import Action, Environment
from veduta_train.policy.recipe import Episodes
from veduta_train.policy.serve import Chat, message_of, prompt_of

RECIPE = """trains = "policy"
model.name = "any"
tasks.train.count = 1
stage = [{ name = "rl", method = "grpo", tasks = "train", learning_rate = 1, rounds = 1 }]"""


@pytest.fixture
def demonstration(veduta):
    """An edit by the expert: the task, and its exported conversation."""
    lab = Lab(veduta)
    task = lab.tasks(3, "--sim")[2]
    (veduta.folder / "task.jsonl").write_text(json.dumps(task))
    lab.write("rollout", "task.jsonl", "--group", 1, "--pixels")
    veduta("export", lab.file, "--threshold", 0, "-o", "export")
    (row,) = read_set(veduta.folder / "export", False)
    assert task["is_edit"] and len(row["file_names"]) >= 2
    return task, row


@pytest.fixture(params=[tiny_models.llama, tiny_models.smolvlm, tiny_models.qwen3_vl])
def format(request):
    return Format(request.param()[1])


def replies(row):
    return [message for message in row["messages"] if message["role"] == "assistant"]


def test_playing_a_demonstration_gives_its_tokens(demonstration, format, workspace_for):
    task, row = demonstration
    environment = Environment(workspace_for(RECIPE).server, format, Episodes(max_tokens=10**6))
    ((episode,),) = environment.open([task], 1, {"seed": 0, "pixels": True})
    for reply in replies(row):
        ids = format.reply(reply)
        environment.step([episode], [Action(ids, [0.0] * len(ids), format.decode(ids))])
    assert episode.done
    assert episode.tokens == tokens_of(row, format)
    assert "search_images" in format.decode(episode.tokens.ids[: episode.prompt_length])
    assert bool(episode.tokens.images) == format.sees


def test_veduta_asks_a_served_model_with_the_tokens_of_its_training(demonstration, format, veduta, serve):
    _, row = demonstration
    due = [message_of(format.decode(format.reply(reply))) for reply in replies(row)]
    assert [call_of(message["tool_calls"][0]) for message in due] == [
        call_of(reply["tool_calls"][0]) for reply in replies(row)
    ]
    assert text_of(due[0]) == text_of(replies(row)[0])
    choice = {"index": 0, "finish_reason": "tool_calls"}

    def respond(request):
        if request.method == "GET":
            return Reply(status=404)
        head = {"id": "1", "object": "chat.completion", "created": 0, "model": "m"}
        return head | {"choices": [choice | {"message": due.pop(0)}]}

    model = serve(respond)
    options = ["--group", 1, "--pixels", "--policy", f"compat:m@{model.url}/v1"]
    veduta("rollout", "task.jsonl", *options, "-o", "served.jsonl")
    assert not due
    asked, trained = prompt_of(Chat.model_validate(model.requests[-1].json), format), tokens_of(row, format)
    assert asked.ids + format.reply(replies(row)[-1]) == trained.ids
    assert asked.images == trained.images


def test_the_server_fetches_no_picture(format, nowhere):
    part = {"type": "image_url", "image_url": {"url": f"{nowhere.url}/1.png"}}
    with pytest.raises(WrongCall, match="data URLs"):
        prompt_of(Chat(messages=[{"role": "user", "content": [part]}]), format)
    assert not nowhere.requests
