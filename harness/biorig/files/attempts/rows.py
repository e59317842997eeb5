"""Reads each row of a table as an ATTEMPT of a profile's TESTs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from functools import partial
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from msgspec import DecodeError, Struct, json
from msgspec.structs import replace

from biorig.files.attempts import words
from biorig.files.attempts.layout import ATTACK_OUTCOME, Column, Layout
from biorig.files.attempts.liveness import ANY_ATTACK, Liveness
from biorig.files.attempts.sheet import Sheet, unguarded
from biorig.files.attempts.spots import Spot, Spots
from biorig.files.attempts.words import NO, YES, Vocabulary, Word, plain
from biorig.files.formats.numbers import decimal_mark, read_number, read_whole
from biorig.files.formats.times import Times
from biorig.method.events import Part
from biorig.method.profile.fields import MAX_PROSE_LENGTH, clean_name, suggestion
from biorig.method.profile.profile import Profile
from biorig.method.verdict.imported import TOLD
from biorig.method.vocabulary import Outcome, Role, Ruling

T = TypeVar("T")

_MARKS = {"point": ".", "comma": ","}
_NONE = ("-", "\N{EN DASH}", "n/a", "na", "#n/a", "nan", "none")  # in place of a number
_FLAG_IN = {words.ATTACK_DETECTED: True, Outcome.NON_MATCH: True, Outcome.MATCH: False}
_EITHER_WAY = " In an attack or a non-mated TRIAL, that may be said of the TOE or of the intruder."


class Result(Struct, frozen=True):
    outcome: Outcome  # as it was, if it was withdrawn
    attack_detected: bool
    false_match: bool
    withdrawn: bool


class AttemptRow(Struct, gc=False):
    """One row. What the table does not give is None."""

    number: int
    spot: Spot
    subject: str
    claim: str | None
    among: tuple[str, str] | None
    result: Result
    trial: int | None
    attempt: int | None
    seq: int | None
    began: datetime | date | None
    duration_ms: float | None
    score: float | None
    asked: bool | None
    accepted_unasked: bool | None
    inconclusive: bool | None
    parts: tuple[Part, ...] | None
    fte_of: tuple[str, ...] | None
    points: tuple[str, ...] | None
    ruling: Ruling | None
    person: str | None
    keyed_by: str | None
    artefact: str | None
    attacker: str | None
    ruled_by: str | None
    upheld: str | None
    upheld_by: str | None
    reason: str | None
    transaction: str | None


_NAMES = AttemptRow.__struct_fields__[AttemptRow.__struct_fields__.index("person") : -2]


class RowReader:
    """Reads a sheet's `rows`. They are of use only if the sheet has no refusals afterwards."""

    def __init__(self, sheet: Sheet, layout: Layout, profile: Profile) -> None:
        self._sheet, self._layout, self._profile = sheet, layout, profile
        self._liveness = Liveness(profile)
        self._tests = {test.id: test for test in profile.run_order}
        self._vocabularies: dict[str, Vocabulary] = {}
        self._is_export = sheet.has(Column.SEQ) and "started_at" in sheet.headers.names
        self.assumptions: list[str] = []
        self.simulated = any(self._flags(Column.SIMULATED))
        self.rows = self._rows()

    @property
    def words(self) -> list[Word]:
        return [word for each in self._vocabularies.values() for word in each.met]

    def reworded(self) -> Iterator[tuple[Column, set[str]]]:
        """Yields each column's words that the mapping has turned from their usual meaning."""
        for name, each in self._vocabularies.items():
            if changed := each.reworded:
                yield Column.OUTCOME if name == ATTACK_OUTCOME else Column(name), changed

    def _rows(self) -> list[AttemptRow]:
        sheet, read = self._sheet, self._sheet.read
        subjects, claims = read(Column.SUBJECT, clean_name), read(Column.CLAIM, clean_name)
        if sheet.has(Column.SUBJECT):
            sheet.each(sheet.texts(Column.SUBJECT), _require, Column.SUBJECT)
        claims = [
            claim if claim and claim.casefold() != (subject or "").casefold() else None
            for claim, subject in zip(claims, subjects, strict=True)
        ]
        spots = self._spots(claims)
        columns: list[Iterable[Any]] = [
            *(sheet.numbers, spots, subjects, claims, self._among(), self._results(spots)),
            *(read(each, read_whole) for each in (Column.TRIAL, Column.ATTEMPT, Column.SEQ)),
            *(self._times(), self._durations(), self._numbers(Column.SCORE)),
            *(self._asked(), self._flags(Column.ACCEPTED_UNASKED)),
            read(Column.STANDING, lambda standing: plain(standing) == "inconclusive"),
            read(Column.PARTS, _parts),
            read(Column.FTE_OF, partial(_list_among, self._tests)),
            read(Column.POINTS, partial(_list_among, TOLD)),
            [each and Ruling(each) for each in self._worded(Column.RULING, *words.RULINGS)],
            *(read(Column(name), clean_name) for name in _NAMES),
            *(read(Column.REASON, _prose), read(Column.TRANSACTION, _prose)),
        ]
        return list(map(AttemptRow, *columns))

    # Words

    def _vocabulary(
        self, column: str, choices: Iterable[str], known: Mapping[str, str], caution: str = ""
    ) -> Vocabulary:
        given = self._layout.words.get(column, {})
        if column == ATTACK_OUTCOME:  # which "pass" does not inherit, nor "OK"
            general = self._layout.words.get(Column.OUTCOME, {}).items()
            given = {k: v for k, v in general if plain(k) not in words.VERDICTS} | given
        self._vocabularies[column] = Vocabulary(column, choices, known, given, caution)
        return self._vocabularies[column]

    def _worded(
        self, column: Column, choices: Iterable[str], known: Mapping[str, str]
    ) -> list[str | None]:
        """Returns each cell's meaning. It is empty for an empty cell, and None if it is refused."""
        read = self._vocabulary(column, choices, known).read
        texts = self._sheet.texts(column)
        return self._sheet.each(texts, lambda text, rows: text and read(unguarded(text), rows))

    def _flags(self, column: Column) -> list[bool | None]:
        also = self._liveness.flags if column is Column.ATTACK_DETECTED else {}
        meanings = self._worded(column, (YES, NO), words.ANSWERS | also)
        return [each == YES if each else None for each in meanings]

    def _asked(self) -> list[bool | None]:
        """Only a run knows that a VOID came before anyone was asked, and so can hide nothing."""
        asked = self._flags(Column.ASKED)
        if self._sheet.headers.are_an_exports or False not in asked:
            return asked
        self.assumptions.append("Each VOID may have come after its presentation.")
        return [None] * len(asked)

    # Where a row belongs

    def _spots(self, claims: Sequence[str | None]) -> list[Spot | None]:
        tests = self._tests.values()
        kinds = [plain(test.kind.name) for test in tests]
        by_kind = {k: t.id for k, t in zip(kinds, tests, strict=True) if kinds.count(k) == 1}
        settings = dict.fromkeys(each.id for test in tests for each in test.planned_settings)
        known = self._liveness.tests | by_kind
        choices = [*self._tests, *{ANY_ATTACK}.intersection(known.values())]
        keys = zip(
            self._worded(Column.TEST, choices, known),
            self._worded(Column.SETTING, settings, self._liveness.settings),
            self._worded(Column.ROLE, *words.ROLES),
            map(bool, claims),
            strict=True,
        )
        spots = Spots(self._profile, self._liveness, [*filter(self._sheet.has, Column)])

        def spot(
            test: str | None, setting: str | None, role: str | None, claims: bool
        ) -> Spot | None:
            if test is None or setting is None or role is None:
                return None
            return spots.of(test, setting, Role(role or Role.TRIAL), claims)

        found = self._sheet.each(list(keys), lambda key, _: spot(*key))
        self.assumptions += spots.assumptions
        return found

    def _among(self) -> list[tuple[str, str] | None]:
        """The fold checks that each is a SETTING of attacks that interleave the row's TEST."""
        tests, settings = map(self._sheet.texts, (Column.AMONG_TEST, Column.AMONG))
        pairs = zip(tests, settings, strict=True)
        return [(unguarded(test), unguarded(each)) if each else None for test, each in pairs]

    # What the TOE answered

    def _results(self, spots: Sequence[Spot | None]) -> list[Result | None]:
        sheet = self._sheet
        known = words.decisions_under("".join(sheet.headers.of(Column.OUTCOME)))
        known |= self._liveness.outcomes
        self._vocabulary(Column.OUTCOME, words.OUTCOMES, known | words.VERDICTS)
        self._vocabulary(ATTACK_OUTCOME, words.OUTCOMES, known, _EITHER_WAY)
        keys = zip(
            spots,
            sheet.texts(Column.OUTCOME),
            self._flags(Column.ATTACK_DETECTED),
            self._flags(Column.FALSE_MATCH),
            self._worded(Column.WITHDRAWN, (YES, NO, *[*Outcome][:-1]), words.ANSWERS),
            strict=True,
        )
        return sheet.each(list(keys), lambda key, rows: self._result(rows, *key))

    def _result(
        self,
        rows: int,
        spot: Spot | None,
        word: str,
        flagged: bool | None,
        false_match: bool | None,
        withdrawn: str | None,
    ) -> Result | None:
        if not (spot and self._sheet.has(Column.OUTCOME)):
            return None
        if not word:
            raise ValueError(
                "it has no outcome; write it, or VOID; delete only what was never made"
            )
        kind = self._tests[spot.test].kind.in_role(spot.role)
        column = ATTACK_OUTCOME if kind.is_attack or kind.wants_reject else Column.OUTCOME
        meaning = self._vocabularies[column].read(word, rows)
        if withdrawn and withdrawn in Outcome.__members__:
            if meaning not in (Outcome.VOID, withdrawn):
                raise ValueError(f"a withdrawn {withdrawn} has the outcome VOID, not {meaning}")
            meaning = withdrawn
        says_flagged = _FLAG_IN.get(meaning)
        if meaning == words.ATTACK_DETECTED:
            meaning = Outcome.NON_MATCH
        elif kind.needs_reference:  # otherwise its decision is nothing but the PAD result
            says_flagged = flagged
        if None not in (flagged, says_flagged) and flagged != says_flagged:
            said = YES if flagged else NO
            raise ValueError(f"it has {word!r}, and {said} under attack_detected; correct one")
        outcome, is_withdrawn = Outcome(meaning), withdrawn not in ("", NO, None)
        if outcome is Outcome.VOID or outcome is Outcome.ERROR:
            return Result(outcome, False, False, is_withdrawn and outcome is Outcome.ERROR)
        if spot.role is Role.ENROLMENT:  # which compares nothing
            outcome = outcome if outcome is Outcome.MATCH else Outcome.ERROR
            return Result(outcome, False, False, is_withdrawn)
        outcome = kind.outcome(outcome is Outcome.MATCH or bool(false_match), bool(false_match))
        return Result(outcome, bool(says_flagged), bool(false_match), is_withdrawn)

    # Times and numbers

    def _times(self) -> list[datetime | date | None]:
        layout, texts = self._layout, self._sheet.texts(Column.STARTED_AT)
        zone = ZoneInfo(layout.zone) if layout.zone else UTC if self._is_export else None
        times = Times(set(texts), zone, layout.dates)
        found = self._sheet.read(Column.STARTED_AT, times.read)
        if times.used_zone:
            self.assumptions.append(f"Times are in the zone {zone}.")
        if times.order:
            self.assumptions.append(f"Dates are written {times.order.replace('-', ' ')}.")
        return found

    def _durations(self) -> list[float | None]:
        def at_least_0(number: float) -> float:
            if not 0 <= number < 1e12:
                raise ValueError(f"{number:g} is no duration")
            return number

        if self._sheet.has(Column.DURATION_MS) or not self._sheet.has(Column.DURATION_S):
            return self._numbers(Column.DURATION_MS, at_least_0)
        return self._numbers(Column.DURATION_S, lambda seconds: round(1e3 * at_least_0(seconds), 3))

    def _numbers(
        self, column: Column, checked: Callable[[float], float] = float
    ) -> list[float | None]:
        texts = self._sheet.texts(column)
        mark = _MARKS.get(self._layout.decimal or "") or decimal_mark(filter(None, texts))
        if not mark and (self._is_export or self._sheet.is_workbook):
            mark = None if any("," in text for text in texts) else "."
        if mark == "," and any(texts):
            self.assumptions.append(f"In {column}, a comma marks the decimals.")
        return self._sheet.read(
            column, lambda text: None if text.lower() in _NONE else checked(read_number(text, mark))
        )


def _require(text: str, _: int) -> None:
    if not text:
        raise ValueError("it is empty; write it in each row")


def _prose(text: str) -> str:
    if len(text) > MAX_PROSE_LENGTH:
        raise ValueError(f"it is over the limit of {MAX_PROSE_LENGTH:,} characters")
    return text


def _decoded(text: str, kind: type[T]) -> T:
    try:
        return json.decode(text, type=kind)
    except DecodeError as error:
        raise ValueError(f"it is not as an export writes it: {error}") from None


def _parts(text: str) -> tuple[Part, ...]:
    parts = _decoded(text, tuple[Part, ...])
    return tuple(replace(part, modality=clean_name(part.modality)) for part in parts)


def _list_among(known: Iterable[str], text: str) -> tuple[str, ...]:
    names = _decoded(text, tuple[str, ...])
    for name in set(names).difference(known):
        raise ValueError(f"{name[:40]!r} is not known; {suggestion(name, known)}")
    return names
