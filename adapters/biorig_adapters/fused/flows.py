"""The order of one ATTEMPT on a fused bench: enrolling, verifying, or sampling for one matcher."""

import asyncio
from abc import ABC, abstractmethod
from dataclasses import replace

from msgspec import structs

from biorig.method.profile.fusion import Policy
from biorig.plugin import (
    TIME_OUT,
    Decision,
    Enrolled,
    FlagsAttacks,
    Offering,
    Part,
    Pause,
    ReferenceLost,
    Request,
    Template,
    Undecided,
)
from biorig.plugin.judging import Matching
from biorig.plugin.matcher import bundle
from biorig_adapters.fused.rule import Result, Rule, as_part, remarks
from biorig_adapters.fused.subsystem import (
    Subsystem,
    Turn,
    give_way_if_cancelled,
    join_references,
    join_templates,
    split_references,
    split_templates,
)


class Flow(ABC):
    """Gives the parts their turns, one after the other. The runner presents the first."""

    def __init__(self, request: Request, turns: list[Turn]) -> None:
        self.request = request
        self.turns = turns
        self.results: dict[str, Result] = {}
        self.parts: tuple[Part, ...] = ()

    async def arm(self) -> None:
        await self.turns[0].arm()

    @abstractmethod
    async def run(self) -> Result: ...

    async def take(self, turn: Turn) -> Result:
        if turn is not self.turns[0]:
            give_way_if_cancelled()
            await turn.begin()
        self.results[turn.part.modality] = result = await turn.result()
        return result


class _PerPartFlow(Flow):
    async def take(self, turn: Turn) -> Result:
        result = await super().take(turn)
        part = as_part(turn.part.modality, result, turn.cue.kind)
        self.parts += (part,)
        self.request.keep_part(part)
        return result


class Verification(_PerPartFlow):
    """Asks every part, even once the result is certain, or its own rates would be biased."""

    def __init__(self, request: Request, parts: list[Subsystem], rule: Rule) -> None:
        held = split_references(request.reference or "")
        templates = split_templates(request.template)
        offered = request.cue.modalities
        turns = [
            Turn(part, request, held[part.modality], templates.get(part.modality))
            for part in parts
            if part.modality in held and offered.get(part.modality) is not Offering.NOTHING
        ]
        super().__init__(request, turns)
        self._rule = rule
        self._misses = [m for m in offered if offered[m] is Offering.ARTEFACT and m not in held]

    async def arm(self) -> None:
        if self._misses or not self.turns:  # an attack with no target would count as resisted
            raise Pause(
                "this SUBJECT could not enrol the modality that the SETTING attacks; "
                "leave their block out with `biorig skip`"
            )
        for turn in self.turns[1:]:  # now, while nobody has presented yet
            if not await turn.part.holds(str(turn.reference), turn.template):
                raise ReferenceLost
        await super().arm()

    async def run(self) -> Decision | Undecided:
        for turn in self.turns:
            try:
                self._rule.check_score(turn.part.modality, await self.take(turn))
            except (Exception, asyncio.CancelledError):
                to_come = (t.part for t in self.turns if t.part.modality not in self.results)
                flaggers = any(part.adapter.can(FlagsAttacks) for part in to_come)
                if not self._rule.is_accepted_anyway(self.results, flaggers):
                    raise
                self.request.reopen_afterwards()
                self.results.setdefault(
                    turn.part.modality, Undecided("the bench failed or stopped")
                )
                break
        return self._rule.fuse(self.results, self.parts)


class Enrolment(_PerPartFlow):
    """Enrols each part, with no more tries than the profile allows an enrolment.

    Under `all`, each ATTEMPT is one try of each. Under `any`, the first ATTEMPT in which one enrols
    is the last, so the others get their remaining tries in it.
    """

    def __init__(self, request: Request, parts: list[Subsystem], policy: Policy) -> None:
        super().__init__(request, [Turn(part, request) for part in parts])
        self._policy = policy
        self._cue = request.cue

    async def run(self) -> Enrolled | Undecided:
        for turn in self.turns:
            await self._try(turn)
        enrolled = sum(isinstance(result, Enrolled) for result in self.results.values())
        if enrolled < (len(self.turns) if self._policy == "all" else 1):
            return Undecided("; ".join(remarks(self.results)), self.parts)  # the runner clears up
        for turn in list(self.turns):
            await self._retry(turn)
        made = {m: result for m, result in self.results.items() if isinstance(result, Enrolled)}
        templates = {m: each.template for m, each in made.items() if each.template is not None}
        return Enrolled(
            join_references({modality: each.reference for modality, each in made.items()}),
            join_templates(templates),
            self.parts,
        )

    async def _try(self, turn: Turn) -> None:
        result = await self.take(turn)
        # It may be stored under another name than was announced, and a later part may yet fail.
        is_stored = isinstance(result, Enrolled) and (turn.announced or result.template is None)
        if isinstance(result, Enrolled) and is_stored and result.reference not in turn.announced:
            await turn.part.call(turn.storing(result.reference))

    async def _retry(self, turn: Turn) -> None:
        """Gives a part its other tries, and removes its strays, which the runner would forget."""
        part, cue = turn.part, self._cue
        while not isinstance(self.results[part.modality], Enrolled):
            give_way_if_cancelled()
            if turn.must_reopen:  # the runner does so again afterwards, and compares its identity
                await part.close()
                await part.open()
            for stray in turn.announced:
                await part.remove(stray, None)
            if (attempt := turn.cue.place.attempt) >= cue.max_attempts:
                return
            self.request.cue = replace(cue, place=structs.replace(cue.place, attempt=attempt + 1))
            self.turns.append(turn := Turn(part, self.request))
            await self._try(turn)


class Sampling(Flow):
    """Has each part take a picture, and one matcher fuse them."""

    def __init__(self, request: Request, parts: list[Subsystem], matching: Matching) -> None:
        offered = request.cue.modalities
        shown = [part for part in parts if offered.get(part.modality) is not Offering.NOTHING]
        super().__init__(request, [Turn(part, request) for part in shown])
        self._is_whole = len(shown) == len(parts)
        self._matching = matching

    async def arm(self) -> None:
        await self._matching.check()  # nobody presents to a matcher that has gone or changed
        await super().arm()

    async def run(self) -> Result:
        for turn in self.turns:
            if isinstance(await self.take(turn), Undecided):
                return Undecided("; ".join(remarks(self.results)))
        if not self._is_whole:
            return Undecided("a modality was not presented, and the matcher needs them all")
        give_way_if_cancelled()
        samples = bundle([turn.sample for turn in self.turns if turn.sample])
        try:
            async with asyncio.timeout(self.turns[-1].part.adapter.options.timeout_s):
                made = (await self._matching.judge(samples, self.request.template)).result
        except TimeoutError:
            await self._matching.check()
            return Undecided(TIME_OUT)
        return Enrolled(self.request.pseudonym, made.data) if isinstance(made, Template) else made
