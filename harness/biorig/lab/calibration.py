"""Trying a bench out with one presentation to accept and one to reject. Nothing is counted."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from biorig.errors import BadInput, CannotWork
from biorig.lab.core.reasons import actor
from biorig.lab.core.status import current
from biorig.lab.core.stored import Evaluations, StoredEvaluation
from biorig.lab.read.attachments import trace
from biorig.lab.read.attempts import attempts
from biorig.lab.run.sitting import run
from biorig.lab.setup.load import Setup, load
from biorig.method.profile.kinds import PAD_ANSWERS
from biorig.method.profile.profile import Profile
from biorig.method.status import Status
from biorig.method.vocabulary import Consent, Level, Offering, Outcome, Role, State
from biorig.plugin.trace import TraceLine
from biorig.runner.control import Control, SittingOptions
from biorig.store.claims import file_name
from biorig.store.store import Store

ID = "calibration"
MAX_ATTEMPTS = 3  # only an ERROR is made again

_MATCHING = {"enrolment": Outcome.MATCH, "genuine": Outcome.MATCH, "impostor": Outcome.NON_MATCH}
_BONA_FIDE = {"bona-fide": Outcome.MATCH}
_DETECTING = _BONA_FIDE | {"attack": Outcome.NON_MATCH}
_EXPECTED = _MATCHING | _DETECTING
_ONCE = {"max_attempts": MAX_ATTEMPTS, "min_subjects": 1, "min_trials": 1}


@dataclass(frozen=True)
class Reading:
    """One ATTEMPT of a calibration, beside what it should have given."""

    step: str
    expected: Outcome
    outcome: Outcome
    reason: str | None
    score: float | None
    trace: list[TraceLine]

    def in_words(self, outcome: Outcome) -> str:
        """Returns what an outcome means in this step."""
        return PAD_ANSWERS.get(outcome, outcome) if self.step in _DETECTING else outcome


@dataclass(frozen=True)
class Calibration:
    passed: bool
    simulated: bool
    readings: list[Reading]
    paused: str | None  # why it was cut short
    still_enrolled: bool


async def calibrate(store: Store, file: str | Path, control: Control | None = None) -> Calibration:
    """Runs a small evaluation in a store of its own, which lasts until the TOE is clear again."""
    setup, control = load(Path(file)), control or Control()
    own = store.folder / f"calibration-{file_name(setup.file.id)}"
    if own.exists():
        await _clear_up(setup, own, control)
    # Once the evaluation exists, no attack is asked for off its record.
    is_bona_fide_only = not setup.wiring.traits.enrols and bool(
        Evaluations(store).get(setup.file.id)
    )
    status = await _run(setup, own, control, is_bona_fide_only)
    with Store(own) as opened:
        readings = list(_readings(Evaluations(opened)[ID]))
    paused = None if status.state is State.FINISHED else status.state_reason
    if status.enrolment.still_held:
        status = await _abort(setup, own, control) or status
    if not status.enrolment.still_held:
        shutil.rmtree(own)
    last = {reading.step: reading.outcome for reading in readings}
    still_enrolled = bool(status.enrolment.still_held)
    passed = last == _BONA_FIDE if is_bona_fide_only else last in (_MATCHING, _DETECTING)
    return Calibration(passed, status.simulated, readings, paused, still_enrolled)


async def _run(
    setup: Setup, own: Path, control: Control, is_bona_fide_only: bool = False
) -> Status:
    if setup.wiring.simulator:  # which starts only once
        setup = load(setup.path)
    setup, options = _as_calibration(setup, is_bona_fide_only), SittingOptions(forget_lost=True)
    with Store(own) as opened:
        return await run(Evaluations(opened), setup, actor(ID, "tester"), options, control)


def _as_calibration(setup: Setup, is_bona_fide_only: bool) -> Setup:
    """Returns the setup with a calibration's profile and one SUBJECT."""
    willing = [row for row in setup.crew if row.consent in (None, Consent.GIVEN)]
    if not willing:
        raise BadInput(
            f"{setup.path}: nobody in the crew has given consent; one person must present"
        )
    tests = (_matching if setup.wiring.traits.enrols else _detecting)(setup)
    tests = tests[:1] if is_bona_fide_only else tests
    undescribed: dict[str, Any] = {"species": {}, "picture": ()}  # it has none of the job's
    profile = {"name": ID, "modality": setup.profile.modality, "test": tests}
    return replace(
        setup,
        file=setup.file.model_copy(update={"id": ID, "level": Level.BASIC} | undescribed),
        profile=Profile.model_validate(profile),
        crew=[replace(willing[0], evaluator=False, details={})],
        artefacts=None,
    )


def _matching(setup: Setup) -> list[dict[str, Any]]:
    """The impostor is an attack without an ARTEFACT, since a non-mated TEST enrols two people."""
    stranger = "No ARTEFACT is used: a person who is not enrolled presents as they are."
    genuine = {"phase": 2, "max_test_non_matches": 1, "settings": [{"id": ID}]}
    own = dict.fromkeys(setup.wiring.traits.modalities, Offering.ATTACKER)
    setting = {"id": ID, "species": "zero-effort", "instructions": stranger, "modalities": own}
    impostor = {"phase": 3, "max_test_matches": 1, "controls": 0, "settings": [setting]}
    return [{"id": "genuine"} | _ONCE | genuine, {"id": "impostor"} | _ONCE | impostor]


def _detecting(setup: Setup) -> list[dict[str, Any]]:
    """A stranger is bona fide, so it takes an attack: a crude one, since nothing is recorded."""
    offered = dict.fromkeys(setup.wiring.traits.modalities, Offering.ARTEFACT)
    setting = {
        "id": ID,
        "species": "crude",
        "instructions": "Use something like a picture from a magazine, and none of the job's.",
        "modalities": offered,
    }
    bona_fide = {
        "id": "bona-fide",
        "phase": 2,
        "presentation": "bona_fide",
        "settings": [{"id": ID}],
    }
    attack = {"id": "attack", "phase": 3, "attack": "presentation_attack", "settings": [setting]}
    return [
        {**bona_fide, **_ONCE, "criteria": [{"metric": "bpcer", "at_most": 0}]},
        {**attack, **_ONCE, "criteria": [{"metric": "apcer", "at_most": 0}], "controls": 0},
    ]


async def _clear_up(setup: Setup, own: Path, control: Control) -> None:
    """Removes what is left of a calibration that was killed, or lost the TOE at its end."""
    with Store(own) as opened:
        stored = Evaluations(opened).get(ID)
        if stored and stored.is_claimed():
            raise CannotWork("a calibration is under way; wait for it to end")
        is_enrolled = stored and current(stored).enrolment.still_held
    if is_enrolled:
        status = await _abort(setup, own, control)
        if not status or status.enrolment.still_held:
            raise CannotWork(
                "the last calibration's enrolment could not be removed from the TOE; "
                f"remove it by hand, then delete {own}"
            )
    shutil.rmtree(own)


async def _abort(setup: Setup, own: Path, control: Control) -> Status | None:
    control.abort(None)
    try:
        return await _run(setup, own, control)
    except (BadInput, CannotWork):
        return None


def _readings(stored: StoredEvaluation) -> Iterator[Reading]:
    for made in attempts(stored):
        step = "enrolment" if made.role is Role.ENROLMENT else made.test
        lines = trace(stored, made.seq)
        yield Reading(step, _EXPECTED[step], made.outcome, made.reason, made.score, lines)
