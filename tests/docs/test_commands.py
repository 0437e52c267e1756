"""Each page's commands, run in order in one shell, with a mock for every model and web source."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from support import readers_files
from support.chat_services import Anthropic, Ollama, Say, call
from support.lab import Question, full_marks
from support.manual import PAGES, commands
from support.paint_services import OpenAiImages, StableDiffusionCpp
from support.program import ROOT
from support.provider_scenes import reads_numbers
from support.wikimedia import Wikimedia

NOT_RUN = {
    r"^(cargo (install|build)|pip install|python3 -m venv|export )": "sets up the machine",
    r"^(ollama|llama-server) ": "starts another maker's server",
    r"^\./check|pytest |^VEDUTA_LIVE_": "is these tests",
    r"veduta-train |compat:(tiny|real)": "trains, as tests/train does on a smaller scale",
    r"benchmarks|--example speed|^SPEC=": "is a benchmark",
}
# test_gallery.py runs these, and looks at their pictures too.
GALLERY = "docs/gallery.md"
# With no terminal to ask, a review is left for `resume --approve`.
EXITS = {"--review": 1}
SPEC = re.compile(r"(--policy|--vision|--painter|--judge) (\w+:[^\s@]+)(@\S+)?")


def is_run(command):
    return not any(re.search(pattern, command) for pattern in NOT_RUN)


def looks_and_judges(heard):
    """Reads the probe, reads no other text, and passes all else."""
    asked = heard.texts[-1]
    if "Score each item below" in asked:
        return Say(f'{{"scores": {full_marks(Question({"messages": [{"content": asked}]}))}}}')
    if "The picture shows the number" in asked:
        return reads_numbers(heard)
    return Say("Yes." if "Is this true of the picture?" in asked else "NONE")


def paints(heard):
    turns = [
        call("plan", slots=[{"id": "1", "goal": "a fox", "checkpoints": ["a fox"]}]),
        call("paint", jobs=[{"slot": "1", "prompt": "a fox in snow"}]),
        call("finish", images=["i1"]),
    ]
    return turns[min(len(heard.calls), 2)]


class Shell:
    def __init__(self, veduta, launch):
        self.veduta, self.launch = veduta, launch
        self.services = {own.provider: own() for own in (Anthropic, Ollama, OpenAiImages, StableDiffusionCpp)}
        for chat in (self.services["anthropic"], self.services["ollama"]):
            chat.improvise = lambda heard: paints(heard) if heard.tools else looks_and_judges(heard)
        self.services["ollama"].variable = self.services["compat"].variable = None
        veduta.env["PATH"] = f"{Path(veduta.binary).parent}:{veduta.env['PATH']}"
        veduta.env["VEDUTA_LOCAL_SERVERS"] = self.services["compat"].server.url
        self.variables, self.address = "", None

    def on_mocks(self, command):
        command = SPEC.sub(
            lambda own: f"{own[1]} {own[2]}@{self.services[own[2].split(':')[0]].url}", command
        )
        return command.replace("localhost:7860", self.address) if "localhost:7860" in command else command

    def give_keys(self, command):
        """Only where a mock is named: with a key, `init` would write down the service's usual address."""
        for service in (own for own in self.services.values() if own.variable):
            self.veduta.env.pop(service.variable, None)
            if service.url in command:
                self.veduta.env[service.variable] = service.key

    def run(self, written):
        command = re.sub(r"^(\$BIN|cargo run --) ", "veduta ", self.on_mocks(written))
        command = re.sub(r"^curl ", "curl --silent --show-error --fail ", command)
        # Hundreds of episodes show no more of a command than a few do.
        command = re.sub(r"^(veduta bench(?!.*--count))", r"\1 --count 4", command)
        command = re.sub(r"(--sim|--count) \d\d+", r"\1 4", command)
        self.give_keys(command)
        if command.startswith("veduta serve"):
            self.address = self.launch(*shlex.split(command, comments=True)[2:]).url
        elif re.match(r"\w+=\S", command):
            self.variables += f"{command}\n"
        else:
            script = ["bash", "-euo", "pipefail", "-c", self.variables + command]
            place = {"cwd": self.veduta.folder, "env": self.veduta.env, "stdin": subprocess.DEVNULL}
            done = subprocess.run(script, capture_output=True, text=True, timeout=600, **place)
            due = next((code for option, code in EXITS.items() if option in command), 0)
            return None if done.returncode == due else f"{written}\n{done.stdout[-600:]}{done.stderr[-600:]}"
        return None


@pytest.fixture
def shell(veduta, launch, serve):
    readers_files.write_all(veduta.folder)
    veduta.env |= Wikimedia(serve).variables
    shell = Shell(veduta, launch)
    yield shell
    for service in shell.services.values():
        service.server.close()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page != GALLERY and any(map(is_run, commands(page)))]
)
def test_the_commands_of_a_page_succeed(page, shell):
    if page == "docs/edits.md":
        shell.veduta.env["VEDUTA_PAINTER"] = shell.services["compat"].spec
    if page == "docs/usage.md":
        (shell.veduta.folder / "veduta.toml").write_text("max_turns = 30")
    faults = [fault for command in filter(is_run, commands(page)) if (fault := shell.run(command))]
    assert not faults, "\n\n".join(faults)


def test_a_command_that_is_not_run_names_files_and_options_that_exist():
    left = [command for page in PAGES for command in commands(page) if not is_run(command)]
    assert [pattern for pattern in NOT_RUN if not any(re.search(pattern, own) for own in left)] == []
    for command in left:
        for name in re.findall(r"(?<!\S)(?:benchmarks|crates|examples|recipes|tests)/\S+", command):
            assert (ROOT / name).exists(), command
        if script := re.search(r"python (benchmarks/\S+\.py)", command):
            source = (ROOT / script[1]).read_text()
            assert all(
                f'"{option}"' in source for option in re.findall(r"--[\w-]+", command.split("#")[0])
            ), command
