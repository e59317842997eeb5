"""A served lab for the tests: real uvicorn, a real store, and a client for each role."""

import asyncio
import json
from contextlib import contextmanager, nullcontext

import httpx
import tomli_w

from biorig.api.app import create_app
from biorig.api.serve import HttpServer, listen
from biorig.server.benches.config import Config
from biorig.server.server import Server
from biorig.store.tokens import Access
from tests.support.lab import mated, open_lab

MANUAL = {"adapter": "manual", "mode": "verifies"}
TOOLING = {"adapter": "tooling", "mode": "verifies"}
SCRIPTED = {"adapter": "scripted", "outcomes": "outcomes.txt"}
BENCHES = {"manual": MANUAL, "tooling": TOOLING, "scripted": SCRIPTED}
CREW = "id,name\nAda,Ada Lovelace\nBen,Ben Okri\nCai,Cai Lun"


def write_config(lab, benches=None, words="match " * 200, **config):
    (lab.folder / "outcomes.txt").write_text(words)
    (file := lab.folder / "server.toml").write_text(
        tomli_w.dumps({"bench": benches or BENCHES} | config)
    )
    return file


def documents(*tests, id="e", bench="scripted", crew=CREW, profile=None, **keys):  # noqa: A002
    profile = {"name": "Test", "modality": "fingerprint", "test": list(tests or [mated()])} | (
        profile or {}
    )
    return {
        "id": id,
        "bench": bench,
        "level": "basic",
        "toe": {"name": "Lock"},
        "profile": {"text": tomli_w.dumps(profile)},
        "crew": crew and {"text": crew},
    } | keys


class Client(httpx.AsyncClient):
    def __init__(self, url, token=None, verify=False):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        plain = {"verify": verify, "trust_env": False}
        super().__init__(base_url=f"{url}/api/v1", headers=headers, timeout=120, **plain)
        self.token = token

    async def read(self, path, **params):
        response = await self.get(path, params=params)
        assert response.is_success, response.text
        return response.json()

    async def do(self, path, **body):
        response = await self.post(path, json=body)
        assert response.is_success, response.text
        return response.json()

    async def refusal(self, path, status, **body):
        response = await self.post(path, json=body)
        assert response.status_code == status, response.text
        assert response.headers["content-type"] == "application/problem+json"
        return response.json()["detail"]

    async def begin(self, *tests, **keys):
        created = await self.do("/evaluations", **documents(*tests, **keys))
        return await self.do(f"/evaluations/{created['id']}/start")

    async def events(self, id_="e", headers=None, **params):
        """Each one's kind, id and data."""
        path = f"/evaluations/{id_}/events"
        async with self.stream("GET", path, params=params, headers=headers) as response:
            assert response.is_success, await response.aread()
            fields = {}
            async for line in response.aiter_lines():
                if line:
                    name, _, fields[name] = line.partition(": ")
                elif "data" in fields:
                    yield fields["event"], int(fields.get("id", 0)), json.loads(fields["data"])
                    fields = {}

    async def sitting(self, condition, id_="e"):
        while True:
            if condition(seen := await self.read(f"/evaluations/{id_}/sitting")):
                return seen
            await asyncio.sleep(0.01)

    async def prompt(self, id_="e"):
        def is_asking(seen):
            assert seen["state"] != "idle", seen
            return seen["screen"] and seen["screen"]["prompt"]

        return (await self.sitting(is_asking, id_))["screen"]["prompt"]

    async def key(self, *answers, id_="e"):
        for answer in answers:
            prompt = await self.prompt(id_)
            answered = await self.do(
                f"/evaluations/{id_}/prompts/{prompt['id']}/answer", answer=answer
            )
        return answered

    async def ended(self, id_="e"):
        """Its status, once its sitting is over."""
        await self.sitting(lambda seen: seen["state"] == "idle", id_)
        return await self.read(f"/evaluations/{id_}")

    async def attempts(self, id_="e", **params):
        return (await self.read(f"/evaluations/{id_}/attempts", limit=1000, **params))["attempts"]


class Served:
    """Each role's client is an attribute, such as `tester`. Its token's name is the role's."""

    def __init__(self, lab):
        self.files = lab
        self._clients = []
        self._task = None

    async def start(self, benches=None, **config):
        self.server = Server(self.files.store, Config(write_config(self.files, benches, **config)))
        listener, started = listen("127.0.0.1", 0, None, None, False), asyncio.Event()
        self.url, self.app = listener.url, create_app(self.server)

        async def on_start():
            started.set()

        self._http = HttpServer(self.app, listener, on_start)
        self.socket, self.connections = listener.socket, self._http.server_state.connections
        self._http.capture_signals = nullcontext
        self._task = asyncio.create_task(self._http.serve([listener.socket]))
        await started.wait()
        for role in Access:
            setattr(self, role, self.client(open_lab(self.files.store).tokens.create(role, role)))
        return self

    def client(self, token=None):
        self._clients.append(client := Client(self.url, token))
        return client

    async def stop(self):
        if self._task:
            self._http.should_exit = True
            await self._task
        for client in self._clients:
            await client.aclose()


@contextmanager
def serving(lab, *arguments):
    """The real command. Gives its process and its address."""
    process = lab.start("serve", "--port", "0", *arguments, encoding="utf-8")
    try:
        url = process.stdout.readline().strip()
        assert url.startswith("http"), process.stderr.read()
        yield process, url
    finally:
        process.kill()
        process.communicate()
