"""Whole evaluations in memory, ATTEMPT by ATTEMPT, against a TOE that errs at random."""

from collections import Counter
from datetime import UTC, datetime

from biorig.lab.read.quotes import design_of
from biorig.method import events
from biorig.method.fold.apply import apply
from biorig.method.plan.next_step import Planner
from biorig.method.plan.top_up import propose
from biorig.method.profile.profile import Profile
from biorig.method.quote.quote import Assumptions, quote
from biorig.method.quote.true_rates import People
from biorig.method.state.evaluation import EvaluationState
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import RULES, Level, Outcome, Role, Staff

AT = datetime(2026, 1, 1, tzinfo=UTC)
BY = events.Actor("the evaluator", Staff.EVALUATOR)


def design(*tests, level="basic", **keys):
    profile = Profile.model_validate({"name": "Test", "modality": "face", "test": tests} | keys)
    return design_of(profile, Level(level))


def quoted(design, correlation=0, spread=0, **true):
    return quote(design, Assumptions(true, people=People(correlation, spread)))


def run(design, random, rates):
    """Returns whether it passes, and its ATTEMPTs by role. `rates` are all of ATTEMPTs."""
    size = 3 * max(test.min_subjects for test in design.profile.test) + 5
    crew = tuple(
        events.Member(str(n), str(n)) for n in range(size if "fte" in rates else size // 3)
    )
    cannot_enrol = {m.subject for m in crew if random.random() < rates.get("fte", 0)}
    facts = design.level, design.profile.frozen(), {"name": "TOE"}, {}, design.traits, crew
    evaluation, made = EvaluationState(events.Created(AT, BY, "e", *facts)), Counter()
    apply(evaluation, events.Started(AT, BY, "", rules=RULES))
    planner = Planner(evaluation)
    while place := planner.next_step(AT) or (_top_up(evaluation) and planner.next_step(AT)):
        kind = evaluation.tests[place.test].test.kind.in_role(place.role)
        if place.role is not Role.ENROLMENT:
            outcome, more = _answer(kind, random, rates)
        elif place.subject in cannot_enrol:
            outcome, more = Outcome.ERROR, {}
        else:
            outcome, more = Outcome.MATCH, {"reference": place.subject}
        apply(evaluation, events.Intent(AT, place))
        apply(evaluation, events.Attempt(AT, place, outcome, AT, 0, **more))
        made["enrolments" if place.role is Role.ENROLMENT else "attempts"] += 1
    return judge(evaluation).rule.name in ("all_met", "open_points"), made


def _answer(kind, random, rates):
    if random.random() < rates.get("apnrr" if kind.is_attack else "fta", 0):
        return Outcome.ERROR, {}
    flags = "apcer" if kind.is_attack else "bpcer"
    wrong = {"mated": "fnmr", "non-mated": "fmr", "impostor": "accepted"}.get(kind.name, flags)
    luck = random.random()
    outcome = kind.wrong_outcome if luck < rates.get(wrong, 0) else kind.right_outcome
    is_flagged = (luck < rates.get(flags, 0)) != kind.is_attack
    if is_flagged and kind.flag_excuses:
        outcome = Outcome.NON_MATCH
    return outcome, {"attack_detected": is_flagged and outcome is Outcome.NON_MATCH}


def _top_up(evaluation):
    for id_, progress in evaluation.tests.items():
        if extra := propose(evaluation, progress, None, None, None):
            apply(evaluation, events.ToppedUp(AT, BY, "short", id_, tuple(extra)))
            return True
    return False
