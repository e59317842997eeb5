"""The levels at which ISO/IEC 30107-3 tests attack detection, and which TESTs bear each out."""

from collections.abc import Iterator, Sequence
from enum import StrEnum

from biorig.method.profile.scenario_test import Test
from biorig.method.profile.technology_test import TechnologyTest
from biorig.method.vocabulary import Metric


class PadLevel(StrEnum):
    """How much of the TOE stands between an attack and its result."""

    PAD_SUBSYSTEM = "pad_subsystem"  # attack detection alone
    DATA_CAPTURE = "data_capture"  # with the checks of a sample's quality
    FULL_SYSTEM = "full_system"  # with comparison too

    @property
    def in_words(self) -> str:
        return _IN_WORDS[self]


_IN_WORDS = {
    PadLevel.PAD_SUBSYSTEM: "PAD subsystem: attack detection alone",
    PadLevel.DATA_CAPTURE: "Data capture subsystem: attack detection with the checks of quality",
    PadLevel.FULL_SYSTEM: "Full system: attack detection and comparison together",
}


def implied(live: Sequence[Test], stored: Sequence[TechnologyTest]) -> PadLevel | None:
    """Returns the level that follows from the kinds of TEST, or None if none is about attacks."""
    if any(test.kind.is_attack and test.kind.needs_reference for test in live):
        return PadLevel.FULL_SYSTEM
    detects = any(not t.kind.needs_reference for t in live) or any(t.judges_pad for t in stored)
    return PadLevel.PAD_SUBSYSTEM if detects else None


def lacking(
    level: PadLevel, live: Sequence[Test], stored: Sequence[TechnologyTest]
) -> Iterator[str]:
    """Yields what a level needs, and the TESTs that decide the verdict do not have."""
    attacks = [test for test in live if test.kind.is_attack]
    if level is PadLevel.FULL_SYSTEM:
        if not any(test.kind.needs_reference for test in attacks):
            yield "an impostor or concealer TEST, which takes in the comparison"
        if not any(test.gives_frr for test in live):
            yield "a mated TEST, for the bona fide error rates"
        return
    captures = level is PadLevel.DATA_CAPTURE
    judged = _judged(live if captures else [*live, *stored])
    for metric in (each for each in (Metric.APCER, Metric.BPCER) if each not in judged):
        yield f"a criterion on {metric}" + " in a TEST at a bench" * captures
    # Or a comparison that rejects an undetected attack would count as detection.
    for test in (each for each in attacks if not each.judges(Metric.APCER)):
        yield f"a criterion on apcer in test {test.id!r}"


def _judged(tests: Sequence[Test | TechnologyTest]) -> set[Metric]:
    return {criterion.metric for test in tests for criterion in test.criteria}
