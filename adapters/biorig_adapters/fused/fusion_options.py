"""[bench.fusion]: the keys, and the function of biorig.stats that they make."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, Self, TypeVar, cast, get_args

from msgspec import DecodeError, Struct, json
from pydantic import Field, model_validator

from biorig.files.formats.text import MIB, read_text
from biorig.method.profile.fields import NUMBER, Name, any_spelling
from biorig.method.profile.fusion import Policy
from biorig.plugin import FilePath, Options
from biorig.plugin.matcher import MatcherTable
from biorig.stats.fusion import DecisionFusion, Missing, Scale, ScoreFusion, ScoreRule

T = TypeVar("T")

MAX_FITTED_BYTES = 16 * MIB

_Number = Annotated[float, NUMBER]
_FittedOn = Literal["other people", "the same people", "nothing"]


class ScaleOptions(Options):
    """(score - centre) / spread. That is min-max with the least score and the range."""

    centre: _Number
    spread: _Number  # below 0 for distances
    tanh: bool = False


class FusionOptions(Options):
    enrolment: Annotated[Policy, any_spelling()] = "all"
    rule: Annotated[str | None, any_spelling("-")] = None
    missing: Annotated[Missing, any_spelling()] = "fail"
    # Of a score rule
    threshold: _Number | None = None
    fitted: FilePath | None = None
    fitted_on: Annotated[_FittedOn | None, any_spelling(" ")] = None
    scales: dict[Name, ScaleOptions] | None = None
    weights: dict[Name, Annotated[_Number, Field(gt=0)]] | None = None
    # At feature or sample level
    matcher: MatcherTable | None = None

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.matcher:
            self._only("matcher", "enrolment", beside="a matcher")
            if not self.matcher.matcher.fuses:
                raise ValueError("this matcher takes one sample; put it in its part's table")
            if self.enrolment == "any":
                raise ValueError('a matcher needs every sample; set enrolment = "all"')
        elif self.fitted or self.rule in get_args(ScoreRule):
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
            raise ValueError('give a rule such as "and", a fitted file, or a matcher')
        return self

    def _only(self, *keys: str, beside: str = "a fitted file") -> None:
        if others := self.model_fields_set - set(keys):
            raise ValueError(f"{min(others)} has no effect beside {beside}; remove it")

    def function(self, modalities: Sequence[str]) -> DecisionFusion | ScoreFusion:
        """Returns the fusion that the keys describe.

        Raises ValueError unless they fit the parts.
        """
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
        return function

    def _of_decisions(self, count: int) -> DecisionFusion:
        rule = {"and": f"{count}-of-{count}", "or": f"1-of-{count}"}.get(str(self.rule), self.rule)
        need = re.fullmatch(rf"([1-9]\d?)-of-{count}", str(rule))
        if not need or int(need[1]) > count:
            rules = ", ".join(get_args(ScoreRule))
            raise ValueError(f"{self.rule!r} is no rule; use and, or, K-of-{count}, {rules}")
        self._only("rule", "missing", "enrolment", beside="a vote")
        return DecisionFusion(int(need[1]), count, self.missing)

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
