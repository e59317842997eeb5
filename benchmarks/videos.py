"""How late other benches' results reach their streams, while one bench stores videos of 100 MB.

Usage: python benchmarks/videos.py [--seconds N] [--store URL] [--benches N] [--ways WAY ...]

It runs the real command, anew for each way in, and the videos come with no break. A result is
timed from when its TOE was due to decide. It fails if an event or a video was lost. The store
grows by some GB, in the temporary folder unless it is a URL.
"""

import argparse
import asyncio
import json
import os
import resource
import sys
import tempfile
import time
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

import httpx
from filming import VIDEO
from serving import SETTLING_S, Load, must_succeed
from timing import biorig, served, spread
from workload import write_evaluation

VIDEO_MB = 100
REPLY = "reply.json"

_HTTP = """adapter = "remote"
url = "{url}"
check = {{ path = "/" }}
remove = {{ path = "/{{id}}" }}
enrol = {{ path = "/", result = "@status", enrolled = 200 }}
verify = {{ path = "/video/{{id}}", result = "ok", accept = true, reject = false, sample = "clip" }}
presenter = {{ kind = "paced", per_s = 1e6 }}"""
_SCRIPT = 'outcomes = "outcomes.txt"\npresenter = {{ kind = "paced", per_s = 1e6 }}'

# The bench with the videos, in the order of the memory that each way should take.
WAYS = {
    "none": None,
    "file": f'adapter = "files"\n{_SCRIPT}',
    "upload": 'adapter = "tooling"',
    "http": _HTTP,
    "bytes": f'adapter = "bytes"\n{_SCRIPT}',
}
_PLUG_INS = """
[biorig.presenters]
paced = paced_crew:PacedCrew
[biorig.adapters]
punctual = filming:Punctual
files = filming:GivingFiles
bytes = filming:GivingBytes
remote = filming:Remote
"""


class PunctualLoad(Load):
    def decided_at(self, attempt: dict[str, Any]) -> float:
        return attempt.get("score") or super().decided_at(attempt)


@contextmanager
def remote_toe(reply: Path) -> Iterator[str]:
    """Gives the URL of a TOE that answers with a video in base64. The kernel sends it."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"] or 0))
            size = reply.stat().st_size if self.path.startswith("/video") else 0
            self.send_response_only(200)
            self.send_header("Content-Length", str(size))
            self.end_headers()
            if size:
                with reply.open("rb") as file:
                    self.connection.sendfile(file)

        do_POST = do_DELETE = do_GET  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def be_the_tooling(load: Load, video: Path) -> None:
    """Works on a thread, and has the kernel send the video, so as not to hold up the streams."""
    connection = HTTPConnection(*load.address)

    def ask(method: str, path: str, body: bytes | None = None, **headers: str) -> None:
        headers |= {"Authorization": f"Bearer {load.token}", "Content-Type": "application/json"}
        connection.request(method, f"/api/v1/evaluations/upload{path}", body, headers)

    def post(path: str, **body: str) -> dict[str, Any]:
        ask("POST", path, json.dumps(body).encode())
        return json.load(connection.getresponse())

    while (sitting := post("/next"))["state"] != "idle":
        if not (prompt := sitting["screen"] and sitting["screen"]["prompt"]):
            continue
        path = f"/prompts/{prompt['id']}/outcome"
        if prompt["kind"] != "verify":
            post(path, result="enrolled")
        elif attempt := post(path, result="accepted", sample="video/mp4").get("attempt"):
            size = {"Content-Length": str(video.stat().st_size)}
            ask("PUT", f"/attempts/{attempt['seq']}/sample", **size)
            with video.open("rb") as file:
                connection.sock.sendfile(file)
            connection.getresponse().read()


async def measure(load: Load, url: str, folder: Path, way: str, options: argparse.Namespace) -> str:
    """Returns that way's figures."""
    client = httpx.AsyncClient(
        base_url=f"{url}/api/v1/",
        headers={"Authorization": f"Bearer {load.token}"},
        event_hooks={"response": [must_succeed]},
        timeout=None,
        trust_env=False,
    )
    others = {f"{way}-{number}": f"b{number}" for number in range(options.benches)}
    filming = {way: "filming"} if WAYS[way] else {}
    profile, crew = ((folder / name).read_text() for name in ("profile.toml", "crew.csv"))
    for id_, bench in (others | filming).items():
        keeping = "keep_samples = true\n" if id_ in filming else ""
        new = {"id": id_, "bench": bench, "level": "basic", "toe": {"name": id_}}
        texts = {"profile": {"text": keeping + profile}, "crew": {"text": crew}}
        await client.post("/evaluations", json=new | texts)
    streams = [asyncio.create_task(load.follow(*each)) for each in enumerate(others)]
    for id_ in others:
        await client.post(f"/evaluations/{id_}/start")
    await asyncio.sleep(SETTLING_S)

    began, load.phase = time.monotonic(), way
    if filming:
        await client.post(f"/evaluations/{way}/start")
    if way == "upload":
        Thread(target=be_the_tooling, args=(load, folder / VIDEO), daemon=True).start()
    await asyncio.sleep(options.seconds)
    if filming:
        await pause(client, way)
    load.phase, seconds = None, time.monotonic() - began

    for stream in streams:
        if not stream.cancel():
            raise SystemExit("a stream ended")
    for id_ in others:
        await pause(client, id_)
    videos, late = await count_videos(client, way) if filming else 0, load.late_ms[way]
    await client.aclose()
    return f"{videos:8}{videos * VIDEO_MB / seconds:8.0f}{len(late) / seconds:11.0f}{spread(late)}"


