"""The tables of rates: page one's, each TEST's, the groups' and the attacks'."""

# ruff: noqa: RUF001
from collections.abc import Iterator

from biorig.method.status import Rate, Status, TestStatus
from biorig.method.vocabulary import Metric
from biorig.report import formatting
from biorig.report.blocks import Block, Cell, Column, Content, Heading, Paragraph, table
from biorig.report.data.demographics import MIN_GROUP, Breakdown
from biorig.report.data.model import Report
from biorig.report.data.rate_summary import Headline, TestRates, key_metrics
from biorig.report.formatting import METRICS, percent

_ALWAYS = (Metric.FRR, Metric.FAR, Metric.IAPAR, Metric.FTE, Metric.FTA)
_IF_MEASURED = (Metric.APCER, Metric.BPCER)

_RATE_COLUMNS = [
    Column("Measured", 13, numeric=True),
    Column("Count", 17, numeric=True),
    Column("95% interval", 22, numeric=True),
]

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
    Metric.GFRR: "FTE + (1 − FTE) × FRR",
    Metric.GFAR: "(1 − FTE) × FAR",
    Metric.RIAPAR: "IAPAR + the highest FRR, which can pass 100%",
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


def headline(report: Report, declared: dict[Metric, float]) -> Iterator[Block]:
    yield Heading("Headline rates", 0)
    yield from table(
        Column("Rate", 26),
        Column("Measured", 15, numeric=True),
        Column("95% interval", 20, numeric=True),
        Column("Criterion", 21),
        Column("Supplier declared", 19),
        Column("In TEST", 17, refers=True),
        rows=_headlines(report, declared),
        caption="The highest of each rate among the TESTs that decide the verdict. Attack rates "
        "are those of the worst species.",
    )


def _headlines(report: Report, declared: dict[Metric, float]) -> Iterator[list[Content]]:
    found, tests = report.rates.headline, {test.id: test for test in report.status.tests}
    plain = {each.rate.metric for each in found if each.rate.at_fmr is None}
    expected = _ALWAYS if report.traits.enrols else _IF_MEASURED
    leading = {*_ALWAYS, *_IF_MEASURED, *key_metrics(report.rates)}
    lacking = [Headline("", Rate(m, 0, 0, None)) for m in {*expected, *declared} - plain]
    for each in sorted([*found, *lacking], key=lambda each: formatting.order(each.rate)):
        rate, test = each.rate, tests.get(each.test)
        claim = declared.get(rate.metric) if rate.at_fmr is None else None
        is_judged = rate.broken or (rate.at_most is not None and test and test.technology)
        if rate.metric not in leading and claim is None and not is_judged:
            continue
        name, measured = formatting.metric(rate), formatting.value(rate)
        name.note, measured.note = formatting.METRICS[rate.metric], formatting.counts(rate)
        yield [
            name,
            measured,
            formatting.interval(rate),
            formatting.criterion(rate),
            "" if claim is None else _against(claim, rate),
            Cell(each.test, _source(test) or rate.setting or ""),
        ]


def _source(test: TestStatus | None) -> str | None:
    """Returns whose scores a TEST has, if the laboratory did not measure them."""
    words = {"vendor": "vendor's scores", "simulated": "simulated corpus"}
    return words.get(test.technology.source) if test and test.technology else None


def is_vendors(test: TestStatus | None) -> bool:
    return bool(test and test.technology and test.technology.source == "vendor")


def _against(claim: float, rate: Rate) -> Cell:
    if not rate.interval:
        return Cell(percent(claim))
    low, high = rate.interval
    if low > claim:
        return Cell(percent(claim), "contradicted", "bad")
    if high <= claim:
        return Cell(percent(claim), "supported", "good")
    return Cell(percent(claim), "within the interval")


def explanation(report: Report) -> Iterator[Block]:
    yield Paragraph(
        "Each rate has its counts and a two-sided 95% interval. One person's results hang "
        "together, so the interval takes the person as its unit, and the pair of people for false "
        "accepts. Controls, practice and VOIDs enter no rate."
    )
    yield from _definitions(report.status)


