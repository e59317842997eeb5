"""Reads score files as comparisons: who was compared with whom, and which rows are mated."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from biorig.errors import Argument, BadInput
from biorig.files.scores.cells import Cells, Label, as_text, distinct, names_no_species, normalised
from biorig.files.scores.columns import LABELS, Columns, chosen_of, chosen_places, no_column
from biorig.files.scores.exported import as_exported
from biorig.files.scores.formats import open_table, read_lines
from biorig.files.scores.key import with_key
from biorig.files.scores.people import groups_of, linked_people, mated_by_ids, used_labels
from biorig.files.scores.table import LINE, Asked, Content, Reading, Table
from biorig.stats.arrays import Flags, Floats, Numbers
from biorig.stats.comparisons import MAX_KINDS, Comparisons, Labels

IN_KEY = "key:"  # before the name or number of a column of the key

_PAIRS = {
    "reference": "ids",
    "probe": "ids",
    "reference_person": "people",
    "probe_person": "people",
}
_IN_EITHER_CLASS = {"score", "return_code", "species", *LABELS}


@dataclass(frozen=True)
class ScoreFile:
    comparisons: Comparisons
    readings: list[Reading]  # of each file that they came from

    @property
    def notes(self) -> list[str]:
        return [note for reading in self.readings for note in reading.notes]


def read_scores(
    path: Path,
    columns: Columns | None = None,
    true_pairs: Path | None = None,
    key: Path | None = None,
    of_attacks: bool = False,
) -> ScoreFile:
    """Reads one score file.

    `columns` gives the file's own name or number for a role. `key` is a list of trials with their
    labels, and `true_pairs` is pyeer's list of mates. `of_attacks` says that PAD scores are due.
    """
    chosen = chosen_of(columns)
    if key and true_pairs:
        raise BadInput(Argument("key"), " and ", Argument("true_pairs"), " both label; give one")
    if key:
        return _read_keyed(path, key, chosen, of_attacks)
    table = open_table(path, Asked(Content.LABELLED, chosen))
    _check_chosen([table], chosen)
    table = _as_pad(table) if of_attacks else table
    return _assembled([_with_true_pairs(table, true_pairs) if true_pairs else table], [table])


def read_listed(
    path: Path, columns: Columns | None, listing: Path, names: Sequence[str]
) -> tuple[Floats, Flags, Table]:
    """Returns the score of each file that is listed, which of them have no row, and the table."""
    scores = open_table(path, Asked(Content.UNLABELLED, chosen := chosen_of(columns)))
    _check_chosen([scores], chosen)
    # Their numbers keep two files apart whose names differ only in a folder or a suffix.
    listed = pl.DataFrame({"search": names}).with_row_index(LINE, 1).with_columns(file=LINE)
    key = Table(listing, "a manifest", ["file"], {"search": 0}, [listed], len(names), place="file")
    named = replace(scores, frames=map(partial(_as_listed, {*names}), scores.frames))
    (frame,) = (joined := with_key(named, key)).frames
    found = frame["score"]
    return found.to_numpy(), found.is_null().to_numpy(), replace(scores, notes=joined.notes)


def _as_listed(names: set[str], frame: pl.DataFrame) -> pl.DataFrame:
    """Cuts each path on the vendor's machine down to the listed name that it ends with."""

    def listed(path: str) -> str:
        parts = path.replace("\\", "/").split("/")
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        return next((each for each in endings if each in names), path)

    if "search" not in frame:
        return frame
    cut = pl.Series([*map(listed, as_text(frame["search"]))], dtype=pl.String)
    return frame.with_columns(search=cut)


def _as_pad(table: Table) -> Table:
    """Takes a column of species for the label too. Refuses a label that contradicts it."""
    if "species" not in table.places or {"reference", "probe"} <= table.places.keys():
        return table

    def labelled(frame: pl.DataFrame) -> pl.DataFrame:
        words, codes = distinct(frame["species"])
        named = ~np.array([*map(names_no_species, words)], bool)[codes]
        if "probe" in frame:  # an attack needs no source
            whose = as_text(frame["probe"])
            frame = frame.with_columns(whose.set((whose == "") & pl.Series(named), "-"))
        if (labels := _labels(table, frame)) is None:
            return frame.with_columns(bona_fide=~named)
        if (wrong := named & np.isin(labels, (Label.MATED, Label.BONA_FIDE))).any():
            why = "is the species of a row that is labelled bona fide; correct one"
            Cells(table, frame).refuse("species", wrong, why)
        return frame

    return replace(table, frames=map(labelled, table.frames), pad=True)