async def pause(client: httpx.AsyncClient, id_: str) -> None:
    await client.post(f"/evaluations/{id_}/pause", json={"after_attempt": True})
    while (await client.get(f"/evaluations/{id_}/sitting")).json()["state"] != "idle":  # noqa: ASYNC110
        await asyncio.sleep(0.05)


async def count_videos(client: httpx.AsyncClient, id_: str) -> int:
    """Returns how many TRIALs that evaluation has made, if the vault has a video of each."""
    path, trials = f"/evaluations/{id_}/attempts", {"limit": 1000, "role": "trial"}
    attempts = (await client.get(path, params=trials)).json()["attempts"]
    for attempt in attempts:
        video = await client.get(
            f"{path}/{attempt['seq']}/pictures/sample", headers={"Range": "bytes=-1"}
        )
        if not video.headers["Content-Range"].endswith(f"/{VIDEO_MB * 10**6}"):
            raise SystemExit(f"{id_}: the video of ATTEMPT {attempt['seq']} is not whole")
    return len(attempts)


def prepare(folder: Path) -> None:
    """Writes the evaluation's tables, the plug-ins' entry points, the video and the TOE's reply."""
    write_evaluation(folder, 10_000)
    (package := folder / "filming-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: filming\nVersion: 1\n")
    (package / "entry_points.txt").write_text(_PLUG_INS)
    with (folder / VIDEO).open("wb") as video:
        video.writelines(os.urandom(10**6) for _ in range(VIDEO_MB))
    with (folder / VIDEO).open("rb") as video, (folder / REPLY).open("wb") as reply:
        reply.write(b'{"ok": true, "clip": "data:video/mp4;base64,')
        reply.writelines(map(b64encode, iter(lambda: video.read(3 << 18), b"")))
        reply.write(b'"}')
    os.sync()


def run(folder: Path, token: str, toe: str, way: str, options: argparse.Namespace) -> str:
    benches = [f'[bench.b{n}]\nadapter = "punctual"\n{_SCRIPT}' for n in range(options.benches)]
    benches += [f"[bench.filming]\n{WAYS[way]}"] if WAYS[way] else []
    (folder / "server.toml").write_text("\n".join(benches).format(url=toe))
    command = "--config", "server.toml", "--store", options.store
    with served(folder, *command, PYTHONPATH=os.pathsep.join([str(folder), *sys.path])) as url:
        return asyncio.run(measure(PunctualLoad(url, token), url, folder, way, options))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--benches", type=int, default=31, help="beside the one with videos")
    parser.add_argument("--seconds", type=float, default=15, help="of each way")
    parser.add_argument("--store", default="biorig-data", help="such as an empty database's URL")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=[*WAYS])
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name, remote_toe(Path(name, REPLY)) as toe:
        prepare(folder := Path(name))
        role = "--role", "evaluator", "--store", options.store
        token = biorig(folder, "token", "create", "benchmark", *role)
        print(f"{'':35}{'result to stream, ms':>27}{'server, MiB':>13}")
        print(f"{'way':8}{'videos':>8}{'MB/s':>8}{'results/s':>11}", end="")
        print(f"{'p50':>9}{'p99':>9}{'most':>9}{'peak so far':>13}")
        for way in options.ways:
            figures = run(folder, token, toe, way, options)
            peak_mib = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
            print(f"{way:8}{figures}{peak_mib:13.0f}", flush=True)


if __name__ == "__main__":
    main()
