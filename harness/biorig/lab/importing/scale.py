"""Which way a table's PAD scores run, and the rows whose score belies their decision."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import median
from typing import Any

from biorig.files.attempts.layout import Layout
from biorig.files.attempts.rows import AttemptRow
from biorig.method.profile.profile import Profile
from biorig.method.status import Questioned
from biorig.method.vocabulary import Outcome
from biorig.plugin.results import PadScale


def scale_of(
    rows: list[AttemptRow], profile: Profile, layout: Layout, bench: Mapping[str, Any]
) -> PadScale | None:
    """Returns what the layout says, or else the file's bench, or else the rows' own decisions.

    None is for no PAD scores.
    """
    detecting = {test.id for test in profile.test if not test.kind.needs_reference}
    scores = defaultdict(list)
    for row in rows:
        if row.score is not None and row.spot.test in detecting:
            scores[row.result.outcome].append(row.score)
    if not scores:
        return None
    live, flagged = scores[Outcome.MATCH], scores[Outcome.NON_MATCH]
    is_inverted = live and flagged and median(live) < median(flagged)
    stated = bench.get("detect") or bench.get("detector") or bench
    return PadScale(
        stated.get("threshold") if layout.threshold is None else layout.threshold,
        layout.higher or stated.get("higher") or ("attack" if is_inverted else "bona_fide"),
    )


def in_words(scale: PadScale) -> str:
    threshold = "" if scale.threshold is None else f", and the threshold is {scale.threshold:g}"
    return f"Scores are {scale.facts()['score']}{threshold}."


def belied(
    rows: list[AttemptRow], profile: Profile, scale: PadScale | None
) -> Iterator[tuple[Questioned, AttemptRow]]:
    """Yields the rows that are wrong by their score, and count for the TOE by their word."""
    if not scale or scale.threshold is None:
        return
    kinds = {test.id: test.kind for test in profile.test}
    for row in rows:
        kind, outcome = kinds[row.spot.test].in_role(row.spot.role), row.result.outcome
        if row.score is None or kind.needs_reference:
            continue
        is_harmless = outcome is kind.right_outcome or (kind.is_attack and outcome is Outcome.ERROR)
        if is_harmless and scale.contradicts(not kind.is_attack, row.score):
            yield "scores", row
