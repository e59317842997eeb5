import subprocess
import sys

import pytest
import tomli_w


@pytest.fixture
def technology(lab, install):
    """Installs the toy matcher, and gives a writer of an evaluation with one technology TEST."""
    install("toy", matchers={"toy": "tests.runner.technology.toy:Toy"})

    def write(*criteria, images=None, corpus=None, test=None, profile=None, **keys):
        for subject, samples in (images or {}).items():
            (folder := lab.folder / "images" / subject).mkdir(parents=True, exist_ok=True)
            for number, sample in enumerate(samples.split(), 1):
                (folder / f"{number}.png").write_text(sample)
        criteria = criteria or [{"metric": "fnmr", "at_most": 0.5}]
        test = {"id": "t", "corpus": "c", "min_subjects": 2, "criteria": criteria} | (test or {})
        profile = {"name": "Test", "modality": "any", "technology_test": [test]} | (profile or {})
        evaluation = {
            "id": "e",
            "profile": "profile.toml",
            "level": "basic",
            "toe": {"name": "Matcher"},
            "matcher": {"kind": "toy"},
            "corpus": {"c": corpus or {"images": "images"}},
        }
        (lab.folder / "profile.toml").write_text(tomli_w.dumps(profile))
        lab.file.write_text(tomli_w.dumps(evaluation | keys))
        return lab

    return write


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers, each a process of its own on loopback."""
    file = tmp_path / "scheduler.json"
    common = "--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", file

    def start(*arguments):
        command = [sys.executable, "-m", *arguments, *common]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=tmp_path)

    processes = [
        start("distributed.cli.dask_scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")
    ]
    one_thread = (
        "distributed.cli.dask_worker",
        "--nthreads",
        "1",
        "--no-nanny",
        "--dashboard-address",
        "127.0.0.1:0",
    )
    processes += [start(*one_thread) for _ in range(2)]
    try:
        from distributed import Client

        with Client(scheduler_file=str(file), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address, processes[1]
    finally:
        for process in processes:
            process.kill()
            process.wait()
