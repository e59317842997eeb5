"""The tables of rates: page one's, each TEST's and the attacks'."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from biorig.method.state.counts import COUNTED_AS
from biorig.method.status import Rate, TestStatus
from biorig.method.verdict.intervals import stated
from biorig.method.vocabulary import NEEDS_PAD_RESULT, NON_RESPONSE_RATES, Metric
from biorig.report import formatting
from biorig.report.blocks import Block, Cell, Column, Content, Heading, cut, table
from biorig.report.data.model import Report
from biorig.report.data.rate_summary import Headline, TestRates, decides, key_metrics, leading
from biorig.report.formatting import METRICS, percent
from biorig.report.interval_column import IntervalColumn, gauges
from biorig.report.sections import pad_results

MAX_ACROSS = 4  # rates of one species in a row

# Not APCER: a full system may reject every attack, and flag none.
_LEADING = Metric.FRR, Metric.FAR, Metric.IAPAR, Metric.FTE, Metric.FTA
_LEADING_OF_PAD = {*_LEADING, *NEEDS_PAD_RESULT, *NON_RESPONSE_RATES, Metric.RIAPAR, Metric.FNMR}
_LEADING_OF_PAD -= {Metric.FTA}  # which is the BPNRR
# Each of these often comes to the same as the rate that it is listed with.
_AKIN = {Metric.FNMR: Metric.FRR, Metric.FMR: Metric.FAR, Metric.BPNRR: Metric.FTA} | COUNTED_AS


def headline(report: Report, declared: Mapping[Metric, float]) -> Iterator[Block]:
    """Yields page one's table: the leading rates, and any that is broken or was declared."""
    tests = {test.id: test for test in report.status.tests}
    if not (rows := _headlines(report, tests, declared)):
        return
    intervals = IntervalColumn.of(each.rate for each in rows)
    claims = [_claim(declared, each.rate) for each in rows]
    notes = {
        "The worst of each rate among the TESTs that judge it, or else that measure it.": True,
        "TESTs that do not decide the verdict are left out.": not all(map(decides, tests.values())),
        "Attack rates are those of the worst species.": any(each.rate.setting for each in rows),
        "A rate for a group is that of the worst group.": any(each.rate.group for each in rows),
        "A second interval under the first takes every try as independent.": any(
            shown.beside for each in rows if (shown := stated(each.rate))
        ),
        "A declared rate is supported if the interval ends at or below it, and contradicted if "
        "the two-sided 95% interval lies above it.": bool(declared),
    }
    cells: list[list[Content]] = [
        [
            Cell(formatting.metric(each.rate).text, METRICS[each.rate.metric], strong=True),
            _measured(each.rate, tests.get(each.test)),
            intervals.cell(each.rate),
            formatting.criterion(each.rate),
            "" if claim is None else _against(claim, each.rate),
            _where(each, tests.get(each.test)),
        ]
        for each, claim in zip(rows, claims, strict=True)
    ]
    yield Heading("Headline rates", 0)
    yield from table(
        Column("Rate", 28),
        Column("Measured", 16, numeric=True),
        Column(intervals.title, 40, numeric=True),
        Column("Criterion", 19),
        Column("Supplier declared", 17),
        Column("In TEST", 20),
        rows=[*cells, *_of_concealers(report)],
        caption=" ".join(note for note, applies in notes.items() if applies),
    )


def _of_concealers(report: Report) -> Iterator[list[Content]]:
    name = Cell("CAPRR", "concealer attack presentation reject rate", strong=True)
    for test in filter(decides, report.status.tests):
        if worst := pad_results.worst_caprr(report.pad, test.id):
            measured, species = worst
            yield [name, measured, "", "", "", Cell(cut(test.id, 40), species)]


def contradicted(report: Report) -> list[str]:
    """Returns the names of the declared rates that page one's table contradicts."""
    rates = (each.rate for each in leading(report.rates, report.status.tests))
    claims = ((rate, _claim(report.job.declared, rate)) for rate in rates)
    return sorted({rate.metric.upper() for rate, claim in claims if _is_contradicted(claim, rate)})


def _claim(declared: Mapping[Metric, float], rate: Rate) -> float | None:
    return declared.get(rate.metric) if rate.at_fmr is None and not rate.group else None


def _is_contradicted(claim: float | None, rate: Rate) -> bool:
    return claim is not None and rate.interval is not None and rate.interval[0] > claim


