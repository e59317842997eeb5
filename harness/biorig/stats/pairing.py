"""Lines up several subsystems' comparisons, so that each row is one presentation to all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256

import numpy as np

from biorig.errors import BadInput
from biorig.stats.arrays import Flags, Floats, Numbers
from biorig.stats.comparisons import Comparisons, Labels


@dataclass(frozen=True, eq=False)
class Paired:
    rows: Comparisons  # every comparison that any subsystem made, without a score
    scores: Floats  # a column for each subsystem
    quality: Floats | None
    made: Flags  # whether each subsystem has a row for the comparison
    by: str  # what told which rows belong together

    def digest(self) -> str:
        digest = sha256(self.rows.mated.tobytes() + self.made.tobytes())
        for labels in (self.rows.reference, self.rows.probe, self.rows.search):
            if labels is not None:
                digest.update(repr(list(labels.names)).encode())
                digest.update(labels.codes.astype("<i4").tobytes())
        return digest.hexdigest()


def pair(systems: Mapping[str, Comparisons]) -> Paired:
    """Pairs rows by people, by the sample's name if the subsystems share those, then in order."""
    parts = list(systems.values())
    if len(parts) < 2 or any(part.pad for part in parts):
        raise BadInput("fusion needs the comparison scores of two subsystems or more")
    rows = _stacked(parts)
    keys = rows.mated.astype(np.int64)
    for labels in (rows.reference, rows.probe, rows.search, rows.species):
        if labels is not None:
            keys = np.unique(keys * len(labels.names) + labels.codes, return_inverse=True)[1]
    own = np.split(keys, np.cumsum([len(part.score) for part in parts[:-1]]))
    counts = np.array([np.bincount(part, minlength=keys.max(initial=0) + 1) for part in own])
    most = counts.max(axis=0)
    if len(uneven := np.argwhere((counts > 0) & (counts < most))):
        raise BadInput(
            f"{list(systems)[uneven[0, 0]]} repeats a comparison less often than another "
            "subsystem, so their rows cannot be paired; give reference, probe and search "
            "columns, or a row with an empty score for each one that is missing"
        )
    if not counts.all(axis=0).any():
        raise BadInput("the subsystems have no comparison in common; use the same ids in each")
    places = [(most.cumsum() - most)[part] + _repeat(part) for part in own]
    scores, quality = np.full((2, most.sum(), len(parts)), np.nan)
    made = np.zeros(scores.shape, bool)
    for column, (part, place) in enumerate(zip(parts, places, strict=True)):
        scores[place, column], made[place, column] = part.score, True
        quality[place, column] = np.nan if part.quality is None else part.quality
    by = ["people"] * (rows.reference is not None) + ["sample"] * (rows.search is not None)
    return Paired(
        rows[np.unique(np.concatenate(places), return_index=True)[1]],
        scores,
        quality if all(part.quality is not None for part in parts) else None,
        made,
        " and ".join(by + ["order"] * bool(most.max() > 1)),
    )


def _stacked(parts: Sequence[Comparisons]) -> Comparisons:
    mated = np.concatenate([part.mated for part in parts])
    searches = [set(part.search.names if part.search else ()) for part in parts]
    blank = [Labels(np.zeros(len(part.score), np.int32), [""]) for part in parts]
    rows = Comparisons(
        np.full(len(mated), np.nan),
        mated,
        _joined([part.reference for part in parts]),
        _joined([part.probe for part in parts]),
        _joined([part.search for part in parts]) if set.intersection(*searches) else None,
        group=_joined([part.group for part in parts]),
    )
    if not any(part.species for part in parts):
        return rows
    species = [part.species or none for part, none in zip(parts, blank, strict=True)]
    return replace(rows, species=_joined(species))


def _joined(columns: Sequence[Labels | None]) -> Labels | None:
    known = [column for column in columns if column is not None]
    if len(known) < len(columns):
        return None
    names = sorted({name for column in known for name in column.names})
    code = {name: n for n, name in enumerate(names)}
    codes = [np.array([code[name] for name in c.names], np.int32)[c.codes] for c in known]
    return Labels(np.concatenate(codes), names)


def _repeat(keys: Numbers) -> Numbers:
    """Returns, for each row, how many earlier rows have the same key."""
    order = np.argsort(keys, kind="stable")
    repeat = np.empty(len(keys), np.int64)
    repeat[order] = np.arange(len(keys)) - keys[order].searchsorted(keys[order])
    return repeat
