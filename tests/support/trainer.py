"""`veduta-train`, as a command and in this process."""

import json
import socket
import subprocess
import sys
import tomllib
from contextlib import contextmanager

import matplotlib
from veduta_train.painter.recipe import PainterRecipe
from veduta_train.policy.recipe import PolicyRecipe


def two_processes():
    """A stage's `launch`. Without a GPU, accelerate starts several processes only under --multi_gpu."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    return f'launch = ["--multi_gpu", "--num_processes=2", "--main_process_port={port}"]'


def recipe_of(text):
    values = tomllib.loads(text)
    return {"policy": PolicyRecipe, "painter": PainterRecipe}[values.pop("trains")].model_validate(values)


class Trainer:
    def __init__(self, veduta):
        self.folder = veduta.folder
        self.env = veduta.env | {
            "VEDUTA_BIN": veduta.binary,
            "OMP_NUM_THREADS": "1",
            "CUDA_VISIBLE_DEVICES": "",
        }
        self.env["MPLCONFIGDIR"] = matplotlib.get_cachedir()

    def spawn(self, *arguments, **options):
        command = [sys.executable, "-m", "veduta_train", *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, **options)

    def write(self, recipe, name):
        (self.folder / f"{name}.toml").write_text(recipe)
        return f"{name}.toml"

    def __call__(self, recipe, *options, name="run"):
        process = self.spawn(
            self.write(recipe, name), "-o", name, *options, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        stdout, stderr = process.communicate(timeout=600)
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def metrics(self, recipe, *options, name="run"):
        done = self(recipe, *options, name=name)
        assert done.returncode == 0, done.stderr[-3000:]
        return json.loads((self.folder / name / "metrics.json").read_text())

    @contextmanager
    def serving(self, model):
        with self.spawn("serve", model, "--port", 0, stdout=subprocess.PIPE) as process:
            try:
                url = process.stdout.readline().strip()
                assert url
                yield url
            finally:
                process.kill()
