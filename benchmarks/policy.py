"""A language model as the policy: policy.py BIN SPEC SUITE RESULTS [--library PATH]...

`loose` and `pages` go through `veduta make`. `ablation` plays the requests in `facts` under four harnesses.
Each result is added to the folder RESULTS as it arrives, and a second run goes on from there.
A library that is not in `requests/` is given with `--library`, and known by its folder's name.
"""

import argparse
import json
import re
import statistics
import subprocess
import time
from collections import Counter
from pathlib import Path
from typing import Any

import reading
from processes import environment

Json = dict[str, Any]

REQUESTS = Path(__file__).parent / "requests"
LOOSE = 30
SEARCH = "search_text,read_page"
NO_PICTURES = "search_images,search_by_image,inspect"
ARMS = {
    "no tools": ["--placeholder", "--without", f"{NO_PICTURES},{SEARCH},query,compose"],
    "search": ["--placeholder", "--without", f"{NO_PICTURES},query,compose"],
    "search and the gate": ["--without", f"{NO_PICTURES},query"],
    "queries and the brief": ["--mode", "assisted", "--without", NO_PICTURES],
}
MALFORMED = re.compile("Refused: (wrong arguments|the arguments|there is no tool|Your reply held no)")


def lines(file: Path) -> list[Json]:
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def has_value(text: str, value: str) -> bool:
    """Whole, and with or without its commas."""
    whole = rf"(?<![\d.]){re.escape(value.replace(',', ''))}(\.0+)?(?!\.?\d)"
    return bool(re.search(whole, re.sub(r"(?<=\d),(?=\d)", "", text), re.IGNORECASE))


def on_page(facts: list[Json], subject: str, value: str) -> bool:
    own = [fact for fact in facts if subject.casefold() in f"{fact['subject']} {fact['label']}".casefold()]
    return any(has_value(f"{fact['value']} {fact.get('quote', '')}", value) for fact in own)


def in_prompt(prompt: str, subject: str, value: str, subjects: set[str]) -> bool:
    """The value follows its subject before any other is named."""
    parts = re.split(f"({'|'.join(map(re.escape, subjects))})", prompt, flags=re.IGNORECASE)
    after = zip(parts[1::2], parts[2::2], strict=True)
    return any(name.casefold() == subject.casefold() and has_value(text, value) for name, text in after)


def calls(events: list[Json]) -> Json:
    seen = [event.get("text", "") for event in events if event["event"] == "observed"]
    return {"calls": len(seen), "malformed": sum(bool(MALFORMED.match(text)) for text in seen)}


def malformed(runs: list[Json]) -> str:
    return f"{sum(run['malformed'] for run in runs)} of {sum(run['calls'] for run in runs)} calls malformed"


