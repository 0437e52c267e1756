"""The three rows of scripted episodes: their CPU, their time at width, and their memory."""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import dataclass

import aiohttp
from processes import cpu_seconds

from peers import batches, programs, script
from peers.figures import Bench, Figure, Wrong, require

MODEL_SECONDS = 0.5
# Played before the meter starts, so that no client is charged for its imports or first connections.
WARM_UP = range(2)


@dataclass(frozen=True)
class Load:
    """A batch of episodes on a mock of its own."""

    bench: Bench
    mock: str
    count: int
    width: int

    @property
    def episodes(self) -> range:
        return range(WARM_UP.stop, WARM_UP.stop + self.count)

    def settings(self) -> dict[str, str]:
        """A search server that is named in the settings is trusted, and so are the pages on it."""
        models = {role: f"compat:m@{self.mock}/{role}" for role in ("policy", "vision")}
        sources = {"searxng": self.mock, "wikipedia": "off", "wikidata": self.mock, "commons": self.mock}
        return models | sources | {"max_turns": str(script.TURNS), "at_once": str(self.width)}

    def audit(self, count: int) -> None:
        """Checks what the mock saw since the last audit."""
        seen = json.loads(programs.fetch(f"{self.mock}/audit"))
        require(not seen["faults"], "".join(seen["faults"][:1]))
        require(seen["whole"] == count, f"{seen['whole']} of {count} episodes followed the script")
        require(
            seen["requests"] == count * script.REQUESTS, f"{count} episodes made {seen['requests']} calls"
        )
        if count == self.count == self.width > len(WARM_UP):
            require(seen["at_once"] == count, f"only {seen['at_once']} of {count} episodes ran at once")


@dataclass(frozen=True)
class Played:
    seconds: float
    cpu_seconds: float
    megabytes: float


def peer(name: str, *arguments: str) -> Callable[[Load], Played]:
    def play(load: Load) -> Played:
        with programs.module(name, load.mock, *arguments) as client:
            for episodes in WARM_UP, load.episodes:
                with programs.metered(client.pid) as cost:
                    client.tell(f"{episodes.start} {episodes.stop} {load.width}")
                    client.line()
                load.audit(len(episodes))
            return Played(cost.seconds, cost.cpu_seconds, client.megabytes())

    return play


async def submit(address: str, episodes: range, width: int) -> dict[int, str]:
    """Each episode's run, once all have ended."""
    runs: dict[int, str] = {}

    async def play(episode: int) -> None:
        async with web.post("/api/runs", json={"request": script.request(episode)}) as response:
            answer = await response.json()
        require("run" in answer, f"a run was refused: {answer.get('error', {}).get('message')}")
        runs[episode] = answer["run"]
        # Asked for the events after a very late one, the stream sends only its end.
        async with web.get(
            f"/api/runs/{runs[episode]}/events", headers={"Last-Event-ID": "1000000"}
        ) as response:
            await response.read()

    patience = aiohttp.ClientTimeout(total=900)
    async with aiohttp.ClientSession(
        address, connector=aiohttp.TCPConnector(limit=0), timeout=patience, headers=programs.SIGNED_IN
    ) as web:
        await batches.play_all(play, episodes, width)
    return runs


def served(load: Load) -> Played:
    """Through the runs API, with every event and photo written to the store."""
    with programs.veduta(load.bench, "serve", "--port", 0, **load.settings()) as server:
        address = server.line()
        for episodes in WARM_UP, load.episodes:
            with programs.metered(server.pid) as cost:
                runs = asyncio.run(submit(address, episodes, load.width))
            load.audit(len(episodes))
        played = Played(cost.seconds, cost.cpu_seconds, server.megabytes())
        for episode, run in runs.items():
            stored = programs.fetch(f"{address}/api/runs/{run}/events")
            facts = [script.fact(episode, turn) for turn in range(script.TEXT_SEARCHES)]
            is_whole = all(words in stored for words in [*facts, *script.answers(episode), '"ended"'])
            require(is_whole, f"the store lacks part of episode {episode}")
        kept = len(list(load.bench.folder.glob("*/blobs/*/*.jpg")))
        require(kept == (len(WARM_UP) + load.count) * script.PHOTOS, f"the store holds {kept} photos")
        return played


def rolled_out(load: Load) -> Played:
    """Through `rollout`, as for training. Its start counts, and it keeps no run in the store."""
    tasks, scores = load.bench.folder / "tasks.jsonl", load.bench.folder / "scores.jsonl"
    rows = ({"id": str(episode), "request": script.request(episode), "count": 1} for episode in load.episodes)
    tasks.write_text("".join(json.dumps(row) + "\n" for row in rows))
    options = ["--group", 1, "--concurrency", load.width, "--scores-only", "-o", scores]
    # These tasks have no checklists, so the reward is the one term that needs none.
    options += ["--reward", "weagent", "--weights", "0,0,0,1"]
    start = time.perf_counter()
    with programs.veduta(load.bench, "rollout", tasks, *options, **load.settings()) as rollout:
        rollout.line()
        played = Played(time.perf_counter() - start, cpu_seconds(rollout.pid), rollout.megabytes())
    load.audit(load.count)
    clean = sum(json.loads(row)["scores"]["tool"] == 1 for row in scores.read_text().splitlines())
    require(clean == load.count, f"{clean} of {load.count} episodes were scored with no failed call")
    return played


def run(bench: Bench, client: Callable[[Load], Played], count: int, width: int, delay: float) -> Played:
    with programs.module("mock", delay) as mock:
        return client(Load(bench, mock.line(), count, width))


WAYS = {"`serve`, store on": served, "`rollout`": rolled_out}


def cpu(bench: Bench) -> list[Figure]:
    count = bench.scaled(200)
    clients = served, peer("agents_client", "decode"), peer("agents_client", "headers")
    own, other, least = (run(bench, client, count, 16, 0).cpu_seconds * 1000 / count for client in clients)
    return [
        Figure(f"One of {count} scripted episodes, store on", own, "CPU ms", ("openai-agents", other), 0.15),
        Figure("The same", own, "CPU ms", ("openai-agents, decoding no photo", least)),
    ]


def concurrent(bench: Bench) -> list[Figure]:
    count = bench.scaled(256)
    peers = peer("idle_client"), peer("agents_client", "decode")
    idle, other = (run(bench, client, count, count, MODEL_SECONDS) for client in peers)
    figures = []
    for way, client in WAYS.items():
        work = f"{count} episodes at once, 500 ms a model call: {way}"
        try:
            seconds = run(bench, client, count, count, MODEL_SECONDS).seconds
        except Wrong as why:
            figures.append(Figure(work, fault=str(why)))
            continue
        figures.append(Figure(work, seconds, "s", ("A client that does no work", idle.seconds), 1.5))
        figures.append(Figure("The same", seconds, "s", ("openai-agents", other.seconds)))
    return figures


def thousand(bench: Bench) -> list[Figure]:
    count = bench.scaled(1000)
    figures = []
    for way, client in WAYS.items():
        work = f"{count:,} episodes at once, peak memory: {way}"
        try:
            figures.append(
                Figure(work, run(bench, client, count, count, MODEL_SECONDS).megabytes, "MB", target=1000)
            )
        except Wrong as why:
            figures.append(Figure(work, fault=str(why)))
    return figures
