"""Which way a table's PAD scores run, and the rows whose score belies their decision."""

from collections.abc import Iterator, Mapping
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
    """Returns the layout's, or else that of the file's bench. None is for no PAD scores."""
    detecting = {test.id for test in profile.test if not test.kind.needs_reference}
    if not any(row.score is not None and row.spot.test in detecting for row in rows):
        return None
    given = {**bench, **layout.model_dump(exclude_none=True)}
    return PadScale(**{key: given[key] for key in ("threshold", "higher") if key in given})


def in_words(scale: PadScale) -> str:
    threshold = "" if scale.threshold is None else f", and the threshold is {scale.threshold:g}"
    return f"Scores are {scale.facts()['score']}{threshold}."


def belied(
    rows: list[AttemptRow], profile: Profile, scale: PadScale | None
) -> Iterator[tuple[Questioned, AttemptRow]]:
    """Yields the rows that were right by their word, and wrong by their score."""
    if not scale or scale.threshold is None:
        return
    kinds = {test.id: test.kind for test in profile.test}
    for row in rows:
        kind, outcome = kinds[row.spot.test].in_role(row.spot.role), row.result.outcome
        is_right = outcome is kind.right_outcome and not kind.needs_reference
        is_live = outcome is Outcome.MATCH
        if is_right and row.score is not None and scale.contradicts(is_live, row.score):
            yield "scores", row
