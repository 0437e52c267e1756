import pytest
from support.easel import Easel
from support.served import Served


@pytest.fixture
def easel(serve, veduta):
    easel = Easel(serve)
    (veduta.folder / "veduta.toml").write_text(f"ocr = false\n{easel.settings}")
    yield easel
    easel.release()


@pytest.fixture
def launch(veduta, easel):
    """Starts servers on one store, which last until the test ends."""
    servers = []

    def start(*options):
        servers.append(Served(veduta, *options))
        return servers[-1]

    yield start
    for server in servers:
        said = server.said()
        server.close()
        assert "panicked" not in said


@pytest.fixture
def server(launch, easel):
    return launch("--painter", easel.spec)


@pytest.fixture
def plain(launch):
    """A server with no model."""
    return launch()


@pytest.fixture
def anyio_backend():
    return "asyncio"
