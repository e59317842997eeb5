"""A plain scripted evaluation, for the real runner, and the sizes of the lifelike ones."""

from pathlib import Path
from random import Random

# In the store of `laboratory.py`, by id: the ATTEMPTs, and whether an OPERATOR rules.
EVALUATIONS = {
    "small": (1000, False),
    "large": (100_000, False),
    "ruled": (100_000, True),
    "million": (1_000_000, False),
}
TRIALS_EACH = 100

_EVALUATION = """
id = "bench"
profile = "profile.toml"
level = "basic"
crew = "crew.csv"
toe = { name = "Scripted" }
bench = { adapter = "scripted", outcomes = "outcomes.txt" }
"""

_PROFILE = """
name = "Benchmark"
modality = "fingerprint"

[[test]]
id = "mated"
phase = 2
settings = [{{ id = "dry" }}, {{ id = "damp" }}]
MAX_ATTEMPTS = 3
MIN_SUBJECTS = {subjects}
MIN_TRIALS = {trials}
MAX_SUBJECT_NON_MATCHES = 25
MAX_SUBJECTS_FAIL = 1
criteria = [{{ metric = "frr", at_most = 0.1 }}]
"""


def write_evaluation(folder: Path, size: int) -> Path:
    """`size` is a multiple of TRIALS_EACH. No word is an ERROR, so each is one TRIAL."""
    subjects = size // TRIALS_EACH
    words = Random(size).choices(["match", "non_match"], [97, 3], k=size)
    (folder / "outcomes.txt").write_text("\n".join(words))
    (folder / "crew.csv").write_text("\n".join(["id", *(f"S{n}" for n in range(subjects))]))
    (folder / "profile.toml").write_text(
        _PROFILE.format(subjects=subjects, trials=TRIALS_EACH // 2)
    )
    (folder / "evaluation.toml").write_text(_EVALUATION)
    return folder / "evaluation.toml"
