import json

import pytest
from support.chat_services import CHATS
from support.paint_services import PAINTERS, ComfyUi, workflow
from support.provider_scenes import configure


@pytest.fixture
def connect(veduta):
    """Starts a service and gives Veduta its key. A request that the service had to refuse fails the test."""
    services = []
    veduta.env["VEDUTA_OCR"] = "false"

    def start(kind):
        service = kind()
        services.append(service)
        if service.variable:
            veduta.env[service.variable] = service.key
        if getattr(service, "settings", ""):
            configure(veduta, service, service.settings)
        if kind is ComfyUi:
            (veduta.folder / service.model).write_text(json.dumps(workflow()))
        return service

    yield start
    for service in services:
        service.server.close()
    assert [why for service in services for why in service.rejections] == []


@pytest.fixture(params=CHATS)
def chat(request, connect):
    return connect(request.param)


@pytest.fixture(params=PAINTERS)
def painter(request, connect):
    return connect(request.param)
