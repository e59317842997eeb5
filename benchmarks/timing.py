"""Running the real command, and timing it."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import quantiles
from typing import NamedTuple

BIORIG = Path(sys.executable).with_name("biorig")


class Cost(NamedTuple):
    clock_s: float
    cpu_s: float
    peak_mib: float = 0  # Linux never puts a child's below this process's own


def timed(work: Callable[[], object]) -> Cost:
    began = time.perf_counter(), time.process_time()
    work()
    return Cost(time.perf_counter() - began[0], time.process_time() - began[1])


def whole(*command: object, folder: Path | None = None, exits: Sequence[int] = (0,)) -> Cost:
    began, quiet = time.perf_counter(), subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=subprocess.PIPE) as child:
        complaint = child.stderr.read().decode()
        _, status, used = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in exits:
        raise SystemExit(f"{command} failed: {complaint}")
    return Cost(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def biorig(folder: Path, *arguments: object) -> str:
    return subprocess.check_output([BIORIG, *arguments], cwd=folder, text=True).strip()


@contextmanager
def served(folder: Path, *arguments: str, **environment: str) -> Iterator[str]:
    """Gives the URL."""
    command, env = [BIORIG, "serve", "--port", "0", *arguments], os.environ | environment
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as run:
        try:
            yield run.stdout.readline().strip()
        finally:
            run.terminate()


@contextmanager
def copy_of(folder: Path) -> Iterator[Path]:
    """Beside it, and so on the same disk."""
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        yield shutil.copytree(folder, Path(scratch, folder.name))


def spread(values: Sequence[float], digits: int = 1) -> str:
    """The median, the 99th percentile and the most."""
    cuts = quantiles(values, n=100, method="inclusive")
    return "".join(f"{each:9.{digits}f}" for each in (cuts[49], cuts[98], max(values)))
