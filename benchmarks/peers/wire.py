"""Just enough HTTP/1.1 for the mock and the idle client, which must cost next to nothing."""

import asyncio
import re

LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
# Over any body here, so that a stream never pauses its socket.
BUFFER = 1 << 20


async def receive(reader: asyncio.StreamReader) -> tuple[str, bytes]:
    """A message's first line and its body."""
    head = await reader.readuntil(b"\r\n\r\n")
    length = LENGTH.search(head)
    body = await reader.readexactly(int(length[1])) if length else b""
    if b"chunked" in head:
        while size := int(await reader.readline(), 16):
            body += (await reader.readexactly(size + 2))[:-2]
        await reader.readline()
    return head[: head.index(b"\r")].decode(), body


def send(writer: asyncio.StreamWriter, first_line: str, media_type: str, *body: bytes) -> None:
    head = f"{first_line}\r\nContent-Type: {media_type}\r\nContent-Length: {sum(map(len, body))}\r\n\r\n"
    writer.writelines([head.encode(), *body])
