"""A policy behind OpenAI's Chat Completions, prompted as it was in training."""

import json
import re
import secrets
import threading
import time
from pathlib import Path
from typing import Any

import torch
from fastapi import FastAPI
from pydantic import BaseModel, Field

from veduta_train.errors import WrongCall
from veduta_train.files import Json, notes_of
from veduta_train.pictures import from_base64
from veduta_train.policy import models
from veduta_train.policy.batcher import Batcher, Order
from veduta_train.policy.conversation import Format, Tokens, parts_of

CALL = re.compile(r"<tool_call>(.*?)</tool_call>", re.DOTALL)


class Chat(BaseModel):
    model: str = ""
    messages: list[dict[str, Any]] = Field(min_length=1)
    tools: list[dict[str, Any]] | None = None
    max_tokens: int | None = Field(None, gt=0)
    max_completion_tokens: int | None = Field(None, gt=0)
    temperature: float = Field(0, ge=0)
    seed: int | None = None
    stream: bool = False


def prompt_of(chat: Chat, format: Format) -> Tokens:
    try:
        urls = [
            part["image_url"]["url"]
            for message in chat.messages
            for part in parts_of(message)
            if part["type"] != "text"
        ]
        if not all(url.startswith("data:") for url in urls):
            raise WrongCall("send pictures as data URLs; this server fetches nothing")
        return format.whole(chat.messages, chat.tools, [from_base64(url.partition(",")[2]) for url in urls])
    except (KeyError, TypeError, ValueError, OSError) as cause:
        raise WrongCall(f"the messages cannot be read: {cause!r}") from None


def message_of(text: str) -> Json:
    found = CALL.search(text)
    try:
        call = json.loads(found.group(1) if found else "")
        function = {"name": str(call["name"]), "arguments": json.dumps(call["arguments"], ensure_ascii=False)}
    except (KeyError, TypeError, ValueError):
        return {"role": "assistant", "content": text}
    listed = {"id": f"call_{secrets.token_hex(8)}", "type": "function", "function": function}
    return {"role": "assistant", "content": CALL.split(text)[0].strip(), "tool_calls": [listed]}


def offer(app: FastAPI, folder: Path) -> None:
    notes = notes_of(folder)
    policy = models.load(folder, dtype=notes.get("dtype"))
    batcher, tokenizer_lock = Batcher(policy), threading.Lock()
    policy.model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
    context = policy.model.config.get_text_config().max_position_embeddings
    # A small model that loses its place writes on to the limit, and its whole batch waits for it.
    longest = notes.get("turn_tokens", context)

    @app.post("/v1/chat/completions")
    def complete(chat: Chat) -> Json:
        if chat.stream:
            raise WrongCall("this server does not stream")
        with tokenizer_lock:
            prompt = prompt_of(chat, policy.format)
        if len(prompt.ids) >= context:
            raise WrongCall(
                f"this model's maximum context length is {context} tokens, "
                f"and the prompt has {len(prompt.ids)}"
            )
        most = min(chat.max_completion_tokens or chat.max_tokens or 1024, longest, context - len(prompt.ids))
        seed = secrets.randbits(32) if chat.seed is None else chat.seed
        action = batcher.reply_to(Order(prompt, seed, chat.temperature, most))
        message = message_of(action.text)
        ending = (
            "tool_calls"
            if "tool_calls" in message
            else "stop"
            if action.ids[-1] == policy.format.end
            else "length"
        )
        read, written = len(prompt.ids), len(action.ids)
        return {
            "id": f"chatcmpl-{secrets.token_hex(8)}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": chat.model,
            "choices": [{"index": 0, "message": message, "finish_reason": ending}],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }
