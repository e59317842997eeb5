"""Puts a table's rows into the order in which they were made, as far as the table tells it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import date, datetime
from itertools import accumulate

from biorig.files.attempts.rows import AttemptRow
from biorig.method.profile.profile import Profile
from biorig.method.vocabulary import Outcome, Role


def counting_on(rows: list[AttemptRow], profile: Profile) -> list[str]:
    """Returns the TESTs that have no TRIAL numbers, and whose ATTEMPT numbers never begin again."""
    firsts: dict[str, Counter[object]] = defaultdict(Counter)
    for row in rows:
        if row.trial is None and row.attempt and row.spot.role is Role.TRIAL:
            firsts[row.spot.test][row.spot.setting, row.subject] += row.attempt == 1 and counts(row)
    several = (test.id for test in profile.test if test.min_trials > 1 and test.id in firsts)
    return [test for test in several if 2 * firsts[test].total() < 3 * len(firsts[test])]


def counts(row: AttemptRow) -> bool:
    return not (row.result.withdrawn or row.result.outcome is Outcome.VOID)


def in_order(rows: list[AttemptRow], counting: Collection[str]) -> list[AttemptRow]:
    """Sorts by seq, or else by time. Within a block, numbers outweigh times and rows."""
    if any(row.seq for row in rows):
        seqs = accumulate((row.seq or 0 for row in rows), _or_last)
        return [row for _, row in sorted(zip(seqs, rows, strict=True), key=lambda each: each[0])]
    firsts = {row.number for row in _first_enrolments(rows)}
    ordered = sorted(rows, key=lambda row: row.number not in firsts)
    if {type(row.began) for row in rows} in ({datetime}, {date}):
        ordered.sort(key=lambda row: row.began or date.min)
    blocks = defaultdict(list)
    for at, row in enumerate(ordered):
        blocks[row.spot, row.subject.casefold()].append(at)
    for places in blocks.values():
        block = [ordered[at] for at in places]
        if _is_numbered(block, counting):
            block.sort(key=lambda row: (row.trial or 0, row.attempt or 0, _is_last(row)))
            for at, row in zip(places, block, strict=True):
                ordered[at] = row
    return ordered


def _or_last(last: int, seq: int) -> int:
    """Keeps a row without a seq behind the row above it."""
    return seq or last


def _first_enrolments(rows: list[AttemptRow]) -> Iterator[AttemptRow]:
    """Yields the tries up to each SUBJECT's first enrolment, which came before any TRIAL."""
    enrolled = set()
    for row in rows:
        if row.spot.role is Role.ENROLMENT and (row.attempt or row.subject not in enrolled):
            if (row.trial or 1) == 1:
                yield row
            if row.result.outcome is Outcome.MATCH:
                enrolled.add(row.subject)


def _is_numbered(block: list[AttemptRow], counting: Collection[str]) -> bool:
    if all(row.trial for row in block):
        return True
    numbers = [row.attempt for row in block if counts(row)]
    is_one_run = block[0].spot.test in counting or len(set(numbers)) == len(numbers)
    return is_one_run and all(row.attempt and not row.trial for row in block)


def _is_last(row: AttemptRow) -> bool:
    """Whether it comes after the VOIDs that have its number."""
    return bool(row.attempt) and counts(row)
