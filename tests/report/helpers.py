"""What the tests of reports share."""

import html
import io
import json
import re
from itertools import cycle
from zipfile import ZipFile

import tomli_w

from biorig.lab.reports import draft as reporting
from biorig.lab.setup.load import load
from biorig.plugin import Decision, Identity, Undecided
from tests.support.lab import EVALUATOR, open_lab


def lab_file(lab, **keys):
    (file := lab.folder / "lab.toml").write_text(tomli_w.dumps({"name": "Lab"} | keys), "utf-8")
    return file


async def issue(lab, why=EVALUATOR, pictures=(), notes=(), print_reason=False, **keys):
    chosen = {"pictures": pictures, "notes": notes, "print_reason": print_reason}
    return lab.evaluation.authorise(why, lab_file=lab_file(lab, **keys), **chosen)


def draft(lab, id_="e", **keys):
    return open_lab(lab.store)[id_].call(
        reporting.draft, lab_file=lab_file(lab, **keys) if keys else None
    )


def words_of(files):
    page = re.sub(r"<style>.*</style>|<[^>]*>", " ", files["report.html"].decode(), flags=re.S)
    return " ".join(html.unescape(page).split())


def model_of(files):
    return json.loads(files["report.json"])


def members_of(bundle):
    with ZipFile(io.BytesIO(bundle)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


async def run_with(lab, answer, facts=None):
    """`answer` gives a Decision for a cue, or is a list to go round. None is an ERROR."""
    setup, answers = load(lab.file), None if callable(answer) else cycle(answer)

    async def nothing(request):
        pass

    async def verify(request):
        found = next(answers) if answers else answer(request.cue)
        return Undecided("smudged") if found is None else Decision(*found)

    async def open_():
        return Identity(facts or {})

    vars(setup.wiring.adapter).update(arm=nothing, verify=verify, open=open_)
    return await open_lab(lab.store).run(setup)
