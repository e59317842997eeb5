"""What the fold remembers of results that may have gone against the TOE, and are not counted."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from biorig.method.events import Place, WorkLogged
from biorig.method.state.trial import NEW_TRIAL, Trial
from biorig.method.vocabulary import Doubted

TrialKey = tuple[str, str, int]  # a SETTING, a SUBJECT and the TRIAL's number
Sign = Literal["wrong", "error", "fault"]  # an interrupted VOID may hide anything, so is "wrong"
Going = Literal["withdrawn", "lost", "ended"]  # lost by the TOE; removed at the evaluation's end


class Origin(NamedTuple):
    """An event that made something doubtful, and how."""

    kind: Doubted
    seq: int


@dataclass
class Doubtful:
    """All that makes one TRIAL doubtful."""

    claim: str | None
    origins: dict[Origin, None] = field(default_factory=dict)  # a set that keeps its order
    attempts: Trial = NEW_TRIAL  # those that it would also have
    is_against_toe: bool = False
    is_error: bool = False
    is_unseen: bool = False  # nobody saw the TRIAL in doubt, so it may have failed in every way


class Overruling(NamedTuple):
    """An OPERATOR's ruling in the TOE's favour, against the TOE's own answer."""

    seq: int
    place: Place
    names: tuple[str, str]  # who ruled, and who recorded it


@dataclass
class EnrolmentTries:
    """A SUBJECT's tries at its first enrolment that came to nothing."""

    seq: int = 0  # of the last
    failed: int = 0  # withdrawn ones too
    void: int = 0
    tests: set[str] = field(default_factory=set)  # in which it had a seat at the time
    were_too_many: bool = False  # it enrolled, but only after all that it was allowed


@dataclass
class ReferenceHistory:
    """What went badly on a SUBJECT's reference, and when it first went from the TOE after that.

    Each later TRIAL on it is doubtful or, if it went at the end, each that had been left out.
    """

    signs: set[Sign] = field(default_factory=set)
    gone: dict[Going, Origin] = field(default_factory=dict)


class Doubts:
    def __init__(self) -> None:
        self.trials: dict[str, dict[TrialKey, Doubtful]] = defaultdict(dict)  # by TEST
        self.overrulings: dict[str, list[Overruling]] = defaultdict(list)  # by TEST
        self.tries: dict[str, EnrolmentTries] = defaultdict(EnrolmentTries)  # by SUBJECT
        # When each person first had an ERROR, a VOID or a result against the TOE.
        self.troubled_since: dict[str, int] = {}
        self.references: dict[str, ReferenceHistory] = defaultdict(ReferenceHistory)  # by SUBJECT
        # SUBJECTs who were seated before a reserve in trouble. All their TRIALs are doubtful.
        self.picked: dict[tuple[str, str], Origin] = {}  # by TEST and SUBJECT
        self.passed_over: set[tuple[str, str]] = set()  # the reserves that those were put before
        # Blocks of which a result was withdrawn when the TEST's bound was known, and when.
        self.thinned: dict[tuple[str, str, str], int] = {}
        # Successes outside the plan that were set aside, by the seq of their work or decision.
        self.taken_back: dict[int, WorkLogged] = {}
        self.overruled_exploration: dict[int, Overruling] = {}
        self.worked_since: dict[str, int] = {}  # when an attack of each species first worked
        self.rated_beyond: dict[str, int] = {}  # when each TEST was last taken out of potential
        self.restorings: list[int] = []
        self.last_finding = 0  # the seq of the last ATTEMPT, ruling or count of scores

    def add(self, place: Place, origin: Origin) -> Doubtful:
        """Notes a TRIAL as doubtful, and returns its record."""
        key = place.setting, place.subject, place.trial
        doubtful = self.trials[place.test].setdefault(key, Doubtful(place.claim))
        doubtful.origins[origin] = None
        return doubtful
