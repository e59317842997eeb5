"""The keys of a fused [bench]: the fusion, and each part's table as for a bench of its own."""

from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, ValidationInfo, model_validator

from biorig.files.fusion import FusionKeys
from biorig.method.profile.fields import lower_keys
from biorig.method.profile.fusion import MAX_MODALITIES, Modality
from biorig.plugin import WIRING, Adapter, AdapterOptions, Imager, Simulator, Verifies
from biorig.plugin.base import find
from biorig.plugin.matcher import MatcherTable
from biorig_adapters.fused.subsystem import ImagerPart, ImagerPartOptions, PartChoice

_ELSEWHERE = {
    "simulator": "[bench.simulator.parts.MODALITY]",
    "presenter": "[bench.presenter]",
    "witness": "[bench.witness]",
}


class FusionOptions(FusionKeys):
    """The keys of [bench.fusion]."""

    matcher: MatcherTable | None = None  # at feature or sample level, in place of a rule

    def _check(self) -> None:
        if not (self.matcher or self.rule or self.fitted):
            raise ValueError('give a rule such as "and", a fitted file, or a matcher')
        if not self.matcher:
            super()._check()
            return
        self._only("enrolment", beside="a matcher")
        if not self.matcher.matcher.fuses:
            raise ValueError("this matcher takes one sample; put it in its part's table")
        if self.enrolment == "any":
            raise ValueError('a matcher needs every sample; set enrolment = "all"')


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
                self.fusion.rule_for(list(self.parts))
        except ValueError as error:
            raise ValueError(f"fusion: {error}") from None
        return self
