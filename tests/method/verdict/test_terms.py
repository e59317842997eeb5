"""The counts beside a rate give its value."""

from collections import Counter
from fractions import Fraction

import pytest

from biorig.method.verdict.product import judge
from tests.method.test_random_histories import EVALUATOR, Week

FORMULAS = {
    "gfrr": lambda frr, fte: fte + (1 - fte) * frr,
    "gfar": lambda far, fte: (1 - fte) * far,
    "riapar": lambda iapar, frr: iapar + frr,
}


def test_each_rate_can_be_worked_out_from_the_counts_that_it_shows():
    differing = Counter()
    for seed in range(300):
        week = Week(seed)
        week.quality = 0.1  # so that some cannot enrol
        for _ in range(10):
            week.act(EVALUATOR)
        week.visit(None, 5_000)
        for rate in (rate for test in judge(week.live).tests for rate in test.rates):
            if rate.value is None:
                assert not rate.counts_in_words
                continue
            terms = (term.split() for term in rate.counts_in_words.split(", "))
            shares = {" ".join(name).lower(): Fraction(f"{n}/{of}") for *name, n, _, of in terms}
            value = FORMULAS[rate.metric](**shares) if rate.metric in FORMULAS else shares[""]
            assert rate.value == pytest.approx(value), seed
            differing[rate.metric] += value != Fraction(rate.count, rate.total)
    assert set(+differing) == set(FORMULAS)
