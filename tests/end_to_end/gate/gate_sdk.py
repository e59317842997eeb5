"""The vendor's library that the guide to plug-ins imagines, with its emulator."""

import json
import time

_serving = {}


def connect(host):
    return _serving[host]


class Emulator:
    def __init__(self, memory):
        self.host, self._face, self._file = "emulator.example", None, memory / "users.json"
        memory.mkdir(parents=True, exist_ok=True)
        self._users = json.loads(self._file.read_text()) if self._file.exists() else {}
        _serving[self.host] = self

    def show(self, face):
        self._face = face

    def stop(self):
        self._file.write_text(json.dumps(self._users))
        del _serving[self.host]

    def firmware(self):
        return "emulator"

    def capture(self, seconds):
        return self._face or time.sleep(seconds)

    def enrol(self, name, face):
        self._users[name] = face

    def verify(self, name, face):
        return 0.9 if self._users.get(name) == face else 0.2

    def delete(self, name):
        return self._users.pop(name, None) is not None
