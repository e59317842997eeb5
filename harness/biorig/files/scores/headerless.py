"""Finds the role of each column of a table that has no header, by what the whole column holds.

It reads a table only if it has one likely meaning. Otherwise it asks for the column's number.
"""

from collections.abc import Sequence
from itertools import permutations
from operator import attrgetter
from pathlib import Path

import numpy as np
import polars as pl

from biorig.errors import Argument, BadInput
from biorig.files.scores.cells import (
    Label,
    as_text,
    failed_rows,
    label_of,
    marks_failures,
    names_a_class,
    names_no_species,
    normalised,
)
from biorig.files.scores.columns import LABELS, UNUSED, chosen_places, ids_of
from biorig.files.scores.score_list import listed_columns
from biorig.files.scores.table import LINE, Asked, Content, Table
from biorig.files.scores.unnamed_column import FEW, Kind, UnnamedColumn
from biorig.stats.arrays import Flags

MAX_COLUMNS = 50

_MANY_ROWS = 20  # from which it is odd to see no error, or only two scores or people
_NUMBERS_IN_A_LOG = 6  # ids, a label, the score, its return code and a decision
_SLIGHT, _CLEAR = 0.4, 0.8  # standard deviations between two classes
_PAIR = "reference", "probe"
_SEXES = {"m", "f", "male", "female"}
_BY_IDS = {  # by the number of columns beside the score: pyeer's for a CMC, and bob's two
    2: {"probe": 0, "reference": 1},
    3: {"reference": 0, "probe": 1, "search": 2},
    4: {"reference": 0, "probe": 2, "search": 3},
}


def headerless_table(path: Path, layout: str, frame: pl.DataFrame, asked: Asked) -> Table:
    """Returns the table of a frame that has the line's number and then a file's columns."""
    cells = frame.drop(LINE).get_columns()
    names = [str(place + 1) for place in range(len(cells))]
    columns = [UnnamedColumn(place, each) for place, each in enumerate(cells[: MAX_COLUMNS + 1])]
    is_one_class = asked.content is Content.ONE_CLASS
    if is_one_class and (listed := listed_columns(path, frame, columns, asked)):
        return listed
    if asked.content is Content.LABELLED and len(columns) == 1:
        raise BadInput(
            f"{path}: has only scores; give two such files as ",
            Argument("mated"),
            " and ",
            Argument("non_mated"),
        )
    if len(columns) > MAX_COLUMNS:
        raise unknown_layout(path, frame[LINE][0])
    search = _Search(path, frame[LINE][0], columns, asked)
    places = search.places()
    rows = frame.select(LINE, **{role: cells[place] for role, place in places.items()})
    if places.keys() >= {*_PAIR} and "species" not in places and asked.content is Content.LABELLED:
        rows = _with_bobs_attacks(rows)
    return Table(path, layout, names, places, [rows], len(rows), notes=search.notes)


def _with_bobs_attacks(rows: pl.DataFrame) -> pl.DataFrame:
    """Takes a probe's id of attack for a species, and the attack as one on the reference."""
    attack = as_text(rows["probe"]).str.contains("^attack(/|$)")
    if not attack.any():
        return rows
    return rows.with_columns(
        species=pl.when(attack).then("probe"),
        probe=pl.when(attack).then("reference").otherwise("probe"),
    )


def unknown_layout(path: Path, line: int) -> BadInput:
    return BadInput(
        f"{path}: line {line}: not a known layout of scores; give a header with score, "
        "and mated or reference and probe, or name or number your columns with ",
        Argument("columns"),
        " ROLE=NAME",
    )


