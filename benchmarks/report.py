"""How long the report takes for a crew of 2,500, with scores, demographics and attacks.

Usage: python benchmarks/report.py [FOLDER]    With a folder, the files stay there to be read.
"""

import asyncio
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from workload import BIORIG

from harness.lab.running import run
from harness.lab.setup import load
from harness.method.words import Presentation
from harness.ports import Decision, Request, Undecided

CREW = 2_500
ROUNDS = 3
COMMANDS = {
    "report": ["report", "bench", "--out", "report"],
    "verify evidence.zip": ["verify", "report/evidence.zip"],
    "rates": ["rates", "bench"],
    "attempts as xlsx": ["attempts", "bench", "--format", "xlsx"],
}

_EVALUATION = """
id = "bench"
profile = "profile.toml"
level = "basic"
crew = "crew.csv"
toe = { name = "Scripted" }
bench = { adapter = "scripted", outcomes = "outcomes.txt" }
"""

_PROFILE = f"""
name = "Benchmark"
modality = "fingerprint"

[[test]]
id = "mated"
phase = 2
settings = [{{ id = "dry" }}, {{ id = "damp" }}]
MAX_ATTEMPTS = 3
MIN_SUBJECTS = {CREW}
MIN_TRIALS = 10
criteria = [{{ metric = "frr", at_most = 0.05, confidence = 0.8 }}]

[[test]]
id = "strangers"
phase = 2
presentation = "non_mated"
settings = [{{ id = "dry" }}]
MAX_ATTEMPTS = 3
MIN_SUBJECTS = {CREW}
MIN_TRIALS = 19
criteria = [{{ metric = "far", at_most = 0.005, confidence = 0.8 }}]

[[test]]
id = "attacks"
phase = 3
settings = [{", ".join(f'{{ id = "species-{n}" }}' for n in range(14))}]
MAX_ATTEMPTS = 3
MIN_SUBJECTS = 15
MIN_TRIALS = 10
criteria = [{{ metric = "iapar", at_most = 0.15 }}]
"""


async def evaluate(folder: Path) -> int:
    """Gives the number of ATTEMPTs. The scripted adapter has no scores, so they are put in."""
    random = Random(0)
    rows = (
        f"S{n},{random.randint(18, 70)},{random.choice('fm')},{random.choice('ABC')}"
        for n in range(CREW)
    )
    (folder / "crew.csv").write_text("\n".join(["id,age,gender,skin_tone", *rows]))
    (folder / "outcomes.txt").write_text("match\n" * 200_000)
    (folder / "profile.toml").write_text(_PROFILE)
    (folder / "evaluation.toml").write_text(_EVALUATION)
    means = {Presentation.MATED: 70, Presentation.NON_MATED: 20, Presentation.IMPOSTOR: 32}

    async def verify(request: Request) -> Decision | Undecided:
        score = random.gauss(means[request.cue.presentation], 10)
        return Undecided("smudged") if random.random() < 0.01 else Decision(score >= 50, score)

    setup = load(folder / "evaluation.toml")
    setup.wiring.adapter.verify = verify
    status = await run(setup, folder / "biorig-data")
    return sum(test.attempts for test in status.tests)


def seconds(folder: Path, arguments: list[str]) -> tuple[float, float]:
    """Of the processor, and by the clock."""
    began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    subprocess.run([BIORIG, *arguments], cwd=folder, stdout=subprocess.DEVNULL, check=True)
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return used - began[0], time.perf_counter() - began[1]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
        folder.mkdir(exist_ok=True)
        print(f"{asyncio.run(evaluate(folder)):,} ATTEMPTs of {CREW:,} people")
        for name, arguments in COMMANDS.items():
            used, taken = map(min, *(seconds(folder, arguments) for _ in range(ROUNDS)))
            print(f"  {name:24}{used:6.2f} s of CPU, {taken:6.2f} s by the clock", flush=True)


if __name__ == "__main__":
    main()
