"""A technology TEST's rates by group and its 1:N figures, in the shapes that are shown."""

from collections.abc import Iterable
from dataclasses import dataclass

from biorig.method.events import Searched, Split
from biorig.method.status import Rate
from biorig.method.verdict.technology_test import rate_of
from biorig.report.data.demographics import Across, Breakdown, GroupRate


@dataclass(frozen=True)
class AtFpir:
    """The rates at the least strict threshold whose FPIR does not exceed a target."""

    target_fpir: float
    fpir: Rate
    fnir: Rate


@dataclass(frozen=True)
class Identification:
    """The 1:N searches of one TEST."""

    gallery: int  # references
    mated_searches: int
    non_mated_searches: int  # each probe again, without its mate
    cmc: list[Rate]  # the FNIR at some ranks without a threshold, which is 1 less the CMC
    at_fpir: list[AtFpir]
    fewest_met: int | None  # references, where a vendor's search met less than the gallery

    @classmethod
    def of(cls, found: Searched) -> "Identification":
        points = [AtFpir(target, *map(rate_of, figures)) for target, *figures in found.at_fpir]
        cmc = [*map(rate_of, found.cmc)]
        return cls(found.gallery, found.mated, found.non_mated, cmc, points, found.fewest_met)


def breakdowns(splits: Iterable[Split]) -> list[Breakdown]:
    return [
        Breakdown.of(
            split.column,
            split.metric,
            [GroupRate(each.group or "", each.people, rate_of(each)) for each in split.figures],
            (
                Across(reference, probe, Rate(split.metric, errors, tries, errors / tries))
                for reference, probe, errors, tries in split.across
            ),
        )
        for split in splits
    ]
