"""The scripted policy, the vision model, SearXNG and the web, on one loopback port.

It notes what each episode did, and `GET /audit` says so and forgets it. The one argument is the seconds that
a model call takes, and the first line of output is the address.
"""

import asyncio
import base64
import collections
import contextlib
import json
import re
import sys
from urllib.parse import parse_qs, urlsplit

import uvloop

from peers import photos, script, wire

JSON = "application/json"
EPISODE = re.compile(rb"district-(\d+)")
RESULT = re.compile(rb'"role": ?"tool"')
PROSE = (
    "The builders quarried its stone in the valley and hauled it up by ox cart over eleven summers. "
    "Visitors climb a narrow stair to a gallery, from which the river and the old market can be seen. "
    "A storm took the roof in the last century, and the town paid for a copper one by subscription. "
)
PAGE = (
    "<!doctype html><title>The tower</title><h1>The tower</h1><h2>Height</h2><p>It %s above the square.</p>"
) + "".join(f"<h2>{name}</h2><p>{PROSE}</p>" for name in ("History", "Design", "Bells", "Repairs", "Visits"))

Reply = tuple[str, list[bytes]]


def as_json(value: object) -> Reply:
    return JSON, [json.dumps(value).encode()]


def completion(message: dict[str, object]) -> Reply:
    reason = "tool_calls" if "tool_calls" in message else "stop"
    choice = {"index": 0, "message": {"role": "assistant"} | message, "finish_reason": reason}
    usage = {"prompt_tokens": 900, "completion_tokens": 30, "total_tokens": 930}
    return as_json(
        {
            "id": "c",
            "object": "chat.completion",
            "created": 0,
            "model": "m",
            "choices": [choice],
            "usage": usage,
        }
    )


class Mock:
    def __init__(self, delay: float) -> None:
        self.delay = delay
        self.address = ""
        self.tails = [photos.scene(number)[photos.HEAD :] for number in range(photos.SCENES)]
        self.encoded_tails = [base64.b64encode(tail) + b'"' for tail in self.tails]
        self.forget()

    def forget(self) -> None:
        self.turns: dict[int, list[int]] = collections.defaultdict(list)
        self.shown: dict[int, list[int]] = collections.defaultdict(list)
        self.faults: list[str] = []
        self.requests = self.under_way = self.most_at_once = 0

    def audit(self) -> Reply:
        def is_whole(episode: int) -> bool:
            each_once = sorted(self.shown[episode]) == list(range(script.PHOTOS))
            return each_once and self.turns[episode] == list(range(script.TURNS))

        whole = sum(map(is_whole, self.turns))
        found = {
            "whole": whole,
            "at_once": self.most_at_once,
            "requests": self.requests,
            "faults": self.faults,
        }
        self.forget()
        return as_json(found)

    def policy(self, body: bytes) -> Reply:
        episode, turn = int(EPISODE.findall(body)[0]), len(RESULT.findall(body))
        if turn and not all(sign.encode() in body for sign in script.signs(episode, turn - 1)):
            seen = RESULT.split(body)[-1][:400].decode(errors="replace")
            self.faults.append(f"the result of turn {turn} is incomplete: {seen}")
        self.turns[episode].append(turn)
        self.under_way += turn == 0
        self.most_at_once = max(self.most_at_once, self.under_way)
        name, arguments = script.call(episode, turn)
        function = {"name": name, "arguments": json.dumps(arguments)}
        return completion({"tool_calls": [{"id": f"call_{turn}", "type": "function", "function": function}]})

    def vision(self, body: bytes) -> Reply:
        start = body.index(b"base64,") + len(b"base64,")
        tail = start + photos.HEAD // 3 * 4
        serial = photos.serial_of(base64.b64decode(body[start:tail]))
        if not body.startswith(self.encoded_tails[serial % photos.SCENES], tail):
            self.faults.append("the vision model was shown something other than a whole photo")
        episode, position = divmod(serial, script.PHOTOS)
        self.shown[episode].append(position)
        self.under_way -= len(self.shown[episode]) == script.PHOTOS
        return completion({"content": script.answer(serial)})

    def search(self, query: str) -> Reply:
        fields = parse_qs(query)
        episode, turn = map(int, fields["q"][0].split()[-2:])
        result = {
            "url": f"{self.address}/page/{episode}/{turn}",
            "title": "The tower",
            "content": PROSE[:150],
        }
        if fields["categories"] != ["images"]:
            return as_json({"results": [result]})
        found = [
            result | {"title": script.caption(serial), "img_src": f"{self.address}/photo/{serial}"}
            for serial in script.serials(episode, turn)
        ]
        return as_json({"results": found})

    def route(self, target: str, body: bytes) -> Reply:
        url = urlsplit(target)
        match url.path.split("/")[1:]:
            case ["policy", "chat", "completions"]:
                return self.policy(body)
            case ["vision", "chat", "completions"]:
                return self.vision(body)
            case ["policy" | "vision", "models"]:
                return as_json({"object": "list", "data": [{"id": "m", "object": "model"}]})
            case ["search"]:
                return self.search(url.query)
            case ["page", episode, turn]:
                return "text/html; charset=utf-8", [(PAGE % script.fact(int(episode), int(turn))).encode()]
            case ["photo", serial]:
                return "image/jpeg", [photos.head(int(serial)), self.tails[int(serial) % photos.SCENES]]
            case ["audit"]:
                return self.audit()
        raise LookupError("there is no such route")

    async def answer(self, reader: asyncio.StreamReader) -> tuple[str, Reply]:
        line, body = await wire.receive(reader)
        method, target, _ = line.split()
        try:
            reply = self.route(target, body)
        except (LookupError, ValueError) as why:
            self.faults.append(f"{method} {target}: {why}")
            return "400 Bad Request", as_json({"message": str(why)})
        self.requests += not target.endswith(("/audit", "/models"))
        del body
        if method == "POST" and self.delay:
            await asyncio.sleep(self.delay)
        return "200 OK", reply

    async def connection(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                status, (media_type, body) = await self.answer(reader)
                if writer.is_closing():
                    return
                wire.send(writer, f"HTTP/1.1 {status}", media_type, *body)

    async def serve(self) -> None:
        server = await asyncio.start_server(self.connection, "127.0.0.1", 0, limit=wire.BUFFER, backlog=16384)
        self.address = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        print(self.address, flush=True)
        await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(Mock(float(sys.argv[1])).serve())
