import pytest
from support.lab import Lab


@pytest.fixture
def lab(veduta):
    veduta.env["VEDUTA_OCR"] = "off"
    return Lab(veduta)
