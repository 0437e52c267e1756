import pytest
from support.research import configure
from support.server import Reply
from support.wikimedia import Wikimedia


@pytest.fixture(autouse=True)
def without_ocr(veduta):
    veduta.env["VEDUTA_OCR"] = "off"


@pytest.fixture
def library(tmp_path):
    folder = tmp_path / "library"
    folder.mkdir()
    return folder


@pytest.fixture
def wikimedia(veduta, serve):
    """Fails the test that breaks one of Wikimedia's rules."""
    sites = Wikimedia(serve)
    veduta.env |= sites.variables
    configure(veduta, allow=[sites.thumbnails.url])
    yield sites
    assert not sites.breaches


@pytest.fixture
def site(veduta, serve):
    """A web site that the settings allow. Put its replies in `pages`, by path."""
    server = serve(lambda request: server.pages.get(request.path, Reply(status=404)))
    server.pages = {}
    configure(veduta, allow=[server.url])
    return server
