"""The `veduta` binary: its commands, and the environment API of its server."""

import json
import os
import secrets
import shutil
import subprocess
import tempfile
import weakref
from pathlib import Path
from typing import Any

import httpx

from veduta_train.errors import Stop
from veduta_train.files import Json
from veduta_train.recipe import Harness

CHECKOUT = Path(__file__).parents[2]


def binary() -> str:
    named = os.environ.get("VEDUTA_BIN")
    built = [
        Path(os.environ.get("CARGO_TARGET_DIR", root / "target"), profile, "veduta")
        for profile in ("release", "debug")
        for root in (Path.cwd(), CHECKOUT)
    ]
    for candidate in [named] if named else ["veduta", *map(str, built)]:
        if found := shutil.which(candidate):
            return os.path.abspath(found)
    raise Stop(
        f"the program `{named or 'veduta'}` was not found; run `cargo build --release` in the clone, "
        "or set VEDUTA_BIN to it"
    )


def end(process: subprocess.Popen[str] | None, home: str) -> None:
    if process:
        process.kill()
        process.communicate()
    shutil.rmtree(home, ignore_errors=True)


class Program:
    """Runs `veduta` with the recipe's settings alone, so that the user's own config names no paid model."""

    def __init__(self, settings: Harness) -> None:
        self.binary, self.home = binary(), tempfile.mkdtemp(prefix="veduta-train-")
        weakref.finalize(self, end, None, self.home)
        self.settings = settings
        inherited = {
            "VEDUTA_CONTACT",
            "VEDUTA_NO_WEB",
            "VEDUTA_WIKIPEDIA",
            "VEDUTA_WIKIDATA",
            "VEDUTA_COMMONS",
        }
        self.variables = {
            name: value
            for name, value in os.environ.items()
            if name in inherited or not name.startswith("VEDUTA_")
        }
        chosen = {
            "HOME": self.home,
            "JUDGE": settings.judge,
            "PAINTER": settings.painter,
            "VISION": settings.vision,
            "CONFIG": settings.config,
            "LIBRARY": settings.library,
        }
        self.variables |= {f"VEDUTA_{name}": str(value) for name, value in chosen.items() if value}

    def run(self, *arguments: object) -> Json:
        command = [self.binary, *map(str, arguments)]
        # Its progress bars and errors go straight to the terminal.
        done = subprocess.run(command, env=self.variables, cwd=self.home, stdout=subprocess.PIPE, text=True)
        if done.returncode:
            raise Stop(f"`veduta {arguments[0]}` failed, for the reason above")
        summary: Json = json.loads(done.stdout)
        return summary


class Server:
    def __init__(self, settings: Harness) -> None:
        url, token = settings.url, os.environ.get("VEDUTA_TOKEN")
        if url is None:
            program, token = Program(settings), secrets.token_urlsafe()
            collection = ["--collection", str(settings.collection)] if settings.collection else []
            process = subprocess.Popen(
                [program.binary, "serve", "--port", "0", "--no-open", "--until-stdin-closes", *collection],
                env=program.variables | {"VEDUTA_TOKEN": token},
                cwd=program.home,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            self.program = program
            weakref.finalize(self, end, process, program.home)
            assert process.stdout
            url = process.stdout.readline().strip()
            if not url:
                raise Stop("`veduta serve` did not start, for the reason above")
        # Judges and sources have their own time limits in the server.
        self.client = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx.Timeout(None, connect=10),
            limits=httpx.Limits(max_connections=None),
            trust_env=False,
        )

    def post(self, route: str, **body: Any) -> Json:
        try:
            reply = self.client.post(f"/api/env/{route}", json=body)
        except httpx.TransportError as cause:
            raise Stop(
                f"the server at {self.client.base_url} cannot be reached: {cause}; "
                "start `veduta serve` there, "
                "or leave out `harness.url` to have one started"
            ) from None
        if reply.is_error:
            raise Stop(f"the server at {self.client.base_url} refused `{route}`: {reply.text[:600]}")
        answer: Json = reply.json()
        return answer
