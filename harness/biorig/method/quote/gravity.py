"""Lines up a scenario TEST's replicas by how grave they look, so that few need to be judged.

Every verdict is the judge's, but a rare one is found only if the line sets its replicas apart. So
the limits are read by the judge's own hierarchy, and each rate from the judge's own counts. A test
holds the stages to the judge's verdicts, for every limit and metric that a profile can have.
"""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from biorig.method.profile.scenario_test import Test
from biorig.method.quote.replicas import AT_ONCE, Replicas
from biorig.method.quote.sampling import Line
from biorig.method.state.counts import reached
from biorig.method.state.limits import any_reached, hierarchy, of_block
from biorig.method.verdict.rates import generalised
from biorig.method.vocabulary import Metric
from biorig.stats.arrays import Flags, Floats, Numbers

_TINY = 1e-12


class Look(NamedTuple):
    """What each replica shows at a glance."""

    at_limit: Flags
    is_short: Flags
    has_success: Flags
    rates: Floats  # by metric, its value and its standard error over people


def look_at(replicas: Replicas) -> Look:
    counts, test = replicas.counts, replicas.classes.test
    table = np.array([replicas.classes.as_read(trial) for trial in replicas.trials], np.float32)
    step = max(AT_ONCE // counts[0].size, 1)
    looks = []
    for piece in (counts[at : at + step] for at in range(0, len(counts), step)):
        columns = table.T @ piece.reshape(-1, len(table)).T.astype(np.float32)
        looks.append(_look(test, columns.reshape(-1, *piece.shape[:-1])))
    return Look(*(np.concatenate(each, axis=-1) for each in zip(*looks, strict=True)))


def _look(test: Test, columns: NDArray[np.float32]) -> Look:
    """`columns` has what a verdict reads, by replica, SETTING and SUBJECT."""
    conclusive, adverse, errors = columns[:3]
    at_own_limit, has_test_error = (
        np.broadcast_to(reached(count, limit), count.shape)
        for count, limit in zip((adverse, errors), of_block(test), strict=True)
    )
    sums, subjects = adverse.sum(axis=2), at_own_limit.sum(axis=2)
    test_errors = has_test_error.any(axis=1).sum(axis=1)
    at_limit = any_reached(test, hierarchy(test, [*sums.T], [*subjects.T], test_errors).of_test)

    counts = columns[3:] if test.kind.is_attack else columns[3:].sum(axis=2, keepdims=True)
    wrong, tried = counts[::2], counts[1::2]
    tries = tried.sum(axis=3, dtype=float) + _TINY
    value = wrong.sum(axis=3) / tries
    error = np.sqrt(np.square(wrong).sum(axis=3)) / tries
    is_short = conclusive.sum(axis=(1, 2)) < test.required
    has_success = sums.any(axis=1) & test.kind.is_attack
    rates = np.stack([value.max(axis=2), error.max(axis=2)], axis=1)
    return Look(np.broadcast_to(at_limit, len(sums)), is_short, has_success, rates)


def line_up(replicas: Replicas, look: Look, failed: Numbers, mated: Sequence[Look]) -> Line:
    """`failed` counts each replica's FTEs. The last rate of each of the `mated` is its FRR."""
    test, rates = replicas.classes.test, iter(look.rates)
    fte = failed / (failed + test.min_subjects)
    against, pressure = np.resize(look.at_limit, len(fte)), np.zeros_like(fte)
    for criterion in test.criteria:
        value, error = (fte, 0 * fte) if criterion.metric is Metric.FTE else next(rates)
        if criterion.metric in (Metric.GFRR, Metric.GFAR):
            value = generalised(criterion.metric, value, fte)
        elif criterion.metric is Metric.RIAPAR:
            frr = np.max(np.broadcast_arrays(*(each.rates[-1] for each in mated)), axis=0)
            value, error = value + frr[0], error + frr[1]
        against |= value > criterion.at_most + _TINY
        if criterion.confidence:
            margin = NormalDist().inv_cdf(criterion.confidence) * (criterion.method != "exact")
            pressure = np.maximum(pressure, (value + margin * error) / (criterion.at_most + _TINY))
    return Line(4 * against + 2 * look.is_short + look.has_success, pressure)