def _headlines(
    report: Report, tests: Mapping[str, TestStatus], declared: Mapping[Metric, float]
) -> list[Headline]:
    found, key = leading(report.rates, report.status.tests), key_metrics(report.rates)
    leads = _LEADING_OF_PAD if report.pad else _LEADING

    def is_shown(each: Headline) -> bool:
        rate, is_pad = each.rate, each.rate.metric in NEEDS_PAD_RESULT
        return (
            rate.broken
            or rate.metric in key
            or (rate.metric in declared and rate.at_fmr is None)
            or (rate.metric in leads and not rate.group and _is_worth_a_place(rate))
            or (rate.at_most is not None and (is_pad or bool(tests[each.test].technology)))
        )

    unmeasured = declared.keys() - {each.rate.metric for each in found if each.rate.at_fmr is None}
    rows = [*filter(is_shown, found), *(Headline("", Rate(m, 0, 0, None)) for m in unmeasured)]
    return sorted(rows, key=lambda each: formatting.order(each.rate))


def _where(each: Headline, test: TestStatus | None) -> Cell:
    species = worst_in_words(each.rate, test.rates) if test else ""
    return Cell(cut(each.test, 40), "\n".join(filter(None, [species, _source(test)])))


def worst_in_words(worst: Rate, rates: Iterable[Rate]) -> str:
    """Returns the species of a rate, if it has one, and how many others fared the same."""
    if worst.value is None or not worst.setting:
        return ""
    same = (r for r in rates if (r.metric, r.who) == (worst.metric, worst.who))
    values = {r.setting or "": r.value for r in (*same, worst)}
    return formatting.worst_species(worst.setting, values)


def _source(test: TestStatus | None) -> str | None:
    """Returns whose scores a TEST has, if the laboratory did not measure them."""
    words = {"vendor": "vendor's scores", "simulated": "simulated corpus"}
    return words.get(test.technology.source) if test and test.technology else None


def is_vendors(test: TestStatus | None) -> bool:
    return bool(test and test.technology and test.technology.source == "vendor")


def _against(claim: float, rate: Rate) -> Cell:
    """Sets a declared rate against the measured one.

    It is supported as a criterion would be met. To contradict a supplier takes 95% in any scheme.
    """
    if not (rate.interval and (shown := stated(rate))):
        return Cell(percent(claim))
    if _is_contradicted(claim, rate):
        least = f": at least {percent(rate.interval[0])}" * shown.one_sided
        return Cell(percent(claim), f"contradicted{least}", "bad")
    if shown.ends[1] <= claim:
        return Cell(percent(claim), "supported", "good")
    return Cell(percent(claim), "within the interval")


def _measured(rate: Rate, test: TestStatus | None = None) -> Cell:
    cell = formatting.value(rate, test.rates if test else ())
    cell.note = formatting.counts(rate)
    return cell


def of_test(test: TestRates) -> list[Block]:
    """Returns a TEST's rates, without those that were neither measured nor asked for."""
    overall = [rate for rate in test.rates if not rate.group]
    return [*_of_everybody(test, overall), *_by_rate(rate for rate in test.rates if rate.group)]


def operating_points(test: TestRates) -> list[Block]:
    caption = "Each threshold holds every species to that APCER. These rates decide nothing."
    return _by_rate(test.operating_points, caption)


def _of_everybody(test: TestRates, rates: list[Rate]) -> list[Block]:
    rates, columns = sorted(rates, key=formatting.order), defaultdict(list)
    for rate in (each for each in rates if each.setting):
        columns[rate.metric, rate.at_most, rate.confidence, rate.method].append(rate)
    across = [each for each in columns.values() if any(map(_is_worth_a_place, each))]
    if test.worst_species and 0 < len(across) <= MAX_ACROSS:
        of_bona_fide = (rate for rate in rates if not rate.setting and _is_worth_a_place(rate))
        return [*_by_species(across), *_by_rate(of_bona_fide)]
    return _by_rate(filter(_is_worth_a_place, rates))


def _is_worth_a_place(rate: Rate) -> bool:
    return rate.value is not None or rate.at_most is not None


