"""How long the console's pages take at 2,500 SUBJECTs and a million ATTEMPTs.

    python benchmarks/console.py FOLDER

The evaluation is run into FOLDER, unless it is there already.
"""

import subprocess
import sys
from pathlib import Path
from statistics import median
from time import perf_counter

import httpx
import workload
from workload import BIORIG

ATTEMPTS, SUBJECTS, REPEATS = 1_000_000, 2_500, 5

PAGES = {
    "results, before the grids": ("", {}),
    "results, with the grids": ("", {"X-Refresh": "true"}),
    "whole grid, marked SUBJECTs": ("/grid?test=mated&amiss=true", {}),
    "ATTEMPTs": ("/attempts", {}),
    "ATTEMPTs of the first SUBJECT": ("/attempts?subject=S0", {}),
    "crew": ("/crew", {}),
    "who is here": ("/bench/people", {}),
    "report": ("/report", {}),
    "rates with intervals": ("/rates/tests", {}),
}


def biorig(folder: Path, *arguments: str) -> str:
    return subprocess.check_output([BIORIG, *arguments], cwd=folder, text=True).strip()


def measure(client: httpx.Client) -> None:
    for name, (path, headers) in PAGES.items():
        seconds = []
        for _ in range(1 + REPEATS):
            began = perf_counter()
            page = client.get(f"/evaluations/bench{path}", headers=headers).raise_for_status()
            seconds.append(perf_counter() - began)
        first, later, size = seconds[0], median(seconds[1:]), len(page.content) / 1000
        print(f"{name:<32} first {first:6.2f} s, then {later:5.2f} s, {size:4.0f} kB", flush=True)


def main(folder: Path) -> None:
    if not folder.exists():
        folder.mkdir(parents=True)
        workload.TRIALS_EACH = ATTEMPTS // SUBJECTS
        biorig(folder, "run", workload.write_evaluation(folder, ATTEMPTS).name)
    token = biorig(folder, "token", "create", "benchmark", "--role", "evaluator")
    command = [BIORIG, "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            url, headers = server.stdout.readline().strip(), {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=url, headers=headers, timeout=None, trust_env=False) as http:
                measure(http)
        finally:
            server.terminate()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
