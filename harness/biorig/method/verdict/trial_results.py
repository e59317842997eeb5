"""What became of each ATTEMPT: its TRIAL's result after rulings, and the rates that count it.

It only reads the state that the verdict reads, so no list can disagree with a verdict.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from enum import StrEnum
from functools import cache, cached_property
from typing import NamedTuple

from biorig.method import events
from biorig.method.events import Attempt, Place
from biorig.method.fold.amendments import only_errors_id, unasked_accept_id, void_attack_id
from biorig.method.fold.exploration import set_aside_id
from biorig.method.state.counts import COUNTED_AS, count_one, share_out
from biorig.method.state.evaluation import BlockKey, EvaluationState
from biorig.method.state.exploration import as_counted, is_in_rates
from biorig.method.state.trial import NEW_TRIAL, Reading, Trial
from biorig.method.vocabulary import Metric, Outcome, Role, Ruling

_TRIAL, _VOID = Role.TRIAL, Outcome.VOID  # Python 3.11 is slow to look an enum's member up


class Standing(StrEnum):
    """How a TRIAL counts."""

    FOR_TOE = "for_toe"
    AGAINST_TOE = "against_toe"
    INCONCLUSIVE = "inconclusive"  # an ERROR, or its controls have not matched
    PENDING = "pending"  # it waits for an OPERATOR
    UNFINISHED = "unfinished"

    @property
    def in_words(self) -> str:
        return self.replace("_toe", " the TOE")

    @staticmethod
    def of(reading: Reading) -> "Standing":
        if reading.result is None:
            return Standing.PENDING if reading.pending else Standing.UNFINISHED
        if reading.against_toe:
            return Standing.AGAINST_TOE
        return Standing.FOR_TOE if reading.conclusive else Standing.INCONCLUSIVE

    @staticmethod
    def of_exploration(reading: Reading) -> "Standing | None":
        """Returns None for what was resisted, since that counts for nothing."""
        return Standing.of(reading) if reading.adverse or reading.pending else None


class Upheld(NamedTuple):
    point: str
    by: str


class TrialResult(NamedTuple):
    """What became of one ATTEMPT. `CountedAttempt` ends in these fields, and explains them."""

    trial_result: Outcome | None = None
    standing: Standing | None = None
    tries: tuple[Metric, ...] = ()
    errors: tuple[Metric, ...] = ()
    fte_of: tuple[str, ...] = ()
    ruling: Ruling | None = None
    ruled_by: str | None = None
    accepted_unasked: bool = False
    upheld: str | None = None
    upheld_by: str | None = None


_NO_TRIAL = TrialResult()


class TrialResults:
    """Reads an evaluation's state as it is now. Make a new one after each event."""

    def __init__(self, evaluation: EvaluationState) -> None:
        self.evaluation = evaluation
        self._alike = cache(self._by_its_attempts)

    def of(self, seq: int, attempt: Attempt) -> TrialResult:
        """Returns what became of the ATTEMPT with that seq."""
        place, evaluation = attempt.place, self.evaluation
        if place.role is not _TRIAL:
            if place.role is Role.EXPLORATION:
                return self.of_exploration(seq, place)
            return self.enrolments.get(seq, _NO_TRIAL)
        block, key = evaluation.block(place), (place.test, place.setting, place.subject)
        trial, upheld = block.trial(place.trial), self.upheld.get(key)
        counts = attempt.outcome is not _VOID and seq not in self.withdrawals
        if counts and trial.made == 1 and not trial.upheld:  # as nearly all are
            seqs, result = [seq], self._alike(place.test, trial, None, 0)
        else:
            attempts = self._attempts_of(place, seq)
            seqs, at = [*attempts], [*attempts].index(seq) if seq in attempts else None
            result = self._alike(place.test, trial, tuple(attempts.values()), at)
        if trial.ruling:
            rulings = evaluation.reviews.rulings
            names = [rulings[each][0] for each in seqs if each in rulings]
            result = result._replace(ruled_by=names[0] if names else None)
        if upheld and (point := upheld.get(place.trial)):
            result = result._replace(upheld=point.point, upheld_by=point.by)
        if place.trial in self.unasked.get(key, ()):
            result = result._replace(accepted_unasked=True)
        return result

    def of_exploration(self, seq: int, place: Place) -> TrialResult:
        """Returns what became of a presentation outside the plan. Only its errors are counted."""
        evaluation = self.evaluation
        rules, trial = evaluation.rules(place), evaluation.trial(place)
        reading, ruled = rules.read(trial), evaluation.reviews.rulings.get(seq)
        metrics = self.metrics(place.test) if is_in_rates(rules, trial) else ()
        errors = tuple(each for each in metrics if count_one(each, rules, as_counted(trial))[0])
        unasked = [at for at, each in evaluation.unasked.places.items() if each == place]
        ids = (void_attack_id(seq), set_aside_id(seq), *map(unasked_accept_id, unasked))
        rulings = (evaluation.rulings[id_][1] for id_ in ids if id_ in evaluation.rulings)
        upheld = next((ruling for ruling in rulings if ruling.upheld), None)
        return TrialResult(
            reading.result,
            Standing.of_exploration(reading),
            errors,
            errors,
            ruling=trial.ruling,
            ruled_by=ruled and ruled[0],
            accepted_unasked=bool(unasked),
            upheld=upheld.point if upheld else None,
            upheld_by=upheld.by.name if upheld else None,
        )

    def metrics(self, test: str) -> list[Metric]:
        """Returns the rates that a TEST's TRIALs are counted in. Others are made of these."""
        kind, traits = self.evaluation.tests[test].test.kind, self.evaluation.created.traits
        plain = (each for each in kind.metrics if each not in (Metric.FTE, *COUNTED_AS))
        return [each for each in plain if kind.measures(each, traits.flags_attacks)]

    def without_attempts(self) -> list[Place]:
        """Returns a place in each upheld TRIAL that no ATTEMPT stands for.

        That takes an accept before its first presentation, which was then never asked for.
        """
        places = self.evaluation.unasked.places.items()
        return [
            place
            for seq, place in places
            if self.evaluation.trial(place).upheld and not self._has_attempts(place, seq)
        ]

    def _has_attempts(self, place: Place, near: int) -> bool:
        if place.role is _TRIAL:
            return bool(self._attempts_of(place, near))
        return place.trial in self.evaluation.setting(place).explored.block(place.subject).seqs

    @cached_property
    def withdrawals(self) -> Mapping[int, tuple[int, events.Withdrawn]]:
        """By their ATTEMPT's seq, each with its own."""
        amendments = self.evaluation.acts.amendments
        return {e.seq: (at, e) for at, e in amendments if isinstance(e, events.Withdrawn)}

    @cached_property
    def unasked(self) -> Mapping[BlockKey, set[int]]:
        """The TRIALs that an accept outside any ATTEMPT is put down to."""
        found = defaultdict(set)
        for place in self.evaluation.unasked.places.values():
            if place.role is _TRIAL:
                found[place.test, place.setting, place.subject].add(place.trial)
        return found

    @cached_property
    def upheld(self) -> Mapping[BlockKey, Mapping[int, Upheld]]:
        """The first point that was upheld about each TRIAL, by its block and number."""
        found: dict[BlockKey, dict[int, Upheld]] = defaultdict(dict)
        for _, ruling in self.evaluation.rulings.values():
            for block, number in self._covered_by(ruling) if ruling.upheld else ():
                found[block].setdefault(number, Upheld(ruling.point, ruling.by.name))
        return found

    @cached_property
    def enrolments(self) -> Mapping[int, TrialResult]:
        """The last try of each SUBJECT whom an FTE counts, by its seq."""
        enrolments, tests = self.evaluation.enrolments, defaultdict(list)
        for name, progress in self.evaluation.tests.items():
            if Metric.FTE in progress.test.kind.metrics and not progress.lacks_enrolments:
                enrolled = progress.panel.seat_of.keys() & enrolments.enrolled
                for subject in {*progress.panel.failed_to_enrol, *enrolled}:
                    tests[subject].append(name)
        # Whoever's reference was used stays enrolled, even if that try is withdrawn.
        places = ((seq, event.attempt.place) for seq, (_, event) in self.withdrawals.items())
        last = {place.subject: seq for seq, place in places if place.role is Role.ENROLMENT}
        last |= {subject: seq for subject, (seq, _) in enrolments.last.items()}
        fte = (Metric.FTE,)
        return {
            last[subject]: TrialResult(
                tries=fte, errors=fte if subject in enrolments.failed else (), fte_of=tuple(names)
            )
            for subject, names in tests.items()
        }

    def _covered_by(self, ruling: events.Ruled) -> Iterator[tuple[BlockKey, int]]:
        evaluation, (kind, _, rest) = self.evaluation, ruling.point.partition(":")
        for doubt in ruling.covers:
            if doubt.setting and doubt.subject and doubt.trial:
                yield (doubt.test, doubt.setting, doubt.subject), doubt.trial
        if kind == "void_attack" or kind.startswith("unasked"):
            void = evaluation.void_attacks.get(int(rest))
            place = void.place if void else evaluation.unasked.places[int(rest)]
            if place.role is _TRIAL:
                yield (place.test, place.setting, place.subject), place.trial
        for test, progress in evaluation.tests.items() if kind == "only_errors" else ():
            for name, setting in progress.settings.items():
                ids = (only_errors_id(test, name, n) for n in range(len(setting.top_ups) + 1))
                for subject, block in setting.blocks.items() if ruling.point in ids else ():
                    numbers = (n for n, trial in enumerate(block.trials, 1) if trial.discounted)
                    yield from (((test, name, subject), number) for number in numbers)

    def _attempts_of(self, place: Place, near: int) -> dict[int, Trial]:
        """Returns the ATTEMPTs that stand for a TRIAL, by seq. The one that decided it is last."""
        block = self.evaluation.block(place)
        made = block.attempts_of(place.trial, near).items()
        attempts = dict(sorted(made, key=lambda each: (not each[1].undecided, each[0])))
        if block.trial(place.trial).upheld:
            voids = self._voids.get((place.test, place.setting, place.subject, place.trial), [])
            rulings = self.evaluation.rulings
            ruled = ((seq, rulings.get(void_attack_id(seq))) for seq in voids)
            upheld = [seq for seq, ruling in ruled if ruling and ruling[1].upheld]
            attempts |= dict.fromkeys((upheld or ([] if attempts else voids))[-1:], NEW_TRIAL)
        return attempts

    @cached_property
    def _voids(self) -> Mapping[tuple[str, str, str, int], list[int]]:
        found = defaultdict(list)
        for seq, attempt in self.evaluation.void_attacks.items():
            if (place := attempt.place).role is _TRIAL:
                found[place.test, place.setting, place.subject, place.trial].append(seq)
        return found

    def _by_its_attempts(
        self, test: str, trial: Trial, attempts: tuple[Trial, ...] | None, at: int | None
    ) -> TrialResult:
        """Returns the result for the ATTEMPT `at` among `attempts`, or for one that is not."""
        rules, tries, errors = self.evaluation.tests[test].rules, [], []
        if at is not None:
            for metric in self.metrics(test):
                wrong, made = share_out(metric, rules, trial, attempts or [trial])[at]
                errors += [metric] * wrong
                tries += [metric] * made
        reading = rules.read(trial)
        standing = Standing.of(reading)
        return TrialResult(reading.result, standing, (*tries,), (*errors,), ruling=trial.ruling)
