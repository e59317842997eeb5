import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest


class Server(ThreadingHTTPServer):
    """Not our simulator: it answers from a table, and notes what it got."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers = {}  # by path: (status, document), raw bytes and then silence, or a function
        self.got = []
        self.ending = Event()

    def handle_error(self, request, client_address):
        """A client may hang up."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        self.server.got.append((self.command, self.path, body, self.headers))
        answer = self.server.answers.get(self.path.partition("?")[0], (200, {}))
        answer = answer(body) if callable(answer) else answer
        if isinstance(answer, bytes):
            self.wfile.write(answer)
            self.server.ending.wait()
        elif answer:
            status, document = answer
            content = document if isinstance(document, bytes) else json.dumps(document).encode()
            self.send_response_only(status)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            with suppress(OSError):
                self.wfile.write(content)

    do_POST = do_DELETE = do_GET  # noqa: N815


@pytest.fixture
def server():
    with Server() as server:
        Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.ending.set()
        server.shutdown()
