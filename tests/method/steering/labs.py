"""One evaluation and all its commands: in memory for many games, or through a real store."""

import asyncio
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from functools import wraps
from pathlib import Path
from typing import ClassVar, NamedTuple

from biorig import Explore, Review, Why
from biorig.errors import BadInput, NotAllowed
from biorig.method import events
from biorig.method.authority import admit, listed_by
from biorig.method.events import Place
from biorig.method.fold.apply import apply
from biorig.method.plan import exploration, top_up
from biorig.method.plan.next_step import Computation, Planner, Removal
from biorig.method.state.evaluation import EvaluationState
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import RULES, Cause, Consent, Level, Outcome, Role, Ruling, Staff
from biorig.plugin import (
    Adapter,
    BenchFault,
    Decision,
    Detection,
    DetectsAttacks,
    Enrolled,
    Enrols,
    Pause,
    Undecided,
    Verifies,
)
from tests.support.lab import LabFolder, open_lab

NOW = datetime(2027, 1, 4, tzinfo=UTC)
TESTER = events.Actor("Tess", Staff.TESTER)
EVALUATOR = events.Actor("Eve", Staff.EVALUATOR)
OPERATOR = events.Actor("Otto", Staff.OPERATOR)
# What a tester can do to an ATTEMPT whose result they have seen.
CTRL_C, KILL, UNPLUG = MISHAPS = "ctrl-c", "kill", "unplug"


class Made(NamedTuple):
    seq: int
    place: Place
    outcome: Outcome


def refusable(command):
    """Makes a command return whether it was taken."""

    @wraps(command)
    def tried(*arguments, **options):
        try:
            if asyncio.iscoroutine(done := command(*arguments, **options)):
                asyncio.run(done)
        except (NotAllowed, BadInput):
            return False
        return True

    return tried


