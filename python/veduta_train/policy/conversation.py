"""Messages as tokens, a turn at a time. SFT, RL and serving all build their prompts here.

A conversation only grows: sampled ids are kept as they are, and never decoded and encoded again.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from typing import Any

from PIL.Image import Image

from veduta_train.errors import WrongCall
from veduta_train.files import Json

QUESTION = {"role": "user", "content": "question"}
MARK = "VEDUTA-REPLY"
TOOL_USE = (
    "Call one tool a turn, as "
    '<tool_call>\n{"name": NAME, "arguments": ARGUMENTS}\n</tool_call>\nThe tools, one a line:'
)


@dataclass
class Tokens:
    ids: list[int] = field(default_factory=list)
    # 1 where the policy wrote the token.
    mask: list[int] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)

    def add(self, ids: Sequence[int], by_policy: bool, images: Sequence[Image] = ()) -> None:
        self.ids += ids
        self.mask += [int(by_policy)] * len(ids)
        self.images += images

    def copy(self) -> "Tokens":
        return replace(self, ids=[*self.ids], mask=[*self.mask], images=[*self.images])


def parts_of(message: Json) -> list[Json]:
    content = message.get("content") or ""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_of(message: Json) -> str:
    return "".join(part["text"] for part in parts_of(message) if part["type"] == "text")


def pictures_in(messages: Sequence[Json]) -> int:
    return sum(part["type"] != "text" for message in messages for part in parts_of(message))


def call_of(listed: Json) -> Json:
    name, arguments = listed["function"]["name"], listed["function"]["arguments"]
    return {"name": name, "arguments": json.loads(arguments) if isinstance(arguments, str) else arguments}


class Format:
    def __init__(self, processor: Any) -> None:
        self.processor = processor
        self.tokenizer = getattr(processor, "tokenizer", processor)
        self.sees = processor is not self.tokenizer
        if not processor.chat_template:
            raise WrongCall("the model has no chat template; use its instruction-tuned version")
        special = [token.content for token in self.tokenizer.added_tokens_decoder.values() if token.special]
        self.special = re.compile("|".join(map(re.escape, special)))
        self.ids_of_text = lru_cache(maxsize=2**16)(self.tokenizer.encode)
        self.rendered = lru_cache(maxsize=2**16)(self.render_json)
        probe = {"type": "function", "function": {"name": MARK, "description": "", "parameters": {}}}
        self.knows_tools = True
        self.knows_tools = MARK in self.render([QUESTION], [probe], True)
        ending = self.special.search(self.around_reply([], False))
        if ending is None:
            raise WrongCall(
                "the model's chat template ends a reply with no special token, so a turn has no end"
            )
        self.end_text = ending.group()
        self.end: int = self.tokenizer.convert_tokens_to_ids(self.end_text)

    def normal(self, message: Json) -> Json:
        """The message as this model's template takes it. A page that spells a special token stays text."""
        text = self.special.sub(
            lambda found: f"{found.group()[0]}\u200b{found.group()[1:]}", text_of(message)
        )
        role, calls = message["role"], [call_of(listed) for listed in message.get("tool_calls") or []]
        if not self.knows_tools:
            written = [f"<tool_call>\n{json.dumps(call, ensure_ascii=False)}\n</tool_call>" for call in calls]
            role, text, calls = role.replace("tool", "user"), "\n".join([text, *written]).strip(), []
        content = [{"type": "image"}] * pictures_in([message]) + [{"type": "text", "text": text}]
        listed = {"tool_calls": [{"type": "function", "function": call} for call in calls]} if calls else {}
        return {"role": role, "content": content if self.sees else text, **listed}

    def render_json(self, request: str) -> str:
        messages, tools, awaits_reply = json.loads(request)
        if tools and not self.knows_tools:
            listing = [json.dumps(tool["function"], ensure_ascii=False) for tool in tools]
            messages[0] = {**messages[0], "content": "\n".join([text_of(messages[0]), TOOL_USE, *listing])}
        text: str = self.processor.apply_chat_template(
            [self.normal(message) for message in messages],
            tools=tools if tools and self.knows_tools else None,
            add_generation_prompt=awaits_reply,
            tokenize=False,
        )
        return text

    def render(self, messages: Sequence[Json], tools: Sequence[Json] | None, awaits_reply: bool) -> str:
        return self.rendered(json.dumps([messages, tools, awaits_reply]))

    def around_reply(self, messages: Sequence[Json], awaits_reply: bool) -> str:
        """What the template writes from the end of a reply's words on. Earlier turns cannot change it."""
        reply = {"role": "assistant", "content": MARK}
        return self.render([QUESTION, reply, *messages], None, awaits_reply).partition(MARK)[2]

    def encode(self, text: str, images: Sequence[Image]) -> list[int]:
        if not images:
            return list(self.ids_of_text(text, add_special_tokens=False))
        return list(
            self.processor(text=[text], images=[list(images)], add_special_tokens=False)["input_ids"][0]
        )

    def opening(
        self, messages: Sequence[Json], tools: Sequence[Json] | None, images: Sequence[Image]
    ) -> Tokens:
        tokens, seen = Tokens(), images if self.sees else []
        tokens.add(self.encode(self.render(messages, tools, True), seen), False, seen)
        return tokens

    def observe(self, tokens: Tokens, messages: Sequence[Json], images: Sequence[Image]) -> None:
        seen = images if self.sees else []
        text = self.around_reply(messages, True)
        # A reply that was cut short gets its end from us, with no loss on it.
        text = text.partition(self.end_text)[2] if tokens.ids[-1] == self.end else text
        tokens.add(self.encode(text, seen), False, seen)

    def reply(self, message: Json) -> list[int]:
        asked, answered = self.render([QUESTION], None, True), self.render([QUESTION, message], None, False)
        if not answered.startswith(asked):
            raise WrongCall("the model's chat template writes a reply unlike the prompt that asks for one")
        return [*self.encode(answered[len(asked) :].rpartition(self.end_text)[0], []), self.end]

    def whole(
        self, messages: Sequence[Json], tools: Sequence[Json] | None, images: Sequence[Image]
    ) -> Tokens:
        """A recorded conversation, in the tokens that playing it would have given."""
        tokens, shown = None, 0
        for is_reply, run in groupby(messages, lambda message: message["role"] == "assistant"):
            told = list(run)
            own, shown = images[shown : shown + pictures_in(told)], shown + pictures_in(told)
            if tokens is None:
                tokens = self.opening(told, tools, own)
            elif is_reply:
                tokens.add(self.reply(told[-1]), True)
            else:
                self.observe(tokens, told, own)
        return tokens or Tokens()

    def decode(self, ids: Sequence[int]) -> str:
        text: str = self.tokenizer.decode(ids, skip_special_tokens=True)
        return text.strip()
