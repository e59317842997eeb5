"""The keys of a fused [bench]: the fusion, and each part's table as for a bench of its own."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Self, TypeVar, cast, get_args

from msgspec import DecodeError, Struct, json
from pydantic import Field, PlainValidator, ValidationInfo, model_validator

from biorig.files.formats.text import MIB, read_text
from biorig.method.profile.fields import NUMBER, Name, any_spelling, lower_keys
from biorig.method.profile.fusion import MAX_MODALITIES, Modality, Policy
from biorig.plugin import (
    WIRING,
    Adapter,
    AdapterOptions,
    FilePath,
    Imager,
    Options,
    Simulator,
    Verifies,
)
from biorig.plugin.base import find
from biorig.plugin.matcher import MatcherTable
from biorig.stats.fusion import (
    DecisionFusion,
    FittedOn,
    Missing,
    Scale,
    ScoreFusion,
    ScoreRule,
    votes_needed,
)
from biorig_adapters.fused.subsystem import ImagerPart, ImagerPartOptions, PartChoice

T = TypeVar("T")

MAX_FITTED_BYTES = 16 * MIB

_Number = Annotated[float, NUMBER]

_ELSEWHERE = {
    "simulator": "[bench.simulator.parts.MODALITY]",
    "presenter": "[bench.presenter]",
    "witness": "[bench.witness]",
}


class ScaleOptions(Options):
    """(score - centre) / spread. That is min-max with the least score and the range."""

    centre: _Number
    spread: _Number  # below 0 for distances
    tanh: bool = False


class FusionOptions(Options):
    """The keys of [bench.fusion]."""

    enrolment: Annotated[Policy, any_spelling()] = "all"
    rule: Annotated[str | None, any_spelling("-")] = None
    missing: Annotated[Missing, any_spelling()] = "fail"
    # Of a score rule
    threshold: _Number | None = None
    fitted: FilePath | None = None
    fitted_on: Annotated[FittedOn | None, any_spelling(" ")] = None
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
        """Returns the fusion that the keys describe. Raises ValueError unless it fits the parts."""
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


def _choose(table: Any, info: ValidationInfo) -> PartChoice:
    own = dict(lower_keys(table)) if isinstance(table, dict) else {}
    if not isinstance(kind := own.pop("adapter", None), str):
        raise ValueError('should be a table with an adapter, such as adapter = "ef01"')
    if (kind := kind.lower()) == "fused":
        raise ValueError("a part cannot be fused itself; list its parts beside the others")
    for key in own.keys() & _ELSEWHERE:
        raise ValueError(f"{key} is for the whole bench; move it to {_ELSEWHERE[key]}")
    if info.data.get("addresses"):
        with suppress(ValueError):  # the simulator refuses a part that needs one and has none
            own[find(Simulator, kind).address_option] = "simulator"
    fusion = info.data.get("fusion")
    if fusion and fusion.matcher:
        return _imager(kind, own, info)
    adapter = find(Adapter, kind)
    if not issubclass(adapter, Verifies):
        raise ValueError(f"{kind} enrols nobody, and a part must enrol and verify")
    return PartChoice(kind, adapter, adapter.schema.model_validate(own, context=info.context))


def _imager(kind: str, own: dict[str, Any], info: ValidationInfo) -> PartChoice:
    """Returns a part that only takes its picture, where one matcher fuses the samples."""
    imager = find(Imager, kind)
    timing = {key: own.pop(key) for key in AdapterOptions.model_fields if key in own}
    timed = AdapterOptions.model_validate(timing)
    options = imager.schema.model_validate(own, context=info.context)
    chosen = ImagerPartOptions.model_construct(**dict(timed), kind=imager, imager=options)
    return PartChoice(kind, ImagerPart, chosen)


class FusedOptions(AdapterOptions):
    addresses: Annotated[str | None, WIRING] = None  # of the parts' simulators, as JSON
    fusion: FusionOptions
    parts: dict[Modality, Annotated[PartChoice, PlainValidator(_choose)]] = Field(repr=False)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if not 2 <= len(self.parts) <= MAX_MODALITIES:
            raise ValueError(f"give 2 to {MAX_MODALITIES} parts, each as [bench.parts.MODALITY]")
        for key in self.model_fields_set & AdapterOptions.model_fields.keys():
            raise ValueError(f"each part has its own {key}; move it to [bench.parts.MODALITY]")
        try:
            if not self.fusion.matcher:
                self.fusion.function(list(self.parts))
        except ValueError as error:
            raise ValueError(f"fusion: {error}") from None
        return self
