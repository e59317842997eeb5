"""What a tester is told and when they are waited for, at a terminal and on a screen alike."""

from biorig.method.events import Attempt
from biorig.method.vocabulary import Offering, Outcome, Role
from biorig.plugin.request import Cue, Progress
from biorig.plugin.results import TIME_OUT

MIN_TRIALS_TIMED = 3
LONGEST_STEP_S = 120  # a longer gap is a break, and says nothing about the pace


def count_in_words(cue: Cue) -> str:
    place = cue.place
    attempt = f"ATTEMPT {place.attempt} of {cue.max_attempts}"
    return {
        Role.TRIAL: f"TRIAL {place.trial} of {cue.max_trials}, {attempt}",
        Role.PRACTICE: "Practice, which counts for nothing",
        Role.EXPLORATION: f"Exploration {place.trial}, in which a success counts",
        Role.CONTROL: f"Control {place.trial}, {attempt}",
        Role.ENROLMENT: f"Enrolment, {attempt}",
    }[place.role]


def task_in_words(cue: Cue) -> str:
    subject, modality = cue.place.subject, " and ".join(cue.modalities) or cue.modality
    if cue.place.role is Role.ENROLMENT:
        return f"{subject} enrols their own {modality}"
    task = cue.kind.prompt.format(
        subject=subject,
        modality=modality,
        claim=cue.place.claim,
        species=cue.species,
        artefact=f": {cue.artefact}" if cue.artefact else "",
    )
    # An ARTEFACT that is presented out of habit would count as a bona fide presentation rejected.
    is_among_attacks = cue.place.among or not cue.kind.needs_reference
    return f"BONA FIDE, no ARTEFACT: {task}" if is_among_attacks and not cue.species else task


def offerings_in_words(cue: Cue) -> dict[str, str]:
    """Returns what each modality gets, on a TOE with several."""
    own = f"{cue.place.subject}'s own"
    words = {
        Offering.ARTEFACT: f"the {cue.species} ARTEFACT",
        Offering.GENUINE: own,
        Offering.ATTACKER: "the ATTACKER's own" if cue.kind.takes_attacker else own,
        Offering.NOTHING: "nothing",
    }
    return {modality: words[offering] for modality, offering in cue.modalities.items()}


def label_in_words(cue: Cue) -> str:
    """Returns which enrolment the tester is to name or to pick on the TOE, if any."""
    if not cue.label:
        return ""
    return f"The enrolment of {cue.place.claim or cue.place.subject} is {cue.label}"


def outcome_in_words(cue: Cue, outcome: Outcome) -> str:
    if answer := cue.kind.answer(outcome):
        return answer.capitalize()
    has_enrolled = cue.place.role is Role.ENROLMENT and outcome is Outcome.MATCH
    return "Enrolled" if has_enrolled else outcome


def is_good_for_toe(cue: Cue, attempt: Attempt) -> bool | None:
    """Returns whether the TOE decided rightly, or None where there was no decision."""
    if attempt.outcome not in (Outcome.MATCH, Outcome.NON_MATCH):
        return None
    return not cue.kind.is_wrong(attempt.outcome, attempt.attack_detected)


class Readiness:
    """Tracks when a tester must say "ready": once for each task, and not before every touch."""

    def __init__(self) -> None:
        self._confirmed: object = None

    def is_new(self, cue: Cue) -> bool:
        return _task(cue) != self._confirmed

    def is_needed(self, cue: Cue) -> bool:
        # Each attack waits too: an ARTEFACT takes time, and a missed turn would count as resisted.
        return self.is_new(cue) or bool(cue.species)

    def confirm(self, cue: Cue) -> None:
        self._confirmed = _task(cue)

    def after(self, outcome: Outcome, reason: str | None) -> None:
        if outcome is Outcome.VOID or TIME_OUT in (reason or ""):
            self._confirmed = None  # an empty chair must not use up the next ATTEMPTs


def _task(cue: Cue) -> object:
    place = cue.place
    return place.test, place.setting, place.subject, place.role


class Pace:
    """Estimates the time left from the pace of this sitting."""

    def __init__(self) -> None:
        self._first_done: int | None = None
        self._last_at = 0.0
        self._worked_s = 0.0

    def seconds_left(self, progress: Progress, now: float) -> float | None:
        done = progress.trials_done
        if self._first_done is None:
            self._first_done = done
        else:
            self._worked_s += min(now - self._last_at, LONGEST_STEP_S)
        self._last_at = now
        if (timed := done - self._first_done) < MIN_TRIALS_TIMED:
            return None
        return max(progress.trials_planned - done, 0) * self._worked_s / timed
