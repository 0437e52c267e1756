"""A generated library at two sizes: its indexing, its queries and its memory."""

import random
import re
import time
from dataclasses import dataclass
from pathlib import Path

from peers import programs
from peers.figures import Bench, Figure, require

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
PAGES_A_FOLDER = 1000
CALLS = 20
QUERIES_A_CALL = 10
STARTS = 3


def word(number: int, ending: str) -> str:
    """Made up, and another for each number. No stemmer shortens the endings used here."""
    digits = (number // len(SYLLABLES) ** place % len(SYLLABLES) for place in range(4))
    return "".join(SYLLABLES[digit] for digit in digits) + ending


def title(page: int) -> str:
    return word(page, "th").title()


def write(folder: Path, pages: int) -> None:
    """Pages of about 900 bytes, with words as unevenly common as in prose."""
    chance = random.Random(0)
    ranks = range(1, 20_001)
    prose = chance.choices([word(rank, "n") for rank in ranks], [1 / rank for rank in ranks], k=400_000)
    for page in range(pages):
        subfolder = folder / str(page // PAGES_A_FOLDER)
        if page % PAGES_A_FOLDER == 0:
            subfolder.mkdir(parents=True)
        at = chance.randrange(len(prose) - 70)
        (subfolder / f"{title(page)}.md").write_text(
            f"# {title(page)}\n\n{title(page)} is a town near {title(chance.randrange(pages))}.\n\n"
            f"## Figures\n\n- Population: {1000 + page}\n- Area: {chance.randrange(5, 900)} sq km\n\n"
            f"## Trade\n\nIts market sells {word(page, 'x')} cloth. {' '.join(prose[at : at + 30])}.\n\n"
            f"## History\n\n{' '.join(prose[at + 30 : at + 70])}.\n"
        )


def by_name(page: int) -> tuple[str, str]:
    """A query, and words that its first passage must hold."""
    return f"population of {title(page)}", f"Population: {1000 + page}"


def by_words(page: int) -> tuple[str, str]:
    """It names no page. One of its words is on that page alone, and two are on every page."""
    return f"market {word(page, 'x')} cloth", f"sells {word(page, 'x')} cloth"


@dataclass(frozen=True)
class Costs:
    index_seconds: float
    query_ms: list[float]
    start_ms: float
    megabytes: float


def costs(bench: Bench, pages: int) -> Costs:
    folder = bench.folder / f"library-{pages}"
    write(folder, pages)
    chance, start = random.Random(1), time.perf_counter()
    with programs.veduta(bench, "serve", "--port", 0, "--library", folder, "--no-web") as server:
        address = server.line()
        index_seconds = time.perf_counter() - start
        environment, query_ms = programs.Environment(address), []
        for kind in by_name, by_words:
            asked = {
                environment.begin("Look."): chance.sample(range(pages), QUERIES_A_CALL) for _ in range(CALLS)
            }
            with programs.metered(server.pid) as cost:
                answers = [
                    environment.step(episode, "search_text", queries=[kind(page)[0] for page in wanted])
                    for episode, wanted in asked.items()
                ]
            query_ms.append(cost.cpu_seconds * 1000 / (CALLS * QUERIES_A_CALL))
            found = [part for answer in answers for part in re.split(r"^## ", answer, flags=re.MULTILINE)[1:]]
            for page, part in zip((page for wanted in asked.values() for page in wanted), found, strict=True):
                first = "".join(part.split("\n[")[1:2])
                is_right = f"/{title(page)}.md" in first and kind(page)[1] in first
                require(is_right, f"`{kind(page)[0]}` did not find its page among {pages:,}")
        # The first run looks at each file, and sets the watch.
        programs.fetch(f"{address}/api/runs", {"request": "?", "wait": True})
        with programs.metered(server.pid) as cost:
            for _ in range(STARTS):
                programs.fetch(f"{address}/api/runs", {"request": "?"})
        return Costs(index_seconds, query_ms, cost.cpu_seconds * 1000 / STARTS, server.megabytes())


def measure(bench: Bench) -> list[Figure]:
    pages = bench.scaled(10_000, least=QUERIES_A_CALL)
    small, large, name = costs(bench, pages), costs(bench, 10 * pages), f"{pages:,} pages"
    return [
        Figure(f"Indexing {10 * pages:,} pages", large.index_seconds, "s", (name, small.index_seconds), 12),
        Figure("A query that names a page", large.query_ms[0], "CPU ms", (name, small.query_ms[0]), 3),
        Figure("A query of rare and common words", large.query_ms[1], "CPU ms", (name, small.query_ms[1]), 3),
        Figure("Starting a run, no file changed", large.start_ms, "CPU ms", target=20),
        Figure(f"Peak memory at {10 * pages:,} pages", large.megabytes, "MB", target=500),
    ]
