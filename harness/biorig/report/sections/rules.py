"""The standards and the profile, and each decision rule that bears on this evaluation."""

# ruff: noqa: RUF001
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from biorig.method.profile.grouping import MIN_GROUP
from biorig.method.profile.profile import Profile
from biorig.method.vocabulary import Level, Metric
from biorig.report.blocks import Block, Cell, Column, Heading, facts, table
from biorig.report.data.model import Report
from biorig.report.sections import rate_tables, scope, uncertainty
from biorig.report.standards import ANDROID, CEN, COMMON_CRITERIA, FIDO, PAD, Standard

TITLE = "Method and decision rules"

_SCHEMES = dict.fromkeys((FIDO, ANDROID, COMMON_CRITERIA), "")


class DecisionRule(NamedTuple):
    """A rule, with the standards that have it and their clause where that is known."""

    text: str
    sources: Mapping[Standard, str] = {}


def method(report: Report, profile: Profile) -> Iterator[Block]:
    scheme, level = report.scheme, report.status.level
    yield Heading(TITLE)
    yield facts(
        [
            ("Standard", scheme.standards[0]),
            ("Level", scheme.level and scope.level(report)),
            ("Level of assurance", level if scheme.lead is CEN else None),
            ("Also follows", "\n".join(scheme.standards[1:])),
            ("Profile", Cell(profile.name, profile.description)),
            ("Modality", profile.modality),
            ("Attack potential to resist", profile.max_attack_potential),
            ("Outside this report", scheme.lead.beyond_testing),
        ]
    )
    cited = [(rule.text, _source(rule, scheme.followed)) for rule in _rules(report, profile)]
    yield from table(
        Column("Rule of the standard", 78),
        Column("Source", 22),
        rows=([text, source] for text, source in cited if source),
        caption="The profile gives every figure. Each TEST's are with its results.",
    )
    yield from table(
        Column("The laboratory's procedure", 100),
        rows=([text] for text, source in cited if not source),
    )


def _source(rule: DecisionRule, followed: list[Standard]) -> Cell | None:
    clauses = ((each, rule.sources[each]) for each in followed if each in rule.sources)
    return next((Cell(each.brief, clause and f"clause {clause}") for each, clause in clauses), None)


def _rules(report: Report, profile: Profile) -> Iterator[DecisionRule]:
    if profile.test:
        yield from _of_trials(report, profile)
        yield from _of_limits(report, profile)
    if profile.technology_test:
        text = "A corpus has to reflect the people who will use the TOE."
        yield DecisionRule(text, {CEN: "6.2", FIDO: ""} if profile.quota else {CEN: "6.2"})
    yield from _of_non_responses(profile)
    yield from _of_criteria(report, profile)
    yield from _of_doubts(report, profile)
    yield from _of_the_product(report, profile)


def _of_trials(report: Report, profile: Profile) -> Iterator[DecisionRule]:
    tests = profile.test
    ruled = " Where the table lacks one, an evaluator must rule on the point."
    ruled *= "controls" in report.status.missing
    if any(test.max_attempts > 1 for test in tests):
        text = "An ATTEMPT with an ERROR is repeated. At MAX_ATTEMPTS, the TRIAL ends as an ERROR."
        yield DecisionRule(text, {CEN: "4.2.1"})
    if profile.operator:
        yield DecisionRule("The OPERATOR's ruling is the result of a TRIAL.", {CEN: "3.2.8"})
    if tries := {profile.enrolment_attempts(test) for test in tests if test.kind.needs_reference}:
        within = f"in {min(tries)} tries" if len(tries) == 1 else "in the tries that a TEST allows"
        text = f"A SUBJECT who cannot enrol {within} is a failure to enrol, and is replaced."
        yield DecisionRule(text, {FIDO: ""})
    if any(test.judges(Metric.FRR) for test in tests):
        yield DecisionRule("A mated TRIAL that ends as an ERROR is a false reject.", {FIDO: ""})
    size = ": MIN_SETTINGS × MIN_SUBJECTS × MIN_TRIALS" * (report.scheme.lead is CEN)
    yield DecisionRule(f"A TEST needs the conclusive TRIALs of its plan{size}.", {CEN: "5.5"})
    yield DecisionRule(
        "Each SETTING must give its share of the conclusive TRIALs, from as many different "
        "SUBJECTs as were planned. Otherwise the TEST is short, and is INCONCLUSIVE unless it is "
        "already decided against the TOE."
    )
    yield DecisionRule(
        "An ATTEMPT in which the bench failed is VOID. It is made again, and enters no rate."
    )
    if any(test.interleave for test in tests):
        yield DecisionRule(
            "Bona fide TRIALs are interleaved with each SUBJECT's attacks, at the profile's ratio. "
            "They count in their own TEST's rates. One that is accepted is also the control that "
            "closes one run of attacks and opens the next; otherwise a further control is made, "
            "which enters no rate. A resisted attack counts only between two accepted controls."
            + ruled
        )
    if any(test.controls and not test.interleave for test in tests):
        yield DecisionRule(
            "Each SUBJECT's attacks with one species open and close with a bona fide control. A "
            "resisted attack counts only if the TOE accepted both controls." + ruled
        )


def _of_non_responses(profile: Profile) -> Iterator[DecisionRule]:
    live = (test.kind.has_non_responses for test in profile.test)
    if any(live) or any(test.judges_pad for test in profile.technology_test):
        yield DecisionRule(
            "An ERROR is a result of its own. It counts in the BPNRR or the APNRR, and is left out "
            "of the BPCER and the APCER. A species that got no response at all has no APCER."
        )
        yield DecisionRule(
            "An evaluator must rule on such a species, and wherever over half of the bona fide "
            "presentations, or of a species' attacks, got no response and no criterion counts that."
        )


