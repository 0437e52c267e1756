"""The opening and the tools, as real chat templates and a real tokenizer have them."""

import json
import os
from pathlib import Path

import httpx
import pytest
from support.chat_services import GIVE_UP, LlamaCpp
from support.program import ROOT, SOLAR_SYSTEM

pytestmark = pytest.mark.real_model

LEDGER = ROOT / "examples" / "bakery" / "ledger.csv"


@pytest.mark.parametrize("owner", ["llamacpp", "someone"], ids=["schema", "tools"])
def test_a_run_on_a_table_opens_in_under_1200_tokens(veduta, server, owner):
    chat = LlamaCpp()
    chat.owner, chat.script, veduta.env[chat.variable] = owner, [GIVE_UP], chat.key
    veduta.make("total revenue by shop", "--library", LEDGER, "--policy", chat.spec)
    chat.server.close()
    sent = chat.heard[0].body
    prompt = httpx.post(f"{server}/apply-template", json={"messages": sent["messages"]}).json()["prompt"]
    # A template may indent the tools, which is not ours to save.
    prompt += json.dumps(sent.get("tools", ""), separators=(",", ":"))
    tokens = len(httpx.post(f"{server}/tokenize", json={"content": prompt}).json()["tokens"])
    print(tokens, "tokens")
    assert tokens < 1200


def names_in(schema):
    fields = schema.get("items", schema).get("properties", {})
    return {*fields, *(name for field in fields.values() for name in names_in(field))}


@pytest.mark.parametrize(
    "template",
    ["openai-gpt-oss-120b", "Qwen-Qwen3-0.6B", "meta-llama-Llama-3.2-3B-Instruct", "ibm-granite-granite-4.0"],
)
def test_a_chat_template_shows_every_field(veduta, nowhere, template):
    from transformers.utils.chat_template_utils import render_jinja_template

    home = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "real-model"
    [file] = home.glob(f"*/vendor/llama.cpp/models/templates/{template}.jinja")
    options = ["--library", SOLAR_SYSTEM, "--painter", f"compat:m@{nowhere.url}/v1"]
    for tool in veduta.json("start", "Compare Earth and Mars, with pictures", *options)["tools"]:
        tools = [{"type": "function", "function": tool | {"description": "A tool."}}]
        messages = [[{"role": "user", "content": "Hello"}]]
        [shown], _ = render_jinja_template(messages, tools, chat_template=file.read_text(), bos_token="")
        assert {name for name in names_in(tool["parameters"]) if name not in shown} == set()
