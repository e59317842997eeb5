"""The rulings that a table tells of: its OPERATORs', and the points that an evaluator upheld."""

from collections.abc import Mapping

from biorig.errors import NotAllowed
from biorig.files.attempts.refusals import Refusals
from biorig.files.attempts.rows import AttemptRow
from biorig.lab.importing.order import counts
from biorig.lab.importing.people import Names
from biorig.lab.setup.create import NewEvaluation
from biorig.method import events
from biorig.method.events import Actor, Place, Reason
from biorig.method.status import OpenPoint
from biorig.method.verdict.doubts import KIND as DOUBTFUL
from biorig.method.verdict.effects import FAIL_IF_UPHELD
from biorig.method.verdict.imported import UPHELD
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import Cause, Role, Staff

UNNAMED = "(not named)"  # an OPERATOR

_AS_TOLD = Reason(Cause.TABLE)


class TableRulings:
    """Records rulings in the name of whoever the table says gave them, or else the importer's.

    No acceptance of a point is taken from a table, since that would be in the TOE's favour.
    """

    def __init__(self, new: NewEvaluation, names: Names, refusals: Refusals) -> None:
        self._new, self._names, self._refusals = new, names, refusals
        self._evaluation, self._created = new.evaluation, new.evaluation.created
        self._waiting: list[tuple[AttemptRow, Place]] = []  # for the rest of their TRIAL
        self._upheld: dict[tuple[object, ...], str | None] = {}  # who did, by kind and place

    def add(self, row: AttemptRow, place: Place) -> None:
        """Takes a row that has just been counted."""
        if row.upheld:
            where = row.upheld.partition(":")[0], place.test, place.setting, place.subject
            trial = place.trial, place.role is Role.EXPLORATION
            for key in (where[:2], where[:3], (*where, trial)):
                self._upheld.setdefault(key, row.upheld_by)
        if row.ruling and counts(row):
            has_operator = self._evaluation.profile.operator and place.role.is_judged
            NotAllowed.unless(
                has_operator, "it has a ruling, and the profile has no OPERATOR for it"
            )
            if not self._review(row, place):
                self._waiting.append((row, place))

    def finish(self, points: Mapping[str, tuple[str, ...]]) -> None:
        """Records what had to wait for the end of the table. `points` are those that it tells."""
        for row, place in self._waiting:
            given = self._evaluation.trial(place).ruling
            if given is not row.ruling and not self._review(row, place):
                why = "another ruling" if given else "no decision to rule on"
                self._refusals.add([row.number], f"it has a ruling, and its TRIAL has {why}")
        for test, told in points.items():
            upheld = {each.removesuffix(UPHELD) for each in told if each.endswith(UPHELD)}
            if upheld.intersection(FAIL_IF_UPHELD):
                upheld.add("carried")  # in case the rows do not raise that one again
            for kind in upheld:
                self._upheld.setdefault((kind, test), None)
        for is_last in (False, True) if self._upheld else ():  # the others bear on the doubts
            for point in judge(self._evaluation).open_points:
                if (point.kind == DOUBTFUL) == is_last:
                    self._uphold(point)

    def _review(self, row: AttemptRow, place: Place) -> bool:
        """Records the row's ruling, if its TRIAL waits for one."""
        assert row.ruling
        decisions = self._evaluation.reviews.decisions_at(place)
        if not (decisions and self._evaluation.is_waiting(decisions[-1])):
            return False
        by, name = self._created.by, row.ruled_by and self._names.staff(row.ruled_by)
        by = Actor(name, Staff.OPERATOR) if name else by
        case = decisions[-1], name or UNNAMED, row.ruling
        self._new.note(events.Reviewed(self._created.at, by, _AS_TOLD, *case))
        return True

    def _uphold(self, point: OpenPoint) -> None:
        trial = point.trial and (point.trial, point.explored)
        where = point.kind, point.test, point.setting, point.subject, trial
        key = where[:2] if point.kind in FAIL_IF_UPHELD else tuple(filter(None, where))
        if key in self._upheld:
            name = self._upheld.pop(key)
            by = Actor(self._names.staff(name), Staff.EVALUATOR) if name else self._created.by
            ruling = point.id, True, tuple(point.doubts)
            self._new.note(events.Ruled(self._created.at, by, _AS_TOLD, *ruling))
