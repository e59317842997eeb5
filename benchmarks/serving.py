"""A server under load: how late results reach its streams, and how quick status calls stay.

Usage: python benchmarks/serving.py [--adapter ef01|scripted] [--seconds N] [--store URL] ...

It runs the real command. The second half is measured while reports are being built. One further
client opens a long stream and never reads it. It fails if an event was lost.
"""

import argparse
import asyncio
import json
import os
import socket
import tempfile
import time
from collections import defaultdict
from contextlib import AbstractContextManager
from datetime import datetime
from itertools import chain, count, cycle
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx
from timing import biorig, served, spread
from workload import write_evaluation

STATUS_CALLS_PER_S = 20
SETTLING_S = 2
QUIET, REPORTING = "benches and streams", "and building reports"

_BENCHES = {
    "ef01": 'adapter = "ef01"\nsimulator = { fta = 0 }',
    "scripted": 'adapter = "scripted"\noutcomes = "outcomes.txt"',
}


class Load:
    def __init__(self, url: str, token: str) -> None:
        self.address = urlsplit(url).hostname, urlsplit(url).port
        self.token = token
        self.phase: str | None = None  # None while nothing is measured
        self.late_ms: dict[str | None, list[float]] = defaultdict(list)
        self.status_ms: dict[str | None, list[float]] = defaultdict(list)
        self.last_seq: dict[int, int] = {}  # by stream
        self.reports = 0

    def request(self, path: str) -> bytes:
        head = f"GET /api/v1{path} HTTP/1.1\r\nHost: benchmark\r\n"
        return f"{head}Authorization: Bearer {self.token}\r\n\r\n".encode()

    async def follow(self, number: int, id_: str) -> None:
        """On a bare socket, so that the client takes little of the machine."""
        reader, writer = await asyncio.open_connection(*self.address, limit=1 << 20)
        writer.write(self.request(f"/evaluations/{id_}/events"))
        self.last_seq[number], is_attempt = 0, False
        while line := await reader.readline():
            if line.startswith(b"event: "):
                is_attempt = line == b"event: attempt\n"
            elif line.startswith(b"id: "):
                if int(line[4:]) != self.last_seq[number] + 1:
                    raise SystemExit(f"{id_}: {line!r} came after {self.last_seq[number]}")
                self.last_seq[number] += 1
            elif is_attempt and line.startswith(b"data: "):
                late_s = time.time() - self.decided_at(json.loads(line[6:]))
                self.late_ms[self.phase].append(1000 * late_s)

    def decided_at(self, attempt: dict[str, Any]) -> float:
        asked = datetime.fromisoformat(attempt["started_at"]).timestamp()
        return asked + attempt["duration_ms"] / 1000

    async def ask_status(self, ids: list[str]) -> None:
        reader, writer = await asyncio.open_connection(*self.address)
        for id_ in cycle(ids):
            began = time.perf_counter()
            writer.write(self.request(f"/evaluations/{id_}"))
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(head.split(b"content-length: ")[1].split()[0]))
            if not head.startswith(b"HTTP/1.1 200"):
                raise SystemExit(head.decode())
            self.status_ms[self.phase].append(1000 * (time.perf_counter() - began))
            await asyncio.sleep(1 / STATUS_CALLS_PER_S)

    async def build_reports(self, client: httpx.AsyncClient, ids: list[str]) -> None:
        for id_ in chain(["bench"], cycle(ids)):
            await client.get(f"/evaluations/{id_}/report/report.pdf")
            self.reports += 1

    def stall(self) -> socket.socket:
        stalled = socket.socket()
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.connect(self.address)
        stalled.sendall(self.request("/evaluations/bench/events"))
        return stalled


async def must_succeed(response: httpx.Response) -> None:
    if response.is_error:
        raise SystemExit((await response.aread()).decode())


