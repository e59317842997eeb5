"""The adapter for a TOE that is several on one bench, each for one modality."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import json

from biorig.errors import BadInput
from biorig.plugin import (
    AcceptsUnasked,
    Adapter,
    Capability,
    Decision,
    DetectsAttacks,
    Enrolled,
    Enrols,
    FlagsAttacks,
    Fuses,
    Fusion,
    Identifies,
    Identity,
    Options,
    Outcome,
    Presenter,
    ReferenceLost,
    Request,
    Undecided,
    Unlocks,
    Verifies,
)
from biorig.plugin.judging import Matching
from biorig.plugin.matcher import bundle
from biorig_adapters.fused.flows import Enrolment, Flow, Sampling, Verification
from biorig_adapters.fused.options import FusedOptions
from biorig_adapters.fused.rule import Result, Rule
from biorig_adapters.fused.subsystem import (
    Subsystem,
    give_way_if_cancelled,
    split_references,
    split_templates,
)
from biorig_adapters.matchers.fusing import side_by_side


class FusedAdapter(Adapter[FusedOptions], Enrols, Verifies, AcceptsUnasked, Fuses):
    schema = FusedOptions
    _flow: Flow

    def __init__(self, options: FusedOptions, presenter: Presenter[Options]) -> None:
        super().__init__(_with_time_for_all(options), presenter)
        self._parts = [Subsystem(*part, presenter, self.trace) for part in options.parts.items()]
        self._accepted: set[str] = set()  # the parts that accepted in the last ATTEMPT
        self._rule: Rule | None = None  # unless a matcher fuses
        self._matching: Matching | None = None  # while that one is open
        if not options.fusion.matcher:
            self._rule = Rule(options.fusion.rule_for(list(options.parts)))
        named = Counter(name for part in self._parts for name in part.adapter.devices)
        if not options.addresses and max(named.values(), default=0) > 1:
            raise BadInput("bench > parts: two of them name one device; give each its own")
        if any(p.adapter.can(DetectsAttacks) and not p.adapter.can(Enrols) for p in self._parts):
            raise BadInput("bench > parts: one only detects attacks, and each must match people")

    def frozen(self) -> dict[str, Any]:
        return {}  # all that bears on a decision is in `fusion`

    @property
    def devices(self) -> set[str]:
        return {name for part in self._parts for name in part.adapter.devices}

    def configured_capabilities(self) -> Mapping[type[Capability], bool]:
        def any_part(capability: type[Capability]) -> bool:
            return any(part.adapter.can(capability) for part in self._parts)

        return {
            Unlocks: any_part(Unlocks),
            Identifies: any_part(Identifies) and not any_part(Unlocks),
            FlagsAttacks: any_part(FlagsAttacks),
            AcceptsUnasked: any_part(AcceptsUnasked),
        }

    async def open(self) -> Identity:
        addresses = json.decode(self.options.addresses or "{}", type=dict[str, dict[str, str]])
        facts, details = dict[str, str](), dict[str, str]()
        rooms, simulated = [], False
        for part in self._parts:
            give_way_if_cancelled()
            part.adapter.use_address(addresses.get(part.modality, {}))
            identity = await part.open()
            if self._rule:
                self._rule.check_direction(part.modality, identity)
            facts |= {f"{part.modality}.{name}": fact for name, fact in identity.facts.items()}
            details |= {f"{part.modality}.{name}": text for name, text in identity.details.items()}
            rooms += [] if identity.room is None else [identity.room]
            simulated |= identity.simulated or part.adapter.simulated
        if matcher := self.options.fusion.matcher:
            self._matching = Matching(matcher, self.trace)
            facts |= await self._matching.open()
        return Identity(facts, min(rooms, default=None), simulated, details)

    async def close(self) -> None:
        matching, self._matching = self._matching, None
        closing = [part.close() for part in self._parts] + ([matching.close()] if matching else [])
        await asyncio.gather(*closing, return_exceptions=True)  # one that fails holds up no other

    async def check(self) -> None:
        for part in self._parts:
            await part.call(part.adapter.check())
        if self._matching:
            await self._matching.check()

    async def arm(self, request: Request) -> None:
        if self._matching:
            if request.reference is not None and request.template is None:
                raise ReferenceLost
            self._flow = Sampling(request, self._parts, self._matching)
        elif request.reference is None:
            self._flow = Enrolment(request, self._parts, self.options.fusion.enrolment)
        else:
            assert self._rule
            self._flow = Verification(request, self._parts, self._rule)
        await self._flow.arm()

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        result = await self._run(self._flow)
        assert not isinstance(result, Decision)
        return result

    async def verify(self, request: Request) -> Decision | Undecided:
        result = await self._run(self._flow)
        assert not isinstance(result, Enrolled)
        return result

    async def has_accepted(self, beyond_one: bool) -> bool:
        """Asks each part. Whether one accept would have turned the fusion is for an evaluator."""
        answers = [
            await part.has_accepted(beyond_one or part.modality in self._accepted)
            for part in self._parts
            if part.adapter.can(AcceptsUnasked)
        ]
        self._accepted.clear()
        return any(answers)

    async def holds(self, reference: str, template: bytes | None) -> bool:
        if not self._rule:
            return template is not None
        return all([await part.holds(*own) for part, own in self._holders(reference, template)])

    async def remove(self, reference: str, template: bytes | None) -> bool:
        if not self._rule:
            return template is not None  # the runner takes it out of the vault
        return any([await part.remove(*own) for part, own in self._holders(reference, template)])

    async def _run(self, flow: Flow) -> Result:
        try:
            result = await flow.run()
        finally:
            self._accepted = {part.modality for part in flow.parts if part.outcome is Outcome.MATCH}
        latest = {turn.part.modality: turn.sample for turn in flow.turns if turn.sample}
        samples = list(latest.values())  # the vault takes one for each ATTEMPT
        if samples[1:]:
            flow.request.keep(side_by_side(samples) or bundle(samples))
        elif samples:
            flow.request.keep(samples[0])
        return result

    def _holders(
        self, reference: str, template: bytes | None
    ) -> Iterator[tuple[Subsystem, tuple[str, bytes | None]]]:
        """Yields each part that has a share in a reference, with its own reference and template."""
        own, templates = split_references(reference), split_templates(template)
        for part in self._parts:
            if part.modality in own:
                yield part, (own[part.modality], templates.get(part.modality))

    @property
    def fusion(self) -> Fusion:
        given = self.options.fusion
        subsystems = tuple(
            {**part.adapter.frozen(), "id": part.modality, "adapter": part.kind}
            for part in self._parts
        )
        if given.matcher and (level := given.matcher.matcher.fuses):
            return Fusion(level, given.enrolment, given.matcher.frozen(), subsystems)
        assert self._rule
        rule = self._rule.given
        return Fusion(
            rule.level, given.enrolment, rule.frozen(), subsystems, fitted_on=given.fitted_on
        )


def _with_time_for_all(options: FusedOptions) -> FusedOptions:
    """Lengthens the runner's time-outs to a last resort, since each part has its own."""
    own = [part.options for part in options.parts.values()]
    device_s = sum(each.device_timeout_s for each in own)
    return options.model_copy(
        update={
            "timeout_s": 3 * max(each.timeout_s for each in own) + 4 * device_s,
            "device_timeout_s": 2 * device_s,
            "reopen_s": max(each.reopen_s for each in own),
        }
    )
