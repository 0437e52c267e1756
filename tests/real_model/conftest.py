import os

import pytest

SERVER = os.environ.get("VEDUTA_REAL_SERVER", "http://127.0.0.1:8080")


@pytest.fixture
def server():
    return SERVER


@pytest.fixture
def model(veduta):
    veduta.env |= {"VEDUTA_POLICY": f"compat:granite-3.3-2b-instruct@{SERVER}/v1", "VEDUTA_NO_WEB": "1"}