def _read_keyed(
    path: Path, key: Path, chosen: Sequence[tuple[str, str]], of_attacks: bool
) -> ScoreFile:
    """Reads scores and their key. A name is sought in both, and a number in the scores."""
    ours = [(role, name) for role, name in chosen if not name.startswith(IN_KEY)]
    theirs = [(role, name.removeprefix(IN_KEY)) for role, name in chosen if not name.isdecimal()]
    scores = open_table(path, Asked(Content.UNLABELLED, ours))
    trials = open_table(key, Asked(Content.KEY, [each for each in theirs if each[0] != "score"]))
    _check_chosen([scores], [each for each in ours if each not in theirs or each[0] == "score"])
    _check_chosen([trials], [each for each in theirs if each not in ours])
    _check_chosen([scores, trials], ours)
    joined = with_key(scores, trials)
    return _assembled([_as_pad(joined) if of_attacks else joined], [scores, trials])


def read_classes(mated: Path, non_mated: Path, columns: Columns | None = None) -> ScoreFile:
    """Reads a file of mated scores and one of non-mated scores, as one system's."""
    chosen = chosen_of(columns)
    tables = [open_table(path, Asked(Content.ONE_CLASS, chosen)) for path in (mated, non_mated)]
    _check_chosen(tables, chosen)
    unshared = (tables[0].places.keys() ^ tables[1].places.keys()) - _IN_EITHER_CLASS
    first, second = (table.without(unshared) for table in tables)
    labelled = [
        replace(first, frames=_of_class(first, True)),
        replace(second, frames=_of_class(second, False)),
    ]
    return _assembled(labelled, [first, second])


def _of_class(table: Table, is_mated: bool) -> Iterator[pl.DataFrame]:
    """Labels the rows of a file of one class. Refuses a row whose own label says otherwise."""
    for frame in table.frames:
        if (labels := _labels(table, frame)) is None:
            yield frame.with_columns(mated=is_mated)
            continue
        if (wrong := np.isin(labels, (Label.MATED, Label.BONA_FIDE)) != is_mated).any():
            role = next(role for role in LABELS if role in frame)
            given = "mated" if is_mated else "non-mated"
            why = f"is the label of a row among {given} scores; move the row"
            Cells(table, frame).refuse(role, wrong, why)
        yield frame


def _check_chosen(tables: Sequence[Table], chosen: Sequence[tuple[str, str]]) -> None:
    """Refuses a column that the user named and none of the tables has."""
    for role, name in chosen:
        pair = f"reference_group:{name}"
        if not any(
            chosen_places(table.names, [(role, name)])
            or (role == "group" and normalised(pair) in map(normalised, table.places))
            for table in tables
        ):
            raise no_column(tables[0].path, role, name, [n for t in tables for n in t.names])


def _with_true_pairs(table: Table, path: Path) -> Table:
    """Turns samples' ids into people's. A query and its true templates are one person."""
    person: dict[str, str] = {}
    for number, line in enumerate(read_lines(path), 1):
        if len(pair := line.replace(",", " ").split()) not in (0, 2):
            raise BadInput(f"{path}: line {number}: give a query and its true template")
        if pair:
            query, template = f"q{pair[0]}", f"t{pair[1]}"
            person[query] = person[template] = person.get(query) or person.get(template, template)

    def of_people(frame: pl.DataFrame) -> pl.DataFrame:
        if not {"reference", "probe"} <= set(frame.columns):
            raise BadInput(f"{table.path}: true pairs need lines of query, template and score")
        return frame.with_columns(
            search="probe",
            probe=pl.format("q{}", "probe").replace(person),
            reference=pl.format("t{}", "reference").replace(person),
        )

    return replace(table, frames=map(of_people, table.frames))


def _labels(table: Table, frame: pl.DataFrame) -> Numbers | None:
    """Returns each row's class, by the columns that say whether it is mated or an attack."""
    cells = Cells(table, frame)
    if table.pad and table.distance and "mated" in table.places:  # a score of 1 is an attack
        cells.require_classes("mated")
    said = {role: cells.labels(role) for role in LABELS if role in frame}
    liveness = said.get("bona_fide", said.get("attack"))
    if liveness is None or "mated" not in said:
        return next(iter(said.values()), None)
    attacks = np.isin(liveness, (Label.ATTACK, Label.NON_MATED))
    only_repeats = (said["mated"] == np.where(attacks, Label.NON_MATED, Label.MATED)).all()
    if table.pad or only_repeats:
        return liveness
    return np.where(attacks, Label.ATTACK, said["mated"]).astype(np.int8)


def _columns(tables: Sequence[Table]) -> dict[str, Any]:
    """Returns an array, or Labels, for each role that the tables have."""
    parts: dict[str, list[Any]] = defaultdict(list)
    numbering: dict[str, dict[str, int]] = defaultdict(dict)
    has_species = any("species" in table.places for table in tables)
    for table in tables:
        for frame in table.frames:
            if has_species and "species" not in frame:
                frame = frame.with_columns(species=None)
            cells = Cells(table, frame)
            parts["score"].append(cells.scores())
            if (labels := _labels(table, frame)) is not None:
                parts["label"].append(labels)
            if "quality" in frame:
                parts["quality"].append(cells.numbers("quality"))
            for role in frame.columns:
                if names := _list_of_names(role):
                    parts[role].append(cells.names(role, numbering[names], needed=role in _PAIRS))
    found: dict[str, Any] = {
        role: arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
        for role in list(parts)
        for arrays in [parts.pop(role)]
    }
    for names, known in numbering.items():
        words = ["" if names == "species" and names_no_species(name) else name for name in known]
        order = Labels.of(np.array(words, dtype=object))
        for role in [role for role in found if _list_of_names(role) == names]:
            found[role] = Labels(order.codes.take(found[role]), order.names)
    return found


