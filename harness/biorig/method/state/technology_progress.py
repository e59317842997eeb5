"""How far a technology TEST has come."""

from typing import NamedTuple

from biorig.method.events import Counted, Prepared, Scored
from biorig.method.profile.technology_test import TechnologyTest


class Result(NamedTuple):
    """One counting of a TEST."""

    seq: int  # of the `counted` event
    prepared: Prepared
    counted: Counted


class TechnologyProgress:
    def __init__(self, test: TechnologyTest) -> None:
        self.test = test
        self.prepared: Prepared | None = None
        self.scored: dict[int, tuple[int, Scored]] = {}  # each block's event, with its seq
        self.counted: Counted | None = None  # None again when its samples have changed
        self.results: list[Result] = []  # every counting, which people may have seen
        self.skipped = False

    @property
    def is_finished(self) -> bool:
        return self.skipped or self.counted is not None

    @property
    def superseded(self) -> list[Result]:
        """The countings of samples that have changed since."""
        return self.results[:-1] if self.counted else self.results
