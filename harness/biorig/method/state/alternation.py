"""Whether a table's bona fide rows stand among a SUBJECT's attacks as a run would put them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from math import ceil, floor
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
    """Attacks in a row, and the bona fide presentations just before them."""

    attacks: set[TrialKey] = field(default_factory=set)
    is_opened: bool = False  # one of those presentations was accepted
    has_trial: bool = False  # they were not all plain controls
    is_early: bool = False  # more bona fide TRIALs than the ratio gives came before these attacks
    is_late: bool = False  # one that was owed before them came only after them


def runs_of(rows: Iterable[Shown], attacks: Mapping[str, Test]) -> list[Run]:
    """Cuts the rows at each bona fide one. The last run has no attacks, and only closes."""
    runs, made, begun = [Run()], set[TrialKey](), 0
    counts: Counter[str] = Counter()

    def owed(rounded: Callable[[float], int]) -> int:
        plans = ((count, attacks[test].interleave) for test, count in counts.items())
        return sum(rounded(n / plan.attacks) * plan.bona_fide for n, plan in plans if plan)

    for place, outcome in rows:
        is_trial, is_void = place.role is Role.TRIAL, outcome is Outcome.VOID
        if is_trial and place.test in attacks:
            if not is_void:
                runs[-1].attacks.add(key := (place.test, place.setting, place.trial))
                counts[place.test] += key not in made
                made.add(key)
                is_planned = place.trial <= attacks[place.test].min_trials
                runs[-1].is_early |= is_planned and begun > owed(ceil)
            continue
        if is_trial and place.trial > begun and (begun := place.trial) <= owed(floor):
            next(run for run in reversed(runs) if run.attacks).is_late = True
        if not is_void:
            runs += [Run()] * bool(runs[-1].attacks)
            runs[-1].is_opened |= outcome is Outcome.MATCH
            runs[-1].has_trial |= is_trial
    return runs + [Run()] * bool(runs[-1].attacks)


def off_ratio(runs: list[Run], attacks: Mapping[str, Test]) -> Iterator[TrialKey]:
    """Yields the attacks that have fewer bona fide TRIALs among them than the profile sets."""
    for run, after in pairwise(runs):
        lengths = Counter(test for test, _, _ in run.attacks)
        is_bare = run.is_late or (run.is_early and not (run.has_trial and after.has_trial))
        for key in run.attacks:
            plan = attacks[key[0]].interleave
            if is_bare or (plan and lengths[key[0]] > plan.attacks):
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
