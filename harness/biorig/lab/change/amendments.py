"""The changes that are one event each, with who made it and why."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from biorig.errors import Argument, BadInput, NotAllowed, concerning
from biorig.lab.change.submit import Amendment, Change
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.pseudonyms import one_of
from biorig.lab.core.reasons import Why
from biorig.lab.core.species import subject_named
from biorig.lab.core.stored import attempt_at
from biorig.method import events
from biorig.method.authority import listed_by
from biorig.method.outdated import refuse_if_outdated
from biorig.method.plan.top_up import propose
from biorig.method.vocabulary import Cause, Consent
from biorig.runner.control import ON_REQUEST
from biorig.runner.recorder import now
from biorig.store.journal.inbox import Request

MAX_TOP_UP = 10**7


class _OneEvent(Amendment[None]):
    @abstractmethod
    def event(self, loaded: Loaded, why: Why) -> Request: ...

    def draft(self, loaded: Loaded, why: Why) -> tuple[Sequence[Request], None]:
        return [self.event(loaded, why)], None


@dataclass(frozen=True)
class Withdraw(_OneEvent):
    """Makes the ATTEMPT with that seq VOID, so that it is made again."""

    seq: int

    def event(self, loaded: Loaded, why: Why) -> Request:
        attempt = attempt_at(loaded.journal, self.seq)
        return events.Withdrawn(now(), **why.stamp(loaded.notebook), seq=self.seq, attempt=attempt)


@dataclass(frozen=True)
class Skip(_OneEvent):
    """Leaves out what is still due in a TEST or a SETTING, or for some SUBJECTs or people."""

    test: str | None = None
    setting: str | None = None
    subjects: Sequence[str] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.test or self.subjects) or (self.setting and not self.test):
            where = Argument("test"), ", perhaps with ", Argument("setting")
            raise BadInput("say what to skip: ", *where, ", or ", Argument("subjects"), ", or both")

    def event(self, loaded: Loaded, why: Why) -> Request:
        test, setting = self.test, None
        if test is not None and test not in loaded.evaluation.technology:
            test, setting = _place(loaded, test, self.setting)
        with concerning("subjects"):
            subjects = tuple(s for name in self.subjects for s in loaded.pseudonyms.subjects(name))
        stamp = why.stamp(loaded.notebook)
        return events.Skipped(now(), **stamp, test=test, setting=setting, subjects=subjects)


@dataclass(frozen=True)
class TopUp(_OneEvent):
    """Adds the TRIALs that a TEST lacks: by default for those who fell short, then for reserves."""

    test: str
    setting: str | None = None
    subject: str | None = None
    trials: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.trials is not None and not (self.setting and 0 < self.trials <= MAX_TOP_UP):
            cure = "give a number from 1 up, and the ", Argument("setting"), " that gets them"
            raise BadInput(*cure, field="trials")

    def event(self, loaded: Loaded, why: Why) -> Request:
        test, setting = _place(loaded, self.test, self.setting)
        subject = subject_named(loaded.pseudonyms, self.subject) if self.subject else None
        evaluation = loaded.evaluation
        extra = tuple(propose(evaluation, evaluation.tests[test], setting, subject, self.trials))
        stamp = why.stamp(loaded.notebook, Cause.SHORTFALL)
        return events.ToppedUp(now(), **stamp, test=test, extra=extra)


def _place(loaded: Loaded, test: str, setting: str | None) -> tuple[str, str | None]:
    progress = loaded.evaluation.tests[one_of("TEST", test, loaded.evaluation.tests)]
    return progress.test.id, one_of("SETTING", setting, progress.settings) if setting else None


@dataclass(frozen=True)
class Rule(_OneEvent):
    """Rules on the open point with that id: it is upheld, or else accepted."""

    point: str
    upheld: bool

    def event(self, loaded: Loaded, why: Why) -> events.Ruled:
        stamp = why.stamp(loaded.notebook, Cause.ASSESSMENT)
        covers = listed_by(loaded.evaluation, self.point)
        return events.Ruled(now(), **stamp, point=self.point, upheld=self.upheld, covers=covers)


@dataclass(frozen=True)
class WithdrawConsent(_OneEvent):
    """Takes a person out for good. Their results stay; their references go at the next sitting."""

    person: str

    def event(self, loaded: Loaded, why: Why) -> Request:
        person = loaded.pseudonyms.person(self.person)
        stamp = why.stamp(loaded.notebook, Cause.REQUEST)
        return events.Consented(now(), **stamp, person=person, consent=Consent.WITHDRAWN)


@dataclass(frozen=True)
class Pause(_OneEvent):
    """Pauses the sitting that is running, once its ATTEMPT has ended."""

    def event(self, loaded: Loaded, why: Why) -> Request:
        if why.reason is None and why.cause is None:
            return events.Paused(now(), why.actor, ON_REQUEST)
        return events.Paused(now(), **why.stamp(loaded.notebook, needs_reason=False))


@dataclass(frozen=True)
class Abort(Change[None]):
    """Ends the evaluation for good. Its references stay on the TOE until a sitting removes them."""

    def stage(self, loaded: Loaded, why: Why) -> None:
        evaluation = loaded.evaluation
        if evaluation.has_ended:
            raise NotAllowed(f"{loaded.journal.id!r} is already {evaluation.state}")
        refuse_if_outdated(evaluation, why.actor, why.seen)
        loaded.recorder.note(events.Aborted(now(), **why.stamp(loaded.notebook)))
