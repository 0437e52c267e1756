"""`veduta-train serve`: what the policy's and the painter's servers share."""

import ipaddress
import os
import secrets
import socket
from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from veduta_train.errors import WrongCall
from veduta_train.files import notes_of

MAX_BODY_BYTES = 100 * 2**20


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": {"message": message, "type": "invalid_request_error"}}, status)


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def application(name: str, token: str | None, is_learnt: bool = False) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        given = request.headers.get("authorization", "").encode()
        if token and not secrets.compare_digest(given, f"Bearer {token}".encode()):
            return refusal(401, "send the server's VEDUTA_TOKEN as the key")
        # A page in the user's browser must not be able to keep the GPU busy.
        if "origin" in request.headers or not (token or is_loopback(urlsplit(str(request.url)).hostname)):
            return refusal(403, "this server takes no requests from web pages or under another host's name")
        if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return refusal(413, "a request may be at most 100 MB")
        return await answer(request)

    app.add_exception_handler(WrongCall, lambda _, why: refusal(400, str(why)))

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> Response:
        return refusal(400, "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors()))

    @app.get("/v1/models")
    def models() -> dict[str, object]:
        calls = {"calls": "learnt"} if is_learnt else {}
        return {
            "object": "list",
            "data": [{"id": name, "object": "model", "created": 0, "owned_by": "veduta"} | calls],
        }

    return app


def serve(folder: Path, host: str, port: int) -> None:
    token = os.environ.get("VEDUTA_TOKEN")
    if not token and not is_loopback(host):
        raise WrongCall(
            f"listening on {host} lets others use the model, so it needs a token; set VEDUTA_TOKEN"
        )
    model = folder / "model" if (folder / "model").is_dir() else folder
    app = application(model.resolve().parent.name, token, notes_of(model).get("learnt", False))
    if (model / "painter.json").exists():
        from veduta_train.painter.serve import offer
    elif (model / "config.json").exists():
        from veduta_train.policy.serve import offer
    else:
        raise WrongCall(
            f"{folder} holds no trained model; name a stage's folder, such as veduta-out/policy-tiny/rl"
        )
    try:
        listener = socket.create_server((host, port))
    except OSError as cause:
        raise WrongCall(f"cannot listen on {host}:{port}: {cause.strerror}; choose another --port") from None
    offer(app, model)
    print(f"http://{host}:{listener.getsockname()[1]}/v1", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
