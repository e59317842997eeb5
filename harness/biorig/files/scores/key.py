"""Gives scores their labels from a key, which lists the trials. They are joined by their ids."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations, product
from operator import itemgetter

import numpy as np
import polars as pl

from biorig.errors import Argument, BadInput
from biorig.files.scores.cells import Cells, Label, as_text
from biorig.files.scores.columns import LABELS
from biorig.files.scores.table import LINE, Table

_IDS = ("reference", "probe", "search")
_TRIAL, _TURN = "trial", "turn"
_SUFFIX = r"(?i)\.(wav|flac|sph|mp[34]|m4a|ogg|jpe?g|png|bmp|tiff?|p[gp]m|wsq|jp2|avi|mov|npy)$"
# One file may name a sample by its path, and the other by less of it.
_FILE_NAMES = {"": "", "suffixes": _SUFFIX, "folders and suffixes": rf"{_SUFFIX}|^.*[/\\]"}


def with_key(scores: Table, key: Table) -> Table:
    """Returns a row for each trial of the key, in its order. One without a score is a failure."""
    scored, trials = (pl.concat(table.frames, how="vertical_relaxed") for table in (scores, key))
    if not len(trials):
        raise BadInput(f"{key.path}: there is no trial; is it the right file?")
    scored = scored.with_columns(score=Cells(scores, scored).scores()).drop(
        "return_code", strict=False
    )
    ours, theirs, notes = _shared_ids(scores, scored, key, trials)
    scored, trials = _numbered(scored, ours), _numbered(trials, theirs)
    _check_listed(scores, scored, key, trials)
    notes += _repeats(key, trials)

    # A trial that is listed twice is scored twice, or else once for both.
    last = scored.group_by(_TRIAL).agg(pl.col(_TURN).max().alias("last"))
    turns = trials.join(last, _TRIAL, "left", maintain_order="left")
    turns = turns.select(_TRIAL, pl.when(pl.col("last") > 0).then(_TURN).otherwise(0).alias(_TURN))
    found = turns.join(scored, [_TRIAL, _TURN], "left", maintain_order="left")
    _check_labels(scores, found, key, trials)
    if len(missing := trials.filter(found[LINE].is_null())):
        notes.append(
            f"{key.path}: trials without a score, counted as failures: {len(missing):,}; "
            f"the first is {missing[_TRIAL][0]!r}, in {key.place} {missing[LINE][0]}"
        )
    # The scores' own ids are kept only where they say more than the key's.
    ids = [[role for role in _IDS if role in frame] for frame in (scored, trials)]
    joined = ids[0] if len(ids[0]) <= len(ids[1]) else []
    own = found.drop(*joined, *LABELS, *trials.columns, strict=False)
    return replace(
        key,
        frames=[trials.drop(_TRIAL, _TURN).hstack(own)],
        distance=scores.distance,
        pad=scores.pad,
        notes=[*scores.notes, *key.notes, *notes],
    )


def _in_order(scores: Table, scored: pl.DataFrame, key: Table, trials: pl.DataFrame) -> str:
    """Returns the note for scores without ids. Refuses them unless there is one for each trial."""
    if len(scored) != len(trials):
        raise BadInput(
            f"{scores.path}: it has no ids, and {len(scored):,} scores for the {len(trials):,} "
            f"trials of {key.path}; give one for each, in the same order, or add the trials' ids"
        )
    return f"{scores.path}: it has no ids, so its scores are taken in the order of {key.path}"


def _shared_ids(
    scores: Table, scored: pl.DataFrame, key: Table, trials: pl.DataFrame
) -> tuple[pl.Series, pl.Series, list[str]]:
    """Returns each file's names for its trials, and notes. One may have more ids, or another order.

    The way that leaves the fewest scores without a trial counts.
    """
    ours, theirs = ([role for role in _IDS if role in frame] for frame in (scored, trials))
    if not ours and len(scores.names) == 1:
        rows = pl.int_range(len(trials), eager=True).cast(pl.String)
        return rows, rows, [_in_order(scores, scored, key, trials)]
    for table, roles in (scores, ours), (key, theirs):
        if not roles:
            raise BadInput(
                f"{table.path}: it has no ids to join by; add the trials' ids, or name them with ",
                Argument("columns"),
                " reference=NAME and probe=NAME",
            )
    count = min(len(ours), len(theirs))
    side = ["side"] if "side" in scored and "side" in trials else []
    ways = [
        ([*mine, *side], [*other, *side])
        for mine in permutations(ours, count)
        for other in permutations(theirs, count)
        if (list(mine) == ours if len(ours) == count else list(other) == theirs)
    ]
    tried = []
    for (words, dropped), (mine, other) in product(_FILE_NAMES.items(), ways):
        given, listed = _trials(scored, mine, dropped), _trials(trials, other, dropped)
        notes = [f"{scores.path}: its ids are joined to the key's without {words}"] * bool(dropped)
        if not (strays := (~given.is_in(listed.implode())).sum()):
            return given, listed, notes
        tried.append(((strays, -listed.n_unique()), (given, listed, notes)))
    return min(tried, key=itemgetter(0))[1]


def _trials(frame: pl.DataFrame, roles: Sequence[str], dropped: str) -> pl.Series:
    ids = [as_text(frame[role]).str.normalize("NFC") for role in roles]
    ids = [each.str.to_lowercase() if each.name == "side" else each for each in ids]
    ids = [each.str.replace_all(dropped, "") for each in ids] if dropped else ids
    return pl.select(pl.concat_str(ids, separator=" \N{MIDDLE DOT} ")).to_series()


def _numbered(frame: pl.DataFrame, trials: pl.Series) -> pl.DataFrame:
    """Adds each row's trial, and how often that trial has come before."""
    turn = pl.int_range(pl.len()).over(_TRIAL) if trials.is_duplicated().any() else pl.lit(0)
    return frame.with_columns(trials.alias(_TRIAL)).with_columns(turn.cast(pl.Int64).alias(_TURN))