def _of_limits(report: Report, profile: Profile) -> Iterator[DecisionRule]:
    limited = {test.id for test in report.status.tests if test.limits_in_force}
    of_attacks = {test.kind.is_attack for test in profile.test if test.id in limited}
    if of_attacks:
        yield DecisionRule("A limit is reached when the count equals it.", {CEN: "4.2"})
    if False in of_attacks:
        yield DecisionRule("A Phase 2 TEST that reaches a limit is FAIL.", {CEN: "4.2.2"})
    if True in of_attacks:
        text = "A Phase 3 TEST that reaches a limit is Vulnerable."
        yield DecisionRule(text, {CEN: "4.2.3"})
    if any(test.extended for test in profile.test):
        text = "An extended TEST may be FAIL if the TOE's documentation excludes that use."
        yield DecisionRule(text, {CEN: "5.2"})


def _of_criteria(report: Report, profile: Profile) -> Iterator[DecisionRule]:
    criteria = [c for test in (*profile.test, *profile.technology_test) for c in test.criteria]
    if not criteria:
        return
    text = "A TEST goes against the TOE if one of its rates is above its criterion."
    yield DecisionRule(text, {CEN: "7.2", **_SCHEMES})
    if any(each.each for each in criteria):
        pairs = " A false match is a group's if both people are in it." * (not report.detects_only)
        yield DecisionRule(
            f"A criterion by group must hold for each group of its quota.{pairs} A group needs at "
            f"least {MIN_GROUP} people."
        )
    of_corpora = (each for test in profile.technology_test for each in test.criteria)
    if any(each.each and each.at_fmr is not None for each in of_corpora):
        yield DecisionRule(
            "A group's rate at an FMR is at the threshold that gives the whole corpus that FMR. "
            "Its interval or bound takes that threshold as given, without its uncertainty."
        )
    if any(each.times_overall for each in criteria):
        yield DecisionRule(
            "Where a group is held to a multiple of the overall rate, that is the rate of the "
            "groups together, and both are taken as measured."
        )
    if any(test.criteria for test in profile.attacks) or any(
        test.judges_pad for test in profile.technology_test
    ):
        text = "Attack rates are judged for each species, and never pooled."
        yield DecisionRule(text, {FIDO: "", PAD: ""})
    if any(test.criteria for test in profile.test):
        yield DecisionRule(
            "A short TEST goes against the TOE on a rate only if that would stay above its "
            "criterion with every missing TRIAL in the TOE's favour."
        )
    if methods := {str(each.method) for each in criteria if each.confidence}:
        text = "A criterion with a confidence also applies to the rate's one-sided upper bound."
        yield DecisionRule(text, {FIDO: "", COMMON_CRITERIA: ""})
        yield DecisionRule(
            "A TEST is INCONCLUSIVE if its people are too few for even a TOE without errors to "
            "keep the bound."
        )
        yield from map(DecisionRule, uncertainty.bound_rules(methods))


def _of_doubts(report: Report, profile: Profile) -> Iterator[DecisionRule]:
    status = report.status
    doubtful = {
        "TRIALs that were VOID, withdrawn or left out": profile.test,
        "results that staff overruled": profile.operator,
        "scores that the vendor left empty or out": any(map(rate_tables.is_vendors, status.tests)),
    }
    if kinds := [words for words, applies in doubtful.items() if applies]:
        yield DecisionRule(
            f"Each TEST is judged a second time, as if {', and '.join(kinds)} had gone against "
            "the TOE. If that would worsen its verdict, an evaluator must rule on the point. If "
            "it is upheld, the TEST gets the worse verdict, and keeps its counts."
        )
    occasions = {
        "work goes on after the records were restored from a backup": status.restorings,
        "too few bona fide TRIALs stood among the attacks and many controls were rejected": any(
            test.interleave for test in profile.test
        ),
        "an attack that worked is then rated beyond the potential": (
            profile.attacks and profile.max_attack_potential
        ),
        "a threshold rejects so many mated scores that the FAR says nothing": any(
            not test.judges_pad for test in profile.technology_test
        ),
    }
    if cases := [words for words, applies in occasions.items() if applies]:
        yield DecisionRule(f"An evaluator must also rule if {', or if '.join(cases)}.")


def _of_the_product(report: Report, profile: Profile) -> Iterator[DecisionRule]:
    level = report.status.level
    within = " within the attack potential" * bool(profile.max_attack_potential)
    if level is Level.HIGH and profile.attacks:
        text = f"At level high, one successful attack{within} makes the product FAIL."
        yield DecisionRule(text, {CEN: "5.2"})
    extended = " that is not extended" * any(test.extended for test in profile.test)
    has_performance = len(profile.attacks) < len(profile.test)
    causes = {
        f"if it fails a TEST{extended}": profile.technology_test or has_performance,
        f"if it is Vulnerable in a TEST{within}": profile.attacks,
    }
    failing = ", ".join(words for words, applies in causes.items() if applies)
    lacks = (
        "bona fide presentations or attacks are lacking"
        if report.detects_only
        else "a risk was not tested"
    )
    untested = f", or if {lacks}" * (level is not Level.BASIC)
    yield DecisionRule(
        "A point that an evaluator upholds is counted against the TOE. Each point says what "
        "follows from that, and some fail the product."
    )
    yield DecisionRule(
        f"The product is FAIL {failing}, or on such a point. Otherwise it is INCONCLUSIVE while a "
        f"TEST is unfinished or INCONCLUSIVE or a point is open{untested}. Otherwise it is PASS."
    )