class InMemory:
    """`crew` maps each SUBJECT to its person. A `hand` gives each outcome, or a mishap."""

    def __init__(self, profile, crew, level="basic", holds_one=False, scores=None, **traits):
        members = tuple(events.Member(*each) for each in crew.items())
        traits = events.Traits(holds_one=holds_one, **traits)
        created = events.Created(
            NOW, TESTER, "e", Level(level), profile, {"name": "x"}, {}, traits, members
        )
        self.journal, self.live, self._scores = [created], EvaluationState(created), scores

    def close(self):
        """The state that was kept up all along must be that of a fresh fold."""
        assert judge(self._folded(self.journal), intervals=True) == judge(self.live, intervals=True)

    def _folded(self, journal):
        evaluation = EvaluationState(journal[0])
        for event in journal[1:]:
            apply(evaluation, event)
        return evaluation

    def _note(self, event):
        apply(self.live, event)
        self.journal.append(event)

    def _amend(self, kind, by, *fields):
        admit(self.live, event := kind(NOW, by, events.Reason(Cause.OTHER), *fields))
        self.journal.append(event)

    def status(self):
        return judge(self.live)

    def attempts(self):
        gone = {each.seq for each in self.journal if isinstance(each, events.Withdrawn)}
        return [
            Made(seq, each.place, Outcome.VOID if seq in gone else each.outcome)
            for seq, each in enumerate(self.journal, 1)
            if isinstance(each, events.Attempt)
        ]

    def visit(self, hand, present=None, practice=0):
        people = present and tuple({self.live.roster.person[s]: 0 for s in present})
        self._note(events.Started(NOW, TESTER, "1", people, practice, RULES))
        planner = Planner(self.live)
        while step := planner.next_step(NOW):
            if isinstance(step, Removal):
                self._note(events.Removed(NOW, step.reference))
            elif isinstance(step, Computation):
                for event in self._scores:
                    self._note(event)
            elif not hand.goes_on() or not self._attempt(step, hand.present(step)):
                return
        if self.live.is_complete and not self.live.has_ended:
            self._note(events.Finished(NOW, judge(self.live).verdict, {}))
            self.visit(hand, present)

    @refusable
    def explore(self, hand, test, setting, subject, presentations):
        """The hand is asked for places whose role is exploration, and for any enrolment."""
        why_not = exploration.why_not_explore(self.live, test, setting, subject)
        NotAllowed.unless(not why_not, why_not)
        aim = events.Reason(Cause.OTHER), test, setting, subject, presentations
        self._note(events.Started(NOW, TESTER, "1", rules=RULES))
        self._note(events.Exploring(NOW, TESTER, *aim))
        while step := exploration.next_step(self.live):
            if isinstance(step, Removal):
                self._note(events.Removed(NOW, step.reference))
            elif not hand.goes_on() or not self._attempt(step, hand.present(step)):
                return
        if self.live.is_complete:
            self.visit(hand)

    @refusable
    def log_work(self, by, test, setting, subject, successes, minutes=1):
        self._amend(events.WorkLogged, by, test, setting, minutes, subject, successes, successes)

    @refusable
    def take_back_work(self, by, seq):
        self._amend(events.WorkTakenBack, by, seq)

    def logged(self):
        return [seq for seq, e in enumerate(self.journal, 1) if isinstance(e, events.WorkLogged)]

    def _attempt(self, place, ending):
        outcome = Outcome.VOID if ending in MISHAPS else ending
        is_stored = place.role is Role.ENROLMENT and outcome is Outcome.MATCH
        stops = ending in (CTRL_C, KILL)
        details = {"reference": place.subject if is_stored else None, "interrupted": stops}
        if not self.live.tests[place.test].test.kind.needs_reference:
            details["attack_detected"] = outcome is Outcome.NON_MATCH
        self._note(events.Intent(NOW, place))
        self._note(events.Attempt(NOW, place, outcome, NOW, 0, **details))
        return not stops

    @refusable
    def withdraw(self, by, seq):
        self._amend(events.Withdrawn, by, seq, self.journal[seq - 1])

    @refusable
    def skip(self, by, test=None, setting=None, subject=None):
        self._amend(events.Skipped, by, test, setting, (subject,) if subject else ())

    @refusable
    def top_up(self, by, test, setting=None, subject=None, trials=None):
        NotAllowed.unless(test in self.live.tests, "it is a technology TEST")
        extra = top_up.propose(self.live, self.live.tests[test], setting, subject, trials)
        self._amend(events.ToppedUp, by, test, tuple(extra))

    @refusable
    def rule(self, by, point, upheld=False):
        self._amend(events.Ruled, by, point, upheld, listed_by(self.live, point))

    def waiting(self):
        return [*filter(self.live.is_waiting, self.live.reviews.decisions)]

    @refusable
    def review(self, by, seq, accept):
        self._amend(events.Reviewed, by, seq, by.name, Ruling.ACCEPT if accept else Ruling.REJECT)

    @refusable
    def leave(self, by, subject, erase=False):
        person = self.live.roster.person[subject]
        self._amend(events.Consented, by, person, Consent.WITHDRAWN)
        if erase:
            self._amend(events.Erased, by, person)

    @refusable
    def recruit(self, subject):
        self._amend(events.Recruited, EVALUATOR, (events.Member(subject, subject),))

    @refusable
    def group(self, sexes):
        people = {self.live.roster.person[subject]: sex for subject, sex in sexes.items()}
        self._amend(events.Grouped, EVALUATOR, {"sex": people})

    @refusable
    def revise(self, profile):
        self._amend(events.Revised, EVALUATOR, profile)

    @refusable
    def reorder(self, nesting, overlap):
        self._amend(events.Reordered, EVALUATOR, nesting, overlap)

    @refusable
    def abort(self):
        self._note(events.Aborted(NOW, TESTER, events.Reason(Cause.OTHER)))

    def back_up(self):
        return self.journal.copy()

    def restore(self, backup):
        """Whoever has left since has left there too."""
        left = (events.Consented, events.Erased)
        since = [each for each in self.journal if isinstance(each, left) and each not in backup]
        self.journal, self.live = backup.copy(), self._folded(backup)
        self._amend(events.Restored, EVALUATOR)
        for event in (each for each in since if each.person in self.live.roster.rank):
            self._note(event)


class _Killed(BaseException):
    """Nothing in biorig catches it, so the ATTEMPT's intent is left open as by a kill."""


class Played(Adapter, Enrols, Verifies, DetectsAttacks):
    """A TOE whose answers, and whose mishaps, come from the game."""

    simulated = True
    hand: ClassVar = None

    async def check(self):
        pass

    async def arm(self, request):
        if not self.hand.goes_on():
            raise Pause("that is all for today")

    async def enrol(self, request):
        is_enrolled = self._outcome(request) is Outcome.MATCH
        return Enrolled(request.pseudonym) if is_enrolled else Undecided("poor")

    async def verify(self, request):
        outcome = self._outcome(request)
        return Undecided("poor") if outcome is Outcome.ERROR else Decision(outcome is Outcome.MATCH)

    async def detect(self, request):
        found = await self.verify(request)
        return Detection(bona_fide=found.accepted) if isinstance(found, Decision) else found

    def _outcome(self, request):
        if (ending := self.hand.present(request.cue.place)) in MISHAPS:
            raise {CTRL_C: Pause, KILL: _Killed, UNPLUG: BenchFault}[ending](ending)
        return ending

    async def remove(self, reference, template):
        return True


def _why(by):
    return Why("it was needed", by.name, by.role)


