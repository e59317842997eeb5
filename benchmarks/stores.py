"""Durable ATTEMPTs per second in a store, with one bench and with many in one process.

Usage: python benchmarks/stores.py [URL]    Of a scratch database; the evaluations stay in it.
"""

import asyncio
import secrets
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from workload import write_evaluation

from biorig import Lab

ATTEMPTS = 3200  # in each round, shared among the benches
ROUNDS = 5


def evaluation(folder: Path, size: int) -> Path:
    (folder := folder / secrets.token_hex(8)).mkdir()
    file = write_evaluation(folder, size)
    file.write_text(file.read_text().replace('"bench"', f'"{folder.name}"'))
    return file


async def rate(lab: Lab, benches: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        files = [evaluation(Path(folder), ATTEMPTS // benches) for _ in range(benches)]
        began = time.perf_counter()
        ended = await asyncio.gather(*(lab.run(file) for file in files))
        taken_s = time.perf_counter() - began
    if any(status.state != "finished" for status in ended):
        raise SystemExit("an evaluation did not finish")
    return ATTEMPTS / taken_s


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Lab([*sys.argv, scratch][1]) as opened:
        for count in (1, 32):
            rates = [asyncio.run(rate(opened, count)) for _ in range(ROUNDS)]
            spread = f"{min(rates):,.0f} to {max(rates):,.0f}"
            print(f"{count:2} at once: {median(rates):,.0f}/s ({spread})")
