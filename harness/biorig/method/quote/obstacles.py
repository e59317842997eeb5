"""Why a product that makes no error would not pass, in the judge's words."""

from collections.abc import Iterator, Mapping

import numpy as np

from biorig.method.quote.chance import SEED
from biorig.method.quote.corpus import Corpus
from biorig.method.quote.detection import replicas_of
from biorig.method.quote.judging import judge_with
from biorig.method.quote.true_rates import People, TrueRates
from biorig.method.state.evaluation import EvaluationState
from biorig.method.verdict.grounds import cause_in
from biorig.method.vocabulary import Verdict


def obstacles(flawless: EvaluationState, corpora: Mapping[str, Corpus]) -> Iterator[str]:
    """Yields each reason, and none if it would pass once its open points are accepted."""
    profile, at = flawless.profile, flawless.updated_at
    no_errors = TrueRates({}, profile), People(), 1, np.random.default_rng(SEED)
    scored = {
        test.id: replicas_of(test, corpora[test.id], *no_errors).progress(0, at)
        for test in profile.technology_test
    }
    status = judge_with(flawless, flawless.tests, scored)
    for test in (each for each in status.tests if each.id in status.deciding_tests):
        reason = f"TEST {test.id} is {test.verdict_in_words}, as {cause_in(status, test)}"
        if test.id in scored:
            corpus = corpora[test.id]
            if not all(map(corpus.supports, scored[test.id].test.criteria)):
                reason += f"; {corpus.scores[1]:,} non-mated scores are too few for the target FMR"
        yield reason
    if (alone := judge_with(flawless, {}, {})).verdict is not Verdict.PASS:
        yield alone.rule.reason
