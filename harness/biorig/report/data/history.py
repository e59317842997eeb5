"""Collects, in one pass over a journal, all that a report needs and the folded state lacks."""

from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, time
from itertools import islice
from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from biorig.method import events
from biorig.method.log import Entry, Log
from biorig.method.verdict import fused_corpus
from biorig.method.verdict.multimodal import summarise, together
from biorig.method.vocabulary import Outcome, Role
from biorig.plugin.results import TIME_OUT, PadScale
from biorig.stats.arrays import Floats
from biorig.store.journal.journal import Journal
from biorig.store.journal.replay import replay

SettingKey = tuple[str, str]  # a TEST, and one of its SETTINGs
ENROLMENT: SettingKey = ("", "")

_WITH_A_REASON = (events.Amendment, events.Paused, events.Aborted)


class Series(NamedTuple):
    """The ATTEMPTs of one SETTING that count, a column for each fact."""

    transaction: Floats  # the same number for the ATTEMPTs of one TRIAL
    duration_ms: Floats  # NaN where an imported table has none
    score: Floats  # NaN where the TOE gave none
    compared: NDArray[np.bool_]  # it ended in a decision on the claimed reference
    accepted: NDArray[np.bool_]


@dataclass(frozen=True)
class LateDetails:
    """Keys of a table such as the job that were entered or changed once there were results."""

    seq: int
    at: datetime
    table: str
    added: tuple[str, ...]
    changed: tuple[str, ...]