class _Search:
    """Gives the columns their roles, the surest first."""

    def __init__(self, path: Path, line: int, columns: list[UnnamedColumn], asked: Asked) -> None:
        self._path, self._line, self._content = path, line, asked.content
        self._width = len(columns)
        chosen = chosen_places([str(column.place + 1) for column in columns], asked.chosen)
        self._roles = {role: columns[place] for role, (place,) in chosen.items()}
        self._free = [column for column in columns if column not in self._roles.values()]
        self.notes: list[str] = []

    def places(self) -> dict[str, int]:
        is_sought = self._content is not Content.KEY and "score" not in self._roles
        if is_sought:
            self._find_score()
        if not self._label:
            self._find_classes()
        if self._label and "species" not in self._roles:
            self._find_species(self._label)
        if not self._label and self._content in (Content.LABELLED, Content.KEY):
            self._find_flags()
        if "score" in self._roles:
            self._find_return_code()
        if self._content is not Content.ONE_CLASS and not self._roles.keys() & _PAIR:
            self._find_ids()
        if is_sought and self._content is Content.LABELLED:
            self._check_score()
        found = self._roles.items()
        return {role: column.place for role, column in found if not role.startswith(UNUSED)}

    @property
    def _label(self) -> UnnamedColumn | None:
        return next((self._roles[role] for role in LABELS if role in self._roles), None)

    def _take(self, role: str, column: UnnamedColumn) -> None:
        if role not in self._roles:
            self._roles[role] = column
            self._free.remove(column)

    def _of(self, *kinds: Kind) -> list[UnnamedColumn]:
        return [column for column in self._free if column.kind in kinds]

    def _doubt(self, role: str, rivals: Sequence[UnnamedColumn]) -> BadInput:
        numbers = " and ".join(str(column.place + 1) for column in rivals)
        return BadInput(
            f"{self._path}: line {self._line}: not a known layout, as the columns {numbers} "
            f"could each be the {role}; add a header, or give ",
            Argument("columns"),
            f" {role}=NUMBER",
        )

    def _likely_scores(self) -> list[UnnamedColumn]:
        numeric = [column for column in self._free if column.is_numeric]
        fractions = self._of(Kind.FRACTIONS)
        wholes = [column for column in self._of(Kind.WHOLE) if not column.counts_rows]
        if fractions:
            return fractions + [each for each in wholes if each.place > fractions[0].place]
        if [each.place for each in self._of(Kind.WHOLE)] in ([0, 1, 2], [0, 1, 2, 3, 4]):
            return wholes[-1:]  # after its ids
        if wholes and wholes[-1].place < self._width - 1:
            return wholes
        if self._content is Content.ONE_CLASS and len(wholes) > 1:
            return [each for each in wholes if each.place >= self._width - 2]
        return (wholes or numeric or self._free)[-1:]

    def _find_score(self) -> None:
        numeric = [column for column in self._free if column.is_numeric]
        has_fractions = bool(self._of(Kind.FRACTIONS))
        # From the right, since an id too is 0 in all the failures of someone who is named so.
        for score, code in permutations(numeric[::-1][:_NUMBERS_IN_A_LOG], 2):
            is_likely = score.kind is Kind.FRACTIONS or not has_fractions
            if is_likely and _is_return_code(code, score, is_label_known=False):
                self._take("score", score)
                self._take("return_code", code)
                return
        rivals = self._likely_scores()
        if len(rivals) > 1:
            raise self._doubt("score", rivals)
        if not rivals:
            raise unknown_layout(self._path, self._line)
        if self._width > 1 and rivals[0].kind is Kind.FLAGS and len(rivals[0].cells) >= _MANY_ROWS:
            raise BadInput(
                f"{self._path}: column {rivals[0].place + 1} has only 1 and 0, and no other has "
                "scores; if these are the scores, give ",
                Argument("columns"),
                f" score={rivals[0].place + 1}",
            )
        self._take("score", rivals[0])

    def _check_score(self) -> None:
        """Refuses a score that tells nothing of the classes, if a column taken for ids does."""
        score, label = self._roles["score"], self._label
        if len(score.cells) < _MANY_ROWS or not (label or self._roles.keys() >= {*_PAIR}):
            return
        mated = label.rows_of(Label.YES, Label.MATED, Label.BONA_FIDE) if label else None
        mated = _same(self._roles) if mated is None else mated
        if score.separation(mated) < _SLIGHT:
            for other in (*self._roles.values(), *self._free):
                is_rival = other.kind is Kind.WHOLE and not other.counts_rows
                if is_rival and other.separation(mated) > _CLEAR:
                    raise self._doubt("score", sorted([other, score], key=attrgetter("place")))

    def _find_return_code(self) -> None:
        for column in list(self._free):
            if _is_return_code(column, self._roles["score"], is_label_known=True):
                self._take("return_code", column)

    def _find_classes(self) -> None:
        """Takes the column that tells the most classes apart. Any other must tell fewer."""
        rivals = self._of(Kind.CLASSES)
        if self._content is Content.ONE_CLASS:  # one that follows the score is a decision
            wanted = Label.MATED, Label.BONA_FIDE
            rivals = [each for each in rivals if not self._follows_score(each.rows_of(*wanted))]
        if not rivals:
            return
        best = max(reversed(rivals), key=lambda column: len({*map(label_of, column.words)}))
        for other in rivals:
            rows = [best.rows_of(label) for label in Label if label.is_class]
            if other is not best and any(len(other.words_in(each)) > 1 for each in rows):
                raise self._doubt("mated", rivals)
        self._take("mated", best)

    def _find_species(self, label: UnnamedColumn) -> None:
        """Takes a column that names each attack and no other row."""
        if not label.words or not (attacks := label.rows_of(Label.ATTACK)).any():
            return
        rivals = {
            column.place: column
            for column in self._of(Kind.TEXT, Kind.WHOLE)
            if 0 < len(column.words) <= FEW
            and all(map(names_no_species, column.words_in(~attacks)))
            and not any(map(names_no_species, column.words_in(attacks)))
            # Among attacks alone, only its place and its repeats set it apart from an id.
            and (not attacks.all() or (column.place == label.place - 1 and column.repeats))
        }
        # ASVspoof names the attack just before the label, unless a run of columns describes it.
        before = rivals.get(label.place - 1)
        if before and (label.place - 2 not in rivals or any(map(names_a_class, before.words))):
            self._take("species", before)
        elif len(rivals) == 1:
            self._take("species", *rivals.values())

    def _find_flags(self) -> None:
        """Takes a column of yes and no as the label, unless it is an id or a decision."""
        flags = [column for column in self._of(Kind.FLAGS) if len(column.words) > 1]
        if "score" in self._roles and len(flags) > 1:
            ids = self._by_ids(self._ids())
            flags = [each for each in flags if not self._is_decision(each)] or flags
            is_small = len(flags[0].cells) < _MANY_ROWS
            if is_small and ids and {*flags} == {ids[role] for role in _PAIR} and _tell(ids):
                return  # two people, who are named 0 and 1
        rivals = [each for each in flags if self._content is Content.KEY or self._is_label(each)]
        if len(rivals) > 1:
            raise self._doubt("mated", rivals)
        if rivals:
            self._take("mated", rivals[0])
            self._note_if_flawless(rivals[0])

    def _note_if_flawless(self, label: UnnamedColumn) -> None:
        yes = label.rows_of(Label.YES)
        if "score" in self._roles and len(yes) >= _MANY_ROWS and self._follows_score(yes):
            self.notes.append(
                f"{self._path}: column {label.place + 1} is taken as the truth, and one threshold "
                "gives it in every row; make sure that it is no decision"
            )

    def _is_label(self, flag: UnnamedColumn) -> bool:
        """Tells a label from a decision or a sample's number. Raises BadInput if it cannot.

        Where equal ids mark mated rows, a label agrees with them, or else only adds to them, as
        if the ids were samples', or only takes away, as if they were of people with two fingers.
        """
        yes = flag.rows_of(Label.YES)
        others = self._by_ids([column for column in self._ids() if column is not flag])
        ids = self._roles if self._roles.keys() >= {*_PAIR} else others
        if ids and _tell(ids):
            same = _same(ids)
            more, fewer = (yes & ~same).any(), (same & ~yes).any()
            if more == fewer or (fewer and self._is_decision(flag)):
                return not fewer
            is_doubtful = self._follows_score(yes)
        else:
            is_doubtful = self._is_decision(flag)
        if is_doubtful:
            number = flag.place + 1
            raise BadInput(
                f"{self._path}: column {number} follows from the score, so it may be a decision "
                "and not the truth; give ",
                Argument("columns"),
                f" mated={number} or {UNUSED}={number}, or give ",
                Argument("key"),
            )
        return True

    def _is_decision(self, flag: UnnamedColumn) -> bool:
        is_after = flag.place > self._roles["score"].place
        return is_after and self._follows_score(flag.rows_of(Label.YES))

    def _follows_score(self, yes: Flags) -> bool:
        """Tells whether a threshold would give these rows."""
        scores = self._roles["score"].numbers
        high, low = (scores[rows & np.isfinite(scores)] for rows in (yes, ~yes))
        return bool(len(high) and len(low) and (low.max() <= high.min() or high.max() <= low.min()))

    def _ids(self) -> list[UnnamedColumn]:
        """Returns the columns that may be ids: those before the score, or else those after it."""
        ids = self._of(Kind.TEXT, Kind.WHOLE, Kind.FLAGS)
        end = self._roles["score"].place if "score" in self._roles else self._width
        before = [column for column in ids if column.place < end]
        is_labelled = self._label or self._content is Content.UNLABELLED
        if len(ids) > 2 and ids[0].counts_rows:
            pair, later = self._by_ids(before), self._by_ids(before[1:])
            if is_labelled or (later and _tell(later) and not (pair and _tell(pair))):
                ids, before = ids[1:], before[1:]
        ids = before or ids
        for place, column in enumerate(ids[:-2] if is_labelled else ()):
            if column.words and {*map(normalised, column.words)} <= _SEXES:
                return ids[place + 1 :]  # NIST's SRE puts the conditions and the sex first
            if len(column.words) != 1:
                break
        return ids

    @staticmethod
    def _by_ids(ids: Sequence[UnnamedColumn]) -> dict[str, UnnamedColumn]:
        return {role: ids[place] for role, place in _BY_IDS.get(len(ids), {}).items()}

    def _find_ids(self) -> None:
        ids, label = self._ids(), self._label
        if label is None and self._content is Content.LABELLED:
            found = self._by_ids(ids)
            # Ids that seldom agree are samples', and a column of so few words may be their label.
            spare = [column for column in self._free if 1 < len(column.words) <= 3]
            if not found or (len(self._free) > 2 and spare and not _tell(found)):
                raise unknown_layout(self._path, self._line)
        elif label is None and self._content is Content.KEY:
            raise BadInput(
                f"{self._path}: no column labels the trials; write target and nontarget, "
                "bonafide and spoof, or 1 and 0"
            )
        elif (
            label
            and len(ids) > 1
            and label.rows_of(Label.BONA_FIDE).any()
            and not _tell(self._by_ids(ids[:2]))
        ):
            # An attack detector's rows have a sample, and perhaps its person before it.
            repeats = ids[0].cells.n_unique() < ids[1].cells.n_unique()
            found = {"probe": ids[0], "search": ids[1]} if repeats else {"search": ids[0]}
        elif label and len(ids) > 1 and self._is_sample_then_person(label, *ids[:2]):
            found = {"search": ids[0], "probe": ids[1]}
        else:
            found = dict(zip(ids_of(min(len(ids), 2)), ids, strict=False))
            if len(ids) > 2 and {*map(normalised, ids[2].words)} in ({"a"}, {"a", "b"}):
                found["side"] = ids[2]  # of a telephone call, in NIST's SRE
        for role, column in found.items():
            self._take(role, column)

    @staticmethod
    def _is_sample_then_person(
        label: UnnamedColumn, first: UnnamedColumn, second: UnnamedColumn
    ) -> bool:
        """Tells whether rows are as in ASVspoof 2017: a file, genuine or spoof, its speaker."""
        is_between = first.place < label.place < second.place
        return is_between and bool(label.rows_of(Label.ATTACK).any()) and second.repeats


