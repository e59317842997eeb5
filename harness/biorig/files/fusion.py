"""Reads the rule that fuses decisions or scores, for a bench and for a corpus alike."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, Self, TypeVar, cast, get_args

from msgspec import DecodeError, Struct, json
from pydantic import Field, model_validator

from biorig.files.formats.text import MIB, read_text
from biorig.method.profile.fields import NUMBER, Name, Schema, any_spelling
from biorig.method.profile.fusion import Policy
from biorig.paths import FilePath
from biorig.stats.fusion import (
    DecisionFusion,
    FittedOn,
    Missing,
    Scale,
    ScoreFusion,
    ScoreRule,
    votes_needed,
)

T = TypeVar("T")

MAX_FITTED_BYTES = 16 * MIB

_Number = Annotated[float, NUMBER]


@dataclass(frozen=True)
class FusionRule:
    """A fusion function, and the modalities in the order in which it takes their results."""

    function: DecisionFusion | ScoreFusion
    threshold: float  # the lowest fused score that matches; a vote has no use for it
    modalities: tuple[str, ...]

    @property
    def level(self) -> Literal["decision", "score"]:
        return "score" if isinstance(self.function, ScoreFusion) else "decision"

    def frozen(self) -> dict[str, Any]:
        cut = {"threshold": self.threshold} if self.level == "score" else {}
        return asdict(self.function) | cut

    def misdirection(self, modality: str, is_distance: bool) -> str | None:
        """Says if a scale is the wrong way round: it would let strangers in, and attacks not."""
        if not isinstance(self.function, ScoreFusion):
            return None
        if is_distance == (self.function.scales[self.modalities.index(modality)].spread < 0):
            return None
        kind, side = ("distance", "below") if is_distance else ("similarity", "above")
        return f"{modality} gives a {kind}; its scale needs a spread {side} 0"


class ScaleKeys(Schema):
    """(score - centre) / spread. That is min-max with the least score and the range."""

    centre: _Number
    spread: _Number  # below 0 for distances
    tanh: bool = False


class FusionKeys(Schema):
    """The keys that give a rule and its policies."""

    enrolment: Annotated[Policy, any_spelling()] = "all"
    rule: Annotated[str | None, any_spelling("-")] = None
    missing: Annotated[Missing, any_spelling()] = "fail"
    # Of a score rule
    threshold: _Number | None = None
    fitted: FilePath | None = None
    fitted_on: Annotated[FittedOn | None, any_spelling(" ")] = None
    scales: dict[Name, ScaleKeys] | None = None
    weights: dict[Name, Annotated[_Number, Field(gt=0)]] | None = None

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        self._check()
        return self

    def _check(self) -> None:
        if self.fitted or self.rule in get_args(ScoreRule):
            if self.fitted:
                self._only("fitted", "fitted_on", "threshold", "missing", "enrolment")
            if self.threshold is None:
                raise ValueError("a fused score needs a threshold; add it")
            if not self.fitted_on:
                raise ValueError(
                    "say for the report on whom the parameters and the threshold were chosen: "
                    'fitted_on = "other people", "the same people" or "nothing"'
                )
        elif not self.rule:
            raise ValueError('give a rule such as "and", or a fitted file')

    def _only(self, *keys: str, beside: str = "a fitted file") -> None:
        if others := self.model_fields_set & (FusionKeys.model_fields.keys() - set(keys)):
            raise ValueError(f"{min(others)} has no effect beside {beside}; remove it")

    def rule_for(self, modalities: Sequence[str]) -> FusionRule:
        """Returns the rule that the keys describe. Raises ValueError unless it fits the parts."""
        function: DecisionFusion | ScoreFusion
        if self.fitted:
            function = _read_fitted(self.fitted, modalities)
            if "missing" in self.model_fields_set:
                function = replace(function, missing=self.missing)
        elif self.rule in get_args(ScoreRule):
            function = self._of_scores(modalities)
        else:
            function = self._of_decisions(len(modalities))
        one_will_do = isinstance(function, DecisionFusion) and function.need == 1
        if self.enrolment == "any" and function.missing == "fail" and not one_will_do:
            raise ValueError(
                "someone who enrols in one modality could never be accepted; "
                'set missing = "skip", or enrolment = "all"'
            )
        return FusionRule(function, self.threshold or 0.0, tuple(modalities))

    def _of_decisions(self, count: int) -> DecisionFusion:
        need = votes_needed(str(self.rule), count)
        if not need or need > count:
            rules = ", ".join(get_args(ScoreRule))
            raise ValueError(f"{self.rule!r} is no rule; use and, or, K-of-{count}, {rules}")
        self._only("rule", "missing", "enrolment", beside="a vote")
        return DecisionFusion(need, count, self.missing)

    def _of_scores(self, modalities: Sequence[str]) -> ScoreFusion:
        if self.rule == "logistic":
            raise ValueError("logistic is fitted by `biorig scores`; name its output as fitted")
        scales = _in_order("scales", self.scales, modalities)
        if not all(scale.spread for scale in scales):
            raise ValueError("scales: a spread cannot be 0; give the range of that part's scores")
        weights = [1.0] * len(modalities)
        if self.weights and self.rule not in ("weighted", "quality"):
            raise ValueError(f'the rule {self.rule} takes no weights; use rule = "weighted"')
        if self.weights or self.rule == "weighted":
            weights = _in_order("weights", self.weights, modalities)
        made = tuple(Scale(scale.centre, scale.spread, scale.tanh) for scale in scales)
        return ScoreFusion(cast(ScoreRule, self.rule), made, tuple(weights), self.missing)


def _in_order(key: str, table: Mapping[str, T] | None, modalities: Sequence[str]) -> list[T]:
    if not table or table.keys() != set(modalities):
        raise ValueError(f"{key}: give one for each of {', '.join(modalities)}, by that name")
    return [table[modality] for modality in modalities]


class _Setup(Struct):
    function: ScoreFusion
    subsystems: list[dict[str, Any]]


class _Fusion(Struct):
    setup: _Setup


class _Printed(Struct):
    fusion: _Fusion


def _read_fitted(path: Path, modalities: Sequence[str]) -> ScoreFusion:
    """Reads a fitted fusion. Its subsystems go to the parts by their files' names, not by order."""
    try:
        setup = json.decode(read_text(path, MAX_FITTED_BYTES), type=_Printed).fusion.setup
        function, count = setup.function, len(setup.subsystems)
        sizes = {len(function.scales), len(function.weights), len(function.neutral) or count}
    except (DecodeError, RecursionError):
        sizes, count = set(), 0
    if sizes != {count} or not all(scale.spread for scale in function.scales):
        raise ValueError(
            f"fitted: {path} holds no score fusion; write it by `biorig scores --fuse RULE --json`"
        )
    names = [PureWindowsPath(str(each.get("name"))).stem.lower() for each in setup.subsystems]
    if sorted(names) != sorted(modality.lower() for modality in modalities):
        raise ValueError(
            f"fitted: {path} is for {', '.join(names)}; fit it again, on files named "
            + ", ".join(f"{modality}.csv" for modality in modalities)
        )
    order = [names.index(modality.lower()) for modality in modalities]
    return replace(
        function,
        scales=tuple(function.scales[n] for n in order),
        weights=tuple(function.weights[n] for n in order),
        neutral=tuple(function.neutral[n] for n in order) if function.neutral else (),
    )