def _definitions(status: Status) -> list[Block]:
    used = {rate.metric for test in status.tests for rate in test.rates}
    return table(
        Column("Rate", 11),
        Column("In words", 30),
        Column("The share of", 59),
        rows=(
            [Cell(m.upper(), strong=True), METRICS[m], _DEFINITIONS[m]]
            for m in METRICS
            if m in used
        ),
    )


def bound_rules(methods: set[str]) -> Iterator[str]:
    for method, what in _METHODS.items():
        if method in methods:
            effect = _NOT_SHOWN if method == "cautious" else _AS_ITS_SCHEME
            yield f"The “{method}” bound is {what}. {effect}"


def _rate_cells(rate: Rate) -> list[Content]:
    return [formatting.value(rate), formatting.counts(rate), formatting.interval(rate)]


def of_test(rates: TestRates) -> list[Block]:
    rows: list[list[Content]] = []
    for rate in sorted(rates.rates, key=formatting.order):
        threshold = "" if rate.threshold is None else f"{rate.threshold:g}"
        where: list[Content] = [formatting.metric(rate), rate.setting or "", threshold]
        rows.append([*where, *_rate_cells(rate), formatting.criterion(rate)])
    return table(
        Column("Rate", 20, refers=True),
        Column("SETTING", 24, refers=True),
        Column("Threshold", 13, numeric=True),
        *_RATE_COLUMNS,
        Column("Criterion", 18),
        rows=rows,
    )


def by_group(breakdowns: list[Breakdown]) -> Iterator[Block]:
    rows: list[list[Content]] = []
    # That nobody failed to enrol needs no table.
    breakdowns = [b for b in breakdowns if b.metric is not Metric.FTE or b.gini is not None]
    for each in breakdowns:
        rates = [group.rate for group in each.groups]
        for group, gauge in zip(each.groups, formatting.gauges(rates), strict=True):
            name = Cell(_by(each), group.rate.setting or "", strong=True)
            rows.append([name, group.group, group.people, *_rate_cells(group.rate), gauge])
    columns = [Column("By group", 21, refers=True), Column("Group", 16, refers=True)]
    columns += [Column("People", 9, numeric=True), *_RATE_COLUMNS, Column("", 16)]
    notes = [_spread(each) for each in breakdowns if each.gini is not None]
    if small := [_by(b) for b in breakdowns if not b.groups]:
        notes.append(
            f"Not split, for want of two groups of {MIN_GROUP} people that single nobody out: "
            f"{', '.join(small)}."
        )
    yield from table(*columns, rows=rows, caption=" ".join(notes))
    if notes and not rows:
        yield Paragraph(notes[0], "quiet")


def _by(each: Breakdown) -> str:
    return f"{each.metric.upper()} by {each.column}"


def _spread(each: Breakdown) -> str:
    ratio = each.worst_over_geometric_mean
    worst = f", worst over geometric mean {ratio:.2f}" if ratio else ""
    return f"{_by(each)}: Gini {each.gini:.2f}{worst}."


def beside(*columns: Column, rows: list[tuple[list[Content], Rate]], caption: str) -> list[Block]:
    """Returns a table in which each row ends with a rate and its gauge."""
    rates = [rate for _, rate in rows]
    name = " or ".join(dict.fromkeys(rate.metric.upper() for rate in rates))
    lines = []
    for (cells, rate), gauge in zip(rows, formatting.gauges(rates), strict=True):
        measured = formatting.value(rate)
        measured.note = formatting.interval(rate)
        lines.append([*cells, measured, gauge])
    return table(
        *columns,
        Column(name, 18, numeric=True),
        Column("", 23),
        rows=lines,
        caption=f"{caption} The dot is the {name} and the bar its 95% interval, all on one scale "
        "from zero; an upright line marks a criterion.",
    )
