"""Makes one ATTEMPT, from its cue for the presenter to the one event that it ends in."""

import asyncio
import math
from collections.abc import Collection, Mapping, Sequence
from time import perf_counter
from typing import Any, cast

from msgspec.structs import replace

from biorig.errors import BiorigError
from biorig.method.events import (
    AcceptedUnasked,
    Attempt,
    Decided,
    Dropped,
    Intent,
    Part,
    Place,
    Storing,
)
from biorig.method.state.evaluation import EvaluationState
from biorig.method.vocabulary import Offering, Outcome, Role
from biorig.plugin import (
    TIME_OUT,
    AcceptsUnasked,
    BenchFault,
    Cue,
    Decision,
    Enrolled,
    Pause,
    Sample,
    Undecided,
)
from biorig.plugin.adapter import perform
from biorig.plugin.request import Task
from biorig.plugin.results import checked_reference
from biorig.plugin.sample import StreamedSample, checked_sample
from biorig.runner.attachments import Attachments, WitnessShots, let_go
from biorig.runner.bench import Bench, describe
from biorig.runner.recorder import Recorder, now
from biorig.runner.watchdog import Interrupted, TimedOut


class AttemptStep:
    """One ATTEMPT while it is made. It is also the Request that the adapter gets."""

    def __init__(
        self, bench: Bench, recorder: Recorder, attachments: Attachments, intent: Intent, cue: Cue
    ) -> None:
        evaluation, place = recorder.evaluation, intent.place
        self.task: Task = "detect"
        self.reference: str | None = None
        if cue.kind.needs_reference:
            self.task = "enrol" if place.role is Role.ENROLMENT else "verify"
            self.reference = evaluation.enrolments.held.get(place.claim or place.subject)
        self.cue = cue
        self.pseudonym = place.subject
        self.template = attachments.templates.get(self.reference or "")
        self.answered = evaluation.answered
        self.failure: Exception | None = None  # of the bench, for the run to act on
        self.must_reopen = False  # it has a result, but leaves a device in doubt
        self._bench = bench
        self._recorder = recorder
        self._attachments = attachments
        self._place = place
        self._sample: Sample | StreamedSample | None = None
        self._parts: list[Part] = []
        self._note: tuple[str, str | None] | None = None
        self._witness_shots: WitnessShots | None = None
        self._intent = intent
        self._started_at = intent.at
        self._asked_at: float | None = None
        self._decided_at: float | None = None  # where the adapter went on after the decision
        self._deducted_s = 0.0
        self._is_toes_turn = False
        self._is_over = False
        self._writing: asyncio.Task[None] | None = None

    @property
    def references(self) -> Collection[str]:
        return self._recorder.evaluation.enrolments.held.values()

    async def make(self) -> Attempt | Dropped:
        """Makes the ATTEMPT and notes how it ended, for the caller to commit."""
        trace, attachments = self._bench.adapter.trace, self._attachments
        trace.take()  # what came before is no part of it
        began = perf_counter()
        try:
            ending = await self._ending()
            if isinstance(ending, Attempt) and self._note:
                ending = replace(ending, note=self._recorder.notebook.write(*self._note))
            if isinstance(ending, Attempt) and (lines := trace.take(self._asked_at or began)):
                ending = replace(ending, trace=attachments.trace(lines))
            self._recorder.note(ending)
            if isinstance(ending, Attempt):
                await self._keep_pictures(ending)
            return ending
        finally:
            if self._witness_shots:
                self._witness_shots.cancel()

    async def _keep_pictures(self, attempt: Attempt) -> None:
        bench, attachments, seq = self._bench, self._attachments, self._recorder.evaluation.seq
        if self._sample:
            attachments.sample(seq, attempt, self._sample)
        if shots := self._witness_shots:
            await self._recorder.commit(hurried=True)  # the result does not wait for a camera
            picture = await shots.last_picture(bench.watchdog, bench.device_timeout_s)
            attachments.picture("witness", seq, attempt.place, picture)
            self.must_reopen |= shots.has_failed

    async def _ending(self) -> Attempt | Dropped:
        bench = self._bench
        try:
            return await bench.watchdog.call(self._exchange(), bench.adapter.options.timeout_s)
        except TimedOut as silence:
            self._is_over = True
            return await self._after_time_out(silence)
        except BiorigError as failure:
            return self._void(failure)
        finally:
            self._is_over = True
            if self._writing:
                await self._writing  # a failed write stops the run, whatever the adapter did

    async def lift(self) -> None:
        self._hand_to_bench()
        await self._bench.presenter.lift()

    async def present(self) -> None:
        self._hand_to_bench()
        if self._asked_at is None:
            self._started_at, self._asked_at = now(), perf_counter()
            if self.cue.species and self._bench.witness:
                self._witness_shots = WitnessShots(self._bench.witness)
        await self._bench.presenter.present(self.cue)
        self._is_toes_turn = True
        self._bench.watchdog.allow(self._bench.adapter.options.timeout_s)

    async def storing(self, reference: str) -> None:
        await self._journal(Storing(now(), checked_reference(reference)))

    async def decided(self, decision: Decision) -> None:
        self._decided_at = self._decided_at or perf_counter()
        await self._journal(Decided(now(), self._with_decision(decision)))

    async def _journal(self, event: Storing | Decided | AcceptedUnasked) -> None:
        self._hand_to_bench()
        self._recorder.note(event)
        self._writing = asyncio.create_task(self._recorder.commit(hurried=True))
        await asyncio.shield(self._writing)

    def deduct(self, seconds: float) -> None:
        self._deducted_s += max(_number(seconds) or 0, 0)

    def keep(self, sample: Sample | StreamedSample) -> None:
        if sample is not self._sample:
            let_go(self._sample)
        self._sample = sample if isinstance(sample, StreamedSample) else checked_sample(sample)

    def keep_part(self, part: Part) -> None:
        self._parts.append(_checked_part(part))

    def keep_note(self, text: str, transaction: str | None = None) -> None:
        self._note = str(text), None if transaction is None else str(transaction)

    def reopen_afterwards(self) -> None:
        self.must_reopen = True

    def _hand_to_bench(self) -> None:
        """Ends the TOE's turn, so that a time-out from here on is not its ERROR."""
        task = asyncio.current_task()
        if self._is_over or (task and task.cancelling()):  # the adapter ignored its time-out
            raise BenchFault("this ATTEMPT is over")
        self._is_toes_turn = False

    async def _exchange(self) -> Attempt:
        adapter, control = self._bench.adapter, self._bench.control
        await self.lift()
        await adapter.arm(self)
        if self._bench.accepts_unasked:
            await self._ask_about_accepts()
        if control.stopping.is_set():
            raise Interrupted(control.reason)
        await self.present()
        match await perform(adapter, self):
            case Decision() as decision:
                return self._with_decision(decision)
            case Enrolled(reference, template, parts):
                return self._enrolled(checked_reference(reference), template, parts)
            case Undecided(reason, parts):
                return self._event(Outcome.ERROR, parts, reason=describe(reason))

    async def _ask_about_accepts(self) -> None:
        evaluation, adapter = self._recorder.evaluation, cast(AcceptsUnasked, self._bench.adapter)
        has_accepted = await adapter.has_accepted(evaluation.unasked.one_is_explained)
        if has_accepted and (place := evaluation.suspect):
            await self._journal(AcceptedUnasked(now(), place))

    def _with_decision(self, decision: Decision) -> Attempt:
        accepted = bool(decision.accepted)
        false_match = accepted and bool(decision.as_somebody_else)
        reason = "accepted as somebody else" if false_match else decision.note
        return self._event(
            self.cue.kind.outcome(accepted, false_match),
            decision.parts,
            score=_number(decision.score),
            reason=describe(reason) if reason else None,
            attack_detected=bool(decision.attack_detected),
            false_match=false_match,
            transaction=describe(decision.transaction) if decision.transaction else None,
        )

    def _enrolled(self, reference: str, template: bytes | None, parts: Sequence[Part]) -> Attempt:
        if self._recorder.evaluation.enrolments.is_held(reference):
            raise BenchFault("the adapter gave two SUBJECTs one reference")
        if template is not None and not self._is_over:
            self._attachments.template(self.pseudonym, reference, bytes(template))
        return self._event(Outcome.MATCH, parts, reference=reference)

    async def _after_time_out(self, silence: TimedOut) -> Attempt | Dropped:
        """Returns an ERROR if the TOE had its turn and passes the health check, or else a VOID."""
        if self._asked_at is None:
            return self._void(BenchFault("the bench was not ready in time; is the sensor clear?"))
        if not self._is_toes_turn:
            return self._void(silence)
        timed_out = self._event(Outcome.ERROR, self._parts, reason=TIME_OUT)
        try:
            await self._bench.check()
        except Pause as pause:
            return self._void(pause)
        except BiorigError as error:
            return self._void(
                BenchFault(f"a time-out, then a failed health check: {describe(error)}")
            )
        return timed_out

    def _void(self, failure: Exception) -> Attempt | Dropped:
        """Returns how an ATTEMPT ends whose bench has failed: VOID, unless it was decided."""
        self.failure = failure
        if decided := self._recorder.evaluation.decided:
            return replace(decided, at=now())
        asked, paused = self._asked_at is not None, isinstance(failure, Pause)
        if paused and not asked:
            return Dropped(now())
        return self._event(
            Outcome.VOID, self._parts, reason=describe(failure), asked=asked, interrupted=paused
        )

    def _event(self, result: Outcome, parts: Sequence[Part], **details: Any) -> Attempt:
        ended_at = self._decided_at or perf_counter()
        seconds = 0.0 if self._asked_at is None else ended_at - self._asked_at
        duration_ms = round(1000 * max(seconds - self._deducted_s, 0.0), 3)
        details |= {"artefact": self._intent.artefact, "attacker": self._intent.attacker}
        if reason := details.get("reason"):
            details["reason"] = self._bench.for_the_journal(reason)
        if parts:
            details["parts"] = tuple(map(_checked_part, parts))
        return Attempt(now(), self._place, result, self._started_at, duration_ms, **details)