class Bench:
    def __init__(self, binary: Path, spec: str, results: Path, libraries: list[Path]) -> None:
        self.binary, self.spec, self.results = binary, spec, results
        self.libraries = {path.name: path for path in [*REQUESTS.glob("pages/libraries/*"), *libraries]}

    def veduta(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        env = environment(self.results)
        return subprocess.run(
            [self.binary, *arguments], env=env, cwd=self.results, capture_output=True, text=True
        )

    def events(self, manifest: Json) -> list[Json]:
        shown = self.veduta("show", manifest["run"], "--events").stdout if "run" in manifest else ""
        return [json.loads(line) for line in shown.split("\n") if line]

    def unread(self) -> list[Json]:
        """The first requests that the reader flags or refuses."""
        played = reading.score(self.binary, REQUESTS / "loose")
        return [case for case, own in played if "flagged" in own.outcome][:LOOSE]

    def loose(self, case: Json) -> Json:
        played = reading.play(self.binary, REQUESTS / "loose", case, self.results, "--policy", self.spec)
        return {"outcome": played.outcome} | calls(self.events(played.manifest))

    def pages(self, case: Json) -> Json:
        library = self.libraries[case["library"]]
        done = self.veduta("make", case["request"], "--library", library, "--policy", self.spec, "--json")
        manifest = json.loads(done.stdout or "{}")
        events = self.events(manifest)
        pictures = [event for event in events if event["event"] == "picture_added"]
        pages = {event["image"]: event for event in events if event["event"] == "composed"}
        shown = [id for image in events[-1].get("images", []) for id in pages[image]["shows"]]
        pictured = {name for id in shown for name in pictures[int(id[1:]) - 1].get("subject", [])}
        has_facts = all(on_page(manifest.get("facts", []), *fact) for fact in case["facts"])
        if has_facts and pictured >= set(case["pictures"]):
            outcome = "right" if done.returncode == 0 else "right, but flagged"
        else:
            outcome = "wrong, exit 0" if done.returncode == 0 else "flagged or refused"
        return {"outcome": outcome, "has_facts": has_facts, "hops": case["hops"]} | calls(events)

    def made(self, suite: str) -> None:
        file = self.results / f"{suite}.jsonl"
        cases = self.unread() if suite == "loose" else lines(REQUESTS / "pages" / "requests.jsonl")
        for case in cases[len(lines(file)) :]:
            start = time.monotonic()
            row = self.loose(case) if suite == "loose" else self.pages(case)
            with file.open("a") as out:
                print(json.dumps(row | {"seconds": time.monotonic() - start}), file=out)
        rows = lines(file)
        print(dict(Counter(row["outcome"] for row in rows)), f"of {len(rows)}")
        print(f"median {statistics.median(row['seconds'] for row in rows):.0f} s")
        print(malformed(rows))

    def ablation(self, count: int | None, arms: list[str]) -> None:
        cases, tasks = lines(REQUESTS / "facts" / "requests.jsonl"), self.results / "tasks.jsonl"
        with tasks.open("w") as out:
            for number, case in enumerate(cases[:count]):
                world = {"library": [str(self.libraries[case["library"]])]}
                task = {"id": str(number), "request": case["request"], "count": 1, "world": world}
                print(json.dumps(task | {"checklists": checklists(case)}), file=out)
        for arm in arms or ARMS:
            file, options = self.results / f"{arm}.jsonl", ARMS[arm]
            play = [
                "--policy",
                self.spec,
                "--group",
                "1",
                "--concurrency",
                "1",
                "--reward",
                "weagent",
                "--no-web",
            ]
            self.veduta(
                "rollout", tasks, "-o", file, *play, "--max-turns", "8", "--max-paints", "1", *options
            )
            rows = [(cases[int(row["task"])], row["record"]["events"]) for row in lines(file)]
            found = [delivered(case, events) for case, events in rows]
            print(
                f"{arm}: {sum(map(sum, found))} of {sum(map(len, found))} facts,",
                f"all in {sum(map(all, found))} of {len(found)} tasks,",
                malformed([calls(events) for _, events in rows]),
            )


def checklists(case: Json) -> Json:
    """A rollout is kept only if it can be scored. That score is not the one reported."""
    found = [{"retrieved": {"subject": subject, "answer": value}} for subject, value in case["facts"]]
    given = [
        {"states": {"subject": subject, "value": value, "rivals": []}} for subject, value in case["facts"]
    ]
    return {"process": [{"test": test} for test in found], "input": [{"test": test} for test in given]}


def delivered(case: Json, events: list[Json]) -> list[bool]:
    """For each fact, whether the delivered page has it, or the prompt of the delivered painting."""
    made = [event for event in events if event.get("image") in events[-1].get("images", [])]
    facts = [fact for event in made if event["event"] == "composed" for fact in event["facts"]]
    prompt = "\n".join(event["job"]["prompt"] for event in made if event["event"] == "drafted")
    subjects = {subject for subject, _ in case["facts"]}
    return [on_page(facts, *fact) or in_prompt(prompt, fact[0], fact[1], subjects) for fact in case["facts"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("spec")
    parser.add_argument("suite", choices=["loose", "pages", "ablation"])
    parser.add_argument("results", type=Path)
    parser.add_argument("--library", type=Path, action="append", default=[])
    parser.add_argument("--count", type=int, help="of the ablation's tasks")
    parser.add_argument("--arm", choices=ARMS, action="append", default=[], help="in place of all four")
    given = parser.parse_args()
    given.results.mkdir(parents=True, exist_ok=True)
    libraries = [path.resolve() for path in given.library]
    bench = Bench(given.binary.resolve(), given.spec, given.results.resolve(), libraries)
    if given.suite == "ablation":
        bench.ablation(given.count, given.arm)
    else:
        bench.made(given.suite)


if __name__ == "__main__":
    main()
