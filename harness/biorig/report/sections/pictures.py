"""Pictures of the TOE, the bench and each species, and those of ATTEMPTs."""

from collections.abc import Iterator, Sequence

from biorig.method.framing import Framing
from biorig.report.blocks import Block, Card, Cell, Figure, Gallery, Heading, Paragraph
from biorig.report.data.illustrations import Illustration, Species
from biorig.report.data.model import Picture, Report
from biorig.report.formatting import counted

_LABELS = {"toe": "The TOE.", "bench": "The bench."}


def of_toe_and_bench(report: Report) -> Iterator[Block]:
    shown = report.illustrations
    if found := [*shown.of("toe"), *shown.of("bench")]:
        yield Heading("Pictures", 3)
        yield Gallery([figure(each) for each in found])
    if shown.withheld:
        yield Paragraph(f"Not printed: {showing_people(shown.withheld)}.", "quiet")


def of_species(report: Report) -> Iterator[Block]:
    shown = report.illustrations
    pictures = {each: shown.of("species", each.name) for each in shown.species}
    if not any(found or each != Species(each.name) for each, found in pictures.items()):
        yield Paragraph("How each species was made, its cost and its time were not recorded.")
        return
    yield Heading("How each species was made", 3)
    pictured = {each.species for each in shown.pictures}  # if only in the register
    yield from (_card(each, found, each.name in pictured) for each, found in pictures.items())


def _card(species: Species, pictures: list[Illustration], is_pictured: bool) -> Card:
    told = {"Method": species.made, "Cost": species.cost, "Time": species.time}
    rows = [(name, Cell(text)) for name, text in told.items() if text]
    lacking = [name.lower() for name, text in told.items() if not text]
    if species.withheld:
        rows.append(("Not printed", Cell(showing_people(species.withheld), tone="quiet")))
    elif not is_pictured:
        lacking.append("picture")
    if lacking:
        rows.append(("Not recorded", Cell(", ".join(lacking), tone="quiet")))
    return Card(species.name, rows, [figure(each) for each in pictures])


def of_attempts(report: Report) -> Iterator[Block]:
    if report.pictures:
        yield Heading("Pictures")
        yield Gallery([Figure(each.name, _about(each)) for each in report.pictures])
        yield Paragraph("The evaluator chose these. They are personal data of the crew.", "quiet")


def figure(picture: Illustration, label: str = "") -> Figure:
    said = _LABELS.get(picture.of, label), _framed(picture.framings)
    return Figure(picture.name, " ".join(filter(None, said)), picture.caption)


def _about(picture: Picture) -> str:
    place = picture.place
    result = f" The TRIAL's result is {picture.trial_result}." if picture.trial_result else ""
    return (
        f"The {picture.kind} picture of event {picture.seq}: TEST {place.test}, SETTING "
        f"{place.setting}, {place.role} {place.trial}, ATTEMPT {place.attempt}. "
        f"The TOE answered {picture.outcome}.{result} {_framed([picture.framing])}"
    ).strip()


def _framed(framings: Sequence[Framing]) -> str:
    done = {
        "cropped": any(each.crop for each in framings),
        "masked": any(each.masks for each in framings),
    }
    words = " and ".join(word for word, is_so in done.items() if is_so)
    return words and f"{words.capitalize()}."


def showing_people(count: int) -> str:
    return counted(count, "picture that shows a crew member", "pictures that show crew members")
