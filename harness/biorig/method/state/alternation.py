"""Whether a table's bona fide rows stand among a SUBJECT's attacks as a run would put them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from biorig.method.events import Place
from biorig.method.profile.scenario_test import Test
from biorig.method.vocabulary import Outcome, Role

TrialKey = tuple[str, str, int]  # a TEST, a SETTING and a TRIAL's number


class Shown(NamedTuple):
    """One row of a SUBJECT: an attack, a bona fide TRIAL or a plain control."""

    place: Place
    outcome: Outcome  # VOID if it was withdrawn


@dataclass
class Run:
    """Attacks in a row, and what the bona fide presentations just before them gave."""

    is_opened: bool = False  # one of those was accepted
    attacks: set[TrialKey] = field(default_factory=set)
    is_overdue: bool = False  # a bona fide TRIAL that was owed before these came only after them


def runs_of(rows: Iterable[Shown], attacks: Mapping[str, Test]) -> list[Run]:
    """Cuts the rows at each bona fide one. The last run has no attacks, and only closes."""
    runs, made, begun = [Run()], set[TrialKey](), 0
    counts: Counter[str] = Counter()
    for place, outcome in rows:
        if place.test in attacks and place.role is Role.TRIAL:
            if outcome is not Outcome.VOID:
                runs[-1].attacks.add(key := (place.test, place.setting, place.trial))
                counts[place.test] += key not in made
                made.add(key)
            continue
        if outcome is not Outcome.VOID:
            runs += [Run()] * bool(runs[-1].attacks)
            runs[-1].is_opened |= outcome is Outcome.MATCH
        if place.role is Role.TRIAL and place.trial > begun:
            begun = place.trial
            if begun <= _owed(counts, attacks):
                next(run for run in reversed(runs) if run.attacks).is_overdue = True
    return runs + [Run()] * bool(runs[-1].attacks)


def _owed(made: Mapping[str, int], attacks: Mapping[str, Test]) -> int:
    """Returns the bona fide TRIALs that go before those attacks, counting whole runs only."""
    plans = ((count, attacks[test].interleave) for test, count in made.items())
    return sum(count // plan.attacks * plan.bona_fide for count, plan in plans if plan)


def off_ratio(runs: list[Run], attacks: Mapping[str, Test]) -> Iterator[TrialKey]:
    """Yields the attacks that have fewer bona fide presentations among them than are set."""
    for run in runs:
        lengths = Counter(test for test, _, _ in run.attacks)
        for key in run.attacks:
            plan = attacks[key[0]].interleave
            if run.is_overdue or (plan and lengths[key[0]] > plan.attacks):
                yield key


def unvouched(runs: list[Run], attacks: Mapping[str, Test]) -> Iterator[TrialKey]:
    """Yields the attacks that lack an accept before them, or after them.

    A lab goes on after a rejection, where a run would try up to `controls` times. So the accept
    may be that many bona fide presentations away.
    """
    for at, run in enumerate(runs):
        for key in run.attacks:
            reach = attacks[key[0]].controls
            sides = runs[max(at + 1 - reach, 0) : at + 1], runs[at + 1 : at + 1 + reach]
            if not all(any(each.is_opened for each in side) for side in sides):
                yield key
