"""The matchers of a TOE with several modalities, as a lab's tables give them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, InstanceOf, field_validator, model_validator

from biorig.files.fusion import FusionKeys, FusionRule
from biorig.method.profile.fields import Schema, any_spelling, repeated
from biorig.method.profile.fusion import MAX_MODALITIES, Fusion, FusionLevel, Modality, Policy
from biorig.plugin.matcher import MatcherChoice, MatcherTable

SEVERAL = Field(min_length=2, max_length=MAX_MODALITIES)


def _are_distinct(names: Any) -> Any:
    if twice := isinstance(names, list | dict) and repeated(str(name).lower() for name in names):
        raise ValueError(f"{twice} is given twice; name each modality once")
    return names


Distinct = BeforeValidator(_are_distinct)


@dataclass(frozen=True)
class FusedMatchers:
    """One matcher that fuses features or samples, or one for each modality and a rule."""

    modalities: tuple[str, ...]  # in the order in which they are fused; none leaves it to a corpus
    whole: MatcherChoice | None = None
    parts: tuple[MatcherChoice, ...] = ()
    rule: FusionRule | None = None
    enrolment: Policy = "all"
    fitted_on: str | None = None

    @property
    def level(self) -> FusionLevel:
        if self.rule:
            return self.rule.level
        assert self.whole
        assert self.whole.matcher.fuses
        return self.whole.matcher.fuses

    @property
    def lacks_threshold(self) -> bool:
        return bool(self.whole and self.whole.lacks_threshold)

    @property
    def subsystems(self) -> tuple[str, ...]:
        """The modalities whose own rates can be measured."""
        return () if self.whole and not self.whole.matcher.takes_one_alone else self.modalities

    def takes_pixels(self, modality: str) -> bool:
        """Whether the matcher that gets a manifest's modality needs its files to be pictures."""
        if self.whole:
            return self.whole.matcher.takes_pixels
        named = zip(self.modalities, self.parts, strict=True)
        return any(part.matcher.takes_pixels for m, part in named if m.lower() == modality.lower())

    @property
    def fusion(self) -> Fusion:
        if self.whole:
            named = tuple({"id": modality} for modality in self.modalities)
            return Fusion(self.level, self.enrolment, self.whole.frozen(), named)
        assert self.rule
        own = zip(self.modalities, self.parts, strict=True)
        parts = tuple({"id": modality, "matcher": part.frozen()} for modality, part in own)
        return Fusion(
            self.level, self.enrolment, self.rule.frozen(), parts, fitted_on=self.fitted_on
        )

    def frozen(self) -> dict[str, Any]:
        """Returns all that decides results, as JSON."""
        if not self.whole:
            return {"kind": "fused", **self.fusion.frozen()}
        return self.whole.frozen() | ({"modalities": [*self.modalities]} if self.modalities else {})


class FusedTable(FusionKeys):
    """[matcher] with kind = "fused"."""

    kind: Annotated[Literal["fused"], any_spelling()]
    parts: Annotated[Mapping[Modality, MatcherTable], SEVERAL, Distinct]

    @field_validator("parts")
    @classmethod
    def _take_one_sample(cls, parts: Mapping[str, MatcherChoice]) -> Mapping[str, MatcherChoice]:
        for modality in (name for name, part in parts.items() if part.matcher.fuses):
            raise ValueError(f"{modality} fuses several samples, and a part takes one")
        return parts

    @model_validator(mode="after")
    def _fit_the_rule(self) -> Self:
        rule = self.rule_for(list(self.parts))
        for modality, part in self.parts.items():
            if flaw := rule.misdirection(modality, part.matcher.gives_distances):
                raise ValueError(flaw)
            if rule.level == "decision" and part.lacks_threshold:
                raise ValueError(f"{modality} needs a threshold in order to vote; give it one")
        return self

    @property
    def matchers(self) -> FusedMatchers:
        modalities, parts = tuple(self.parts), tuple(self.parts.values())
        rule = self.rule_for(modalities)
        return FusedMatchers(modalities, None, parts, rule, self.enrolment, self.fitted_on)


class FusingTable(Schema):
    """[matcher] with one that fuses features or samples, and the order in which it takes them."""

    whole: InstanceOf[MatcherChoice]
    modalities: Annotated[tuple[Modality, ...], SEVERAL, Distinct] = ()

    @model_validator(mode="after")
    def _fuses(self) -> Self:
        if not self.whole.matcher.fuses:
            raise ValueError("this matcher takes one sample; remove modalities")
        return self

    @property
    def matchers(self) -> FusedMatchers:
        return FusedMatchers(self.modalities, self.whole)
