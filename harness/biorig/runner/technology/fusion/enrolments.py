"""Applies an enrolment policy to a SUBJECT's presentations, as a fused bench does."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from biorig.method.profile.fusion import Policy


@dataclass(frozen=True)
class Enrolments:
    """What follows from the presentations that have given each channel a template."""

    usable: Sequence[Container[int]]  # by channel
    deciding: Sequence[int]  # the channels that the policy is about; any others are only watched
    policy: Policy

    def would_enrol(self, presentation: int) -> bool:
        enough = all if self.policy == "all" else any
        return enough(presentation in self.usable[channel] for channel in self.deciding)

    def has_template(self, channel: int, tried: Sequence[int]) -> bool:
        return any(each in self.usable[channel] for each in tried)

    def due(self, tried: Sequence[int]) -> list[int]:
        """Returns the channels that take a SUBJECT's next try."""
        is_enrolled = any(map(self.would_enrol, tried))
        channels = range(len(self.usable))
        return [each for each in channels if not (is_enrolled and self.has_template(each, tried))]

    def reference(self, tried: Sequence[int]) -> dict[int, int]:
        """Returns the presentation of each channel's reference. It is empty for a failure.

        Under `all` that is the first in which all succeed, and under `any` each one's own first.
        """
        if self.policy == "all":
            tried = [each for each in tried if self.would_enrol(each)][:1]
        own = ([each for each in tried if each in usable] for usable in self.usable)
        return {channel: each[0] for channel, each in enumerate(own) if each}
