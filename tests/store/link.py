"""A link to the tests' own PostgreSQL server that can be cut, or can lose one commit's answer."""

import socket
import tempfile
from contextlib import suppress
from pathlib import Path
from threading import Thread
from urllib.parse import quote

SOCKET = ".s.PGSQL.5432"


class Link:
    def __init__(self, server, url):
        self._folder = tempfile.TemporaryDirectory()
        self.url = url.replace(
            quote(str(server.folder), safe=""), quote(self._folder.name, safe="")
        )
        self.is_cut = False
        self.to_lose = None  # "commit" or "answer", at the next commit of events
        self._target, self._near, self._far = server.folder / SOCKET, [], []
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(Path(self._folder.name, SOCKET)))
        self._listener.listen()
        Thread(target=self._accept, daemon=True).start()

    def cut(self):
        """The client notices. The server does not: its ends stay open, and silent."""
        self.is_cut = True
        _shut(self._near)

    def close(self):
        _shut(everything := [self._listener, *self._near, *self._far])
        for end in everything:
            end.close()
        self._folder.cleanup()

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                if self.is_cut:
                    near.close()
                    continue
                (far := socket.socket(socket.AF_UNIX)).connect(str(self._target))
                self._near.append(near)
                self._far.append(far)
                Thread(target=self._forth, args=(near, far), daemon=True).start()
                Thread(target=self._back, args=(far, near), daemon=True).start()

    def _forth(self, near, far):
        has_events = False
        with suppress(OSError):
            while data := near.recv(1 << 16):
                has_events = b'{"event":' in data or has_events
                if has_events and b"COMMIT" in data and self.to_lose:
                    lost, self.to_lose = self.to_lose, None
                    _shut([near])
                    if lost == "commit":
                        return
                has_events &= b"COMMIT" not in data
                far.sendall(data)

    def _back(self, far, near):
        with suppress(OSError):
            while data := far.recv(1 << 16):
                near.sendall(data)
        _shut([near])


def _shut(ends):
    for end in ends:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