async def measure(url: str, token: str, folder: Path, arguments: argparse.Namespace) -> None:
    load, ids = Load(url, token), [f"b{number}" for number in range(arguments.benches)]
    client = httpx.AsyncClient(
        base_url=f"{url}/api/v1/",
        headers={"Authorization": f"Bearer {token}"},
        event_hooks={"response": [must_succeed]},
        timeout=None,
        trust_env=False,
    )

    async def made() -> int:
        return sum(each["trials_done"] for each in (await client.get("/evaluations")).json())

    texts = {"profile": "profile.toml", "crew": "crew.csv"}
    uploads = {key: {"text": (folder / name).read_text()} for key, name in texts.items()}
    with load.stall():
        for id_ in ids:
            new = {"id": id_, "bench": id_, "level": "basic", "toe": {"name": id_}} | uploads
            await client.post("/evaluations", json=new)
        followed = dict(zip(range(arguments.streams), cycle(ids)))
        tasks = [asyncio.create_task(load.follow(*each)) for each in followed.items()]
        tasks.append(asyncio.create_task(load.ask_status(ids)))
        for id_ in ids:
            await client.post(f"/evaluations/{id_}/start")
        await asyncio.sleep(SETTLING_S)
        rates = {}
        for phase in (QUIET, REPORTING):
            if phase == REPORTING:
                tasks.append(asyncio.create_task(load.build_reports(client, ids)))
            before, began, load.phase = await made(), time.monotonic(), phase
            await asyncio.sleep(arguments.seconds)
            load.phase = None
            rates[phase] = (await made() - before) / (time.monotonic() - began)
        tasks.pop().cancel()
        heads = {i: (await client.post(f"/evaluations/{i}/pause")).json()["seq"] for i in ids}
    for waited in count():
        if all(load.last_seq[number] == heads[id_] for number, id_ in followed.items()):
            break
        if waited > 100:
            raise SystemExit("a stream did not get all of its events")
        await asyncio.sleep(0.1)
    for task in tasks:
        task.cancel()
    await client.aclose()

    _show(load, rates)


def _show(load: Load, rates: dict[str, float]) -> None:
    print(f"{'':22}{'TRIALs/s':>9}{'result to stream, ms':>27}{'status call, ms':>27}")
    print(f"{'':31}" + f"{'p50':>9}{'p99':>9}{'most':>9}" * 2)
    for phase, rate in rates.items():
        print(f"{phase:22}{rate:9.0f}{spread(load.late_ms[phase])}{spread(load.status_ms[phase])}")
    print(
        f"{sum(load.last_seq.values()):,} events streamed, none lost. Reports done: {load.reports}."
    )


def serving(folder: Path, arguments: argparse.Namespace) -> AbstractContextManager[str]:
    """The paced crew is installed for this server alone, as any plug-in would be."""
    (package := folder / "paced_crew-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: paced-crew\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[biorig.presenters]\npaced = paced_crew:PacedCrew")
    bench = f'{_BENCHES[arguments.adapter]}\npresenter = {{ kind = "paced", per_s = 10 }}'
    benches = (f"[bench.b{number}]\n{bench}\n" for number in range(arguments.benches))
    (folder / "server.toml").write_text("\n".join(benches))
    path = os.pathsep.join(map(str, (folder, Path(__file__).absolute().parent)))
    return served(folder, "--config", "server.toml", "--store", arguments.store, PYTHONPATH=path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--adapter", choices=_BENCHES, default="scripted")
    parser.add_argument("--benches", type=int, default=32)
    parser.add_argument("--streams", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=20, help="of each half")
    parser.add_argument("--report-size", type=int, default=50_000, help="in ATTEMPTs")
    parser.add_argument("--store", default="biorig-data", help="such as an empty database's URL")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder, store = Path(name), ("--store", arguments.store)
        biorig(folder, "run", write_evaluation(folder, arguments.report_size), *store)
        write_evaluation(folder, 10_000)  # what each bench works on
        token = biorig(folder, "token", "create", "benchmark", "--role", "tester", *store)
        with serving(folder, arguments) as url:
            asyncio.run(measure(url, token, folder, arguments))


if __name__ == "__main__":
    main()
