"""Each kind of TEST says all that differs about it, and no other code tells kinds apart."""

import re
from dataclasses import MISSING, fields, replace
from string import Formatter

import pytest

from biorig.errors import UnsoundJournal
from biorig.method import events
from biorig.method.fold.apply import apply
from biorig.method.plan.next_step import Planner
from biorig.method.profile.kinds import KINDS, Kind, Phase
from biorig.method.profile.profile import Profile
from biorig.method.readiness import references_needed, refusals
from biorig.method.state.evaluation import EvaluationState
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import Level, Metric, Outcome, Presentation, Risk, Role
from tests.method.steering.labs import NOW, TESTER
from tests.support.lab import ROOT, attack, mated

BRANCH = re.compile(
    r"""\bphase(\.number|["']\])?\ (==|!=|<|>|<=|>=|in|not\ in)=?\ [(\[{]?\d
    | \b(presentation|presented|test\.attack)\ (==|!=|is\ (not\ )?[A-Z]|(not\ )?in\ [(\[{])
    | match\ [\w.]*\.(presentation|phase):
    | (==|!=|\bis|\bnot|\bin|\bcase)\ [(\[{]?(Presentation\.|KINDS\[[\w.]+\]:|ATTACKS|PERFORMANCE)
    | Presentation\.[A-Z_]+\]?:
    | isinstance\(.*\b(AttackTest|AttackSetting|PerformanceTest)\b
    | ["']concealer["']""",
    re.VERBOSE,
)
MAY_BRANCH = {"kinds.py", "scenario_test.py", "profile.py"}  # in method/profile


@pytest.mark.parametrize(
    "line",
    [
        "if test.phase == 3:",
        'if test["phase"] != 2:',
        "if (test.phase === 3) {",
        "if cue.presentation is Presentation.IMPOSTOR:",
        '{% if test.presentation == "technology" %}',
        "match cue.presentation:",
        "kind in (Presentation.MATED, Presentation.CONCEALER)",
        '{Presentation.MATED: "mated"}',
        "isinstance(setting, AttackSetting)",
        'kind in ("mated", "concealer")',
    ],
)
def test_a_branch_is_recognised(line):
    assert BRANCH.search(line)


def test_only_the_kinds_and_the_schema_branch_on_a_kind():
    method = ROOT / "harness/biorig/method"
    exempt = {method / "profile" / name for name in MAY_BRANCH} | {method / "vocabulary.py"}
    files = [
        file
        for root in ("harness", "adapters", "simulators")
        for file in (ROOT / root).rglob("*")
        if file.suffix in (".py", ".html", ".js", ".typ") and file not in exempt
    ]
    lines = ((file, line) for file in files for line in file.read_text("utf-8").splitlines())
    assert files
    assert [f"{file.name}: {line.strip()}" for file, line in lines if BRANCH.search(line)] == []


def test_every_presentation_has_a_kind_and_no_field_has_a_default():
    assert {*KINDS, Presentation.TECHNOLOGY} == set(Presentation)
    for field in (*fields(Kind), *fields(Phase)):
        assert field.default is field.default_factory is MISSING, field.name


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_a_kind_is_coherent(kind):
    bona_fide = KINDS[kind.bona_fide]
    assert (bona_fide.is_attack, bona_fide.right_outcome) == (False, Outcome.MATCH)
    assert bona_fide.needs_reference == kind.needs_reference
    assert kind.needs_reference or not (kind.claims_another or Metric.FTE in kind.metrics)
    assert kind.has_limits or kind.needs_criterion, "a wrong decision must count for something"
    assert {*kind.key_metrics, *kind.needs_criterion} <= set(kind.metrics)
    assert kind.needs_reference or kind.covers is not Risk.FALSE_ACCEPTS
    assert kind.is_attack == (kind.covers is Risk.ATTACKS)
    said = {name for _, name, _, _ in Formatter().parse(kind.prompt) if name}
    assert said <= {"subject", "modality", "claim", "species", "artefact"}
    assert ("species" in said, "claim" in said) == (kind.is_attack, kind.claims_another)


@pytest.fixture
def without_references(monkeypatch):
    """Mated TESTs and impostor attacks, as they would be for a TOE that only detects attacks."""
    for presentation, metrics in (
        (Presentation.MATED, (Metric.BPCER, Metric.BPNRR)),
        (Presentation.IMPOSTOR, (Metric.APCER, Metric.APNRR)),
    ):
        kind = replace(KINDS[presentation], needs_reference=False, metrics=metrics)
        monkeypatch.setitem(KINDS, presentation, kind)


def begun(*tests):
    profile = {"name": "x", "modality": "face", "test": list(tests)}
    crew, traits = (events.Member("s", "p"),), events.Traits(enrols=False)
    evaluation = EvaluationState(
        events.Created(NOW, TESTER, "e", Level.HIGH, profile, {"name": "x"}, {}, traits, crew)
    )
    apply(evaluation, events.Started(NOW, TESTER, "1", practice=1))
    return evaluation


@pytest.mark.parametrize(("attack_gives", "verdict"), [("NON_MATCH", "PASS"), ("MATCH", "FAIL")])
def test_a_kind_without_a_reference_enrols_nobody(without_references, attack_gives, verdict):
    evaluation, roles = begun(mated(), attack(controls=1)), []
    planner = Planner(evaluation)
    while place := planner.next_step(NOW):
        is_attack = (place.test, place.role) == ("attack", Role.TRIAL)
        outcome = Outcome(attack_gives if is_attack else "MATCH")
        apply(evaluation, events.Intent(NOW, place))
        apply(evaluation, events.Attempt(NOW, place, outcome, NOW, 0))
        roles.append(place.role)
    status, created = judge(evaluation), evaluation.created

    assert roles == ["practice", "trial", "control", "trial", "control"]
    assert (status.verdict, status.not_tested) == (verdict, [])
    metrics = [rate.metric for test in status.tests for rate in test.rates]
    assert metrics == ["bpcer", "bpnrr", "apcer", "apnrr"]
    assert references_needed(evaluation.profile, created.crew, created.traits) == 0


def test_a_kind_without_a_reference_refuses_an_enrolment(without_references):
    place = events.Place("mated", "k", "s", Role.ENROLMENT, 1, 1)
    with pytest.raises(UnsoundJournal, match="not due"):
        apply(begun(mated()), events.Intent(NOW, place))
    with pytest.raises(ValueError, match="nobody enrols"):
        Profile(name="x", modality="face", test=[mated(min_hours_after_enrolment=1)])


def test_a_bench_is_refused_for_a_kind_that_it_cannot_serve(request):
    def refused(**traits):
        profile = Profile(name="x", modality="face", test=[mated()])
        return " ".join(refusals(profile, Level.BASIC, events.Traits(**traits)))

    assert "enrols nobody" in refused(enrols=False, detects_attacks=True)
    request.getfixturevalue("without_references")
    assert "cannot detect attacks" in refused()
    assert not refused(enrols=False, detects_attacks=True)
