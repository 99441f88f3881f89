"""A real HTTP server on loopback, answered by a plain function."""

import contextlib
import json
import sys
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Received:
    method: str
    path: str
    query: dict
    headers: object
    body: bytes

    @cached_property
    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    """`body` is JSON values, text, bytes, or an iterator of pieces to send one at a time."""

    body: object = ""
    status: int = 200
    content_type: str = "application/json"
    headers: dict = field(default_factory=dict)


class HangUp(Exception):
    """Raise it in a handler, or in a streamed body, to drop the connection."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        address = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        query = dict(parse_qsl(address.query, keep_blank_values=True))
        request = Received(self.command, address.path, query, self.headers, body)
        self.server.requests.append(request)
        try:
            answer = self.server.handler(request)
            self._send(answer if isinstance(answer, Response) else Response(answer))
        except HangUp:
            self.close_connection = True

    do_POST = do_GET  # noqa: N815

    def _send(self, response):
        body = response.body
        if isinstance(body, dict | list):
            body = json.dumps(body)
        self.send_response_only(response.status)
        for name, value in {"content-type": response.content_type, **response.headers}.items():
            self.send_header(name, value)
        if isinstance(body, str | bytes):
            self.send_header("content-length", str(len(_bytes(body))))
            self.end_headers()
            self.wfile.write(_bytes(body))
        else:
            self._stream(body)

    def _stream(self, pieces: Iterable):
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for piece in filter(None, map(_bytes, pieces)):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass


class Loopback(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.handler = handler
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.closing = threading.Event()
        """Wait on this to stall for as long as the test lasts."""

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # clients hang up on purpose
            super().handle_error(request, client_address)


@contextlib.contextmanager
def serving(handler):
    with Loopback(handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def _bytes(piece):
    return piece.encode() if isinstance(piece, str) else piece
