import os

import pytest


@pytest.fixture
def server():
    """Where `serve` listens, such as http://127.0.0.1:8080."""
    return os.environ["VEDUTA_REAL_SERVER"]


@pytest.fixture
def model(veduta, server):
    veduta.env |= {"VEDUTA_POLICY": f"compat:granite-3.3-2b-instruct@{server}/v1", "VEDUTA_NO_WEB": "1"}
