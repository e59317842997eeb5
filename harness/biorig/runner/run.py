"""One sitting: from wherever the journal stands, until the end or a pause."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from typing import Any, TypeVar, TypeVarTuple

from biorig.errors import BiorigError, without_hints
from biorig.method import events
from biorig.method.events import Attempt, Place
from biorig.method.plan import exploration
from biorig.method.plan.next_step import (
    Computation,
    Measurement,
    Planner,
    Removal,
    Step,
    artefact_for,
)
from biorig.method.plan.outstanding import why_nothing_is_due
from biorig.method.status import Status
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import RULES, Cause, State
from biorig.plugin import Pause, PausedByTester, Progress, ReferenceLost, Unlocks
from biorig.plugin.adapter import RelayedAdapter
from biorig.plugin.faults import abandon, logged
from biorig.runner import stand_ins
from biorig.runner.attachments import Attachments
from biorig.runner.attempt import AttemptStep, cue_for
from biorig.runner.bench import Bench, describe
from biorig.runner.clock import ClockWatch
from biorig.runner.control import Beginning, SittingOptions
from biorig.runner.inbox import LOOK_EVERY_S, InboxReader
from biorig.runner.measurement import ConditionReader
from biorig.runner.recorder import Recorder, now
from biorig.runner.recovery import Recovery, Remover
from biorig.runner.technology.setup import TechnologySetup
from biorig.version import __version__

Args = TypeVarTuple("Args")
T = TypeVar("T")


class _Overtaken(Exception):
    """While the tester was waited for, an amendment or the clock made another step due."""


class Run:
    """The loop of one sitting. The caller holds the claims, and closes the bench."""

    def __init__(
        self,
        recorder: Recorder,
        bench: Bench,
        by: events.Actor,
        options: SittingOptions,
        technology_setup: TechnologySetup,
        ids: Mapping[str, str],
        pseudonym_of: Callable[[str], str | None],
        beginning: Beginning = Beginning.ASKED,
    ) -> None:
        self._evaluation = recorder.evaluation
        self._planner = Planner(recorder.evaluation)
        self._recorder = recorder
        self._bench = bench
        self._control = bench.control
        self._options = options
        self._technology_setup = technology_setup
        self._ids = ids
        self._by = by
        self._attacker = options.attacker or pseudonym_of(by.name) or by.name
        self._beginning = beginning
        self._attachments = Attachments(recorder)
        self._inbox = InboxReader(recorder, bench.control, bench.presenter.attended)
        self._recovery = Recovery(recorder, bench)
        self._remover = Remover(
            recorder, bench, self._attachments, self._inbox, self._recovery, ids
        )
        if options.forget_lost and beginning is not Beginning.CONTINUED:  # or new ones go too
            self._remover.allow_forgetting()
        self._meter = ConditionReader(bench, options.conditions, pseudonym_of)
        self._clock = ClockWatch()
        self._has_presented = False
        self._has_explored_enough = False

    async def drive(
        self, on_attempt: Callable[[int, Attempt], None], on_status: Callable[[Status], None]
    ) -> None:
        """Runs to the end or a pause. Raises only if the device never opens, or the store fails."""
        self._recorder.on_attempt = lambda seq, attempt: self._tell(on_attempt, seq, attempt)
        self._recorder.on_status = lambda status: self._tell(on_status, status)
        await self._abort_if_asked()  # before the device, whose failure may be the reason
        if not self._evaluation.has_ended or self._options.explore or self._next_step():
            try:
                if not self._is_continued():
                    await self._begin()
                await self._take_steps()
            except Pause as pause:
                self._clock_has_jumped()
                self._note_pause(pause)
        await self._recorder.commit()
        await self._attachments.catch_up(self._bench)
        if self._has_presented and not self._bench.presenter.attended:
            with suppress(BiorigError):  # or a robot would leave its last sample on the sensor
                await self._bench.watchdog.call(
                    self._bench.presenter.lift(), self._bench.device_timeout_s
                )

    @property
    def _is_exploring(self) -> bool:
        return self._evaluation.attendance.exploring is not None

    def _next_step(self) -> Step | None:
        if not self._evaluation.attendance.exploring:
            return self._planner.next_step(now())
        return None if self._has_explored_enough else exploration.next_step(self._evaluation)

    def _is_continued(self) -> bool:
        """Whether the journal still has this tester's sitting open, so that none need begin."""
        evaluation = self._evaluation
        return (
            self._beginning is Beginning.CONTINUED
            and evaluation.state is not State.PAUSED
            and evaluation.last_tester == self._by.act()
        )

    async def _begin(self) -> None:
        identity, options = self._bench.identity or await self._bench.open(), self._options
        started = events.Started(
            now(),
            self._by,
            __version__,
            present=None if options.present is None else tuple(options.present),
            practice=options.practice,
            rules=RULES,
            attacker=options.attacker,
            automatic=self._beginning is not Beginning.ASKED,
        )
        self._recorder.note(started)
        self._recovery.opened(identity)
        is_asked = self._beginning is Beginning.ASKED
        if (aim := options.explore) and is_asked and self._evaluation.state is not State.ABORTED:
            assert aim.test
            reason = self._recorder.notebook.reason(Cause.OTHER, aim.note)
            what = aim.test, aim.species, aim.subject, aim.presentations, aim.artefact
            self._recorder.note(events.Exploring(now(), self._by, reason, *what))

    def _note_pause(self, pause: Pause) -> None:
        """Records a pause in the name of whoever asked for it, if anybody did."""
        control = self._control
        is_asked = control.stopping.is_set() and str(pause) == control.reason
        if is_asked and control.is_stepping_aside:
            return
        by = "tester" if isinstance(pause, PausedByTester) else control.by if is_asked else None
        # The tester of a server's bench has no command line.
        parts = without_hints(pause.parts) if self._by.checked else pause.parts
        words = self._bench.for_the_journal(describe("".join(parts)))
        reason = self._reason_given() if is_asked and control.cause else words
        self._recorder.note(events.Paused(now(), self._by if isinstance(by, str) else by, reason))

    async def _abort_if_asked(self) -> None:
        if self._control.aborting:
            if not self._evaluation.has_ended:
                self._recorder.note(events.Aborted(now(), self._by, self._reason_given()))
            self._control.clear()
            await self._recorder.commit()

    def _reason_given(self) -> events.Reason:
        assert self._control.cause
        return self._recorder.notebook.reason(self._control.cause, self._control.note)

    async def _take_steps(self) -> None:
        evaluation = self._evaluation
        while True:
            await self._inbox.let_changes_in()
            self._clock_has_jumped()
            if evaluation.state is State.RUNNING:
                await self._inbox.serve()
            if not (step := self._next_step()) and evaluation.has_ended:
                return
            try:
                await self._take(step)
            except _Overtaken:
                pass
            except Pause as pause:
                is_done = isinstance(pause, PausedByTester) and self._is_exploring
                if is_done and not self._has_explored_enough:  # it may have to finish again
                    self._has_explored_enough = True
                elif not self._control.aborting:
                    raise

    def _clock_has_jumped(self) -> bool:
        if seconds := not self._evaluation.has_ended and self._clock.jump():
            self._recorder.note(events.ClockSet(now(), seconds))
        return bool(seconds)

    async def _take(self, step: Step | None) -> None:
        if self._control.aborting:
            await self._abort_if_asked()
        elif step is None and (self._evaluation.is_complete or self._is_exploring):
            await self._conclude()
        elif self._control.stopping.is_set():
            raise Pause(self._control.reason)
        elif step is None:
            raise Pause(why_nothing_is_due(self._evaluation, now()))
        elif isinstance(step, Removal):
            if await self._check_for_late_accept():
                await self._remover.remove(step.reference)
        elif isinstance(step, Measurement):
            await self._measure(step)
        elif isinstance(step, Computation):
            await self._compute(step)
        else:
            await self._attempt(step)

    async def _conclude(self) -> None:
        """Finishes an evaluation that is complete, or else pauses after its exploration."""
        if not await self._check_for_late_accept():
            return
        if not self._evaluation.is_complete:
            raise Pause(exploration.why_it_ends(self._evaluation) or "the exploration was stopped")
        await self._finish()

    async def _compute(self, step: Computation) -> None:
        from biorig.runner.technology.jobs import job_for  # with numpy

        await self._recorder.commit()
        progress = self._evaluation.technology[step.test]
        job = job_for(self._recorder, self._technology_setup, progress)
        await job.run(lambda: self._between_blocks(step))
        await self._recorder.commit()

    async def _between_blocks(self, step: Computation) -> None:
        progress = self._evaluation.technology[step.test]
        await self._inbox.serve()
        source = self._evaluation.tests.get(progress.test.samples_of or "")
        if progress.skipped or (source and not source.is_finished):
            raise _Overtaken
        if self._control.stopping.is_set():
            raise Pause(self._control.reason)

    async def _wait_for_tester(self, step: Step, prompt: Coroutine[Any, Any, T]) -> T:
        """Awaits a prompt's answer, and takes amendments meanwhile."""
        waiting = asyncio.create_task(prompt)
        try:
            while not (await asyncio.wait([waiting], timeout=LOOK_EVERY_S))[0]:
                seq, time = self._evaluation.seq, self._time_at(step)
                await self._inbox.serve()
                is_new = self._evaluation.seq != seq
                if is_new and (self._next_step() != step or self._time_at(step) != time):
                    raise _Overtaken
            return waiting.result()
        finally:
            abandon(waiting)

    def _time_at(self, step: Step) -> str:
        return exploration.time_at(self._evaluation, step) if isinstance(step, Place) else ""

    async def _measure(self, step: Measurement) -> None:
        place = step.place
        conditions = self._evaluation.tests[place.test].settings[place.setting].setting.conditions
        cue = cue_for(self._evaluation, place, self._ids)
        await self._recorder.commit()
        values, words = await self._wait_for_tester(step, self._meter.read(cue, conditions))
        note = self._recorder.notebook.write(words) if words else None
        self._recorder.note(
            events.Measured(now(), place.test, place.setting, place.subject, values, note)
        )
        self._meter.refuse_unless_allowed(cue, conditions, values)

    async def _check_for_late_accept(self) -> bool:
        """Asks whether the last impostor got through after all. False if the bench failed."""
        bench, place = self._bench, self._evaluation.suspect
        if not place or not bench.accepts_unasked or self._evaluation.has_ended:
            return True
        await self._recorder.commit(hurried=True)  # no result waits in memory for a device
        await self._recovery.ensure_open()
        try:
            if await bench.has_accepted():
                self._recorder.note(events.AcceptedUnasked(now(), place))
        except BiorigError as failure:
            await self._recovery.recover(failure)
            return False
        return True

    async def _finish(self) -> None:
        if self._bench.presenter.simulated and self._bench.presenter.plays_operator:
            for ruling in list(stand_ins.rulings(self._evaluation)):
                self._recorder.note(ruling)
        status = judge(self._evaluation)
        verdicts = {test.id: test.verdict for test in status.tests}
        self._recorder.note(events.Finished(now(), status.verdict, verdicts, RULES))
        await self._recorder.commit()

    async def _attempt(self, place: Place) -> None:
        evaluation, bench, recorder = self._evaluation, self._bench, self._recorder
        if evaluation.enrolments.stuck:
            raise Pause("a SUBJECT who enrolled before could not enrol again; resume to retry")
        await self._recovery.ensure_open()
        kind = evaluation.tests[place.test].test.kind.in_role(place.role)
        artefact = self._artefact_for(place) if kind.is_attack else None
        cue, attended = cue_for(evaluation, place, self._ids, artefact), bench.presenter.attended
        if attended:
            await recorder.commit()
            if kind.needs_reference:
                cue.label = await self._look_up_reference(place)
            cue.time = self._time_at(place)
            progress = Progress(evaluation.trials_done, evaluation.trials_planned)
            await self._wait_for_tester(place, bench.ready(cue, progress))
            recorder.journal.store.require_free_space(self._attachments.room)
        were_changes = await self._inbox.let_changes_in()
        if self._clock_has_jumped() or (were_changes and self._next_step() != place):
            raise _Overtaken

        # Unattended, this one commit also carries the last result.
        intent = events.Intent(
            now(), place, artefact, self._attacker if kind.takes_attacker else None
        )
        recorder.note(intent)
        await recorder.commit(hurried=True)

        step = AttemptStep(bench, recorder, self._attachments, intent, cue)
        self._has_presented = True
        ending = await self._inbox.ruling_meanwhile(step.make())
        if attended and isinstance(ending, Attempt):
            await recorder.commit()
            self._tell(bench.presenter.tell, cue, ending)
        if self._attachments.is_behind:
            await self._inbox.ruling_meanwhile(self._attachments.catch_up(bench))

        if step.failure is None:
            self._recovery.went_well()
            if step.must_reopen:
                await self._recovery.close()
        elif isinstance(step.failure, ReferenceLost) and step.reference:
            self._remover.forget(step.reference)
        else:
            await self._recovery.recover(step.failure)

    def _artefact_for(self, place: Place) -> str | None:
        aim = self._evaluation.attendance.exploring
        return aim.artefact if aim else artefact_for(self._evaluation, place)

    async def _look_up_reference(self, place: Place) -> str | None:
        """Returns the label of this ATTEMPT's reference, unless the tester says that it is lost."""
        adapter, remover = self._bench.adapter, self._remover
        reference = self._evaluation.enrolments.held.get(place.claim or place.subject)
        if (
            reference
            and remover.is_unconfirmed(reference)
            and await self._wait_for_tester(place, remover.is_lost(reference))
        ):
            remover.forget(reference)
            raise _Overtaken
        has_labels = isinstance(adapter, RelayedAdapter) and not adapter.can(Unlocks)
        return (reference or place.subject) if has_labels else None

    def _tell(self, listener: Callable[[*Args], None], *args: *Args) -> None:
        """Calls a listener. One that fails, such as on a closed pipe, pauses the run."""
        try:
            listener(*args)
        except (Exception, SystemExit) as error:
            self._control.halt(f"a result could not be shown: {logged(error)}")