class Stored:
    """The same, by the use cases behind the commands: with files, the runner and a database."""

    def __init__(self, profile, crew, level="basic", holds_one=False, scores=None):
        self._folder = tempfile.TemporaryDirectory()
        self._lab, self._copies = LabFolder(self._folder.name), 0
        self._files = {"profile": profile, "crew": dict(crew), "level": level, "order": {}}
        self._keys, self._erased = Path(self._folder.name, "keys"), set()
        self._write(self._files)

    def close(self):
        self._folder.cleanup()

    def _write(self, files):
        rows = (f"{s},{person}" for s, person in files["crew"].items() if s not in self._erased)
        crew = "\n".join(["id,person", *rows])
        self._lab.write(**files | {"crew": crew}, bench={"adapter": "played"})

    def status(self):
        return self._lab.status()

    def attempts(self):
        return [
            Made(
                a.seq,
                Place(a.test, a.setting, a.subject, a.role, a.trial, a.attempt, a.claim),
                a.outcome,
            )
            for a in self._lab.evaluation.attempts()
        ]

    @refusable
    async def visit(self, hand, present=None, practice=0):
        Played.hand = hand
        with suppress(_Killed):
            await self._lab.run(by=TESTER.name, present=present, practice=practice)

    @refusable
    async def explore(self, hand, test, setting, subject, presentations):
        Played.hand, aim = hand, Explore(setting, subject, "an angle", presentations, test)
        with suppress(_Killed):
            await self._lab.run(by=TESTER.name, explore=aim)

    @refusable
    def log_work(self, by, test, setting, subject, successes, minutes=1):
        tried = {"presentations": successes, "successes": successes, "minutes": minutes}
        return self._lab.do(
            "log_work", _why(by), test=test, species=setting, subject=subject, **tried
        )

    @refusable
    def take_back_work(self, by, seq):
        return self._lab.do("take_back_work", _why(by), seq=seq)

    def logged(self):
        return [each.seq for each in self._lab.evaluation.exploration() if each.minutes]

    @refusable
    def withdraw(self, by, seq):
        return self._lab.withdraw(_why(by), seq=seq)

    @refusable
    def skip(self, by, test=None, setting=None, subject=None):
        subjects = [subject] if subject else []
        return self._lab.do("skip", _why(by), test=test, setting=setting, subjects=subjects)

    @refusable
    def top_up(self, by, test, setting=None, subject=None, trials=None):
        where = {"test": test, "setting": setting, "subject": subject}
        return self._lab.do("top_up", _why(by), **where, trials=trials)

    @refusable
    def rule(self, by, point, upheld=False):
        return self._lab.do("rule", _why(by), point=point, upheld=upheld)

    def waiting(self):
        tickets = {case.ticket for case in self._lab.evaluation.queue()}
        return [a.seq for a in self._lab.attempts() if a.ticket in tickets]

    @refusable
    def review(self, by, seq, accept):
        (ticket,) = (a.ticket for a in self._lab.attempts() if a.seq == seq)
        ruling = "accept" if accept else "reject"
        return self._lab.evaluation.submit(
            Review(case=ticket, ruling=ruling), Why(by=by.name, role=by.role)
        )

    @refusable
    async def leave(self, by, subject, erase=False):
        await self._lab.do("withdraw_consent", _why(by), person=subject)
        if erase:
            await self._lab.with_file.erase(subject, _why(by))
            crew = self._files["crew"]
            self._erased |= {each for each in crew if crew[each] == crew[subject]}
            self._write(self._files)

    async def _amend(self, add=(), **changes):
        self._write(self._files | changes)
        try:
            await self._lab.amend(_why(EVALUATOR), add=add)
            self._files = self._files | changes
        finally:
            self._write(self._files)

    @refusable
    def recruit(self, subject):
        return self._amend([subject], crew=self._files["crew"] | {subject: subject})

    @refusable
    def revise(self, profile):
        return self._amend(profile=profile)

    @refusable
    def reorder(self, nesting, overlap):
        order = {"nesting": str(nesting), "overlap_phases": overlap, "justification": "visits"}
        return self._amend(order=order)

    @refusable
    def abort(self):
        return self._lab.with_file.abort(Why("enough", by=TESTER.name))

    def _new(self, name):
        self._copies += 1
        return self._lab.folder / f"{name}-{self._copies}"

    def back_up(self):
        open_lab(self._lab.store).backup((out := self._new("backup")), keys=self._keys)
        return out, self._files

    def restore(self, backup):
        file, self._files = backup
        self._lab.store = self._new("store")
        open_lab(self._lab.store).restore(file, _why(EVALUATOR), keys=self._keys)
        self._write(self._files)
