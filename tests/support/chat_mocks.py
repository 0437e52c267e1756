"""OpenAI-style chat servers: vision models good and bad, and a policy that follows a script."""

import base64
import functools
import json
import os
import re
import subprocess
from dataclasses import dataclass, field

from support.careless_painter import colours_in, colours_of, decode, encode
from support.probe import number_in
from support.server import Reply


@functools.cache
def tesseract(png, *options):
    command = ["tesseract", "stdin", "stdout", *options]
    env = os.environ | {"OMP_THREAD_LIMIT": "1"}
    return subprocess.run(command, input=png, capture_output=True, check=True, env=env).stdout.decode()


def read(picture, segmentation=11, language="eng"):
    return tesseract(encode(picture.convert("RGB")), "--psm", str(segmentation), "-l", language)


def completion(message, finish="stop"):
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": "m",
        "choices": [{"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


def cut_off(text):
    return completion({"content": text}, "length")


def parts_of(request, kind):
    contents = [message.get("content") or [] for message in request.json["messages"]]
    lists = [[{"type": "text", "text": each}] if isinstance(each, str) else each for each in contents]
    return [part[kind] for parts in lists for part in parts if part["type"] == kind]


def pictures_in(request):
    return [decode(base64.b64decode(part["url"].split(",")[1])) for part in parts_of(request, "image_url")]


@dataclass
class Question:
    text: str
    pictures: list
    room: int

    @property
    def claim(self):
        found = re.search("Is this true of the picture\\? (.*)", self.text)
        return found and found[1]

    @property
    def is_probe(self):
        return "The picture shows the number" in self.text


@dataclass
class Vision:
    """Judges by pixels: a claim holds if every colour that it names is there, or is absent after "no"."""

    # Hears each question first. What it returns, if anything, is the answer.
    before: object = None
    questions: list = field(default_factory=list)

    def __call__(self, request):
        if request.path != "/v1/chat/completions":
            return Reply(status=404)
        body = request.json
        room = body.get("max_tokens") or body.get("max_completion_tokens")
        question = Question("\n".join(parts_of(request, "text")), pictures_in(request), room)
        if any(picture.format not in ("PNG", "JPEG") for picture in question.pictures):
            return Reply({"error": {"message": "only PNG and JPEG can be read"}}, status=400)
        self.questions.append(question)
        answer = (self.before and self.before(question)) or self.look(question)
        return completion({"content": answer}) if isinstance(answer, str) else answer

    @property
    def claims(self):
        return [question.claim for question in self.questions if question.claim and not question.is_probe]

    def look(self, question):
        picture = question.pictures[-1]
        if question.is_probe:
            return "Yes." if f"number {number_in(picture)}." in question.text else "No."
        if question.claim:
            seen, banned = colours_of(picture), re.findall(r"\bno (\w+)", question.claim)
            wrong = [name for name in colours_in(question.claim) if (name in seen) == (name in banned)]
            return f"No. Look at the {wrong[0]}." if wrong else "Yes."
        if "WHOLE" in question.text:
            return "WHOLE"
        return read(picture) or "NONE"


@dataclass
class Policy:
    """Makes the given calls in turn, and the last for ever."""

    calls: list

    def __call__(self, request):
        if request.method == "GET":
            return Reply(status=404)
        turn = sum(message["role"] == "assistant" for message in request.json["messages"])
        tool, arguments = self.calls[min(turn, len(self.calls) - 1)]
        function = {"name": tool, "arguments": json.dumps(arguments)}
        call = {"id": f"call_{turn}", "type": "function", "function": function}
        return completion({"content": None, "tool_calls": [call]}, "tool_calls")
