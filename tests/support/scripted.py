"""An OpenAI-style server whose policy plays a script, with a vision model and a painter beside it."""

import base64
import io
import json

from PIL import Image

from support.server import Reply

PAINT = (30, 140, 90)


def png(colour, size=(64, 64)):
    file = io.BytesIO()
    Image.new("RGB", size, colour).save(file, "PNG")
    return file.getvalue()


def call(tool, /, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {"content": None, "tool_calls": [{"type": "function", "function": function}]}


def rejection(why):
    return Reply({"error": {"message": why, "type": "invalid_request_error"}}, status=400)


class Scripted:
    """Each turn is a message from `call`, or plain text. The last one is repeated for ever."""

    def __init__(self, serve, turns=(), seen="NONE"):
        self.turns, self.seen = turns, seen
        self.chats, self.looks, self.paintings = [], [], []
        self.url = serve(self.respond).url

    def options(self, *roles):
        return [part for role in roles for part in (f"--{role}", f"compat:{role}@{self.url}/v1")]

    def respond(self, request):
        if request.path == "/v1/chat/completions":
            return self.chat(request.json)
        if request.path == "/v1/images/generations":
            size = request.json["size"]
        elif request.path == "/v1/images/edits":
            [size] = [content.decode() for name, *_, content in request.parts if name == "size"]
        else:
            return Reply(status=404)
        self.paintings.append(request)
        picture = png(PAINT, tuple(map(int, size.split("x"))))
        return {"created": 0, "data": [{"b64_json": base64.b64encode(picture).decode()}]}

    def chat(self, body):
        unanswered = set()
        for message in body["messages"]:
            if message["role"] == "tool":
                if message["tool_call_id"] not in unanswered:
                    return rejection("a message with role 'tool' must answer a preceding tool call")
                unanswered.remove(message["tool_call_id"])
            elif unanswered:
                return rejection("each tool call must be followed by a tool message")
            else:
                unanswered = {made["id"] for made in message.get("tool_calls") or []}
        if body["model"] == "vision":
            self.looks.append(body)
            turn = self.seen
        else:
            turn = self.turns[min(len(self.chats), len(self.turns) - 1)]
            self.chats.append(body)
        message = {"role": "assistant"} | ({"content": turn} if isinstance(turn, str) else turn)
        if calls := message.get("tool_calls"):
            message["tool_calls"] = [made | {"id": f"call_{len(self.chats)}"} for made in calls]
        return {
            "id": "chat",
            "object": "chat.completion",
            "created": 0,
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
        }
