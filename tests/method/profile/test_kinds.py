"""Each kind of TEST says all that differs about it, and no other code tells kinds apart."""

import re
from dataclasses import MISSING, fields
from string import Formatter

import pytest

from biorig.method.profile.kinds import KINDS, Kind, Phase
from biorig.method.vocabulary import Metric, Outcome, Presentation, Risk
from tests.support.lab import ROOT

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