def _is_return_code(code: UnnamedColumn, score: UnnamedColumn, is_label_known: bool) -> bool:
    """Tells whether a column marks the failures. 1 beside a distance of 0 may still be a label."""
    if not code.words or code.kind is Kind.FRACTIONS or score.kind is Kind.FLAGS:
        return False
    if code.place < 2 and code.place < score.place:  # an id, and someone is named 0
        return False
    if score.kind is Kind.WHOLE and 0 < len(score.words) < len(code.words):  # the other way round
        return False
    if code.kind is Kind.FLAGS and not is_label_known:
        failed = failed_rows(code.cells)
        if (
            code.place < score.place
            or (code.numbers < 0).sum() < (score.numbers[failed] == 0).sum()
        ):
            return False
    return marks_failures(code.cells, score.numbers)


def _same(ids: dict[str, UnnamedColumn]) -> Flags:
    return (as_text(ids["reference"].cells) == as_text(ids["probe"].cells)).to_numpy()


def _tell(ids: dict[str, UnnamedColumn]) -> bool:
    """Tells whether equal ids mark the mated rows: half of one side's ids have such a row."""
    reference, probe = ids["reference"].cells, ids["probe"].cells
    mated = reference.filter(pl.Series(_same(ids))).n_unique()
    return 2 * mated >= min(reference.n_unique(), probe.n_unique())
