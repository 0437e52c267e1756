"""A running `veduta serve`. Every answer that it gives is held to its OpenAPI description."""

import functools
import json
import os
import re
import subprocess
import tempfile

import httpx
import jsonschema
import openai

from support.easel import SIZE, until

# Runs at work, and those together with the waiting ones.
AT_ONCE, CAPACITY = 16, 64
MOONS = "Rank the moons of Jupiter by diameter"
SHEET = "480x320"
SHOPS = "Rank the shops by revenue"
SHOPS_CSV = b"Shop,Revenue\nAlder,120\nBirch,340\nCedar,275\n"


@functools.cache
def description():
    return json.loads(subprocess.check_output([os.environ["VEDUTA_BIN"], "openapi"]))


def schema_for(response):
    """What the description promises of a JSON answer."""
    request = response.request
    for template, operations in description()["paths"].items():
        operation = operations.get(request.method.lower())
        if operation and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), request.url.path):
            answer = operation["responses"][str(response.status_code) if response.is_success else "default"]
            return answer["content"].get("application/json", {}).get("schema")
    return None if response.is_success else {"$ref": "#/components/schemas/Error"}


def hold_to_description(response):
    if schema := schema_for(response):
        if response.is_success and response.headers["content-type"] == "text/event-stream":
            return
        response.read()
        validator = jsonschema.Draft202012Validator(schema | {"components": description()["components"]})
        validator.validate(response.json())


def messages(lines):
    """Server-sent events, each as a dictionary of its fields."""
    message = {}
    for line in lines:
        name, _, value = line.partition(":")
        if name:
            message[name] = value.removeprefix(" ")
        elif not line and message:
            yield message
            message = {}


class Served:
    def __init__(self, veduta, *options):
        self.log = tempfile.TemporaryFile("w+", dir=veduta.folder)  # noqa: SIM115
        port = () if "--port" in options else ("--port", 0)
        web = () if "--web" in options else ("--no-web",)
        self.process = veduta.spawn("serve", *port, *web, *options, stderr=self.log)
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.1:"), self.said()
        self.port = int(self.url.rsplit(":", 1)[1])
        self.token = veduta.env.get("VEDUTA_TOKEN") or (veduta.folder / "home" / "token").read_text()
        self.signed_in = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(
            base_url=self.url,
            timeout=120,
            trust_env=False,
            verify=False,
            limits=httpx.Limits(max_connections=None),
            # With many threads, httpx can close an idle connection that one of them has just taken.
            headers={"Connection": "close"} | self.signed_in,
            event_hooks={"response": [hold_to_description]},
        )
        self.get, self.post = self.http.get, self.http.post

    def said(self):
        self.log.seek(0)
        return self.log.read()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.kill()
        self.http.close()
        self.log.close()

    def openai(self, **options):
        return openai.OpenAI(base_url=f"{self.url}/v1", **({"api_key": self.token, "timeout": 120} | options))

    def send(self, request, files=(), **order):
        order = {"request": request, "size": SIZE} | order
        order = {name: value for name, value in order.items() if value is not None}
        if files:
            return self.post("/api/runs", data={"order": json.dumps(order)}, files=files)
        return self.post("/api/runs", json=order)

    def start(self, request, files=(), **order):
        answer = self.send(request, files, **order)
        assert answer.status_code == 202, answer.text
        return answer.json()["run"]

    def stream(self, run, **headers):
        with self.http.stream("GET", f"/api/runs/{run}/events", headers=headers) as response:
            assert response.headers["content-type"] == "text/event-stream"
            yield from messages(response.iter_lines())

    def show(self, run):
        return self.get(f"/api/runs/{run}").raise_for_status().json()

    def wait(self, run):
        assert list(self.stream(run))[-1]["event"] == "end"
        return self.show(run)

    def make(self, request, files=(), **order):
        return self.wait(self.start(request, files, **order))

    def resume(self, run, **changes):
        self.post(f"/api/runs/{run}/resume", json=changes).raise_for_status()
        return self.wait(run)

    def runs(self):
        return self.get("/api/runs").raise_for_status().json()

    def picture(self, manifest, number=1):
        return self.get(manifest["images"][number - 1]["path"]).raise_for_status().content

    def wait_until_idle(self):
        until(lambda: all(run["status"] not in ("queued", "running") for run in self.runs()))
