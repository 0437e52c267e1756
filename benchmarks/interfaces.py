"""Times the same work through the CLI, the runs API, MCP and the RL environment, with no model and no web.

Needs `benchmarks/requirements.txt` and Tesseract. Each time runs until the caller holds the files or rows.
"""

import argparse
import base64
import http.client
import io
import itertools
import json
import re
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

import duckdb
from PIL import Image, ImageChops, ImageDraw, ImageFont
from stepping import Veduta
from tables import write_ledger

TOKEN = "for-the-benchmark"
INTERFACES = CLI, API, MCP, ENV = "CLI", "Runs API", "MCP", "RL environment"
CHART = "a bar chart of total sales by region where unit price is under {}"
SUMMARY = "a one-page summary of this ledger where unit price is under {}"
SQL = 'SELECT region, sum(sales) AS sales FROM ledger WHERE "unit price" < {} GROUP BY 1'
# Each piece of work takes the next price, so that no warm server has just set the same page.
PRICES = itertools.cycle(range(399, 299, -1))
SECONDS: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))


def require(is_right: object, result: object) -> None:
    if not is_right:
        raise SystemExit(f"Wrong result: {str(result)[:2000]}")


def timed(work: str, way: str, action: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    start = time.perf_counter()
    result = action(way, *arguments, **options)
    SECONDS[work][way].append(time.perf_counter() - start)
    return result


class Client:
    def __init__(self, cli: Veduta, server: Popen[str], mcp: Popen[str]) -> None:
        assert server.stdout and mcp.stdin and mcp.stdout
        self.cli, self.to_mcp, self.from_mcp, self.ids = cli, mcp.stdin, mcp.stdout, itertools.count()
        self.address = server.stdout.readline().strip().removeprefix("http://")
        client = {"name": "benchmark", "version": "1"}
        self.rpc("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=self.to_mcp, flush=True)

    def http(self, path: str, **body: Any) -> Any:
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
        with closing(http.client.HTTPConnection(self.address, timeout=300)) as connection:
            connection.request("POST" if body else "GET", path, json.dumps(body) if body else None, headers)
            content = (answer := connection.getresponse()).read()
        require(answer.status < 300, content)
        return content if "/files/" in path else json.loads(content)

    def rpc(self, method: str, **params: Any) -> Any:
        message = {"jsonrpc": "2.0", "id": next(self.ids), "method": method, "params": params}
        print(json.dumps(message), file=self.to_mcp, flush=True)
        answer = json.loads(self.from_mcp.readline())
        require("result" in answer and not answer["result"].get("isError"), answer)
        return answer["result"]

    def tool(self, name: str, **arguments: Any) -> Any:
        return json.loads(self.rpc("tools/call", name=name, arguments=arguments)["content"][0]["text"])

    def episode(self, _: str, task: Any, **calls: Any) -> list[Any]:
        [[episode]] = self.http("/api/env/reset", tasks=[task], group=1)["groups"]
        steps = [{"id": episode["id"], "call": {"tool": tool, "arguments": calls[tool]}} for tool in calls]
        return [self.http("/api/env/step", steps=[step])["steps"][0] for step in steps]

    def query(self, way: str, task: Any, sql: str) -> Any:
        if way == CLI:
            return json.loads(self.cli("query", sql, "--json"))["rows"]
        if way == MCP:
            answer = self.tool("query", run=self.tool("start", request=task["request"])["run"], sql=sql)
        else:
            [answer] = self.episode(way, task, query={"sql": sql})
        return re.findall(r"^(\w+) \| ([\d.]+)$", answer["observation"], re.MULTILINE)

    def make(self, way: str, request: str, run: str = "", image: Path | None = None, **more: Any) -> Any:
        """Makes, revises `run` or edits `image`. Gives the manifest, and the PNG with any SVG and slides."""
        if way == CLI:
            command = ["revise", run] if run else ["edit", image] if image else ["make"]
            options = ["--format", ",".join(more["formats"])] if more else []
            made = json.loads(self.cli(*command, request, *options, "--json"))
        elif way == MCP:
            name = "revise_picture" if run else "edit_picture" if image else "make_picture"
            more |= {"run": run} if run else {"image": str(image)} if image else {}
            run = self.tool(name, request=request, **more)["run"]
            while (made := self.tool("get_job", run=run))["status"] in ("queued", "running"):
                pass
        else:
            if image:
                url = f"data:image/png;base64,{base64.b64encode(image.read_bytes()).decode()}"
                more |= {"edit": True, "images": [url]}
            run = self.http("/api/runs", request=request, revises=run or None, wait=True, **more)["run"]
            made = self.http(f"/api/runs/{run}")
        require(made["status"] in ("passed", "unchecked") and made["images"], made)
        paths = filter(None, [made["images"][0]["path"], made["images"][0].get("svg"), made.get("slides")])
        return made, [self.http(path) if way == API else Path(path).read_bytes() for path in paths]


def picture(png: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(png), formats=["PNG"]).convert("RGB")
    require(image.getcolors(16) is None, "a blank picture")
    return image


def task_for(price: int, library: Path) -> tuple[Any, str, dict[str, int]]:
    """A chart's task with DuckDB's rows as its key, its SQL, and each region's sales in cents."""
    sql, ledger = SQL.format(price), str(library)
    rows = duckdb.execute(f"WITH ledger AS (FROM read_csv(?)) {sql}", [ledger]).fetchall()
    items = [{"text": test, "dimension": "text", "picture": 0, "test": test} for test in ("rows", "sound")]
    task = {"id": str(price), "request": CHART.format(price), "count": 1, "world": {"library": [ledger]}}
    task |= {"pages": [{"layouts": ["bars"], "answers": [rows], "keys": 1}], "checklists": {"input": items}}
    return task | {"kind": "chart"}, sql, {region: round(sales * 100) for region, sales in rows}


def ledger_work(client: Client, way: str, ledger: Path, size: str) -> None:
    if way != API:  # It has no route for a query.
        task, sql, cents = task_for(next(PRICES), ledger)
        rows = timed(f"Query, {size}", way, client.query, task, sql)
        require({region: round(float(sales) * 100) for region, sales in rows} == cents, rows)
    if way == ENV:
        task, sql, _ = task_for(next(PRICES), ledger)
        page = {"title": "Total sales by region", "layout": "bars", "data": "q1"}
        calls = {"query": {"sql": sql}, "compose": page, "finish": {"images": ["i1"]}}
        _, composed, finished = timed(f"Bar chart, {size}", way, client.episode, task, **calls)
        # An episode has no status. `exact` says that it delivered the key's rows, and that its checks passed.
        [[row]] = client.http("/api/env/score", groups=[[finished["id"]]])["groups"]
        require(finished["done"] and row["scores"]["exact"] == 1, row)
        picture(base64.b64decode(composed["images"][0]))
        return  # Its tasks have no summary, follow-up or other format.
    chart, [before] = timed(f"Bar chart, {size}", way, client.make, CHART.format(next(PRICES)))
    _, [summary] = timed(f"One-page summary, {size}", way, client.make, SUMMARY.format(next(PRICES)))
    _, [after] = timed(f"Follow-up, {size}", way, client.make, "by product instead", chart["run"])
    require(picture(before) != picture(after) != picture(summary), "the follow-up changed nothing")
    work, request = f"Bar chart with SVG and PPTX, {size}", CHART.format(next(PRICES))
    _, [png, svg, slides] = timed(work, way, client.make, request, formats=["svg", "pptx"])
    require(picture(png) and b"<svg" in svg and b"ppt/slides/slide1.xml" in slides, "a broken file")


def flyer_work(client: Client, way: str, path: Path) -> None:
    price, flyer = next(PRICES), Image.new("RGB", (1024, 1400), "ivory")
    for top, words in ((200, "Summer Fair"), (600, "Music, food and games"), (1000, f"Tickets ${price}")):
        ImageDraw.Draw(flyer).text((100, top), words, "navy", ImageFont.load_default(80))
    flyer.save(path)
    _, [png] = timed("Rewording a flyer's price", way, client.make, f"Change ${price} to $250", image=path)
    changed = ImageChops.difference(flyer, picture(png)).getbbox()
    require(changed and changed[1] >= 980 and changed[3] <= 1120, f"the flyer changed in {changed}")


def measure(binary: Path, folder: Path, rows: int, rounds: int, has_flyer: bool) -> None:
    write_ledger(ledger := folder / "ledger.csv", rows)
    cli = Veduta(binary, folder, no_web="1", library=str(ledger), token=TOKEN)
    spawn = partial(Popen, cwd=folder, env=cli.env, stdin=PIPE, stdout=PIPE, text=True)
    # Both servers end when their standard input closes, so a wrong result leaves neither running.
    serve = [str(cli.binary), "serve", "--port", "0", "--no-open", "--until-stdin-closes"]
    with spawn(serve) as server, spawn([cli.binary, "mcp", "--allow", folder]) as mcp:
        client = Client(cli, server, mcp)
        # The interfaces take turns, so that they meet the same load.
        for _, way in itertools.product(range(rounds), INTERFACES):
            ledger_work(client, way, ledger, f"{rows:,} rows")
            if has_flyer and way != ENV:
                flyer_work(client, way, folder / "flyer.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument(
        "--runs", type=int, default=5, help="timed rounds, after one that imports and warms up"
    )
    given = parser.parse_args()
    if given.runs < 1:
        parser.error("--runs must be at least 1")
    for rows in (1_000, 500_000):
        with tempfile.TemporaryDirectory() as folder:
            measure(given.binary, Path(folder), rows, 1 + given.runs, has_flyer=rows == 1_000)
    print(f"| Seconds, median of {given.runs} | {' | '.join(INTERFACES)} |\n|---|{'---:|' * len(INTERFACES)}")
    for work, times in sorted(SECONDS.items(), key=lambda entry: "rows" not in entry[0]):
        cells = [f"{statistics.median(times[way][1:]):.3f}" if way in times else "–" for way in INTERFACES]
        print(f"| {work} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
