"""The decision rules and the definitions of rates that bear on one evaluation."""
# ruff: noqa: RUF001

from collections.abc import Iterator

from harness.method.profile import Profile
from harness.method.status import Status
from harness.method.words import Level, Metric
from harness.report.document import Block, Cell, Column, table
from harness.report.wording import METRICS

Stated = tuple[str, str | None]  # a rule, and its clause if it is the standard's

_DEFINITIONS = {
    Metric.FRR: "mated TRIALs that end in NON_MATCH or ERROR",
    Metric.FAR: "conclusive non-mated TRIALs that end in MATCH",
    Metric.IAPAR: "conclusive impostor attack TRIALs that end in MATCH",
    Metric.APCER: "decided attack ATTEMPTs that were not flagged",
    Metric.BPCER: "decided bona fide ATTEMPTs that were flagged",
    Metric.FTE: "SUBJECTs who tried to enrol and could not",
    Metric.FTA: "bona fide ATTEMPTs or samples that give an ERROR",
    Metric.FNMR: "completed mated comparisons that do not match",
    Metric.FMR: "completed non-mated comparisons that match",
    Metric.EER: "errors of either kind, at the threshold where FMR equals FNMR",
    Metric.FNIR: "mated searches with no mate at the rank and the threshold",
    Metric.FPIR: "non-mated searches with any candidate",
    Metric.GFRR: "FTE + (1 − FTE) × FRR; the count shown is that of FRR",
    Metric.GFAR: "(1 − FTE) × FAR; the count shown is that of FAR",
    Metric.RIAPAR: "IAPAR + FRR, which can pass 100%; the count is that of IAPAR",
    Metric.BPNRR: "bona fide ATTEMPTs that end in ERROR",
    Metric.APNRR: "attack ATTEMPTs that end in ERROR",
}


def definitions(status: Status) -> list[Block]:
    used = {rate.metric for test in status.tests for rate in test.rates}
    return table(
        [Column("Rate", 11), Column("In words", 30), Column("The share of", 59)],
        ([Cell(m.upper(), strong=True), METRICS[m], _DEFINITIONS[m]] for m in METRICS if m in used),
    )


def decision_rules(profile: Profile, level: Level) -> Iterator[Stated]:
    tests = profile.test
    if tests:
        yield from _of_trials(profile)
    if profile.technology_test:
        yield "A corpus has to reflect the people who will use the TOE.", "6.2"
    if any(test.phase == 2 for test in tests):
        yield "A Phase 2 TEST that reaches a limit is FAIL.", "4.2.2"
    if profile.technology_test or any(test.criteria for test in tests):
        yield (
            "A criterion is broken when its rate is above it or, where it states a confidence, "
            "when the one-sided upper bound is. That counts as reaching a limit. The two-sided "
            "intervals decide nothing.",
            None,
        )
    if any(test.extended for test in tests):
        yield "An extended TEST may be FAIL if the TOE's documentation excludes that use.", "5.2"
    if any(test.phase == 3 for test in tests):
        yield "A Phase 3 TEST that reaches a limit is PASS: the TOE is vulnerable.", "4.2.3"
        yield "Attack rates are judged for each SETTING, and never pooled.", None
    if any(test.controls for test in tests):
        yield "A resisted attack counts only between two bona fide controls that matched.", None
    yield (
        "The product is FAIL if it fails a Phase 2 TEST, extended ones apart, if it is vulnerable "
        "within the attack potential, or if an evaluator upholds a point against it.",
        None,
    )
    if level is Level.HIGH:
        yield "At level high, one successful attack within the potential is a FAIL.", "5.2"
    untested = "" if level is Level.BASIC else ", or if one of the three risks was not tested"
    yield (
        "Otherwise it is INCONCLUSIVE while a TEST is unfinished or INCONCLUSIVE or a point is "
        f"open{untested}. Otherwise it is PASS.",
        None,
    )


def _of_trials(profile: Profile) -> Iterator[Stated]:
    yield "ATTEMPTs repeat on ERROR. At MAX_ATTEMPTS, the TRIAL ends as an ERROR.", "4.2.1"
    yield (
        "An ATTEMPT in which the bench failed is VOID. It is made again, and enters no rate.",
        None,
    )
    if profile.operator:
        yield "The OPERATOR's ruling is the result of a TRIAL.", "3.2.8"
    yield "A limit is reached when the count equals it.", "4.2"
    yield "A TEST needs MIN_TRIALS × MIN_SETTINGS × MIN_SUBJECTS conclusive TRIALs.", "5.5"
    yield "Each SETTING must give its share of those, or the TEST is INCONCLUSIVE.", None
