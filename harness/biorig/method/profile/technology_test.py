"""A technology TEST as a profile defines it."""

import re
import unicodedata
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from biorig.method.profile.fields import (
    NUMBER,
    Count,
    Name,
    Prose,
    Schema,
    Share,
    any_spelling,
    repeated,
)
from biorig.method.profile.kinds import PERFORMANCE
from biorig.method.profile.scenario_test import Criterion
from biorig.method.vocabulary import Metric, Presentation, Risk

OF_SEARCHES = (Metric.FNIR, Metric.FPIR)
OF_ATTACKS = (Metric.APCER, Metric.APNRR)
OF_BONA_FIDE = (Metric.BPCER, Metric.BPNRR)
_OF_DETECTION = (*OF_ATTACKS, *OF_BONA_FIDE)
_AT_A_THRESHOLD = (Metric.FNMR, Metric.FRR, Metric.FMR, Metric.FAR, *OF_SEARCHES, *_OF_DETECTION)
_MEASURABLE = (Metric.FTE, Metric.FTA, Metric.EER, *_AT_A_THRESHOLD)


def species_key(name: str) -> str:
    """Returns what is the same for every spelling of a species, in any case and spacing."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name).casefold())


class ScoreCriterion(Criterion):
    at_fmr: Share | None = None  # the threshold that gives this FMR, and not the TOE's own
    rank: Count = 1

    @property
    def needs_threshold(self) -> bool:
        return self.metric in _AT_A_THRESHOLD and self.at_fmr is None

    @property
    def moves_threshold(self) -> bool:
        """Whether its threshold is found from the scores."""
        return self.at_fmr is not None or self.metric is Metric.EER

    def for_everybody(self) -> "ScoreCriterion":
        """Returns what measures its rate for the whole corpus, and judges nothing."""
        return ScoreCriterion(metric=self.metric, at_most=1, at_fmr=self.at_fmr, rank=self.rank)

    @model_validator(mode="after")
    def _can_be_measured(self) -> Self:
        if self.metric not in _MEASURABLE:
            raise ValueError(f"scores cannot measure it; use one of: {', '.join(_MEASURABLE)}")
        if self.at_fmr is not None and self.metric not in (Metric.FNMR, *OF_SEARCHES):
            raise ValueError("at_fmr is for fnmr, fnir and fpir only; remove it")
        if self.rank != 1 and self.metric is not Metric.FNIR:
            raise ValueError("rank is for fnir only; remove it")
        if self.each and self.metric in OF_ATTACKS:
            raise ValueError(f"{self.metric} is judged for each species; put each on bpcer")
        if self.confidence and self.confidence < 0.75:
            raise ValueError("a confidence on scores must be 0.75 or more")
        if self.method != "cautious" and self.moves_threshold:
            raise ValueError("eer and at_fmr take the default bound only; remove method")
        return self


class Synthetic(Schema):
    """How closely a synthetic corpus must behave like a real one (6.2.2). It can only narrow."""

    at_fmr: Share
    at_least: Annotated[float, Field(ge=0.5, le=1), NUMBER] = 0.5  # times the real corpus's rate
    at_most: Annotated[float, Field(ge=1, le=5), NUMBER] = 5


class TechnologyTest(Schema):
    """A TEST on stored samples or scores, with nobody in person (6.2.1)."""

    phase: ClassVar[int] = PERFORMANCE.number
    presentation: ClassVar[Presentation] = Presentation.TECHNOLOGY

    id: Name
    description: Prose = ""
    corpus: Name | None = None  # as the evaluation file names it
    samples_of: Name | None = None  # or the scenario TEST whose samples were kept
    # Each SUBJECT's first usable sample against every other sample; or every pair of samples.
    pairs: Annotated[Literal["references", "all"], any_spelling()] = "references"
    sampled_pairs: bool = False  # a vendor's file need not compare everyone with everyone
    min_subjects: Count
    min_trials: Count = 1  # scores of each of those SUBJECTs, mated and non-mated
    min_people: Count = 1
    ranks: Annotated[tuple[Count, ...], Field(max_length=20)] = ()  # of 1:N searches to report
    groups: Annotated[tuple[Name, ...], Field(max_length=20)] | None = None  # further columns
    synthetic: Synthetic | None = None  # without it, no synthetic corpus is taken
    # Of a TEST of attack detection: those that its corpus must have, and the files of each species
    species: Annotated[tuple[Name, ...], Field(min_length=1, max_length=200)] | None = None
    min_attacks: Count | None = None
    criteria: Annotated[tuple[ScoreCriterion, ...], Field(min_length=1, max_length=50)]

    @property
    def judges_pad(self) -> bool:
        """Whether it tests a detector of attacks, and not a matcher."""
        return self.judges(*_OF_DETECTION)

    @property
    def judges_bona_fide(self) -> bool:
        return self.judges(*OF_BONA_FIDE)

    def judges(self, *metrics: Metric) -> bool:
        return any(criterion.metric in metrics for criterion in self.criteria)

    @property
    def least_corpus(self) -> int:
        """How many people a corpus needs if each is one SUBJECT. It takes two to make a pair."""
        return max(self.min_subjects, self.min_people, 1 if self.judges_pad else 2)

    @property
    def least_species(self) -> tuple[str, ...]:
        """Those of a corpus that is planned or simulated."""
        return self.species or ("any",)

    @property
    def least_attacks(self) -> int:
        """How many of each species such a corpus has."""
        return self.min_attacks or self.least_corpus * self.min_trials

    @property
    def searched_ranks(self) -> list[int]:
        return sorted({*self.ranks, *(c.rank for c in self.criteria if c.metric in OF_SEARCHES)})

    @property
    def judged_columns(self) -> list[str]:
        """The columns for each of whose groups a criterion must hold, in lower case."""
        return list(dict.fromkeys(c.each.lower() for c in self.criteria if c.each))

    @property
    def needs_non_mated(self) -> bool:
        mated_only = Metric.FTE, Metric.FTA, Metric.FNMR, Metric.FRR, *_OF_DETECTION
        return any(c.metric not in mated_only or c.at_fmr is not None for c in self.criteria)

    @property
    def covers(self) -> set[Risk]:
        """The risks that it tests. Only the TOE's own threshold tells of false accepts."""
        if self.judges_pad:
            risks = {Metric.BPCER: Risk.FALSE_REJECTS, Metric.APCER: Risk.ATTACKS}
            return {risk for metric, risk in risks.items() if self.judges(metric)}
        rejects = Metric.FNMR, Metric.FRR, Metric.FNIR, Metric.EER
        accepts = Metric.FMR, Metric.FAR, Metric.FPIR
        return {Risk.FALSE_REJECTS for c in self.criteria if c.metric in rejects} | {
            Risk.FALSE_ACCEPTS for c in self.criteria if c.metric in accepts and c.at_fmr is None
        }

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if (self.corpus is None) == (self.samples_of is None):
            raise ValueError("give either corpus or samples_of")
        if self.pairs == "all" and self.searched_ranks:
            raise ValueError('1:N needs one reference for each SUBJECT; remove pairs = "all"')
        if self.judges_pad:
            self._refuse_comparing()
        elif self.species or self.min_attacks:
            raise ValueError("species and min_attacks need a criterion on apcer; add one")
        return self

    def _refuse_comparing(self) -> None:
        if others := [c.metric for c in self.criteria if c.metric not in _OF_DETECTION]:
            raise ValueError(
                f"{others[0]} is a matcher's rate, and the TEST also judges attack detection; "
                "split it in two"
            )
        for key in ("samples_of", "pairs", "sampled_pairs", "ranks", "synthetic"):
            if getattr(self, key) != TechnologyTest.model_fields[key].default:
                raise ValueError(f"{key} is for a matcher, and not for attack detection; remove it")
        if twice := repeated(map(species_key, self.species or ())):
            raise ValueError(f"species has {twice!r} twice; remove one")
