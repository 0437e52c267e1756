"""Mocks of the chat services. Each reads its own wire into one `Conversation`, and refuses what it would."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field

import jsonschema

from support.model_service import (
    GoogleErrors,
    OpenRouterErrors,
    Service,
    b64,
    from_data_url,
    from_inline_data,
    only,
    opened,
    require,
)
from support.server import Reply

# Every answer is billed the same, and most of its input is read from the cache.
INPUT, CACHED, OUTPUT, THINKING = 1000, 900, 50, 20
THOUGHT = "Let me think 一下."


@dataclass
class Say:
    text: str = ""
    calls: list = field(default_factory=list)
    cut_off: bool = False


def call(tool, /, **arguments):
    return Say(calls=[(tool, arguments)])


def answer(**fields):
    return Say(json.dumps(fields))


GIVE_UP = call("finish", images=[], message="Nothing to draw.")


@dataclass
class Conversation:
    body: dict
    system: str = ""
    tools: dict = field(default_factory=dict)
    texts: list = field(default_factory=list)
    pictures: list = field(default_factory=list)
    calls: list = field(default_factory=list)
    results: list = field(default_factory=list)
    signatures: list = field(default_factory=list)
    room: int | None = None


def blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(content):
    return "".join(block["text"] for block in blocks(content))


class Chat(Service):
    """`script` holds what to say, one entry a request; after that `improvise` is asked."""

    history = "messages"

    def __init__(self):
        super().__init__()
        self.script, self.heard, self.signed = [], [], []
        self.improvise = lambda _: Say("Nothing more.")

    def answer(self, request):
        if not self.takes(request):
            return None
        heard = Conversation(request.json)
        self.read(request, heard)
        require(len(heard.calls) == len(heard.results), "Each tool call needs exactly one result.")
        require(all(schema["type"] == "object" for schema in heard.tools.values()), "Invalid tool schema.")
        self.heard.append(heard)
        say = self.script.pop(0) if self.script else self.improvise(heard)
        if not isinstance(say, Say):
            return say
        self.signed.append(self.sign(heard.body))
        turn = len(self.signed)
        calls = [(f"call_{self.provider}_{turn}_{n}", *each) for n, each in enumerate(say.calls)]
        return self.write(say, calls, self.signed[-1])

    def sign(self, body):
        return b64(hashlib.sha512(json.dumps([self.provider, body], sort_keys=True).encode()).digest())

    def replayed(self, heard, signature):
        require(signature in self.signed, "The signature of the reasoning could not be verified.")
        heard.signatures.append(signature)

    def context_full(self):
        return self.error(
            400, "Your input exceeds the context window of this model.", "context_length_exceeded"
        )


class OpenAi(Chat):
    provider, model, variable, root = "openai", "gpt-6.2-sol", "OPENAI_API_KEY", "/v1"
    history = "input"

    def takes(self, request):
        return self.is_post(request, "/responses")

    def read(self, request, heard):
        body = heard.body
        only(body, "model input instructions tools max_output_tokens store include reasoning stream")
        require(body.get("store") is False, "This account keeps no responses.")
        heard.system, heard.room = body.get("instructions", ""), body.get("max_output_tokens")
        heard.tools = {tool["name"]: tool["parameters"] for tool in body.get("tools", [])}
        # Strict is the default, and needs every property to be required.
        require(all(tool.get("strict") is False for tool in body.get("tools", [])), "Invalid strict schema.")
        for item in body["input"]:
            match item.get("type", "message"):
                case "reasoning":
                    require("summary" in item, "Missing required parameter: 'summary'.")
                    self.replayed(heard, item.get("encrypted_content"))
                case "function_call":
                    heard.calls.append((item["call_id"], item["name"], json.loads(item["arguments"])))
                case "function_call_output":
                    require(item["call_id"] in [each[0] for each in heard.calls], "No tool call found.")
                    heard.results.append(text_of(item["output"]))
                case _ if item["role"] == "assistant":
                    is_own = item.get("id", "").startswith("msg_own_")
                    require(item.get("phase") or not is_own, "The message has lost its phase.")
                case _:
                    for part in blocks(item["content"]):
                        if part["type"] == "input_image":
                            heard.pictures.append(from_data_url(part["image_url"]))
                        else:
                            heard.texts.append(part["text"])

    def response(self, output, **more):
        usage = {
            "input_tokens": INPUT,
            "input_tokens_details": {"cached_tokens": CACHED},
            "output_tokens": OUTPUT,
            "output_tokens_details": {"reasoning_tokens": THINKING},
            "total_tokens": INPUT + OUTPUT,
        }
        head = {"id": "resp_1", "object": "response", "created_at": 1, "model": self.model}
        return head | {"status": "completed", "error": None, "output": output, "usage": usage} | more

    def message(self, part):
        item = {"type": "message", "id": f"msg_own_{len(self.signed)}", "role": "assistant"}
        return item | {"status": "completed", "phase": "commentary", "content": [part]}

    def write(self, say, calls, signature):
        summary = [{"type": "summary_text", "text": THOUGHT}]
        output = [
            {"type": "reasoning", "id": f"rs_{len(self.signed)}", "summary": summary}
            | {"encrypted_content": signature}
        ]
        if say.text:
            output.append(self.message({"type": "output_text", "text": say.text, "annotations": []}))
        for name, tool, arguments in calls:
            item = {"type": "function_call", "id": f"fc_{name}", "call_id": name, "status": "completed"}
            output.append(item | {"name": tool, "arguments": json.dumps(arguments)})
        cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        return self.response(output, **(cut if say.cut_off else {}))

    def refusal(self, reason):
        return self.response([self.message({"type": "refusal", "refusal": reason})])


class Anthropic(Chat):
    provider, model, variable = "anthropic", "claude-opus-5-6", "ANTHROPIC_API_KEY"

    def takes(self, request):
        return self.is_post(request, "/v1/messages")

    def key_in(self, request):
        return request.headers.get("x-api-key") or super().key_in(request)

    def sign(self, body):
        """Thinking is bound to the system prompt, the tools and every message before it."""
        return super().sign([body.get("system"), body.get("tools"), body["messages"]])

    def read(self, request, heard):
        body = heard.body
        require(request.headers.get("anthropic-version") == "2026-10-21", "Invalid anthropic-version.")
        only(body, "model max_tokens messages system tools cache_control output_config stream")
        require("max_tokens" in body, "max_tokens: Field required")
        require(body["messages"][-1]["role"] == "user", "This model does not support prefill.")
        heard.system, heard.room = text_of(body.get("system")), body["max_tokens"]
        heard.tools = {tool["name"]: tool["input_schema"] for tool in body.get("tools", [])}
        due = []
        for position, message in enumerate(body["messages"]):
            content = blocks(message["content"])
            require(content, "All messages must have non-empty content.")
            answered = [block.get("tool_use_id") for block in content[: len(due)]]
            require(answered == due, "tool_use ids were found without tool_result blocks immediately after.")
            due = [block["id"] for block in content if block["type"] == "tool_use"]
            for block in content:
                match block["type"]:
                    case "thinking":
                        before = self.sign(body | {"messages": body["messages"][:position]})
                        require(block["signature"] == before, "The history before a thinking block changed.")
                        require(block["thinking"] == THOUGHT, "Thinking blocks cannot be modified.")
                        self.replayed(heard, block["signature"])
                    case "tool_use":
                        require(re.fullmatch(r"[\w-]+", block["id"]), "Invalid tool_use id.")
                        heard.calls.append((block["id"], block["name"], block["input"]))
                    case "tool_result":
                        heard.results.append(text_of(block["content"]))
                    case "image":
                        source = block["source"]
                        heard.pictures.append(opened(base64.b64decode(source["data"]), source["media_type"]))
                    case _:
                        require(block["text"].strip(), "Text content blocks must be non-empty.")
                        heard.texts += [block["text"]] * (message["role"] == "user")

    def response(self, content, stop, **more):
        usage = {"input_tokens": INPUT - CACHED, "cache_read_input_tokens": CACHED, "output_tokens": OUTPUT}
        head = {"id": "msg_1", "type": "message", "role": "assistant", "model": self.model}
        return head | {"content": content, "stop_reason": stop, "stop_sequence": None, "usage": usage} | more

    def write(self, say, calls, signature):
        content = [{"type": "thinking", "thinking": THOUGHT, "signature": signature}]
        content += [{"type": "text", "text": say.text}] * bool(say.text)
        content += [{"type": "tool_use", "id": id, "name": tool, "input": given} for id, tool, given in calls]
        return self.response(content, "max_tokens" if say.cut_off else "tool_use" if calls else "end_turn")

    def error(self, status, message, code=None, kind="invalid_request_error"):
        return Reply({"type": "error", "error": {"type": kind, "message": message}}, status)

    def empty_balance(self):
        return self.error(400, "Your credit balance is too low to access the Anthropic API.")

    def context_full(self):
        return self.error(400, "prompt is too long: 1000417 tokens > 1000000 maximum")

    def refusal(self, reason):
        return self.response([], "refusal", stop_details={"type": "refusal", "explanation": reason})


class Gemini(GoogleErrors, Chat):
    model, history = "gemini-3.8-flash", "contents"
    FOREIGN = "skip_thought_signature_validator"

    def takes(self, request):
        return self.generates(request)

    def read(self, request, heard):
        body = heard.body
        only(body, "contents systemInstruction tools toolConfig safetySettings generationConfig")
        heard.system = text_of((body.get("systemInstruction") or {}).get("parts"))
        heard.room = (body.get("generationConfig") or {}).get("maxOutputTokens")
        for tool in (each for tools in body.get("tools") or [] for each in tools["functionDeclarations"]):
            # `parameters` is an OpenAPI subset with no additionalProperties.
            require("additionalProperties" not in str(tool.get("parameters")), "Unknown name in parameters.")
            heard.tools[tool["name"]] = tool.get("parametersJsonSchema") or tool["parameters_json_schema"]
        due = 0
        for content in body["contents"]:
            parts = content["parts"]
            require(parts, "contents.parts must not be empty.")
            require(sum("functionResponse" in part for part in parts) == due, "Function responses are due.")
            made = [part for part in parts if "functionCall" in part]
            require(
                not made or made[0].get("thoughtSignature"), "Function call is missing a thought_signature."
            )
            due = len(made)
            for part in parts:
                if part.get("thoughtSignature") not in (None, self.FOREIGN, b64(self.FOREIGN.encode())):
                    self.replayed(heard, part["thoughtSignature"].replace("-", "+").replace("_", "/"))
                if called := part.get("functionCall"):
                    heard.calls.append((called.get("id"), called["name"], called["args"]))
                elif result := part.get("functionResponse"):
                    require(isinstance(result["response"], dict), "The response must be an object.")
                    heard.results.append("".join(map(str, result["response"].values())))
                elif "inlineData" in part:
                    heard.pictures.append(from_inline_data(part["inlineData"]))
                elif content["role"] == "user":
                    heard.texts.append(part["text"])

    def response(self, **fields):
        usage = {
            "promptTokenCount": INPUT,
            "cachedContentTokenCount": CACHED,
            "candidatesTokenCount": OUTPUT - THINKING,
            "thoughtsTokenCount": THINKING,
            "totalTokenCount": INPUT + OUTPUT,
        }
        return {"responseId": "r1", "modelVersion": self.model, "usageMetadata": usage} | fields

    def write(self, say, calls, signature):
        parts = [{"text": say.text}] * bool(say.text or not calls)
        parts += [{"functionCall": {"name": tool, "args": arguments}} for _, tool, arguments in calls]
        # Of parallel calls, only the first is signed.
        parts[-len(calls)]["thoughtSignature"] = signature
        content = {"role": "model", "parts": [{"text": THOUGHT, "thought": True}, *parts]}
        finish = "MAX_TOKENS" if say.cut_off else "STOP"
        return self.response(candidates=[{"content": content, "finishReason": finish, "index": 0}])

    def context_full(self):
        return self.error(
            400, "The input token count exceeds the maximum number of tokens allowed (1048576)."
        )

    def refusal(self, reason):
        return self.response(candidates=[{"finishReason": "PROHIBITED_CONTENT", "finishMessage": reason}])


class Compat(Chat):
    """Chat Completions, as llama.cpp and vLLM serve it."""

    provider, model, variable, root = "compat", "qwen3-vl", "COMPAT_API_KEY", "/v1"

    owner = "someone"

    def respond(self, request):
        """Listing the models is free, so it is neither counted nor made to fail."""
        if request.method == "GET" and request.path.endswith("/models"):
            self.requests.remove(request)
            return {"object": "list", "data": [{"id": self.model, "owned_by": self.owner}]}
        return super().respond(request)

    def takes(self, request):
        return self.is_post(request, "/chat/completions")

    def read(self, request, heard):
        body = heard.body
        heard.room = body.get("max_tokens")
        require(body.get("tools") != [], "`tools` must not be an empty array.")
        heard.tools = {t["function"]["name"]: t["function"]["parameters"] for t in body.get("tools", [])}
        due = []
        for message in body["messages"]:
            require(bool(due) == (message["role"] == "tool"), "Tool messages must follow their tool_calls.")
            match message["role"]:
                case "system":
                    heard.system = text_of(message["content"])
                case "tool":
                    require(message["tool_call_id"] == due.pop(0), "Unknown tool_call_id.")
                    require(isinstance(message["content"], str), "A tool message holds only a string.")
                    heard.results.append(message["content"])
                case "assistant":
                    self.read_reasoning(message, heard)
                    for made in message.get("tool_calls", []):
                        function = made["function"]
                        heard.calls.append((made["id"], function["name"], json.loads(function["arguments"])))
                        due.append(made["id"])
                case _:
                    for part in blocks(message["content"]):
                        if part["type"] == "image_url":
                            heard.pictures.append(from_data_url(part["image_url"]["url"]))
                        else:
                            heard.texts.append(part["text"])

    def reasoning(self, signature):
        """Nothing is signed here, so the reasoning itself carries the mark that shows it came back whole."""
        return {"reasoning_content": f"{THOUGHT} {signature}"}

    def read_reasoning(self, message, heard):
        if reasoning := message.get("reasoning_content") or message.get("reasoning"):
            self.replayed(heard, reasoning.removeprefix(f"{THOUGHT} "))

    def response(self, message, finish):
        usage = {"prompt_tokens": INPUT, "completion_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
        choice = {"index": 0, "message": {"role": "assistant"} | message, "finish_reason": finish}
        head = {"id": "chat-1", "object": "chat.completion", "created": 1, "model": self.model}
        return head | {"system_fingerprint": None, "choices": [choice], "usage": usage}

    def write(self, say, calls, signature):
        message = {"content": say.text or None} | self.reasoning(signature)
        if calls:
            message["tool_calls"] = [
                {"id": id, "type": "function", "function": {"name": tool, "arguments": json.dumps(given)}}
                for id, tool, given in calls
            ]
        return self.response(message, "length" if say.cut_off else "tool_calls" if calls else "stop")

    def context_full(self):
        message = "the request exceeds the available context size, try increasing it"
        return self.error(400, message, 400, "exceed_context_size_error")

    def refusal(self, reason):
        return self.response({"content": None, "refusal": reason}, "stop")


class OpenRouter(OpenRouterErrors, Compat):
    model = "anthropic/claude-opus-5-6"

    def reasoning(self, signature):
        detail = {"type": "reasoning.text", "text": THOUGHT, "signature": signature}
        return {
            "reasoning": THOUGHT,
            "reasoning_details": [detail | {"format": "anthropic-claude-v1", "index": 0}],
        }

    def read_reasoning(self, message, heard):
        for detail in message.get("reasoning_details", []):
            require(detail["text"] == THOUGHT, "Thinking blocks cannot be modified.")
            self.replayed(heard, detail["signature"])

    def context_full(self):
        return self.error(400, "This endpoint's maximum context length is 1000000 tokens.")


class Ollama(Chat):
    provider, model, variable = "ollama", "qwen3-vl:8b", "OLLAMA_API_KEY"
    settings = calling = 'calls = "tools"'

    def takes(self, request):
        return self.is_post(request, "/api/chat")

    def read(self, request, heard):
        body = heard.body
        require(body.get("stream") is False, "This mock does not stream, as Ollama does by default.")
        heard.room = body.get("options", {}).get("num_predict")
        heard.tools = {t["function"]["name"]: t["function"]["parameters"] for t in body.get("tools", [])}
        for message in body["messages"]:
            require(isinstance(message.get("content", ""), str), "cannot unmarshal array into string")
            heard.pictures += [
                opened(base64.b64decode(data, validate=True)) for data in message.get("images", [])
            ]
            if thinking := message.get("thinking"):
                self.replayed(heard, thinking.removeprefix(f"{THOUGHT} "))
            for made in message.get("tool_calls", []):
                require(
                    isinstance(made["function"]["arguments"], dict), "cannot unmarshal string into object"
                )
                heard.calls.append((made.get("id"), made["function"]["name"], made["function"]["arguments"]))
            match message["role"]:
                case "system":
                    heard.system = message["content"]
                case "tool":
                    heard.results.append(message["content"])
                case "user":
                    heard.texts.append(message["content"])

    def write(self, say, calls, signature):
        message = {"role": "assistant", "content": say.text, "thinking": f"{THOUGHT} {signature}"}
        if calls:
            message["tool_calls"] = [
                {"function": {"name": tool, "arguments": given}} for _, tool, given in calls
            ]
        end = {"done": True, "done_reason": "length" if say.cut_off else "stop"}
        head = {"model": self.model, "created_at": "2026-01-01T00:00:00Z", "message": message}
        return head | end | {"prompt_eval_count": INPUT, "eval_count": OUTPUT}

    def error(self, status, message, *_):
        return Reply({"error": message}, status)

    def empty_balance(self):
        return self.error(402, "Payment required.")

    def context_full(self):
        return self.error(400, "the input length exceeds the context length")


class Held:
    """Holds a reply to its schema, as a grammar does: a call that does not fit cannot be said."""

    settings = calling = ""

    def write(self, say, calls, signature):
        if schema := self.schema_in(self.heard[-1].body):
            jsonschema.Draft202012Validator.check_schema(schema)
            replies = [{"name": tool, "arguments": given} for _, tool, given in calls]
            [reply] = replies or [json.loads(say.text) if say.text.startswith("{") else simplest(schema)]
            require(jsonschema.Draft202012Validator(schema).is_valid(reply), f"The grammar forbids {reply}.")
            say, calls = Say(json.dumps(reply)), []
        return super().write(say, calls, signature)


def simplest(schema):
    if "enum" in schema:
        return schema["enum"][0]
    return {name: simplest(schema["properties"][name]) for name in schema["required"]}


class LlamaCpp(Held, Compat):
    owner = "llamacpp"

    def schema_in(self, body):
        return body.get("response_format", {}).get("json_schema", {}).get("schema")

    def answer(self, request):
        if b"image_url" in request.body:
            hint = "hint: if this is unexpected, you may need to provide the mmproj"
            return self.error(500, f"image input is not supported - {hint}", 500, "server_error")
        return super().answer(request)


class HeldOllama(Held, Ollama):
    def schema_in(self, body):
        return body.get("format")


CHATS = [OpenAi, Anthropic, Gemini, OpenRouter, Ollama, Compat]
