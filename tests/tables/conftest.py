import pytest


@pytest.fixture(autouse=True)
def without_ocr(veduta):
    veduta.env["VEDUTA_OCR"] = "off"


@pytest.fixture
def anyio_backend():
    return "asyncio"
