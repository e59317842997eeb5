"""How late other benches' results reach their streams, while one bench stores videos of 100 MB.

Usage: python benchmarks/videos.py [--seconds N] [--store URL] [--benches N]

It runs the real command, first with no videos. Then they come one after the other: from a plug-in,
and from tooling over REST. The store grows by some GB, in the temporary folder unless it is a URL.
"""

import argparse
import asyncio
import os
import resource
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager
from pathlib import Path

import httpx
from filming import VIDEO_BYTES
from serving import SETTLING_S, Load, must_succeed
from timing import biorig, served, spread
from workload import write_evaluation

PHASES = {"no videos": None, "from a plug-in": "filming", "over REST": "tooling"}

_PLUG_INS = """
[biorig.presenters]
paced = paced_crew:PacedCrew
[biorig.adapters]
filming = filming:Filming
"""
_PACED = 'outcomes = "outcomes.txt"\npresenter = { kind = "paced", per_s = 10 }'


async def be_the_tooling(client: httpx.AsyncClient) -> None:
    async def video() -> AsyncIterator[bytes]:
        for _ in range(100):
            yield part

    part, path = os.urandom(VIDEO_BYTES // 100), "/evaluations/tooling"
    while (sitting := (await client.post(f"{path}/next")).json())["state"] != "idle":
        if prompt := sitting["screen"] and sitting["screen"]["prompt"]:
            result = "enrolled" if prompt["kind"] == "enrol" else "accepted"
            outcome = {"result": result, "sample": "video/mp4"}
            made = (
                await client.post(f"{path}/prompts/{prompt['id']}/outcome", json=outcome)
            ).json()
            await client.put(f"{path}/attempts/{made['attempt']['seq']}/sample", content=video())


async def measure(url: str, token: str, folder: Path, arguments: argparse.Namespace) -> None:
    load, ids = Load(url, token), [f"b{number}" for number in range(arguments.benches)]
    client = httpx.AsyncClient(
        base_url=f"{url}/api/v1/",
        headers={"Authorization": f"Bearer {token}"},
        event_hooks={"response": [must_succeed]},
        timeout=None,
        trust_env=False,
    )
    profile, crew = ((folder / name).read_text() for name in ("profile.toml", "crew.csv"))
    for id_ in [*ids, "filming", "tooling"]:
        keeping = "" if id_ in ids else "keep_samples = true\n"
        new = {"id": id_, "bench": id_, "level": "basic", "toe": {"name": id_}}
        texts = {"profile": {"text": keeping + profile}, "crew": {"text": crew}}
        await client.post("/evaluations", json=new | texts)
    tasks = [asyncio.create_task(load.follow(*each)) for each in enumerate(ids)]
    for id_ in ids:
        await client.post(f"/evaluations/{id_}/start")
    await asyncio.sleep(SETTLING_S)

    print(f"{'':16}{'videos':>8}{'MB/s':>8}{'results':>9}{'result to stream, ms':>27}")
    print(f"{'':41}{'p50':>9}{'p99':>9}{'most':>9}")
    for phase, id_ in PHASES.items():
        began, load.phase, videos = time.monotonic(), phase, 0
        if id_:
            await client.post(f"/evaluations/{id_}/start")
        if id_ == "tooling":
            tasks.append(asyncio.create_task(be_the_tooling(client)))
        await asyncio.sleep(arguments.seconds)
        if id_:
            await client.post(f"/evaluations/{id_}/pause", json={"after_attempt": True})
            while (await client.get(f"/evaluations/{id_}/sitting")).json()["state"] != "idle":  # noqa: ASYNC110
                await asyncio.sleep(0.2)
        load.phase, seconds = None, time.monotonic() - began
        if id_:
            videos = await count_videos(client, id_)
        late, speed = load.late_ms[phase], videos * VIDEO_BYTES / 1e6 / seconds
        print(f"{phase:16}{videos:8}{speed:8.0f}{len(late):9}{spread(late)}")
    for task in tasks:
        task.cancel()
    await client.aclose()


async def count_videos(client: httpx.AsyncClient, id_: str) -> int:
    """Returns how many of that evaluation's are in the vault."""
    path, count = f"/evaluations/{id_}/attempts", 0
    for attempt in (await client.get(path, params={"limit": 1000})).json()["attempts"]:
        count += len((await client.get(f"{path}/{attempt['seq']}/pictures")).json())
    return count


def serving(folder: Path, arguments: argparse.Namespace) -> AbstractContextManager[str]:
    (package := folder / "filming-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: filming\nVersion: 1\n")
    (package / "entry_points.txt").write_text(_PLUG_INS)
    benches = [f'[bench.b{n}]\nadapter = "scripted"\n{_PACED}' for n in range(arguments.benches)]
    benches += [f'[bench.filming]\nadapter = "filming"\n{_PACED}']
    benches += ['[bench.tooling]\nadapter = "tooling"']
    (folder / "server.toml").write_text("\n".join(benches))
    path = os.pathsep.join([str(folder), *sys.path])
    return served(folder, "--config", "server.toml", "--store", arguments.store, PYTHONPATH=path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--benches", type=int, default=31, help="beside the one with videos")
    parser.add_argument("--seconds", type=float, default=15, help="of each phase")
    parser.add_argument("--store", default="biorig-data", help="such as an empty database's URL")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        write_evaluation(folder := Path(name), 10_000)
        role = "--role", "evaluator", "--store", arguments.store
        token = biorig(folder, "token", "create", "benchmark", *role)
        with serving(folder, arguments) as url:
            asyncio.run(measure(url, token, folder, arguments))
    peak_mib = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"The server's peak memory was {peak_mib:.0f} MiB.")


if __name__ == "__main__":
    main()
