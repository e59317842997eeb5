"""What departed from the plan: open points, amendments, pauses and VOIDs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from biorig.method.log import Entry
from biorig.method.status import RuledPoint, Status
from biorig.method.verdict import grounds
from biorig.report.blocks import Block, Cell, Column, Content, Heading, Paragraph, table
from biorig.report.data.model import Cause, Report
from biorig.report.render import formatting
from biorig.report.render.formatting import NOT_STATED, minute, short

MAX_EVENTS_NAMED = 8
MAX_UNBATCHED = 20

_ROUTINE = ("created", "started", "reviewed", "issued")
_BATCHED = ("paused", "consented", "registered", "recruited", "corrected")


def deviations(report: Report, notes: Mapping[int, str]) -> Iterator[Block]:
    status = report.status
    yield Heading("Deviations and amendments")
    changes = [entry for entry in report.log if entry.kind not in _ROUTINE]
    if not (changes or report.voids or status.open_points or status.ruled_points):
        yield Paragraph("None: no pause, VOID, skip, top-up, amendment or open point is recorded.")
    if report.reasons_in_chain:
        yield Paragraph(formatting.reasons_in_chain(report.reasons_in_chain), "open")
    yield from _points(status, notes)
    yield from table(
        [Column("When (UTC)", 17), Column("Who", 17), Column("What", 36), Column("Why", 30)],
        (_change(batch, notes) for batch in _batches(changes, notes)),
        "A note under a cause is one that the authorising evaluator chose to print."
        if notes
        else "The lab keeps people's own words as notes. None is printed here.",
    )
    yield from table(
        [
            Column("Cause of VOID", 40),
            Column("TEST", 22, refers=True),
            Column("ATTEMPTs", 12, numeric=True),
            Column("Events", 26),
        ],
        map(_void, report.voids),
    )
    placed = {entry.seq for entry in changes} | {status.seq + 1}  # the last is the statement
    yield from table(
        [Column("Event", 10, numeric=True), Column("Note", 90)],
        ([str(seq), note] for seq, note in sorted(notes.items()) if seq not in placed),
        "Further notes that the authorising evaluator chose to print.",
    )


def _points(status: Status, notes: Mapping[int, str]) -> Iterator[Block]:
    waiting = Cell("open", tone="open", strong=True)
    points = [(point, waiting) for point in status.open_points]
    points += [(each.point, _ruling(each, status, notes)) for each in status.ruled_points]
    yield from table(
        [Column("Point at", 24), Column("Question", 42), Column("Ruling", 34)],
        (
            [
                short(point.place),
                Cell(point.question, f"Acted: {grounds.actors(point.acts)}" * bool(point.acts)),
                ruling,
            ]
            for point, ruling in points
        ),
    )
    yield from table(
        [Column("Point", 26, refers=True), Column("What is doubtful", 38), Column("Why", 36)],
        (
            [Cell(point.test or "", point.id.rpartition(":")[2]), short(place), why]
            for point, _ in points
            for place, why in grounds.doubts_in_words(point.doubts)
        ),
        "What each point on doubtful TRIALs lists, by its TEST and the end of its id. A ruling "
        "covers only these.",
    )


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
