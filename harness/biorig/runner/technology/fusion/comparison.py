"""Enrols and compares a corpus's presentations, channel by channel."""

from collections.abc import AsyncGenerator, Iterable, Iterator, Sequence
from contextlib import aclosing

import numpy as np
from msgspec.structs import replace

from biorig.method.events import Prepared
from biorig.plugin import MatcherIdentity, Pause
from biorig.runner.technology import match_tasks
from biorig.runner.technology.cross_comparison import blocks_of_probes
from biorig.runner.technology.failures import Failures
from biorig.runner.technology.fusion import tasks
from biorig.runner.technology.fusion.enrolments import Enrolments
from biorig.runner.technology.fusion.presentations import Presentations, bundled
from biorig.runner.technology.fusion.subsystem_scores import Scale, scale_of
from biorig.runner.technology.matching import Channel, Matching, with_matcher
from biorig.runner.technology.workers import Batch


class FusedComparison:
    """One TEST's comparisons: `begin` or `resume`, and then `score`.

    Each subsystem that can be measured is a channel. A matcher that fuses is the last one.
    """

    def __init__(
        self, matching: Matching, source: Presentations, tries: int, every_pair: bool
    ) -> None:
        self._matching, self._toe = matching, source.toe
        self._tries, self._every_pair = tries, every_pair
        self.channels = _channels(matching, source)
        self._subsystems = source.toe.subsystems
        self._templates: list[dict[int, bytes]] = [{} for _ in self.channels]  # never stored
        channels = range(len(self.channels))
        deciding = channels[-1:] if self._toe.whole else channels
        self._enrolments = Enrolments(self._templates, deciding, self._toe.enrolment)
        self._blocks: list[Sequence[int]] = []
        self._gallery: tasks.FusedGallery | None = None

    def with_matchers(self, prepared: Prepared, identities: Sequence[MatcherIdentity]) -> Prepared:
        """Returns the event with the fusion, and with what each matcher says of itself."""
        toe = self._toe
        if toe.whole:
            prepared = with_matcher(prepared, toe.whole, *identities)
        else:
            assert toe.rule
            facts = {"kind": "fused"}
            for modality, part, identity in zip(toe.modalities, toe.parts, identities, strict=True):
                own = with_matcher(prepared, part, identity)
                facts |= {f"{modality}.{k}": v for k, v in own.facts.items() if k != "threshold"}
                facts |= Scale(own.threshold, own.distance).facts(modality)
            prepared = replace(
                prepared,
                facts=facts,
                threshold=toe.rule.threshold if toe.level == "score" else 1.0,
                simulated=any(part.matcher.simulated for part in toe.parts),
            )
        return replace(prepared, matcher=toe.frozen(), **toe.fusion.frozen())

    async def begin(self, prepared: Prepared) -> tuple[Prepared, list[bytes]]:
        """Makes the references. Returns the whole event, and the blocks that go with it: none."""
        matching, enrolments = self._matching, self._enrolments
        if self._every_pair:
            await self._extract([range(len(matching.samples))] * len(self.channels))
        for turn in range(0 if self._every_pair else self._tries):
            due: list[list[int]] = [[] for _ in self.channels]
            for own in (each for each in matching.of_subject.values() if turn < len(each)):
                for channel in enrolments.due(own[:turn]):
                    due[channel].append(own[turn])
            await self._extract(due)
        gallery = self._plan(prepared)
        return replace(
            prepared,
            enrolling=tuple(tuple(sorted(each)) for each in self._templates),
            references=tuple(gallery.samples[gallery.enrolled].tolist()),
            blocks=len(self._blocks),
        ), []

    async def resume(self, earlier: Prepared, stored: Iterator[bytes]) -> None:
        """Makes the references again. Who failed to enrol has no further try."""
        await self._extract(earlier.enrolling)
        if list(map(len, self._templates)) != list(map(len, earlier.enrolling)):
            raise Pause("a reference that gave a template before gives none now; resume")
        self._plan(earlier)

    async def score(self, due: Iterable[int]) -> AsyncGenerator[tuple[int, bytes]]:
        """Yields each block's number and packed scores, as it ends."""
        matching = self._matching
        batches = ((number, self._batch(self._blocks[number])) for number in due)
        scored = matching.map(tasks.score, batches, matching.pool.share(self._gallery))
        async with aclosing(scored):
            async for number, block in scored:
                for channel in self.channels:
                    await matching.thread.call(channel.source.refuse_changes, self._blocks[number])
                yield number, block

    def with_subsystems(self, fused: Failures, prepared: Prepared) -> Failures:
        """Adds each subsystem's failures to the TOE's, and those under each enrolment policy."""
        usable = [set(each) for each in prepared.enrolling]
        own = {
            modality: self._matching.failures(templates, self._tries, self._every_pair)
            for modality, templates in zip(self._subsystems, usable, strict=False)
        }
        by_policy: dict[str, Sequence[tuple[int, bool]]] = {self._toe.enrolment: fused.enrolments}
        if own:
            # To fail under `any` is to fail in all, and the other way round.
            other, fails = ("any", all) if self._toe.enrolment == "all" else ("all", any)
            each = zip(fused.enrolments, *(one.enrolments for one in own.values()), strict=True)
            by_policy[other] = [(row[0][0], fails(failed for _, failed in row)) for row in each]
        return fused._replace(subsystems=own, by_policy=by_policy)

    def _plan(self, prepared: Prepared) -> tasks.FusedGallery:
        """Sets the gallery and the blocks, from the templates that were made."""
        matching, references = self._matching, self._references()
        numbers = sorted(references)
        channels = [
            tasks.References(job, [held.get(references[n].get(channel, -1)) for n in numbers])
            for channel, ((job, _), held) in enumerate(
                zip(self.channels, self._templates, strict=True)
            )
        ]
        whose = np.array([matching.samples[n][:2] for n in numbers], np.int32).reshape(-1, 2)
        enrolled = [not self._every_pair or self._enrolments.would_enrol(n) for n in numbers]
        self._blocks = blocks_of_probes(matching.of_subject, references, self._every_pair)
        self._gallery = tasks.FusedGallery(
            channels,
            np.array(numbers, np.int32),
            whose[:, 0],
            whose[:, 1],
            np.array(enrolled, bool),
            self._every_pair,
            {modality: scale_of(prepared, modality) for modality in self._subsystems},
            self._toe.rule.function if self._toe.rule else None,
        )
        return self._gallery

    def _references(self) -> dict[int, dict[int, int]]:
        """Returns each reference's presentation for each channel, by the last of those."""
        if self._every_pair:
            channels, numbers = range(len(self.channels)), range(len(self._matching.samples))
            return {number: dict.fromkeys(channels, number) for number in numbers}
        tried = (own[: self._tries] for own in self._matching.of_subject.values())
        return {max(each.values()): each for each in map(self._enrolments.reference, tried) if each}

    async def _extract(self, due: Sequence[Sequence[int]]) -> None:
        """Has each channel make templates of the presentations that are due to it."""
        for channel, own, held in zip(self.channels, due, self._templates, strict=True):
            task = match_tasks.extract if channel.job.matcher.metric else match_tasks.enrol
            async for numbers, made in self._matching.templates(task, own, channel):
                held |= {n: each for n, each in zip(numbers, made, strict=True) if each is not None}

    def _batch(self, numbers: Sequence[int]) -> Batch[tasks.Presentation]:
        matching = self._matching
        return Batch(
            [
                tasks.Presentation(
                    number,
                    *matching.samples[number][:2],
                    [matching.given(each.source.samples[number]) for each in self.channels],
                )
                for number in numbers
            ]
        )


def _channels(matching: Matching, source: Presentations) -> list[Channel]:
    if not source.toe.whole:
        return list(map(Channel, matching.jobs, source.of_modalities))
    alone = [bundled([each]) for each in source.of_modalities if source.toe.subsystems]
    return [Channel(matching.job, each) for each in (*alone, source)]
