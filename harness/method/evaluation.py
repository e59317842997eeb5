"""The state of an evaluation: its events, folded one by one."""

from collections import Counter
from datetime import datetime

from harness.errors import UnsoundJournal
from harness.method import events
from harness.method.enrolment import Enrolments
from harness.method.events import Attempt, Event, Place
from harness.method.profile import Profile
from harness.method.progress import TestProgress
from harness.method.words import Outcome, Presentation, Role, State


class Evaluation:
    def __init__(self, created: events.Created) -> None:
        self.created = created
        self.profile = Profile.model_validate(created.profile)
        self.tests = {test.id: TestProgress(test, created.crew) for test in self.profile.run_order}
        self.enrolments = Enrolments(created.crew)
        self.seq = 1  # of the last event
        self.updated_at: datetime = created.at
        self.state = State.READY
        self.state_reason: str | None = None
        self.simulated = created.traits.simulated
        self.identity: dict[str, str] | None = None  # the TOE's, when it was first opened
        self.intent: events.Intent | None = None  # an ATTEMPT that has begun and not ended
        self.voids: Counter[Place] = Counter()  # at places that are still due
        self.void_attacks: dict[int, Place] = {}  # by seq: nobody knows if these got through
        self.answered = 0  # presentations that the device decided or failed on, enrolment apart
        self.trials_done = 0
        self.trials_planned = sum(test.required for test in self.profile.test)

    @property
    def has_ended(self) -> bool:
        return self.state is State.FINISHED or self.state is State.ABORTED

    def apply(self, event: Event) -> None:
        """Takes the next event, or refuses one that the method does not allow here."""
        if isinstance(event, Attempt):
            self._end_attempt(event)
        elif isinstance(event, events.Intent):
            self._require(not self.intent, "begins an ATTEMPT before the last one ended")
            self._require(self._is_due(event.place), "begins an ATTEMPT that is not due")
            self.intent = event
        else:
            self._apply_other(event)
        self.seq += 1
        self.updated_at = event.at

    def _require(self, condition: bool, otherwise: str) -> None:
        if not condition:
            raise UnsoundJournal(f"event {self.seq + 1} {otherwise}")

    def _is_due(self, place: Place) -> bool:
        progress, enrolments = self.tests.get(place.test), self.enrolments
        if self.state is not State.RUNNING or not progress:
            return False
        if place.role is Role.ENROLMENT:
            return (
                place.subject in enrolments.person
                and place.subject not in enrolments.held
                and place.subject not in enrolments.failed
                and (place.trial, place.attempt) == enrolments.due(place.subject)
            )
        if place.setting not in progress.settings or place.subject not in progress.panel.seat_of:
            return False
        block = progress.settings[place.setting].block(place.subject)
        return (
            not block.done
            and (place.role, place.trial, place.attempt) == block.due()
            and (place.claim or place.subject) in enrolments.held
            and bool(place.claim) == (progress.test.kind is Presentation.NON_MATED)
        )

    def _end_attempt(self, attempt: Attempt) -> None:
        place = attempt.place
        intended = self.intent is not None and self.intent.place == place
        self._require(intended, "ends an ATTEMPT that was not begun")
        self.intent = None
        progress = self.tests[place.test]
        if attempt.outcome is Outcome.VOID:
            self.voids[place] += 1
            if attempt.asked and place.role is Role.TRIAL and progress.test.phase == 3:
                self.void_attacks[self.seq + 1] = place
        elif self.voids:
            self.voids.pop(place, None)

        if place.role is not Role.ENROLMENT:
            self.answered += attempt.asked and not attempt.interrupted
            self.trials_done += progress.record(attempt)
            return
        self.enrolments.record(attempt, self.profile.enrolment_attempts(progress.test))
        if place.subject in self.enrolments.failed:
            for each in self.tests.values():
                each.replace(place.subject, self.enrolments)

    def _apply_other(self, event: Event) -> None:
        match event:
            case events.Started():
                self.enrolments.stuck = False
                self._enter(State.RUNNING)
            case events.Opened():
                self.simulated |= event.simulated
                if self.identity is None:
                    self.identity = event.identity
            case events.Storing() | events.Removing() | events.Removed():
                self._track_reference(event)
            case events.Kept():
                pass
            case events.Dropped():
                self._require(self.intent is not None, "drops an ATTEMPT that was not begun")
                self.intent = None
            case events.Paused():
                self._enter(State.PAUSED, event.reason)
            case events.Aborted():
                self._enter(State.ABORTED, event.reason)
            case events.Finished():
                due = any(progress.due() for progress in self.tests.values())
                self._require(not due, "finishes with TRIALs still due")
                self._enter(State.FINISHED)
            case _:
                self._require(False, "creates the evaluation a second time")

    def _track_reference(self, event: events.Storing | events.Removing | events.Removed) -> None:
        if isinstance(event, events.Storing):
            self.enrolments.strays.append(event.reference)
            return
        self._require(self.enrolments.is_ours(event.reference), "removes what is not ours")
        if isinstance(event, events.Removing):
            self.enrolments.release(event.reference)
        else:
            self.enrolments.remove(event.reference)

    def _enter(self, state: State, reason: str | None = None) -> None:
        if not self.has_ended:  # later sittings only remove references
            self.state, self.state_reason = state, reason
