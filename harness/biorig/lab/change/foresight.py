"""Tells an evaluator what a ruling would lead to, and holds the ruling to that."""

from dataclasses import dataclass

from biorig.errors import Outdated
from biorig.lab.change.amendments import Rule
from biorig.lab.core.attempt_record import with_ids
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.reasons import Why
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.events import Actor, Ruled
from biorig.method.foresight import foresee
from biorig.method.outdated import refuse_if_outdated
from biorig.method.status import Status
from biorig.method.verdict.effects import consequences, effect


@dataclass(frozen=True)
class Forecast:
    """What a ruling would do, as the results stand."""

    effect: str
    consequences: list[str]
    verdicts: str  # for `ForeseenRule`
    is_good_for_toe: bool | None  # the product's verdict after it


def forecast(stored: StoredEvaluation, point: str, upheld: bool, by: Actor) -> Forecast:
    """Returns what that ruling would do, and writes nothing. Raises NotAllowed if it is refused."""
    with stored.loaded() as loaded:
        (before, after), ids = foresee(loaded.evaluation, point, upheld, by), loaded.ids
    if not (asked := before.point(point)):
        raise Outdated("what raised that point has gone since")
    told = [with_ids(each, ids) for each in consequences(before, after, point, is_done=False)]
    return Forecast(effect(asked, upheld), told, _verdicts(after, point), after.is_good_for_toe)


@dataclass(frozen=True)
class ForeseenRule(Rule):
    """A ruling that is refused unless it still leads to the verdicts of its forecast."""

    verdicts: str

    def event(self, loaded: Loaded, why: Why) -> Ruled:
        ruling = super().event(loaded, why)
        refuse_if_outdated(loaded.evaluation, ruling.by, why.seen, ruling)
        _, after = foresee(loaded.evaluation, self.point, self.upheld, ruling.by)
        if _verdicts(after, self.point) != self.verdicts:
            raise Outdated("this ruling would now lead to another verdict")
        return ruling


def _verdicts(status: Status, point: str) -> str:
    """Returns the product's verdict, and that of the point's TEST."""
    own = status.point(point)
    of_test = (test.verdict for test in status.tests if own and test.id == own.test)
    return " ".join([status.verdict, *of_test])
