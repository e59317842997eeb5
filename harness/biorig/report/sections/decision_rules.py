"""The decision rules and the definitions of rates that bear on one evaluation."""
# ruff: noqa: RUF001

from collections.abc import Iterator

from biorig.method.profile.profile import Profile
from biorig.method.status import Status
from biorig.method.vocabulary import Level, Metric
from biorig.report.blocks import Block, Cell, Column, table
from biorig.report.render.formatting import METRICS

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
_METHODS = {
    "cautious": "biorig's own, over people",
    "iso": "that of ISO/IEC 19795-1, from the variance over people or pairs",
    "fido": "FIDO's bootstrap",
    "exact": "Clopper and Pearson's, over presentations",
}
_NOT_SHOWN = "If it is broken and the rate is not, the claim is not shown: that is INCONCLUSIVE."
_AS_ITS_SCHEME = (
    "Breaking it with enough people counts as reaching a limit. Where people differ much, it "
    "holds less often than its confidence says."
)


def definitions(status: Status) -> list[Block]:
    used = {rate.metric for test in status.tests for rate in test.rates}
    return table(
        [Column("Rate", 11), Column("In words", 30), Column("The share of", 59)],
        ([Cell(m.upper(), strong=True), METRICS[m], _DEFINITIONS[m]] for m in METRICS if m in used),
    )


def decision_rules(profile: Profile, level: Level) -> Iterator[Stated]:
    """Yields each rule that applies to this profile, with its clause if it has one."""
    tests = profile.test
    if tests:
        yield from _of_trials(profile)
    if profile.technology_test:
        yield "A corpus has to reflect the people who will use the TOE.", "6.2"
    if not all(test.kind.is_attack for test in tests):
        yield "A Phase 2 TEST that reaches a limit is FAIL.", "4.2.2"
    criteria = [each for test in (*tests, *profile.technology_test) for each in test.criteria]
    if criteria:
        yield from _of_criteria({each.method for each in criteria if each.confidence})
    if any(test.extended for test in tests):
        yield "An extended TEST may be FAIL if the TOE's documentation excludes that use.", "5.2"
    if profile.attacks:
        yield "A Phase 3 TEST that reaches a limit is PASS: the TOE is vulnerable.", "4.2.3"
        yield "Attack rates are judged for each SETTING, and never pooled.", None
    if any(test.controls for test in tests):
        yield "A resisted attack counts only between two bona fide controls that matched.", None
    yield from _of_doubts(profile)
    yield (
        "The product is FAIL if it fails a Phase 2 TEST, extended ones apart, if it is vulnerable "
        "within the attack potential, or if an evaluator upholds a point against it.",
        None,
    )
    if level is Level.HIGH:
        yield "At level high, one successful attack within the potential is a FAIL.", "5.2"
    untested = "" if level is Level.BASIC else ", or if a risk was not tested"
    yield (
        "Otherwise it is INCONCLUSIVE while a TEST is unfinished or INCONCLUSIVE or a point is "
        f"open{untested}. Otherwise it is PASS.",
        None,
    )


def _of_trials(profile: Profile) -> Iterator[Stated]:
    yield "ATTEMPTs repeat on ERROR. At MAX_ATTEMPTS, the TRIAL ends as an ERROR.", "4.2.1"
    yield (
        "An ATTEMPT in which the bench failed is VOID. It is made again and enters no rate, but "
        "its TRIAL is doubtful if it had been asked for.",
        None,
    )
    if profile.operator:
        yield "The OPERATOR's ruling is the result of a TRIAL.", "3.2.8"
    yield "A limit is reached when the count equals it.", "4.2"
    yield "A TEST needs MIN_TRIALS × MIN_SETTINGS × MIN_SUBJECTS conclusive TRIALs.", "5.5"
    yield (
        "Each SETTING must give its share of those, from MIN_SUBJECTS different SUBJECTs. "
        "Otherwise the TEST is short, and INCONCLUSIVE unless it is decided against the TOE.",
        None,
    )


def _of_criteria(methods: set[str]) -> Iterator[Stated]:
    yield (
        "A rate above its criterion counts as reaching a limit. In a short TEST it does so only if "
        "it would stay above with every missing TRIAL in the TOE's favour. The two-sided intervals "
        "decide nothing.",
        None,
    )
    if methods:
        yield (
            "A criterion with a confidence also judges the one-sided upper bound. If a TOE without "
            "any error would break that bound with these people, the TEST is INCONCLUSIVE.",
            None,
        )
    for method, what in _METHODS.items():
        if method in methods:
            effect = _NOT_SHOWN if method == "cautious" else _AS_ITS_SCHEME
            yield f"The “{method}” bound is {what}. {effect}", None


def _of_doubts(profile: Profile) -> Iterator[Stated]:
    doubtful = [
        *["TRIALs that were VOID, withdrawn, left out or overruled"] * bool(profile.test),
        *["empty or missing scores of a vendor"] * bool(profile.technology_test),
    ]
    yield (
        "Each TEST is judged again at worst, as if all that is doubtful had gone against the TOE, "
        f"such as {', and '.join(doubtful)}. If that would worsen its verdict, a point is open. "
        "If an evaluator upholds it, the TEST has its verdict at worst, and keeps its counts.",
        None,
    )
    occasions = [
        "work goes on after the store was restored",
        *["an attack that worked is then rated beyond the potential"] * bool(profile.attacks),
        *["a threshold rejects so many mated scores that the FAR says nothing"]
        * bool(profile.technology_test),
    ]
    yield f"A point is also open if {', or if '.join(occasions)}.", None
