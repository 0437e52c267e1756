"""`veduta init` writes a config from the keys and local servers at hand."""

import tomllib

import pytest
from support.server import Reply


def init(veduta, *options):
    done = veduta("init", *options)
    assert done.returncode == 0, done.stderr
    text = (veduta.folder / "veduta.toml").read_text()
    config = tomllib.loads(text)
    return [config.get(role) for role in ("policy", "vision", "painter")], text + done.stdout + done.stderr


def answering(serve, path, body):
    return serve(lambda request: body if request.path == path else Reply("Not found", 404))


def test_with_nothing_at_hand_the_config_still_loads(veduta):
    assert init(veduta)[0] == [None] * 3
    assert veduta("doctor", "--no-web").returncode == 0


@pytest.mark.parametrize(
    ("variables", "providers"),
    [
        (["OPENAI_API_KEY"], ["openai"] * 3),
        (["GOOGLE_API_KEY"], ["gemini"] * 3),
        (["OPENROUTER_API_KEY"], ["openrouter"] * 3),
        (["ANTHROPIC_API_KEY", "GEMINI_API_KEY"], ["anthropic", "anthropic", "gemini"]),
    ],
)
def test_keys_choose_providers_and_are_not_written_down(veduta, nowhere, variables, providers):
    veduta.env |= dict.fromkeys(variables, "secret-key")
    specs, written = init(veduta)
    assert [spec.split(":")[0] for spec in specs] == providers
    assert "secret-key" not in written + repr(nowhere.requests)


def test_local_servers_come_before_hosted_ones(veduta, serve, nowhere):
    ollama = answering(
        serve, "/api/tags", {"models": [{"name": "nomic-embed-text"}, {"name": "qwen3-vl:8b"}]}
    )
    images = answering(serve, "/v1/models", {"data": [{"id": "sd-cpp-local"}]})
    comfy = answering(serve, "/system_stats", {"system": {"os": "posix"}})
    servers = f"{nowhere.url}, {ollama.url}/,{images.url},{comfy.url}"
    veduta.env |= {"VEDUTA_LOCAL_SERVERS": servers, "OPENAI_API_KEY": "secret-key"}
    specs, written = init(veduta)
    assert specs == [f"ollama:qwen3-vl:8b@{ollama.url}"] * 2 + [f"compat:sd-cpp-local@{images.url}/v1"]
    assert f"comfyui:workflow.json@{comfy.url}" in written and '# policy = "openai:' in written


def test_a_model_named_by_a_windows_path_survives_as_toml(veduta, serve):
    name = "C:\\models\\通义 7B.gguf"
    server = answering(serve, "/v1/models", {"data": [{"id": name}]})
    veduta.env["VEDUTA_LOCAL_SERVERS"] = server.url
    assert init(veduta)[0][0] == f"compat:{name}@{server.url}/v1"


@pytest.mark.parametrize("sees", [True, False])
def test_a_model_under_llama_cpp_is_the_vision_model_only_if_it_sees(veduta, serve, sees):
    listed = {"models": [{"model": "m", "capabilities": ["completion", *["multimodal"] * sees]}]}
    veduta.env["VEDUTA_LOCAL_SERVERS"] = url = answering(
        serve, "/v1/models", listed | {"data": [{"id": "m"}]}
    ).url
    assert init(veduta)[0] == [f"compat:m@{url}/v1", f"compat:m@{url}/v1" if sees else None, None]


def test_a_config_is_replaced_only_by_force(veduta):
    config = veduta.folder / "veduta.toml"
    config.write_text("mine, and broken")
    done = veduta("init")
    assert done.returncode == 2 and "--force" in done.stderr and config.read_text() == "mine, and broken"
    init(veduta, "--force")


CAPABILITIES = {
    "snowflake-arctic:l": ["embedding"],
    "z-image": ["image"],
    "gemma:2b": ["completion"],
    "llava": ["completion", "vision"],
    "qwen3": ["completion", "tools"],
}


@pytest.mark.parametrize("is_listed", [True, False], ids=["from 0.30", "before"])
def test_each_role_gets_an_ollama_model_that_can_fill_it(veduta, serve, is_listed):
    def respond(request):
        if request.path == "/api/show":
            return {"capabilities": CAPABILITIES[request.json["model"]]}
        cloud = {
            "name": "big:cloud",
            "remote_host": "https://ollama.com:443",
            "capabilities": ["completion", "tools"],
        }
        own = [
            {"name": name} | ({"capabilities": can} if is_listed else {})
            for name, can in CAPABILITIES.items()
        ]
        return {"models": [cloud, *own]}

    veduta.env["VEDUTA_LOCAL_SERVERS"] = url = serve(respond).url
    specs, written = init(veduta)
    assert specs == [f"ollama:qwen3@{url}", f"ollama:llava@{url}", None]
    assert "snowflake" not in written and "big:cloud" in written
