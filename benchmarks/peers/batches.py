"""Playing a batch of episodes, so many at a time."""

import asyncio
import sys
from collections.abc import Awaitable, Callable

Play = Callable[[int], Awaitable[None]]


async def play_all(play: Play, episodes: range, width: int) -> None:
    waiting = iter(episodes)

    async def seat() -> None:
        for episode in waiting:
            await play(episode)

    await asyncio.gather(*(seat() for _ in range(width)))


async def obey(play: Play) -> None:
    """A peer's main loop. A line of input is `FIRST STOP WIDTH`, and is answered once that batch is over."""
    while line := await asyncio.to_thread(sys.stdin.readline):
        first, stop, width = map(int, line.split())
        await play_all(play, range(first, stop), width)
        print("done", flush=True)
