"""The figures that ISO/IEC 30107-3 has a report give, species by species, at the level tested."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from biorig.method.profile.grouping import MIN_GROUP
from biorig.method.status import Rate
from biorig.method.vocabulary import NEEDS_PAD_RESULT, Metric
from biorig.report import formatting
from biorig.report.blocks import Block, Cell, Column, Heading, Paragraph, cut, table
from biorig.report.data.model import Report
from biorig.report.data.pad_rates import PadRates, Presented, Share
from biorig.report.data.rate_summary import Rates, TestRates
from biorig.report.formatting import counted, duration, listed, percent

TITLE = "Attack detection at the level tested"

# In the order of their columns. A rate that was not measured has none, unless it is judged.
_OF_ATTACKS = "iapar", "riapar", "caprr", "apcer", "apnrr", "apar"
_OF_BONA_FIDE = "frr", "fnmr", "far", "bpcer", "bpnrr", "fta", "fte"
_DERIVED = {
    "apar": "APAR, the attack presentation acquisition rate, is taken as the share of a species' "
    "presentations on which the TOE reached a decision: 1 less the APNRR.",
    "fta": "FTA, the failure-to-acquire rate, is taken as the share of bona fide presentations on "
    "which the TOE reached no decision, and so equals the BPNRR.",
    "caprr": "CAPRR, the concealer attack presentation reject rate, is taken as the share of a "
    "species' TRIALs that did not end in a MATCH, whether or not the TOE noticed the attack.",
}

_REFUSED = "the TOE answered without a decision, as for poor quality or with an error of its own"

_Figures = dict[str, Rate | Share]


class Summary(NamedTuple):
    """Tables with their titles, and what is said under them."""

    tables: list[tuple[str, Block]]
    notes: list[str]


def section(report: Report) -> Iterator[Block]:
    if not (pad := report.pad):
        return
    tables, notes = summary(report.rates)
    yield Heading(TITLE)
    yield Paragraph(f"{pad.level.in_words}." + " Nothing is measured yet." * (not tables))
    for title, figures in tables:
        yield Heading(title, 3)
        yield figures
    yield from (Paragraph(note, "quiet") for note in (*notes, *_by_group(report.rates)))


def _by_group(rates: Rates) -> Iterator[str]:
    """Yields where the BPCER by group is, or why there is none."""
    if not any(r.metric is Metric.BPCER and r.total for test in rates.tests for r in test.rates):
        return
    splits = (each for test in rates.tests for each in test.groups)
    if any(each.metric is Metric.BPCER and each.groups for each in splits):
        yield "The BPCER of each demographic group is with the results of its TEST."
    else:
        yield (
            "The BPCER is not given by demographic group. That takes two recorded groups of at "
            f"least {MIN_GROUP} people each."
        )


def summary(rates: Rates) -> Summary:
    """Returns a table for each TEST's attacks and bona fide presentations, and of non-responses."""
    if not (pad := rates.pad):
        return Summary([], [])
    tables: list[tuple[str, Block]] = []
    for of_attacks, title in (True, "Attack presentations"), (False, "Bona fide presentations"):
        own = [(t.id, each) for t in rates.tests for each in _of_test(pad, t, of_attacks)]
        tables += ((title + f": TEST {cut(id_, 60)}" * bool(own[1:]), each) for id_, each in own)
    tables += (("Non-responses, by cause", each) for each in _causes(pad))
    derived = {name for each in pad.presented if each.presentations for name in each.derived}
    notes = [words for name, words in _DERIVED.items() if name in derived]
    if notes:
        notes = [
            f"{' '.join(notes)} That is the laboratory's reading: it decides no verdict, and no "
            "conformance is claimed from it."
        ]
    return Summary(tables, [*_only_cause(pad), *notes])


def _of_test(pad: PadRates, test: TestRates, of_attacks: bool) -> list[Block]:
    """Returns the table of a TEST's attacks or of its bona fide presentations, if it had any."""
    made = (each for each in pad.of_test(test.id) if each.presentations or each.explored_successes)
    if not (rows := [each for each in made if bool(each.species) is of_attacks]):
        return []
    figures = [_figures(test, each) for each in rows]
    names = [n for n in (_OF_ATTACKS if of_attacks else _OF_BONA_FIDE) if _has_column(n, figures)]
    worst = _worst(names[0], rows, figures)
    return table(
        Column("Species" if of_attacks else "Bona fide", 25, refers=True),
        Column("Number", 13, numeric=True),
        *(Column(name.upper(), 17, numeric=True) for name in names),
        Column("Mean duration", 13, numeric=True),
        rows=(
            [
                _name(each, each in worst),
                each.presentations,
                *(_cell(own[name], each) for name in names),
                "" if each.mean_ms is None else duration(each.mean_ms),
            ]
            for each, own in zip(rows, figures, strict=True)
        ),
        caption=" ".join(_remarks(names, rows)),
    )


def _name(row: Presented, is_worst: bool) -> Cell:
    notes = row.setting if row.setting != row.species else "", "the worst" * is_worst
    return Cell(row.species or "all", ", ".join(filter(None, notes)), strong=True)


def _remarks(names: Sequence[str], rows: Sequence[Presented]) -> Iterator[str]:
    for name in (each for each in names if each in NEEDS_PAD_RESULT):
        yield f"{name.upper()} leaves out the non-responses."
    if explored := sum(each.explored_successes for each in rows):
        attacks = counted(explored, "attack")
        yield f"{names[0].upper()} takes in {attacks} that worked in exploration, outside the plan."
    if len(rows) > 1:
        yield "No rate is taken over all species together."


