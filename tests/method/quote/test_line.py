"""The line sets apart the replicas that fail, for every limit and metric that a profile can have.

Only a few replicas are judged, so a rare failure that the line did not see would be missed.
"""

from collections import defaultdict

import pytest

from biorig.method.profile import scenario_test
from biorig.method.profile.kinds import KINDS
from biorig.method.quote import chance
from biorig.method.vocabulary import Metric
from tests.method.quote.runs import design, quoted
from tests.support.lab import attack, mated

SIZE = {"min_subjects": 3, "min_trials": 3, "settings": [{"id": "a"}, {"id": "b"}]}
NO_LIMITS = {"max_attempts", "max_enrolment_attempts", "max_hours", "max_cost"}
RATES = {"fnmr": 0.25, "fmr": 0.25, "iapar": 0.2, "fte": 0.25}
OF_DETECTION = {"bpcer": 0.25, "apcer": 0.2}
OF_SILENCE = {"fta": 0.25, "apnrr": 0.2}


def limits():
    """Yields TESTs in which each limit decides in turn, with the partner that it needs."""
    models = (scenario_test.PerformanceTest, mated), (scenario_test.AttackTest, attack)
    for model, make in models:
        keys, errors = model.limits, {"max_subject_errors": 2, "max_test_errors": 2}
        cases = [
            {keys.test: 5},
            {keys.setting: 3},
            {keys.setting: 2, keys.settings: 2},
            {keys.subject: 2, keys.subjects: 1},
            {keys.subject: 1, keys.subjects: 2, keys.settings: 2},
            *[errors] * (errors.keys() <= model.model_fields.keys()),
        ]
        known = {key for key in model.model_fields if key.startswith("max_")}
        assert known - NO_LIMITS == set().union(*cases), "give the new limit a case"
        for case in cases:
            test = make(**SIZE, max_attempts=1, **{keys.test: 1_000} | case)
            rates = {"fta": 0.25} if case is errors else RATES
            yield pytest.param(
                [test | {"controls": 0} if make is attack else test], rates, id=str(case)
            )


def criteria():
    for kind in KINDS.values():
        for metric in kind.metrics:
            at_most = {Metric.GFRR: 0.45, Metric.GFAR: 0.2, Metric.RIAPAR: 0.5}.get(metric, 0.26)
            ceilings = dict.fromkeys(kind.needs_criterion, 1.0) | {metric: at_most}
            keys = SIZE | {"criteria": [{"metric": m, "at_most": n} for m, n in ceilings.items()]}
            keys[kind.phase.limits.test] = None
            if kind.is_attack:
                keys |= {"error_evades": False} if kind.error_key else {}
                test = attack(attack=kind.presentation, controls=0, **keys)
            else:
                test = mated(presentation=kind.presentation, **keys)
            is_silence = metric in (Metric.FTA, Metric.BPNRR, Metric.APNRR)
            rates = OF_SILENCE if is_silence else RATES | OF_DETECTION
            beside = [mated(id="frr", **SIZE)] * (metric is Metric.RIAPAR)
            yield pytest.param([test, *beside], rates, id=f"{kind.name} {metric}")


@pytest.mark.parametrize(("tests", "rates"), [*limits(), *criteria()])
def test_the_replicas_of_a_stage_have_one_verdict(monkeypatch, tests, rates):
    sampled, stages = chance.verdicts, []

    def judging_all(line, judge, most):
        stages.append(found := defaultdict(set))
        for number, stage in enumerate(line.stage):
            found[stage].add(judge(number).allows_pass)
        return sampled(line, judge, most)

    monkeypatch.setattr(chance, "REPLICAS", chance.FEWEST_REPLICAS)
    monkeypatch.setattr(chance, "verdicts", judging_all)
    quoted(design(*tests), **rates)
    assert {frozenset(each) for each in stages[-1].values()} == {
        frozenset({True}),
        frozenset({False}),
    }
