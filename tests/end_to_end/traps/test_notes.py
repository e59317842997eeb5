"""Ways in which people's words, or a false role, once reached the record."""

import os
from zipfile import ZipFile

from tests.support.lab import mated

CREW = "id,name,participant\nS01,Anna\xa0Berg,\nS02,,Tomasz Halek\n480213,,\nS04,Zoë Müller,\nS05,,"
REASONS = {
    "S01": "Anna Berg has eczema",
    "S02": "Tomasz Halek is in hospital",
    "480213": "480213 is pregnant",
    "S04": "Zoe Mueller is ill",
}


def test_names_in_bundle(lab):
    lab.write(mated(min_subjects=5, min_trials=2), crew=CREW, words="match").cli("run", lab.file)
    for subject, reason in REASONS.items():
        assert lab.cli("skip", "e", "--subject", subject, "--reason", reason).returncode == 0
    erased = lab.cli("erase", lab.file, "S01", "--reason", "Anna Berg asked by letter")
    assert (erased.returncode, lab.cli("report", "e", "--out", "r").returncode) == (0, 0)

    with ZipFile(lab.folder / "r/evidence.zip") as bundle:
        handed_over = b"".join(map(bundle.read, bundle.namelist())).decode("latin-1")
    handed_over += (lab.folder / "r/report.html").read_text("utf-8")
    assert '"event":"skipped"' in handed_over
    assert not [w for w in ("Anna", "Tomasz", "480213 is", "Mueller") if w in handed_over]
    for shown in (erased.stdout, lab.cli("log", "e").stdout):
        assert [reason in shown for reason in REASONS.values()] == [False, True, True, True]
        assert "Anna" not in shown


def test_abort_role(lab):
    for id_, role in {"a": None, "b": "tester", "c": "evaluator"}.items():
        env = os.environ | {"BIORIG_ROLE": role or ""}
        lab.write(mated(min_trials=2), words="match", id=id_)
        lab.cli("run", lab.file, "--by", "Ann", env=env)
        lab.cli("abort", lab.file, "--by", "Ann", "--reason", "going badly", env=env)
        lines = lab.cli("log", id_).stdout.splitlines()
        # The last sitting, which removes the references, is theirs too.
        theirs = [line for line in lines if "biorig (program) paused" not in line]
        assert len(theirs) == len(lines) - 1  # the outcomes ran out
        assert all(f"Ann ({role or 'tester'}, on trust)" in line for line in theirs)
        assert "aborted the evaluation. Reason: going badly" in lines[-2]
