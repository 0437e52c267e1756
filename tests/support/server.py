"""A loopback server that records what it is sent."""

import json
import threading
from dataclasses import dataclass, field
from email.parser import BytesParser
from email.policy import HTTP
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def parts(self):
        """A multipart body as (name, file name, media type, bytes), in the order sent."""
        head = f"Content-Type: {self.headers['content-type']}\r\n\r\n".encode()
        return [
            (
                part.get_param("name", header="content-disposition"),
                part.get_filename(),
                part.get_content_type(),
                part.get_payload(decode=True),
            )
            for part in BytesParser(policy=HTTP).parsebytes(head + self.body).iter_parts()
        ]


@dataclass
class Reply:
    """`body` is bytes, text, JSON, or an iterator of bytes to send piece by piece."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = object()


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        address = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, address.path, dict(parse_qsl(address.query)), headers, body)
        self.server.requests.append(request)
        reply = self.server.respond(request)
        if reply is not HANG_UP:
            self.send(reply if isinstance(reply, Reply) else Reply(reply))

    def send(self, reply):
        body, headers = reply.body, dict(reply.headers)
        if isinstance(body, dict | list):
            body = json.dumps(body)
            headers.setdefault("Content-Type", "application/json")
        if isinstance(body, str):
            body = body.encode()
        if isinstance(body, bytes):
            headers.setdefault("Content-Length", str(len(body)))
            body = [body]
        self.send_response(reply.status)
        for name, value in headers.items():
            self.send_header(name, value)
        try:
            self.end_headers()
            for piece in body:
                self.wfile.write(piece)
        except ConnectionError:
            pass

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """`respond` takes a Request and gives a Reply, a body for one, or HANG_UP."""

    request_queue_size = 512

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), Handler)
        self.respond = respond
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
