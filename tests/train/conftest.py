import os

import pytest
import torch
from support.program import Veduta
from support.server import Reply, Server
from support.trainer import Trainer, recipe_of
from veduta_train.workspace import Workspace

torch.set_num_threads(1)


@pytest.fixture
def trainer(veduta):
    return Trainer(veduta)


@pytest.fixture(scope="module")
def shared_trainer(tmp_path_factory):
    """For a run that a module's tests all look at."""
    nowhere = Server(lambda _: Reply(status=404))
    yield Trainer(Veduta(tmp_path_factory.mktemp("shared"), nowhere.url))
    nowhere.close()


@pytest.fixture
def workspace_for(veduta, monkeypatch):
    """A recipe's workspace in this process, with every web source on a server of the test's own."""
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        monkeypatch.delenv(name)
    for name, value in veduta.env.items():
        if name.startswith("VEDUTA_"):
            monkeypatch.setenv(name, value)
    return lambda text, name="run": Workspace(
        veduta.folder / name, recipe_of(text), veduta.folder / "unwritten.toml"
    )
