import os
from pathlib import Path

import pytest
from support.program import Veduta
from support.served import Served
from support.server import Reply, Server


@pytest.fixture
def serve():
    """Starts loopback servers, which last until the test ends."""
    servers = []

    def start(respond):
        servers.append(Server(respond))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def nowhere(serve):
    """Stands in for every default address, and has nothing."""
    return serve(lambda _: Reply(status=404))


@pytest.fixture
def veduta(tmp_path, nowhere):
    return Veduta(tmp_path, nowhere.url)


@pytest.fixture
def countries():
    return Path(os.environ["VEDUTA_SHARED_DATA"]) / "countries"


def pytest_runtest_setup(item):
    if item.get_closest_marker("shared_data") and "VEDUTA_SHARED_DATA" not in os.environ:
        pytest.skip("VEDUTA_SHARED_DATA is not set")


@pytest.fixture
def launch(veduta):
    """Starts servers on the test's store, which last until it ends."""
    servers = []

    def start(*options):
        servers.append(Served(veduta, *options))
        return servers[-1]

    yield start
    for server in servers:
        said = server.said()
        server.close()
        assert "panicked" not in said
