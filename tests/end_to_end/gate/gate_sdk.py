"""The vendor's library that the guide to plug-ins imagines, with its emulator."""

import asyncio
import json

_serving = {}


class Client:
    def __init__(self, host):
        self._gate = _serving[host]

    async def firmware(self):
        return "emulator"

    async def enrol(self, name):
        self._gate.users[name] = await self._face()

    async def verify(self, name):
        return 0.9 if self._gate.users.get(name) == await self._face() else 0.2

    async def liveness(self):
        return 0.1 if await self._face() == "a stranger" else 0.9

    async def delete(self, name):
        return self._gate.users.pop(name, None) is not None

    async def _face(self):
        while not self._gate.face:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        return self._gate.face


class Emulator:
    def __init__(self, memory):
        self.host, self.face, self._file = "emulator.example", None, memory / "users.json"
        memory.mkdir(parents=True, exist_ok=True)
        self.users = json.loads(self._file.read_text()) if self._file.exists() else {}
        _serving[self.host] = self

    def show(self, face):
        self.face = face

    def stop(self):
        self._file.write_text(json.dumps(self.users))
        del _serving[self.host]