def _figures(test: TestRates, presented: Presented) -> _Figures:
    """Returns a row's rates by name. Of one that several criteria judge, a broken one stands."""
    own = (rate for rate in test.rates if rate.setting == presented.setting and not rate.group)
    return {r.metric: r for r in sorted(own, key=lambda r: r.broken)} | presented.derived


def gives(rates: Rates, name: str) -> bool:
    """Tells whether the tables have that rate, or "no response", in every row that it is for."""
    rows = (
        [(test, e) for test in rates.tests for e in rates.pad.of_test(test.id)] if rates.pad else []
    )
    found = [(figure, row) for test, row in rows if (figure := _figures(test, row).get(name))]
    return bool(found) and all(f.value is not None or row.is_unanswered for f, row in found)


def worst_caprr(pad: PadRates | None, test: str) -> tuple[Cell, str] | None:
    """Returns the highest CAPRR of a concealer TEST, with its species."""
    rows = [e for e in pad.of_test(test) if "caprr" in e.derived] if pad else []
    if not (
        values := {e.setting or "": v for e in rows if (v := e.derived["caprr"].value) is not None}
    ):
        return None
    row = max(rows, key=lambda each: values.get(each.setting or "", -1))
    cell = _cell(row.derived["caprr"], row)
    cell.strong = True
    return cell, formatting.worst_species(row.setting or "", values)


def _has_column(name: str, figures: Sequence[_Figures]) -> bool:
    found = (each[name] for each in figures if name in each)
    return any(
        e.value is not None or (isinstance(e, Rate) and e.at_most is not None) for e in found
    )


def _worst(name: str, rows: Sequence[Presented], figures: Sequence[_Figures]) -> list[Presented]:
    """Returns the species with the highest of the leading rate, or none if all are alike."""
    values = [each[name].value or 0 for each in figures]
    highest = [row for row, value in zip(rows, values, strict=True) if value == max(values)]
    return highest if len(highest) < len(rows) and name != "apnrr" else []


def _cell(figure: Rate | Share, presented: Presented) -> Cell:
    if figure.value is None:
        return formatting.no_value(presented.is_unanswered)
    if isinstance(figure, Share):
        return Cell(percent(figure.value), f"{figure.count:,} of {figure.total:,}")
    cell = formatting.value(figure)
    cell.note = "IAPAR + FRR" if figure.metric is Metric.RIAPAR else figure.counts_in_words
    return cell


def _unexplained(row: Presented) -> int:
    return max(row.non_responses - row.time_outs - row.refusals, 0)


def _kinds_of_cause(pad: PadRates) -> list[bool]:
    """Tells whether there are time-outs, refused samples, and non-responses without a cause."""
    counts = ((each.time_outs, each.refusals, _unexplained(each)) for each in pad.presented)
    return [any(each) for each in zip(*counts, strict=True)]


def _only_cause(pad: PadRates) -> Iterator[str]:
    match _kinds_of_cause(pad):
        case [True, False, False]:
            yield "Every non-response was a time-out."
        case [False, True, False]:
            yield f"No presentation timed out. Each non-response was a refused sample: {_REFUSED}."


def _causes(pad: PadRates) -> list[Block]:
    """Returns the split of the non-responses, if they have several causes."""
    if sum(_kinds_of_cause(pad)) < 2:
        return []
    rows = [each for each in pad.presented if each.non_responses]
    unknown = [*map(_unexplained, rows)]
    return table(
        Column("Presentations", 26, refers=True),
        Column("TEST", 22, refers=True),
        Column("Time-outs", 15, numeric=True),
        Column("Samples refused", 18, numeric=True),
        Column("No cause recorded", 19, numeric=True),
        rows=(
            [
                e.setting or "bona fide",
                e.test,
                e.time_outs,
                e.refusals,
                rest if any(unknown) else "",
            ]
            for e, rest in zip(rows, unknown, strict=True)
        ),
        caption=f"A sample counts as refused wherever {_REFUSED}.",
    )


def unanswered(report: Report) -> Iterator[Cell]:
    """Yields what got no response at all, which no rate of errors can show."""
    silent = [e for e in report.pad.presented if e.is_unanswered] if report.pad else []
    if species := [*dict.fromkeys(each.setting for each in silent if each.setting)]:
        yield Cell(
            f"The TOE gave no response to any attack of {len(species):,} species "
            f"({cut(listed(species), 240)}), so it was not seen to detect those attacks.",
            strong=True,
        )
    if tests := [each.test for each in silent if not each.species]:
        yield Cell(
            "The TOE gave no response to any bona fide presentation of TEST "
            f"{cut(listed(tests), 120)}.",
            strong=True,
        )


def extent(pad: PadRates) -> str:
    """Returns how many presentations of each kind the rates are taken over."""
    attacks = [each for each in pad.presented if each.species and each.presentations]
    made = sum(each.presentations for each in attacks)
    bona_fide = sum(each.presentations for each in pad.presented) - made
    of = f" of {pad.count_species():,} species" * bool(attacks)
    return f"{counted(made, 'attack presentation')}{of}, and {bona_fide:,} bona fide"


def mean_durations(pad: PadRates) -> str:
    """Returns the mean time of an attack presentation and of a bona fide one, where measured."""
    means = []
    for of_attacks, name in (True, "attack"), (False, "bona fide"):
        if own := [each for each in pad.durations if each.of_attacks is of_attacks]:
            total = sum(each.mean_ms * each.presentations for each in own)
            mean = total / sum(each.presentations for each in own)
            means.append(f"{duration(round(mean, 1))} for {name} presentations")
    return "; ".join(means)