def _by_rate(rates: Iterable[Rate], caption: str = "") -> list[Block]:
    rows = _without_repeats(rates)
    intervals = IntervalColumn.of(rate for rate, _ in rows)
    return table(
        Column("Rate", 24, refers=True),
        Column("Species", 20, refers=True),
        Column("Threshold", 13, numeric=True),
        Column("Measured", 21, numeric=True),
        Column(intervals.title, 48, numeric=True),
        Column("Criterion", 20),
        rows=(
            [
                Cell(formatting.metric(rate).text, _also(same), strong=True),
                rate.setting or "",
                "" if rate.threshold is None else f"{rate.threshold:g}",
                _measured(rate),
                intervals.cell(rate),
                formatting.criterion(rate),
            ]
            for rate, same in rows
        ),
        caption=caption,
    )


def _without_repeats(rates: Iterable[Rate]) -> list[tuple[Rate, list[Rate]]]:
    """Returns each rate that needs a row, with those that have no criterion and only repeat it."""
    alike = defaultdict(list)
    for rate in rates:
        where = _AKIN.get(rate.metric, rate.metric), rate.setting, rate.at_fmr, rate.rank
        alike[where, rate.at_apcer, rate.who, rate.count, rate.total, rate.value].append(rate)
    rows = []
    for same in alike.values():
        first, *others = [rate for rate in same if rate.at_most is not None] or same[:1]
        rows.append((first, [r for r in same if r.at_most is None and r is not first]))
        rows += [(rate, []) for rate in others]
    return sorted(rows, key=lambda row: formatting.order(row[0]))


def _also(same: list[Rate]) -> str:
    return "".join(f" = {rate.metric.upper()}" for rate in same).strip()


def _by_species(across: list[list[Rate]]) -> list[Block]:
    """Returns a table with a row for each species, from each column's rates."""
    note = ""
    if len(across) > 1 and all(map(_always_responded, across[-1])):
        across, note = across[:-1], " Every ATTEMPT got a response, so the APNRR is 0%."
    rates = [rate for column in across for rate in column]
    intervals = IntervalColumn(map(stated, rates))
    rows: dict[str, list[Content]] = {}
    columns = [Column("Species", 34, refers=True)]
    for column in across:
        metric = column[0].metric
        columns += [
            Column(metric.upper(), 19 if metric is Metric.RIAPAR else 42, numeric=True),
            Column("Criterion", 18),
        ]
        for name, rate in {rate.setting or "": rate for rate in column}.items():
            cell = formatting.value(rate, rates)
            if rate.value is not None and not rate.terms:
                cell.text += f" ({rate.counts_in_words})"
            cell.note = intervals.text(stated(rate))
            rows.setdefault(name, [name]).extend([cell, formatting.criterion(rate)])
    first, *others = (row[1:] for row in rows.values())
    if others and all(each == first for each in others):
        rows = {"": ["every species", *first]}
    caption = f"Under each rate is its {intervals.name}."
    if frr := next((rate.terms[1] for rate in rates if rate.terms), None):
        caption += (
            f" RIAPAR adds to the IAPAR the FRR of TEST {frr.test}, and has no interval but "
            f"theirs. That FRR is {percent(frr.count / frr.total)} ({frr.count:,} of "
            f"{frr.total:,}); {stated(frr)}."
        )
    return table(*columns, rows=rows.values(), caption=caption + note)


def _always_responded(rate: Rate) -> bool:
    return rate.metric is Metric.APNRR and rate.value == 0 and rate.at_most is None


def beside(*columns: Column, rows: list[tuple[list[Content], Rate]], caption: str) -> list[Block]:
    """Returns a table in which each row ends with a rate and its gauge."""
    rates = [rate for _, rate in rows]
    name = " or ".join(dict.fromkeys(rate.metric.upper() for rate in rates))
    intervals = IntervalColumn.of(rates)
    if any(rate.interval for rate in rates):
        caption += f" The dot is the {name} and the bar its interval, all on one scale from zero."
    if judged := {"bar" if rate.confidence else "dot" for rate in rates if rate.at_most}:
        what = " or ".join(sorted(judged))
        caption += f" An upright line marks the criterion, which the {what} must not pass."
    return table(
        *columns,
        Column(name, 15, numeric=True),
        Column(intervals.title, 34, numeric=True),
        Column("", 16),
        rows=(
            [*cells, _measured(rate), intervals.cell(rate), gauge]
            for (cells, rate), gauge in zip(rows, gauges(rates), strict=True)
        ),
        caption=caption,
    )
