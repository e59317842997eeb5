"""The register of ARTEFACTs: each one's source, cost, picture and use."""

from collections import defaultdict
from collections.abc import Iterator

from biorig.method.cost import Cost, Standing
from biorig.method.verdict.artefacts import ArtefactUse
from biorig.report.blocks import (
    Block,
    Cell,
    Column,
    Content,
    Gallery,
    Heading,
    Paragraph,
    cut,
    table,
)
from biorig.report.data.illustrations import Illustration
from biorig.report.data.model import Report
from biorig.report.formatting import counted, sentence, short
from biorig.report.sections.pictures import figure, showing_people

MAX_WITHOUT_SUMMARY = 12

_USE = Column("ATTEMPTs", 15, numeric=True), Column("Successes", 12, numeric=True)


def register(report: Report) -> Iterator[Block]:
    if not report.artefacts:
        return
    by_species: dict[str, list[ArtefactUse]] = {s.name: [] for s in report.illustrations.species}
    # By pseudonym, since the register's order would tell who is who. What matters comes first.
    for each in sorted(report.artefacts, key=lambda a: (-a.successes, not a.remarks, a.id)):
        by_species.setdefault(each.species, []).append(each)
    in_order = [each for own in by_species.values() for each in own]
    yield Heading("ARTEFACTs", 3)
    for check in report.status.costs:
        within = f"Each ARTEFACT of TEST {check.test} cost no more than its limit of {check.limit}."
        yield Paragraph(check.in_words or within, "open" if check.in_words else "plain")
    if len(in_order) > MAX_WITHOUT_SUMMARY:
        yield from _summary(by_species)
    methods = _methods(in_order)
    yield from table(
        Column("Species", 19, refers=True),
        Column("Id", 14),
        Column("Made from", 14),
        Column("Made on", 13),
        Column("Method", 9, numeric=True),
        Column("Cost", 20),
        *_USE,
        rows=(_row(each, methods) for each in in_order),
        caption="Successes are by the TOE's own answers. Costs are as the laboratory entered them.",
    )
    yield from table(
        Column("Method", 9),
        Column("How the ARTEFACTs were made", 91),
        rows=([number, method] for method, number in methods.items()),
    )
    yield from _pictures(report, in_order)


def _summary(by_species: dict[str, list[ArtefactUse]]) -> list[Block]:
    return table(
        Column("Species", 26, refers=True),
        Column("Number", 14, numeric=True),
        Column("Sources", 10, numeric=True),
        Column("Cost of one", 23),
        *_USE,
        rows=(
            [
                Cell(species, strong=True),
                len(own),
                len({each.source for each in own if each.source}) or "",
                _range_of_costs(own),
                *_use(own),
            ]
            for species, own in by_species.items()
            if own
        ),
    )


def _range_of_costs(artefacts: list[ArtefactUse]) -> Cell:
    """Returns the least and the most, in each currency by itself."""
    by_currency: dict[str | None, list[Cost]] = defaultdict(list)
    for cost in sorted(filter(None, (each.cost for each in artefacts)), key=lambda c: c.amount):
        by_currency[cost.currency].append(cost)
    ranges = (" to ".join({str(own[0]): 0, str(own[-1]): 0}) for own in by_currency.values())
    above = sum(each.standing is Standing.ABOVE for each in artefacts)
    return Cell("; ".join(ranges), f"{above:,} above the limit" * bool(above))


def _methods(artefacts: list[ArtefactUse]) -> dict[str, int]:
    """Numbers the methods, so that one which many share is printed once."""
    different = dict.fromkeys(each.method for each in artefacts if each.method)
    return {method: number for number, method in enumerate(different, 1)}


def _row(each: ArtefactUse, methods: dict[str, int]) -> list[Content]:
    cost = Cell(str(each.cost or ""))
    if remarks := each.remarks:
        # That a cost is lacking needs no second telling in each row.
        further = remarks[1:] if each.standing is Standing.NO_COST else remarks
        note = sentence("; ".join(further)) if further else ""
        cost = Cell(cost.text or "Not recorded", note, "open")
    return [
        each.species,
        Cell(short(each.id), mono=True),
        Cell(short(each.source or ""), mono=True),
        str(each.made or ""),
        methods.get(each.method, ""),
        cost,
        *_use([each]),
    ]


def _use(artefacts: list[ArtefactUse]) -> list[Content]:
    successes = sum(each.successes for each in artefacts)
    worked = Cell(f"{successes:,}", tone="bad" if successes else "plain")
    return [sum(each.attempts for each in artefacts), worked]


def _pictures(report: Report, artefacts: list[ArtefactUse]) -> Iterator[Block]:
    shown, of = report.illustrations, defaultdict[str | None, list[Illustration]](list)
    for picture in shown.pictures:
        of[picture.artefact].append(picture)
    figures = [
        figure(p, f"{cut(a.species, 40)}\n{short(a.id)}") for a in artefacts for p in of[a.id]
    ]
    if figures:
        yield Heading("Pictures of the ARTEFACTs", 3)
        yield Gallery(figures, small=True)
    if withheld := sum(shown.withheld_of_artefacts.values()):
        yield Paragraph(f"Not printed: {showing_people(withheld)}.", "quiet")
    if lacking := sum(not (of[a.id] or a.id in shown.withheld_of_artefacts) for a in artefacts):
        yield Paragraph(f"No picture is kept of {counted(lacking, 'ARTEFACT')}.", "quiet")
