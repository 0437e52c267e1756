"""The lab's commands and files, and a chat model that plays judge or writer."""

import json
import re

from support.model_service import from_data_url
from support.server import Reply


def rows(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def write_rows(path, values):
    path.write_text("".join(json.dumps(value) + "\n" for value in values))


class Lab:
    def __init__(self, veduta):
        self.veduta, self.folder, self.written = veduta, veduta.folder, 0

    def write(self, *arguments):
        """Runs a command into a new `file`, keeps its `summary`, and gives the rows."""
        self.written += 1
        self.file = self.folder / f"{self.written}.jsonl"
        done = self.veduta(*arguments, "-o", self.file)
        assert done.returncode == 0, done.stderr
        self.summary = json.loads(done.stdout)
        return rows(self.file)

    def tasks(self, count, *options):
        return self.write("tasks", "--count", count, *options)

    def rollout(self, count, *options, group=1):
        return self.write("rollout", "--sim", count, "--group", group, *options)


class Question:
    def __init__(self, body):
        self.messages = body["messages"]
        content = self.messages[-1]["content"]
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        self.text = "\n".join(part["text"] for part in parts if part["type"] == "text")
        self.pictures = [from_data_url(part["image_url"]["url"]) for part in parts if "image_url" in part]

    def is_about(self, what):
        return self.text.startswith(f"You judge {what}")

    @property
    def items(self):
        return int(re.search(r"exactly (\d+) numbers", self.text)[1])


def full_marks(question):
    scale = re.search(r"Score each item below (.*)", question.text)[1]
    return [max(map(int, re.findall(r"\d+", scale)))] * question.items


class Model:
    """`answer` takes a Question, and gives a list of scores, text, or a Reply."""

    def __init__(self, serve, answer=full_marks):
        self.answer, self.questions = answer, []
        self.spec = f"compat:model@{serve(self.respond).url}/v1"

    def about(self, what):
        found = [question for question in self.questions if question.is_about(what)]
        assert found, what
        return found

    def respond(self, request):
        if request.path != "/v1/chat/completions":
            return Reply(status=404)
        question = Question(request.json)
        self.questions.append(question)
        answer = self.answer(question)
        if isinstance(answer, Reply):
            return answer
        text = answer if isinstance(answer, str) else json.dumps({"scores": answer})
        message = {"role": "assistant", "content": text}
        return {
            "id": "chat",
            "object": "chat.completion",
            "created": 0,
            "model": "model",
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
        }
