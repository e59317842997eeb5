import os
import select
import tty
from threading import Event, Thread

import pytest


class Board:
    """The far end of a pty, which is not our simulator. It answers commands from a table."""

    def __init__(self):
        self.device, self.host = os.openpty()
        tty.setraw(self.host)
        self.port = os.ttyname(self.host)
        self.answers = {}
        self.got = []
        self._stopping = Event()
        self._thread = Thread(target=self._serve, daemon=True)
        self._thread.start()

    def print(self, data):
        os.write(self.device, data)

    def _serve(self):
        typed = b""
        while not self._stopping.is_set():
            if select.select([self.device], [], [], 0.01)[0]:
                *commands, typed = (typed + os.read(self.device, 4096)).split(b"\r\n")
                for command in commands:
                    self.got.append(command)
                    self.print(self.answers.get(command, b""))

    def close(self):
        self._stopping.set()
        self._thread.join()
        os.close(self.device)
        os.close(self.host)


@pytest.fixture
def board():
    board = Board()
    yield board
    board.close()
