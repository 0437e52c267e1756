import json

import pytest
from support.careless_painter import SIZES, Painter
from support.chat_mocks import Policy, Vision


@pytest.fixture
def configure(veduta):
    """Writes veduta.toml, with the given options for the painter and the vision model."""

    def write(vision=None, **painter):
        lines = []
        for name, options in {"brush": {"sizes": SIZES, **painter}, "eye": vision or {}}.items():
            lines += [f'[models."compat:{name}"]', *(f"{k} = {json.dumps(v)}" for k, v in options.items())]
        veduta.settings.write_text("\n".join(lines))

    return write


@pytest.fixture(autouse=True)
def painter(veduta, serve, configure):
    painter = Painter()
    configure()
    veduta.env |= {"VEDUTA_PAINTER": f"compat:brush@{serve(painter).url}/v1", "VEDUTA_NO_WEB": "1"}
    return painter


@pytest.fixture(autouse=True)
def vision(veduta, serve):
    vision = Vision()
    veduta.env["VEDUTA_VISION"] = f"compat:eye@{serve(vision).url}/v1"
    return vision


@pytest.fixture
def without_tesseract(veduta):
    """For speed, where no painted text has to be read."""
    veduta.env["VEDUTA_OCR"] = "false"


@pytest.fixture
def policy(veduta, serve):
    """Puts a model that makes the given calls in charge, and gives its server."""

    def install(*calls):
        server = serve(Policy(list(calls)))
        server.spec = veduta.env["VEDUTA_POLICY"] = f"compat:mind@{server.url}/v1"
        return server

    return install


@pytest.fixture
def make(veduta):
    """`veduta make`, small and repeatable."""
    return lambda request, *options, size="256x256": veduta.make(
        request, "--size", size, "--seed", 1, *options
    )


@pytest.fixture
def edit(veduta):
    def run(image, request, *options, region=None):
        if region:
            options += ("--region", ",".join(map(str, region)))
        return veduta.json("edit", image, request, "--json", "--seed", 1, *options)

    return run


@pytest.fixture
def save(tmp_path):
    def write(picture, name="input.png"):
        picture.save(tmp_path / name, compress_level=1)
        return tmp_path / name

    return write


class Agent:
    """A run that the test drives by `veduta step`."""

    def __init__(self, veduta, request, *options, size="256x256"):
        self.veduta = veduta
        self.run = veduta.start(request, "--seed", 1, *(["--size", size] if size else []), *options)

    def attempt(self, tool, **arguments):
        return self.veduta.step(self.run, tool, **arguments)

    def __call__(self, tool, **arguments):
        answer = self.attempt(tool, **arguments)
        assert answer["ok"], answer["observation"]
        return answer

    def plan(self, *checkpoints):
        self("plan", slots=[{"id": "a", "goal": "the picture", "checkpoints": checkpoints}])

    def compose(self, **arguments):
        return self("compose", **arguments)["evidence"][-1]

    def paint(self, prompt="a scene", slot="a", **job):
        return self("paint", jobs=[{"slot": slot, "prompt": prompt, **job}])["evidence"][-1]["id"]

    def accept(self, *images):
        self("reflect", decisions=[{"image": image, "decision": "accept"} for image in images])

    def finish(self, *images):
        return self("finish", images=images)["manifest"]


@pytest.fixture
def agent(veduta):
    return lambda *arguments, **options: Agent(veduta, *arguments, **options)
