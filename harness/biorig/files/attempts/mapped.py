"""Finds the rows whose result is what a mapping makes it, and not what the table says."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from biorig.files.attempts import words
from biorig.files.attempts.layout import Column, Layout
from biorig.files.attempts.liveness import Liveness
from biorig.files.attempts.rows import AttemptRow, RowReader
from biorig.files.attempts.sheet import Sheet, unguarded
from biorig.files.attempts.words import plain
from biorig.method.profile.profile import Profile
from biorig.method.status import Questioned
from biorig.method.vocabulary import Outcome

# Beside the outcome, these say how an ATTEMPT went.
_RESULTS = (
    *(Column.ATTACK_DETECTED, Column.FALSE_MATCH, Column.RULING, Column.WITHDRAWN),
    *(Column.STANDING, Column.FTE_OF, Column.ACCEPTED_UNASKED, Column.UPHELD, Column.POINTS),
)
_NEVER_UNSEEN = (*_RESULTS, Column.ROLE, Column.PERSON)
_OWN_NAMES = {plain(each): each for each in Outcome}
_SAYS_NOTHING = ("", "no", "false", "trial")


def changed_by_mapping(
    sheet: Sheet, reader: RowReader, layout: Layout, profile: Profile
) -> Iterator[tuple[Questioned, AttemptRow]]:
    """Yields each such row, with how. The reader must have refused none."""
    rows, headers = reader.rows, sheet.headers
    for column, changed in reader.reworded():
        yield from (("words", row) for row in _having(rows, sheet.texts(column), changed))
    if layout.constants.keys() & _RESULTS:
        yield from (("constants", row) for row in rows)
    outcomes = Liveness(profile).outcomes
    joined = places if (places := headers.places.get(Column.OUTCOME, []))[1:] else []
    for at, column in (headers.overridden | dict.fromkeys(joined, Column.OUTCOME)).items():
        cells = sheet.cells[at]
        if column is Column.OUTCOME:
            known = words.decisions_under(headers.names[at]) | outcomes | _OWN_NAMES
            found = _contradicted(rows, cells, profile, known, words.VERDICTS)
            yield from (("columns", row) for row in found)
        elif column in _NEVER_UNSEEN:
            # That the TOE flagged no attack is a result, too.
            empty = ("",) if column is Column.ATTACK_DETECTED else _SAYS_NOTHING
            said = {cell for cell in set(cells) if plain(cell) not in empty}
            yield from (("columns", row) for row in _having(rows, cells, {*map(unguarded, said)}))
    # The truth is written in the same words as the TOE's answer, so either could have been read.
    answers = {word: each for word, each in outcomes.items() if each != Outcome.ERROR}
    for name, cells in zip(headers.names, sheet.cells, strict=True) if answers else ():
        if name in headers.ignored and not headers.are_an_exports:
            found = _contradicted(rows, cells, profile, answers, {})
            yield from (("columns", row) for row in found)


def _having(
    rows: list[AttemptRow], cells: Sequence[str], wanted: Collection[str]
) -> Iterator[AttemptRow]:
    return (row for row, cell in zip(rows, cells, strict=True) if unguarded(cell) in wanted)


def _contradicted(
    rows: list[AttemptRow],
    cells: Sequence[str],
    profile: Profile,
    known: Mapping[str, str],
    verdicts: Mapping[str, str],
) -> Iterator[AttemptRow]:
    """Yields the rows that were read in the TOE's favour, and whose cell says otherwise.

    The `verdicts` are words that are known only where the TOE should accept.
    """
    kinds = {test.id: test.kind for test in profile.test}
    for row, cell in zip(rows, cells, strict=True):
        right = kinds[row.spot.test].in_role(row.spot.role).right_outcome
        verdict = verdicts.get(plain(cell)) if right is Outcome.MATCH else None
        said = known.get(plain(cell), verdict) or right
        said = Outcome.NON_MATCH if said == words.ATTACK_DETECTED else said
        if row.result.outcome is right and said != right:
            yield row
