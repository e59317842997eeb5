"""What an earlier version stored opens whole in this one. Each folder here is one format."""

import json
from pathlib import Path

import pytest
from msgspec import to_builtins

from biorig.lab.reports import issue
from biorig.lab.reports.verify import verify_bundle
from biorig.store.db.tables import REVISION
from tests.stored_formats.stores import unpack
from tests.support.lab import EVALUATOR, open_lab

FORMATS = sorted(Path(__file__).parent.glob("[0-9]*"))


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def folder(request, lab):
    unpack(request.param / "lab.zip", lab)
    return request.param


def holds(now, then):
    """Later versions may add fields, and word a rule anew."""
    if isinstance(then, dict):
        kept = then.keys() - {"reason"} if "clause" in then else then
        return all(key in now and holds(now[key], then[key]) for key in kept)
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == (pytest.approx(then) if isinstance(then, float) else then)


def as_first_planned(status):
    """An earlier version kept what was left out among the TRIALs that are planned."""
    planned = status.trials_planned + status.trials_left_out
    return to_builtins(status) | {"trials_planned": planned}


def test_the_current_format_has_its_fixtures():
    assert FORMATS[-1].name == REVISION


def test_a_store_shows_what_it_did_and_verifies(lab, folder):
    for id_, then in json.loads((lab.folder / "shown.json").read_text()).items():
        assert open_lab(lab.store)[id_].verify().sound
        assert holds(as_first_planned(open_lab(lab.store)[id_].status()), then["status"])
        assert holds(to_builtins(list(open_lab(lab.store)[id_].attempts())), then["attempts"])


def test_what_is_kept_beside_the_journal_opens(lab, folder):
    seq = next(open_lab(lab.store)["issued"].attempts()).seq
    (picture,) = open_lab(lab.store)["issued"].export_pictures(seq, out=lab.folder)
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert open_lab(lab.store)["aborted"].trace(next(open_lab(lab.store)["aborted"].attempts()).seq)
    assert (
        open_lab(lab.store)["issued"].call(issue.issued, number=1)["report.pdf"].startswith(b"%PDF")
    )


async def test_a_paused_evaluation_resumes_with_its_files(lab, folder):
    assert (await lab.say("match " * 9).run(conditions={"lux": "5"})).state == "finished"
    assert lab.evaluation.verify().sound


async def test_a_backup_restores(lab, folder):
    keys, new = lab.folder / "keys", lab.folder / "new"
    open_lab(new).restore(lab.folder / "backup.db", EVALUATOR, keys=keys)
    assert list(open_lab(new)["e"].attempts()) == lab.attempts()


def test_a_bundle_verifies(folder):
    audit = verify_bundle(folder / "evidence.zip")
    assert (audit.problem, audit.verdict) == (None, "PASS")
