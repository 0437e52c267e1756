"""The episode on the `openai-agents` package, with tracing off and nothing stored.

It gets the quickest parts that a user could pick: uvloop, and aiohttp for every call. The arguments are the
mock's address, and "decode" or "headers" for how far a photo is read to validate it.
"""

import asyncio
import base64
import io
import re
import sys

import aiohttp
import uvloop
from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    RunContextWrapper,
    Runner,
    function_tool,
    set_tracing_disabled,
)
from openai import AsyncOpenAI, DefaultAioHttpClient
from PIL import Image

from peers import batches, script

# An episode's photos, by id.
Album = dict[str, bytes]


class Tools:
    def __init__(self, address: str, web: aiohttp.ClientSession, vision: AsyncOpenAI, decodes: bool) -> None:
        self.address, self.web, self.vision, self.decodes = address, web, vision, decodes

    async def fetch(self, address: str) -> bytes:
        async with self.web.get(address) as response:
            return bytes(await response.read())

    async def search(self, queries: list[str], category: str) -> list[dict[str, str]]:
        results = []
        for query in queries:
            fields = {"q": query, "format": "json", "categories": category}
            async with self.web.get(f"{self.address}/search", params=fields) as response:
                results += (await response.json())["results"]
        return results

    async def search_text(self, queries: list[str]) -> str:
        """Searches the web, and quotes the passages of each page that speak of a query."""
        words = {word for query in queries for word in query.split() if len(word) > 3}
        passages = []
        for result in await self.search(queries, "general"):
            for section in (await self.fetch(result["url"])).decode().split("<h2>")[1:]:
                text = re.sub(r"<[^>]*>", " ", section)
                if words & set(text.lower().split()):
                    passages.append(f"({result['url']})\n{text}")
        return "\n".join(passages)

    async def search_images(self, run: RunContextWrapper[Album], queries: list[str]) -> str:
        """Finds photos, and lists them."""
        results = await self.search(queries, "images")
        files = await asyncio.gather(*(self.fetch(result["img_src"]) for result in results))
        lines = []
        for result, file in zip(results, files, strict=True):
            picture = Image.open(io.BytesIO(file))
            if self.decodes:
                picture.load()
            name = f"i{len(run.context) + 1}"
            run.context[name] = file
            lines.append(
                f'{name}: "{result["title"]}", {picture.width}x{picture.height}, from {result["url"]}'
            )
        return "\n".join(lines)

    async def inspect(self, run: RunContextWrapper[Album], images: list[str], question: str) -> str:
        """Asks the vision model about each photo."""

        async def look(name: str) -> str:
            url = f"data:image/jpeg;base64,{base64.b64encode(run.context[name]).decode()}"
            reply = await self.vision.chat.completions.create(
                model="m",
                messages=[
                    {
                        "role": "user",
                        "content": [
                            {"type": "image_url", "image_url": {"url": url}},
                            {"type": "text", "text": question},
                        ],
                    }
                ],
            )
            return f"{name}: {reply.choices[0].message.content}"

        return "\n".join(await asyncio.gather(*map(look, images)))


async def main(address: str, validation: str) -> None:
    set_tracing_disabled(True)
    policy, vision = (
        AsyncOpenAI(
            base_url=f"{address}/{role}", api_key="none", http_client=DefaultAioHttpClient(), timeout=600
        )
        for role in ("policy", "vision")
    )
    web = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), raise_for_status=True)
    tools = Tools(address, web, vision, validation == "decode")
    agent = Agent[Album](
        name="researcher",
        instructions="Look up the facts and photos that the request needs, and inspect each photo.",
        model=OpenAIChatCompletionsModel("m", policy),
        tools=[
            function_tool(tools.search_text),
            function_tool(tools.search_images),
            function_tool(tools.inspect),
        ],
        tool_use_behavior={"stop_at_tool_names": ["inspect"]},
    )

    async def play(episode: int) -> None:
        result = await Runner.run(agent, script.request(episode), context={}, max_turns=script.TURNS)
        if not all(answer in result.final_output for answer in script.answers(episode)):
            raise SystemExit(f"episode {episode} ended with: {result.final_output}")

    async with policy, vision, web:
        await batches.obey(play)


if __name__ == "__main__":
    uvloop.run(main(*sys.argv[1:]))
