"""The adapter for a TOE that is several on one bench, each for one modality."""

import asyncio
from collections import Counter
from contextlib import suppress
from typing import Any

from msgspec import json

from biorig.errors import BadInput
from biorig.method.profile.fusion import Fusion
from biorig.plugin import (
    Adapter,
    Decision,
    Enrolled,
    Identity,
    Options,
    Outcome,
    Presenter,
    ReferenceLost,
    Request,
    Undecided,
)
from biorig_adapters.fused import references
from biorig_adapters.fused.deciding import Result, Rule
from biorig_adapters.fused.flows import Enrolment, Flow, Verification
from biorig_adapters.fused.options import FusedOptions
from biorig_adapters.fused.sampling import Sampling
from biorig_adapters.fused.subsystem import Subsystem, give_way_if_cancelled
from biorig_adapters.imaging.matching import Matching
from biorig_adapters.matchers.fusing import side_by_side


class FusedAdapter(Adapter[FusedOptions]):
    schema = FusedOptions
    _flow: Flow

    def __init__(self, options: FusedOptions, presenter: Presenter[Options]) -> None:
        super().__init__(_with_time_for_all(options), presenter)
        self._parts = [Subsystem(*part, presenter, self.trace) for part in options.parts.items()]
        adapters = [part.adapter for part in self._parts]
        self.holds_one = any(adapter.holds_one for adapter in adapters)
        self.identifies = not self.holds_one and any(adapter.identifies for adapter in adapters)
        self.flags_attacks = any(adapter.flags_attacks for adapter in adapters)
        self.decides_unasked = any(adapter.decides_unasked for adapter in adapters)
        self._accepted: set[str] = set()  # the parts that accepted in the last ATTEMPT
        self._rule: Rule | None = None  # unless a matcher fuses
        self._matching: Matching | None = None  # while that one is open
        self._shared_out: dict[str, bytes] = {}
        if not options.fusion.matcher:
            order = list(options.parts)
            self._rule = Rule(options.fusion.function(order), options.fusion.threshold, order)
        self.fusion = self._described()
        named = Counter(name for adapter in adapters for name in adapter.devices)
        if not options.addresses and max(named.values(), default=0) > 1:
            raise BadInput("bench > parts: two of them name one device; give each its own")

    def frozen(self) -> dict[str, Any]:
        return {}  # all that bears on a decision is in `fusion`

    @property
    def devices(self) -> set[str]:
        return {name for part in self._parts for name in part.adapter.devices}

    @property
    def waits_for_tester(self) -> bool:  # type: ignore[override]
        return any(part.adapter.waits_for_tester for part in self._parts)

    async def open(self) -> Identity:
        self._share_templates()
        addresses = json.decode(self.options.addresses or "{}", type=dict[str, dict[str, str]])
        facts: dict[str, str] = {}
        rooms, simulated = [], False
        for part in self._parts:
            give_way_if_cancelled()
            part.rewire(addresses.get(part.modality, {}))
            identity = await part.open()
            if self._rule:
                self._rule.check_direction(part.modality, identity)
            facts |= {f"{part.modality}.{name}": fact for name, fact in identity.facts.items()}
            rooms += [] if identity.room is None else [identity.room]
            simulated |= identity.simulated or part.adapter.simulated
        if matcher := self.options.fusion.matcher:
            self._matching = Matching(matcher, self.trace)
            facts |= await self._matching.open()
        return Identity(facts, min(rooms, default=None), simulated)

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
        self.seen = ()
        self._share_templates()
        if self._matching:
            if request.reference is not None and request.reference not in self.templates:
                raise ReferenceLost
            claimed = self.templates.get(request.reference or "")
            self._flow = Sampling(request, self._parts, self._matching, claimed)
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
        """Whether that would have turned the fused decision is the evaluator's to judge."""
        answers = [
            await part.call(
                part.adapter.has_accepted(beyond_one or part.modality in self._accepted)
            )
            for part in self._parts
            if part.adapter.decides_unasked
        ]
        self._accepted.clear()
        return any(answers)

    async def holds(self, reference: str) -> bool:
        if not self._rule:
            return reference in self.templates
        return all([await p.call(p.adapter.holds(own)) for p, own in self._holders(reference)])

    async def remove(self, reference: str) -> bool:
        if not self._rule:
            return reference in self.templates  # the runner takes it out of the vault
        return any([await p.call(p.adapter.remove(own)) for p, own in self._holders(reference)])

    async def _run(self, flow: Flow) -> Result:
        try:
            result = await flow.run()
        finally:
            self.seen = flow.parts
            self._accepted = {part.modality for part in flow.parts if part.outcome is Outcome.MATCH}
            in_doubt = (part.adapter.wants_reopening for part in self._parts)
            self.wants_reopening = flow.is_in_doubt or any(in_doubt)
        latest = {turn.part.modality: turn.picture for turn in flow.turns if turn.picture}
        if pictures := list(latest.values()):  # the vault takes one for each ATTEMPT
            with suppress(ValueError):
                flow.request.keep(side_by_side(pictures) if pictures[1:] else pictures[0])
        return result

    def _holders(self, reference: str) -> list[tuple[Subsystem, str]]:
        self._share_templates()
        own = references.split(reference)
        return [(part, own[part.modality]) for part in self._parts if part.modality in own]

    def _share_templates(self) -> None:
        if self._rule and self._shared_out != self.templates:
            self._shared_out = dict(self.templates)
            by_modality = references.split_templates(self.templates)
            for part in self._parts:
                part.adapter.templates = by_modality[part.modality]

    def _described(self) -> Fusion:
        given = self.options.fusion
        subsystems = tuple(
            {**part.adapter.frozen(), "id": part.modality, "adapter": part.kind}
            for part in self._parts
        )
        if given.matcher and (level := given.matcher.matcher.fuses):
            return Fusion(level, given.enrolment, given.matcher.frozen(), subsystems)
        assert self._rule
        return Fusion(
            "score" if self._rule.fuses_scores else "decision",
            given.enrolment,
            self._rule.frozen(),
            subsystems,
            fitted_on=given.fitted_on,
        )


def _with_time_for_all(options: FusedOptions) -> FusedOptions:
    """Each part is timed out by itself, so the runner's time-outs are only a last resort."""
    own = [part.options for part in options.parts.values()]
    device_s = sum(each.device_timeout_s for each in own)
    return options.model_copy(
        update={
            "timeout_s": 3 * max(each.timeout_s for each in own) + 4 * device_s,
            "device_timeout_s": 2 * device_s,
            "reopen_s": max(each.reopen_s for each in own),
        }
    )
