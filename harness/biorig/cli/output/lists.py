"""Lists for people to read. Plain lines, which can be searched and are quick at any length."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from biorig.lab.core.output import plain
from biorig.method.plan.outstanding import IN_WORDS, Outstanding

if TYPE_CHECKING:
    from biorig.lab.change.reviews import Case
    from biorig.lab.core.notes import KeptNote
    from biorig.lab.read.crew import Overview
    from biorig.method.log import Entry
    from biorig.plugin.trace import TraceLine


def outstanding(found: "Overview") -> None:
    due = [*_due(found.blocks)] or ["No presentation is due."]
    print(*due, *_aside(found), sep="\n")
    if found.pending:
        print(f"TRIALs that wait for an OPERATOR: {found.pending:,}")
    if found.open_points:
        print(f"Open points that wait for an evaluator: {found.open_points:,}")
    for share in found.make_up:
        print(share.in_words + ("" if share.is_met else ": NOT MET"))


def before_they_go(theirs: "Overview") -> None:
    """Prints, after a visit, who must come again and who was not called."""
    heading = "Still due" if theirs.blocks else "Nothing more is due"
    lines = [f"\n{heading} for those who came.", *_due(theirs.blocks), *_aside(theirs)]
    if any(block.waits_for == "order" for block in theirs.blocks):
        lines.append("With another [order] in the evaluation file, one visit can do more.")
    print(*lines, sep="\n", file=sys.stderr)


def _due(blocks: list[Outstanding]) -> Iterator[str]:
    """SUBJECTs for whom the same is due are listed together."""
    by_subject, alike = defaultdict(list), defaultdict(list)
    for block in blocks:
        by_subject[block.subject].append(block)
    for subject, own in by_subject.items():
        alike[sum(block.trials for block in own), tuple(_tasks(own))].append(subject)
    for (trials, tasks), subjects in alike.items():
        yield f"{', '.join(subjects)}: {trials:,} TRIALs{' each' if len(subjects) > 1 else ''}"
        yield from (f"  {task}" for task in tasks)


def _tasks(blocks: list[Outstanding]) -> Iterator[str]:
    same = groupby(
        blocks, lambda b: (b.test, b.trials, b.waits_for, b.until, b.awaits, b.among_attacks)
    )
    for (test, trials, waits_for, until, awaits, is_among), group in same:
        settings = [block.setting for block in group]
        task = f"{test} > {', '.join(settings)}: {trials or 'a control'}"
        task += " in each" if len(settings) > 1 else ""
        task += ", among their attacks" if is_among else ""
        task += f", waits for {IN_WORDS[waits_for]}" if waits_for else ""
        task += f" until {until:%Y-%m-%d %H:%M} UTC" if until else ""
        yield task + (f"; {awaits} must enrol first" if awaits else "")


def _aside(found: "Overview") -> Iterator[str]:
    dated = {id_: f"{id_} (its date is read as {day})" for id_, day in found.consent_from.items()}
    lists = {
        "Must come to enrol, since non-mated TRIALs need their references": found.to_enrol,
        "Reserves, not needed yet": found.reserves,
        "Could not enrol": found.could_not_enrol,
        "Have withdrawn consent": found.have_left,
        "Have not consented yet, by the crew table": [dated.get(s, s) for s in found.lack_consent],
    }
    return (f"{title}: {', '.join(ids)}" for title, ids in lists.items() if ids)


def log(entries: list["Entry"]) -> None:
    for each in entries:
        who = f"{each.by} ({each.role}{', on trust' if each.on_trust else ''})"
        why = f". Reason: {each.reason}" if each.reason else ""
        cause = f" [{each.cause}]" if each.cause not in (None, each.reason) else ""
        print(plain(f"{each.seq:>6}  {each.at:%Y-%m-%d %H:%M}  {who} {each.what}{why}{cause}"))


def notes_that_stay(notes: list["KeptNote"]) -> None:
    seqs: dict[str, list[str]] = {}
    for note in notes:
        seqs.setdefault(note.text, []).append(str(note.seq))
    if seqs:
        print("These notes stay. If one names them, delete it with `biorig strike ID SEQ`.")
    for text, each in seqs.items():
        print(f"{' '.join(each):>6}  {plain(text)}")


def queue(cases: list["Case"]) -> None:
    for case in cases:
        answer = "accepted" if case.toe_accepted else "rejected"
        flagged = ", flagged as an attack" if case.attack_detected else ""
        score = "" if case.score is None else f", score {case.score:g}"
        print(f"{case.ticket}  {case.transaction or '-'}  the TOE {answer}{flagged}{score}")
    if not cases:
        print("Nothing waits for a ruling.")


def trace(lines: list["TraceLine"]) -> None:
    for ms, text, times in lines:
        print(f"{ms:>10.1f} ms  {text}{f'  (x{times})' if times > 1 else ''}")
    if not lines:
        print("This adapter left no trace.")