def _list_of_names(role: str) -> str | None:
    """Returns the list that a column's names go into, which both sides of a pair share."""
    kind, _, name = role.partition(":")
    if kind in ("reference_group", "probe_group"):
        return f"sides:{name}"
    return role if kind in ("search", "species", "group", "export") else _PAIRS.get(role)


def _assembled(tables: Sequence[Table], sources: Sequence[Table]) -> ScoreFile:
    """Returns the comparisons in these tables. `sources` are the files as they were opened."""
    path, notes = sources[0].path, [note for table in tables for note in table.notes]
    found = _columns(tables)
    if not len(found["score"]):
        raise BadInput(f"{path}: there is no row of scores; is it the right file?")
    reference, probe = found.get("reference"), found.get("probe")
    pad = _is_pad(tables, found)
    idle = _idle(found, pad)
    found = {role: column for role, column in found.items() if role not in idle}
    mated, attacks = _classes(path, found, pad)
    ids = None, None
    if "reference_person" in found:
        ids = (reference, probe) if reference and probe else ids
        reference, probe = found["reference_person"], found["probe_person"]
    if pad or not (reference and probe):
        reference, probe = probe or reference, None
    rows = Comparisons(
        found["score"],
        mated,
        reference,
        probe,
        found.get("search"),
        _species(found.get("species"), attacks, pad),
        quality=found.get("quality"),
        distance=all(table.distance for table in tables) or None,
        reference_id=ids[0],
        probe_id=ids[1],
        pad=pad,
    )
    own = None
    if reference and probe:
        same = reference.codes == probe.codes
        mated, non_mated = rows.classes()
        if (mated & ~same).any():
            rows, note = linked_people(rows)
            notes.append(f"{path}: {note}")
        else:
            own = non_mated & same
    rows = replace(rows, groups=groups_of(rows, found))
    if own is not None and own.any():
        rows = replace(rows[~own], left_out=int(own.sum()))
    rows, remarks = as_exported(rows, found.get("export"), sources)
    notes += remarks
    return ScoreFile(rows, [table.without(idle).reading(pad, notes) for table in sources])


def _idle(found: dict[str, Any], pad: bool) -> set[str]:
    """Returns the roles that turn out to have no use, so that the account can say so."""
    people = found.keys() & {"reference_person", "probe_person"}
    crowded = (r for r in found if "_group:" in r and len(found[r].names) > MAX_KINDS)
    claimed = {"reference"} if pad and "probe" in found else set()
    return {*crowded, *claimed, *(people if len(people) == 1 else ())}


def _is_pad(tables: Sequence[Table], found: dict[str, Any]) -> bool:
    """Tells whether the scores are a detector's: of bona fide rows and attacks, and of no pairs."""
    if all(table.pad for table in tables):
        return True
    labels = found.get("label")
    if labels is None or not (labels == Label.BONA_FIDE).any() or (labels == Label.NON_MATED).any():
        return False
    has_pairs = found.keys() >= {"reference", "probe"}
    if not has_pairs or any("bona_fide" in table.places for table in tables):
        return True
    same = (found["reference"].codes == found["probe"].codes)[labels == Label.BONA_FIDE]
    return not same.any()


def _classes(path: Path, found: dict[str, Any], pad: bool) -> tuple[Flags, Flags | None]:
    """Returns the mated rows, or for PAD the bona fide ones, and those labelled as attacks."""
    labels = found.get("label")
    if labels is None and pad:
        raise BadInput(
            f"{path}: nothing tells bona fide rows from attacks; add a column bona_fide, or give ",
            Argument("key"),
        )
    if labels is None:
        return mated_by_ids(path, found.get("reference"), found.get("probe")), None
    mated = (labels == Label.MATED) | (labels == Label.BONA_FIDE)
    if pad:
        return mated, ~mated
    if (labels == Label.BONA_FIDE).any() and not (labels == Label.NON_MATED).any():
        mated = mated_by_ids(path, found["reference"], found["probe"])
    return mated, labels == Label.ATTACK


def _species(species: Labels | None, attacks: Flags | None, pad: bool) -> Labels | None:
    """Returns each row's species. Where labels tell the attacks, they alone have one."""
    named = species if species and any(species.names) else None
    if attacks is None or not attacks.any():
        return named
    if named is None:
        return None if pad else Labels(attacks.astype(np.int32), ["", "attack"])
    order = Labels.of(np.array(["", *(name or "unnamed" for name in named.names)], dtype=object))
    return used_labels(np.where(attacks, order.codes[1:][named.codes], 0), order.names)