class History:
    """A journal's folded state, as `evaluation`, with its log, times, scores and causes."""

    def __init__(self, journal: Journal) -> None:
        self.log: list[Entry] = []
        self.versions: set[str] = set()  # of biorig, at the sittings
        self.first_result: datetime | None = None
        self.last_result: datetime | None = None
        self.voids: dict[tuple[str, str], list[int]] = defaultdict(list)  # by TEST and reason
        self.errors: Counter[tuple[str, str]] = Counter()  # in TRIALs, by TEST and reason
        self.controls: dict[SettingKey, Counter[Outcome]] = defaultdict(Counter)
        # The ATTEMPTs of interleaved TRIALs, by the attacks' SETTING, and by SUBJECT and TRIAL
        self.interleaved: dict[SettingKey, Counter[tuple[str, int]]] = defaultdict(Counter)
        self.time_outs: Counter[SettingKey] = Counter()  # ERRORs in TRIALs
        self.refusals: Counter[SettingKey] = Counter()  # those with any other reason
        self.table_testers: set[str] = set()
        self.attackers: set[str] = set()
        self.measured: dict[SettingKey, list[dict[str, float | str]]] = defaultdict(list)
        self.details: list[dict[str, str]] = []  # each different set that the TOE gave on opening
        self.lockouts_begun = self.lockouts_found = 0  # as the Android adapters tell of them
        self.issues: list[events.Issued] = []
        self.descriptions: Counter[str] = Counter()  # how many versions each such table has had
        self.late_details: list[LateDetails] = []
        self.withdrawn_against_toe = 0
        self.reasons_in_chain = 0
        self._keeps_notes = False  # from the first event that a biorig with notes wrote
        self._rows: dict[SettingKey, array[float]] = defaultdict(lambda: array("d"))
        self._numbers: dict[str, int] = {}  # of the SUBJECTs
        self._withdrawn: list[int] = []
        self._explored: dict[SettingKey, dict[int, float]] = defaultdict(dict)  # scores, by seq
        log = Log()
        for self.evaluation, event in replay(journal):
            if entry := log.entry(event):
                self.log.append(entry)
            if isinstance(event, events.Attempt):
                self._attempt(self.evaluation.seq, event)
            elif not isinstance(event, events.Intent):
                self._other(event)
        assert journal.head is not None
        self.head = journal.head
        fusions = fused_corpus.summaries(self.evaluation)
        if self.evaluation.created.traits.modalities:  # read again, and no further than before
            on_bench = summarise(event for _, event in islice(journal.read(), self.head.seq))
            fusions[:0] = filter(None, [on_bench])
        self.fusion = together(fusions) if fusions else None

    def series(self, key: SettingKey) -> Series:
        """Returns the ATTEMPTs of a SETTING, without those that were withdrawn."""
        rows = np.array(self._rows.get(key, ())).reshape(-1, 6)
        standing = rows[~np.isin(rows[:, 0], self._withdrawn)]
        _, transaction, duration, score, compared, accepted = standing.T
        return Series(transaction, duration, score, compared > 0, accepted > 0)

    def explored(self, key: SettingKey) -> Floats:
        """Returns the scores of the attacks that worked in exploration, where they have one."""
        scores = self._explored.get(key, {})
        return np.array([score for seq, score in scores.items() if seq not in self._withdrawn])

    @property
    def pad_scale(self) -> PadScale:
        """Which way the scores of a TOE that detects attacks run, and its threshold."""
        table = self.evaluation.table
        return PadScale.from_facts(table.scale if table else self.evaluation.identity or {})

    def _attempt(self, seq: int, attempt: events.Attempt) -> None:
        place = attempt.place
        if attempt.row:
            self._row(attempt.row, attempt.started_at)
        else:
            self.first_result, self.last_result = self.first_result or attempt.at, attempt.at
        if attempt.reason:
            self._count_lockout(attempt.reason)
        if attempt.outcome is Outcome.VOID:
            self.voids[place.test, attempt.reason or ""].append(seq)
            return
        if place.role is Role.TRIAL or place.role is Role.ENROLMENT:
            key = (place.test, place.setting) if place.role is Role.TRIAL else ENROLMENT
            subject = self._numbers.setdefault(place.subject, len(self._numbers))
            score = nan if attempt.score is None else attempt.score
            duration = nan if attempt.duration_ms is None else attempt.duration_ms
            compared = attempt.outcome is not Outcome.ERROR and not attempt.false_match
            transaction = subject << 30 | place.trial
            accepted = attempt.outcome is Outcome.MATCH
            self._rows[key].extend((seq, transaction, duration, score, compared, accepted))
        elif attempt.score is not None and self._is_wrong(attempt):
            self._explored[place.test, place.setting][seq] = attempt.score
        self._count(attempt, 1)

    def _row(self, row: events.Row, at: datetime | None) -> None:
        """Takes the dates of testing from an imported table, and never from the import."""
        if row.tester:
            self.table_testers.add(row.tester)
        if row.day:
            at = datetime.combine(row.day, time(), UTC)
        if at:
            self.first_result = min(self.first_result or at, at)
            self.last_result = max(self.last_result or at, at)

    def _count(self, attempt: events.Attempt, times: int) -> None:
        if attempt.place.role is Role.CONTROL:
            self.controls[attempt.place.test, attempt.place.setting][attempt.outcome] += times
        if not attempt.place.role.is_judged:
            return
        if among := attempt.place.among:  # it serves as a control too
            self.controls[among][attempt.outcome] += times
            self.interleaved[among][attempt.place.subject, attempt.place.trial] += times
        if attempt.outcome is Outcome.ERROR and attempt.place.role is Role.TRIAL:
            self.errors[attempt.place.test, attempt.reason or ""] += times
            if attempt.reason:
                cause = self.time_outs if TIME_OUT in attempt.reason else self.refusals
                cause[attempt.place.test, attempt.place.setting] += times
        if attempt.attacker:
            self.attackers.add(attempt.attacker)

    def _is_wrong(self, attempt: events.Attempt) -> bool:
        if not attempt.place.role.is_judged:
            return False
        kind = self.evaluation.tests[attempt.place.test].test.kind
        return kind.is_wrong(attempt.outcome, attempt.attack_detected)

    def _count_lockout(self, reason: str) -> None:
        self.lockouts_begun += "began a lockout" in reason
        self.lockouts_found += "locked out" in reason

    def _count_reason(self, event: events.Event) -> None:
        """Counts reasons stored as typed. Once notes exist, such text is the program's own."""
        reason = getattr(event, "reason", None)
        self._keeps_notes |= isinstance(reason, events.Reason) or getattr(event, "rules", 1) > 1
        if isinstance(reason, str) and not self._keeps_notes:
            self.reasons_in_chain += isinstance(event, _WITH_A_REASON)

    def _other(self, event: events.Event) -> None:
        self._count_reason(event)
        match event:
            case events.Withdrawn():
                self._withdrawn.append(event.seq)
                self._count(event.attempt, -1)
                self.withdrawn_against_toe += self._is_wrong(event.attempt)
            case events.Started():
                self.versions.add(event.version)
            case events.Opened() if event.details not in self.details:
                self.details.append(event.details)
            case events.Paused(by=None, reason=str(reason)):
                self._count_lockout(reason)
            case events.Measured():
                self.measured[event.test, event.setting].append(event.values)
            case events.Prepared() | events.Counted() if not self.evaluation.table:
                self.first_result, self.last_result = self.first_result or event.at, event.at
            case events.Described():
                self.descriptions[event.table] += 1
                if self.first_result or self.evaluation.doubts.last_finding:
                    keys = event.table, event.added, event.changed
                    self.late_details.append(LateDetails(self.evaluation.seq, event.at, *keys))
            case events.Issued():
                self.issues.append(event)
