"""The closing sections: deviations, pictures, and how to check the report."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from biorig.files.lab_file import LabFile
from biorig.method.log import Entry
from biorig.method.status import OpenPoint, RuledPoint, Status
from biorig.method.verdict import grounds
from biorig.method.verdict.effects import effect
from biorig.report import formatting
from biorig.report.blocks import (
    Block,
    Cell,
    Column,
    Content,
    Heading,
    Paragraph,
    facts,
    table,
    texts_in,
)
from biorig.report.data.model import Cause, Report
from biorig.report.formatting import NOT_STATED, minute, short
from biorig.report.sections import verdict

DEVIATIONS, ASSURANCE = "Deviations and amendments", "Record and authorisation"

MAX_EVENTS_NAMED = 8
MAX_UNBATCHED = 20

_ILLUSTRATING = ("picture_added", "picture_removed", "species_described")
_ROUTINE = (
    "created",
    "grouped",
    "imported",
    "started",
    "reviewed",
    "described",
    "issued",
    *_ILLUSTRATING,
)
_BATCHED = ("paused", "consented", "registered", "recruited", "corrected")


def assurance(report: Report, lab: LabFile | None, notes: Mapping[int, str]) -> Iterator[Block]:
    yield Heading(ASSURANCE)
    signed, started = report.authorisation, [e for e in report.log if e.kind == "started"]
    span = dict.fromkeys(minute(at) for at in (report.first_result, report.last_result) if at)
    is_own = not report.status.imported  # or they were recorded elsewhere
    earlier = (f"{minute(e.at)}: {e.by} {e.what}" for e in report.log if e.kind == "issued")
    versions = ", ".join(sorted({*report.run_with, report.version}))
    authorised = Cell("Nobody yet. This is a draft.", tone="open")
    if signed and (authoriser := report.status.authorised_by):
        by = f"{grounds.actors([authoriser])}, {minute(report.made_at)} UTC"
        authorised = Cell(by, notes.get(report.status.seq + 1, ""), strong=True)
    yield facts(
        [
            ("Laboratory", Cell(lab.name, lab.address) if lab else NOT_STATED),
            ("Accreditation", lab.accreditation if lab else None),
            ("Testers", ", ".join(verdict.testers(report))),
            ("Separation of duties", "\n".join(verdict.several_parts(report))),
            (
                "Results were recorded",
                f"{' to '.join(span)} UTC" if span and is_own else None,
            ),
            ("Sittings", len(started) or None),
            ("Software", f"biorig {versions}, with verdict rules {report.status.rules}"),
            ("Journal", f"{report.status.seq:,} events of evaluation {report.status.id}"),
            ("Hash of its last event", Cell(report.head, mono=True)),
            ("Report made", f"{minute(report.made_at)} UTC"),
            ("Earlier issues", "\n".join(earlier)),
            ("Authorised by", authorised),
        ]
    )


def statements(report: Report, above: Iterable[Block]) -> Iterator[Block]:
    """Yields the closing statements. A sign is explained only if the blocks `above` use it."""
    printed = "\n".join(texts_in(list(above)))
    declared = " The declared rates are the supplier's own statement." * bool(report.job.declared)
    yield Paragraph(
        f"The results concern only the item tested, as it was received.{declared} This report is "
        "not a certificate, and may be reproduced only in full."
    )
    if grounds.ON_TRUST in printed:
        yield Paragraph(
            f"“{grounds.ON_TRUST.capitalize()}” marks a name and a role that the person gave "
            "without signing in."
        )
    halves = " SUBJECTs appear here as the first half of their pseudonyms in that journal."
    yield Paragraph(
        "To check this report, put evidence.zip beside it and run “biorig verify evidence.zip”. "
        "That derives every verdict again from the signed journal, and shows the fingerprint of "
        "the signer's key, which the laboratory can confirm."
        + halves
        * bool(re.search(r"\bs-[0-9a-f]{8}\b", printed))
    )


def deviations(report: Report, notes: Mapping[int, str]) -> Iterator[Block]:
    status = report.status
    yield Heading(DEVIATIONS)
    late = {each.seq for each in report.late_details}
    changes = [entry for entry in report.log if not _is_routine(report, entry) or entry.seq in late]
    if not (changes or report.voids or status.open_points or status.ruled_points):
        yield Paragraph("None is recorded.")
    if report.reasons_in_chain:
        yield Paragraph(formatting.reasons_in_chain(report.reasons_in_chain), "open")
    yield from _points(status, notes)
    yield from table(
        Column("When (UTC)", 17),
        Column("Who", 17),
        Column("What", 36),
        Column("Why", 30),
        rows=(_change(batch, notes) for batch in _batches(changes, notes)),
        caption="A note under a cause is one that the authorising evaluator chose to print."
        if notes
        else "The laboratory keeps people's own words as notes. None is printed here.",
    )
    yield from table(
        Column("Cause of VOID", 40),
        Column("TEST", 22, refers=True),
        Column("ATTEMPTs", 12, numeric=True),
        Column("Events", 26),
        rows=map(_void, report.voids),
    )
    placed = {entry.seq for entry in changes} | {status.seq + 1}  # the last is the statement
    yield from table(
        Column("Event", 10, numeric=True),
        Column("Note", 90),
        rows=([str(seq), note] for seq, note in sorted(notes.items()) if seq not in placed),
        caption="Further notes that the authorising evaluator chose to print.",
    )


def _is_routine(report: Report, entry: Entry) -> bool:
    """Tells whether it changed no plan. Nor does registering ARTEFACTs before any result."""
    is_early = not report.status.imported and entry.at < (report.first_result or report.made_at)
    return entry.kind in _ROUTINE or (entry.kind == "registered" and is_early)


def _points(status: Status, notes: Mapping[int, str]) -> Iterator[Block]:
    waiting = Cell("open", tone="open", strong=True)
    points = [(point, waiting) for point in status.open_points]
    points += [(each.point, _ruling(each, status, notes)) for each in status.ruled_points]
    yield from table(
        Column("Point at", 24),
        Column("Question", 42),
        Column("Ruling", 34),
        rows=(
            [
                short(point.place),
                _question(point),
                ruling,
            ]
            for point, ruling in points
        ),
    )
    yield from table(
        Column("Point", 26, refers=True),
        Column("What is doubtful", 38),
        Column("Why", 36),
        rows=(
            [Cell(point.test or "", f"event {point.seq}"), short(line.place), line.why]
            for point, _ in points
            for line in grounds.doubts_in_words(point)
        ),
        caption="What each point on doubtful TRIALs lists, by its TEST and its event. A ruling "
        "covers only these.",
    )


def _question(point: OpenPoint) -> Cell:
    acted = f"\nActed: {grounds.actors(point.acts)}" * bool(point.acts)
    return Cell(point.question, effect(point, upheld=True) + acted)


def _ruling(ruled: RuledPoint, status: Status, notes: Mapping[int, str]) -> Cell:
    ruling = f"{'upheld' if ruled.upheld else 'accepted'} by {grounds.ruler(ruled)}"
    words = notes.get(ruled.seq) or short(ruled.reason) * (ruled.reason != ruled.cause)
    lines = words, *grounds.overlaps(ruled, status.authorised_by)
    return Cell(ruling, "\n".join(filter(None, lines)))


def _batches(changes: list[Entry], notes: Mapping[int, str]) -> list[list[Entry]]:
    """Groups like entries, since a large crew brings so many that they would bury the rest."""
    counts = Counter(entry.kind for entry in changes)
    batches = defaultdict(list)
    for entry in changes:
        is_batched = entry.kind in _BATCHED and counts[entry.kind] > MAX_UNBATCHED
        why = entry.reason, notes.get(entry.seq)
        batches[entry.kind, entry.by, why, 0 if is_batched else entry.seq].append(entry)
    return list(batches.values())


def _change(batch: list[Entry], notes: Mapping[int, str]) -> list[Content]:
    entry, *more = batch
    when = Cell(minute(entry.at), f"event {entry.seq}")
    who = Cell(entry.by, entry.role + f", {grounds.ON_TRUST}" * entry.on_trust)
    what = Cell(formatting.abridged(entry.what))
    if more:
        what.note = (
            f"and {len(more):,} more of this kind up to {minute(more[-1].at)}, which report.json "
            "lists"
        )
    return [when, who, what, Cell(short(entry.reason), notes.get(entry.seq, ""))]


def _void(cause: Cause) -> list[Content]:
    named = ", ".join(map(str, cause.events[:MAX_EVENTS_NAMED]))
    more = " and more, which report.json lists" * (cause.count > MAX_EVENTS_NAMED)
    return [short(cause.reason) or NOT_STATED, cause.test, cause.count, named + more]
