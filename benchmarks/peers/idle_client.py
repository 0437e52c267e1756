"""A client that does no work: an episode's HTTP calls in their order, with every answer thrown away."""

import asyncio
import base64
import sys
from urllib.parse import quote_plus, urlsplit

import uvloop

from peers import batches, photos, script, wire

# About the size of Veduta's instructions and tools.
PREAMBLE = b'{"instructions":"' + b"x" * 9000 + b'",'


class IdleClient:
    def __init__(self, address: str) -> None:
        self.port = urlsplit(address).port
        self.free: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []
        self.tails = [
            base64.b64encode(photos.scene(number)[photos.HEAD :]) for number in range(photos.SCENES)
        ]

    async def call(self, target: str, *body: bytes) -> None:
        connect = asyncio.open_connection
        reader, writer = (
            self.free.pop() if self.free else await connect("127.0.0.1", self.port, limit=wire.BUFFER)
        )
        wire.send(writer, f"{'POST' if body else 'GET'} {target} HTTP/1.1", "application/json", *body)
        await wire.receive(reader)
        self.free.append((reader, writer))

    async def show(self, serial: int) -> None:
        picture = base64.b64encode(photos.head(serial)), self.tails[serial % photos.SCENES]
        await self.call("/vision/chat/completions", b'{"url":"data:image/jpeg;base64,', *picture, b'"}')

    async def play(self, episode: int) -> None:
        history = f'"messages":[{{"role":"user","content":"{script.request(episode)}"}}'
        found: list[int] = []
        for turn in range(script.TURNS):
            await self.call("/policy/chat/completions", PREAMBLE, history.encode(), b"]}")
            search = f"/search?q={quote_plus(script.query(episode, turn))}&categories="
            match script.call(episode, turn)[0]:
                case "search_text":
                    await self.call(search + "general")
                    await self.call(f"/page/{episode}/{turn}")
                case "search_images":
                    await self.call(search + "images")
                    found += (serials := script.serials(episode, turn))
                    await asyncio.gather(*(self.call(f"/photo/{serial}") for serial in serials))
                case "inspect":
                    await asyncio.gather(*map(self.show, found))
            history += f',{{"role":"tool","content":"{" ".join(script.signs(episode, turn))}"}}'


if __name__ == "__main__":
    uvloop.run(batches.obey(IdleClient(sys.argv[1]).play))