def _checked_part(part: Part) -> Part:
    """Returns a part in plain types: an event that cannot be read back would end the journal."""
    modality, result = describe(part.modality), Outcome(part.outcome)
    return Part(modality, result, _number(part.score), _number(part.quality))


def _number(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def cue_for(
    evaluation: EvaluationState, place: Place, ids: Mapping[str, str], artefact: str | None = None
) -> Cue:
    """Returns the cue for a place. `ids` gives the crew id of each pseudonym."""
    progress = evaluation.tests[place.test]
    test, setting = progress.test, progress.settings[place.setting].setting
    species, instructions = None, ""
    offered = dict.fromkeys(evaluation.created.traits.modalities, Offering.GENUINE)
    max_trials, max_attempts = test.min_trials, test.max_attempts
    if test.kind.is_attack and place.role.is_judged:
        species = setting.species_name
        offered = {modality: setting.offerings[modality] for modality in offered}
    if place.role is Role.TRIAL:
        instructions, max_trials = setting.instructions, evaluation.block(place).planned
    elif place.role is Role.EXPLORATION:
        max_trials, max_attempts = place.trial, 1
    elif place.role is Role.CONTROL:
        max_trials = max(2 * test.controls, place.trial)
    elif place.role is Role.PRACTICE:
        instructions = "" if test.kind.is_attack else setting.instructions
        max_trials, max_attempts = place.trial, 1
    else:
        max_trials, max_attempts = place.trial, evaluation.profile.enrolment_attempts(test)

    subject, claim = ids[place.subject], place.claim and ids[place.claim]
    return Cue(
        replace(place, subject=subject, claim=claim),
        test.kind.in_role(place.role).presentation,
        evaluation.profile.modality,
        species,
        instructions,
        max_trials,
        max_attempts,
        evaluation.voids.get(place, 0),
        artefact and ids.get(artefact, artefact),
        offered,
    )
