"""Attacks by species, with their potential and ARTEFACTs, and the vulnerabilities that remain."""

from collections.abc import Iterator

from biorig.method.profile.kinds import KINDS
from biorig.method.profile.profile import Profile
from biorig.method.profile.setting import AttackSetting, Band, Factors
from biorig.method.status import Rate, SettingStatus, TestStatus
from biorig.method.vocabulary import Metric
from biorig.report.blocks import Block, Cell, Column, Content, Heading, Paragraph, cut, facts, table
from biorig.report.data.model import Report
from biorig.report.formatting import counted
from biorig.report.sections import conduct, rate_tables
from biorig.report.sections.artefacts import register
from biorig.report.sections.pictures import of_species

TITLE = "Attacks"


Attack = tuple[TestStatus, AttackSetting, SettingStatus]


def attacks(report: Report, profile: Profile) -> Iterator[Block]:
    statuses = {status.id: status for status in report.status.tests}
    found: list[Attack] = [
        (statuses[test.id], setting, counts)
        for test in profile.attacks
        for setting, counts in zip(test.settings, statuses[test.id].settings, strict=False)
    ]
    corpora = [
        facts(conduct.in_a_corpus(report, test.id, files))
        for test in statuses.values()
        if test.technology and (files := test.technology.detection)
    ]
    if found or corpora:
        yield Heading(TITLE)
    if found:
        yield from _at_a_bench(report, profile, found)
    yield from corpora
    if corpora and not found:
        yield from of_species(report)


def _at_a_bench(report: Report, profile: Profile, found: list[Attack]) -> Iterator[Block]:
    yield facts(conduct.at_a_bench(report, profile))
    is_described = any(each.points is not None or each.modalities for _, each, _ in found)
    if is_described or not report.pad:  # which has each species' rates in a section of their own
        yield from _by_species(found)
    yield from of_species(report)
    yield from _ratings(found)
    yield from register(report)
    if profile.max_attack_potential:
        yield from _residual(profile, found)


def _by_species(found: list[Attack]) -> list[Block]:
    tells_successes = any(map(_needs_successes, found))
    explored = ", and of the attacks that worked in exploration"
    explored *= any(_tries(counts) > counts.conclusive for _, _, counts in found)
    return rate_tables.beside(
        Column("Species", 27),
        Column("Attack potential", 19),
        Column("Successes", 13, numeric=True),
        rows=[(_species(*attack, tells_successes), _key_rate(attack)) for attack in found],
        caption=f"Successes are of conclusive TRIALs{explored}." * tells_successes,
    )


def _tries(counts: SettingStatus) -> int:
    """Returns what a SETTING's successes are out of. Each one in exploration is one more try."""
    return counts.conclusive + (counts.explored.successes if counts.explored else 0)


def _residual(profile: Profile, found: list[Attack]) -> Iterator[Block]:
    yield Heading("Residual vulnerabilities", 3)
    beyond = [attack for attack in found if not attack[0].within_potential]
    if residual := [attack for attack in beyond if attack[2].successes]:
        for test, setting, counts in residual:
            yield Paragraph(
                f"In TEST {test.id}, {setting.species_name} got through in {counts.successes:,} "
                f"of {counted(_tries(counts), 'conclusive TRIAL')}. At {setting.points} points "
                f"it is beyond the potential that the TOE must resist "
                f"({profile.max_attack_potential}), so it does not fail the product."
            )
    else:
        tried = "got through" if beyond else "was tried"
        yield Paragraph(f"No attack beyond the potential that the TOE must resist {tried}.")
    for test in {test.id: test for test, _, _ in found}.values():
        if test.within_potential and test.successes and test.is_good_for_toe:
            yield Paragraph(
                f"Within that potential, {counted(test.successes, 'attack TRIAL')} of TEST "
                f"{test.id} got through, which that TEST allows."
            )


def _key_rate(attack: Attack) -> Rate:
    test, setting, _ = attack
    metric = next(iter(KINDS[test.presentation].key_metrics), Metric.IAPAR)
    own = (r for r in test.rates if r.metric is metric and r.setting == setting.id)
    return next(own, Rate(metric, 0, 0, None))


def _needs_successes(attack: Attack) -> bool:
    """Tells whether its successes are something else than the counts of its rate."""
    rate, counts = _key_rate(attack), attack[2]
    return rate.value is None or (rate.count, rate.total) != (counts.successes, _tries(counts))


def _species(
    test: TestStatus, setting: AttackSetting, counts: SettingStatus, tells_successes: bool
) -> list[Content]:
    where = [test.id] if setting.id == setting.species_name else [test.id, setting.id]
    gets = [f"{modality}: {offering}" for modality, offering in setting.modalities.items()]
    potential = Cell("")
    if (points := setting.points) is not None:
        beyond = "" if test.within_potential else ", beyond"
        potential = Cell(counted(points, "point"), f"{Band.of(points)}{beyond}")
    successes = Cell(f"{counts.successes:,} of {_tries(counts):,}")
    successes.text *= tells_successes
    successes.tone = "bad" if counts.successes else "plain"
    note = "; ".join([", ".join(cut(each, 40) for each in where), *gets])
    return [Cell(setting.species_name, note, strong=True), potential, successes]


def _ratings(found: list[Attack]) -> Iterator[Block]:
    rated = {
        (setting.species_name, setting.attack_potential): None
        for _, setting, _ in found
        if isinstance(setting.attack_potential, Factors)
    }
    if rated:
        yield Heading("How the attack potential was rated (clause 5.4)", 3)
    yield from table(
        Column("Species", 22, refers=True),
        Column("To identify the attack", 35),
        Column("To exploit it", 35),
        Column("Points", 8, numeric=True),
        rows=(
            [species, *map(_factors, rating.model_dump().values()), rating.points]
            for species, rating in rated
        ),
    )


def _factors(stage: dict[str, str]) -> str:
    return "; ".join(f"{factor}: {word}" for factor, word in stage.items()).replace("_", " ")