def _repeats(key: Table, trials: pl.DataFrame) -> list[str]:
    """Returns a note if trials are listed again. Refuses one that is then another trial."""
    again = trials.filter(pl.col(_TURN) > 0)
    if not len(again):
        return []
    differing = trials.unique(
        [*trials.drop(LINE, _TURN).columns], keep="first", maintain_order=True
    )
    if len(wrong := differing.filter(pl.col(_TURN) > 0)):
        raise BadInput(
            f"{key.path}: {key.place} {wrong[LINE][0]}: {wrong[_TRIAL][0]!r} is listed again, "
            "with another label or other ids; list it once, or give the scores all of their ids"
        )
    return [
        f"{key.path}: trials that are listed again, and count again: {len(again):,}; "
        f"the first is in {key.place} {again[LINE][0]}"
    ]


def _check_listed(scores: Table, scored: pl.DataFrame, key: Table, trials: pl.DataFrame) -> None:
    """Refuses scores that no trial would take, since leaving them out could hide errors."""
    if not len(scored):
        raise BadInput(f"{scores.path}: there is no row of scores; is it the right file?")
    strays = scored.join(trials, [_TRIAL, _TURN], "anti", maintain_order="left")
    if not len(strays):
        return
    first = strays.row(0, named=True)
    where = f"{scores.path}: {scores.place} {first[LINE]}: {first[_TRIAL]!r}"
    if first[_TURN]:
        raise BadInput(f"{where} has more scores than {key.path} has trials of it; keep one")
    raise BadInput(
        f"{where} is not in {key.path}, whose first trial is {trials[_TRIAL][0]!r}; "
        f"scores without a trial: {len(strays):,} of {len(scored):,}; list them, or remove them"
    )


def _check_labels(scores: Table, found: pl.DataFrame, key: Table, trials: pl.DataFrame) -> None:
    """Refuses a label beside a score that the key contradicts."""
    has_score = found[LINE].is_not_null()
    ours, theirs = Cells(scores, found.filter(has_score)), Cells(key, trials.filter(has_score))
    for role in LABELS:
        if role in found and role in trials:
            wanted = Label.MATED, Label.BONA_FIDE
            wrong = np.isin(ours.labels(role), wanted) != np.isin(theirs.labels(role), wanted)
            if wrong.any():
                ours.refuse(role, wrong, f"is not what {key.path} says of this trial; correct one")
