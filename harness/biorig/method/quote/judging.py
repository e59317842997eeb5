"""Puts a replica's TRIALs in place of the flawless ones, and asks the judge."""

from collections.abc import Mapping
from copy import copy

import numpy as np
from numpy.random import Generator

from biorig.method.events import Member
from biorig.method.quote.replicas import Replicas
from biorig.method.quote.sampling import Judged
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import TestProgress
from biorig.method.state.technology import TechnologyProgress
from biorig.method.state.trial import NEW_TRIAL, Trial
from biorig.method.status import Status
from biorig.method.verdict.product import judge
from biorig.stats.arrays import Numbers

_LEFT_OUT = NEW_TRIAL._replace(cut_short=True)


def judge_with(
    flawless: EvaluationState,
    tests: Mapping[str, TestProgress],
    technology: Mapping[str, TechnologyProgress],
) -> Status:
    """Returns the status of an evaluation that has only these TESTs."""
    evaluation = copy(flawless)
    evaluation.tests, evaluation.technology = dict(tests), dict(technology)
    return judge(evaluation)


def finding(status: Status, test: str) -> Judged:
    """Returns what a status says of one TEST, if an evaluator accepts the open points."""
    is_good = next(each.is_good_for_toe for each in status.tests if each.id == test)
    allows_pass = is_good is not None and test not in status.deciding_tests
    return Judged(bool(is_good) and allows_pass, allows_pass)


def filled(
    flawless: EvaluationState, replicas: Replicas, number: int, failed: int, random: Generator
) -> TestProgress:
    """Returns a copy of a flawless TEST, with one replica's TRIALs and so many FTEs."""
    classes = replicas.classes
    progress = flawless.tests[classes.test.id].copy()
    progress.panel = copy(progress.panel)
    progress.panel.failed_to_enrol = ftes = [f"FTE {n}" for n in range(failed)]
    flawless.roster.add(Member(name, name) for name in ftes if name not in flawless.roster.person)

    counts, planned = replicas.counts[number % len(replicas.counts)], classes.test.min_trials
    faultless = next(iter(progress.in_order[0].blocks.values())).trials[0]
    read = [classes.as_read(trial) for trial in replicas.trials]
    is_flawless = np.array([each == classes.as_read(faultless) for each in read])
    is_conclusive = np.array([each[0] for each in read])
    differs = np.array([any(each) for each in read]) & ~is_flawless
    lacking = planned - counts @ is_conclusive.astype(int)
    for (name, setting), rows, gaps in zip(progress.settings.items(), counts, lacking, strict=True):
        subjects = list(setting.blocks)
        changed = np.flatnonzero(rows[:, differs].any(axis=1) | (gaps > 0)).tolist()
        progress.settings[name] = setting = setting.copy(subjects[at] for at in changed)
        for at in changed:
            within = (
                _trials(replicas, rows[at] * (differs & is_conclusive)) + [_LEFT_OUT] * gaps[at]
            )
            made_again = _trials(replicas, rows[at] * (differs & ~is_conclusive))
            with setting.changing(subjects[at]) as block:
                # Only a TRIAL that claims another's reference is told apart by its place.
                places = random.permutation(planned).tolist() if block.claims else range(planned)
                for place, trial in zip(places, within, strict=False):
                    block.suppose(place + 1, trial, None)
                for more, trial in enumerate(made_again):
                    claim = block.claims[places[more % planned]] if block.claims else None
                    block.suppose(planned + more + 1, trial, claim)
    return progress


def _trials(replicas: Replicas, counts: Numbers) -> list[Trial]:
    return [t for t, n in zip(replicas.trials, counts.tolist(), strict=True) for _ in range(n)]
