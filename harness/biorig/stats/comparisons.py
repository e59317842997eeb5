"""One system's scores, and whose they are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from biorig.errors import BadInput
from biorig.stats.arrays import Flags, Floats, Numbers
from biorig.stats.rest import Rest

MAX_KINDS = 200  # of species, and of groups


@dataclass(frozen=True, eq=False)
class Labels:
    """A name for each row. The names are sorted, so that the order of rows changes no result."""

    codes: Numbers
    names: Sequence[str]

    @classmethod
    def of(cls, values: ArrayLike) -> Self:
        """Returns the labels of these values. None and NaN become the empty name."""
        given = np.asarray(values)
        if given.dtype == object or (given.dtype.kind == "f" and np.isnan(given).any()):
            given = np.array(["" if v is None or v != v else str(v) for v in given], dtype=object)
        names, codes = np.unique(given, return_inverse=True)
        return cls(codes.astype(np.int32), [str(name) for name in names])

    def __getitem__(self, rows: Flags | Numbers) -> Self:
        return replace(self, codes=self.codes[rows])

    def __len__(self) -> int:
        return len(self.codes)

    def kinds(self, what: str) -> dict[str, int]:
        """Returns the code of each name but the empty one. `what` is for the error."""
        if len(self.names) > MAX_KINDS:
            raise BadInput(f"more {what} than the limit of {MAX_KINDS}; is it the right column?")
        return {name: code for code, name in enumerate(self.names) if name}

    def named(self) -> Flags:
        """Returns the rows whose name is not empty."""
        return np.array([bool(name) for name in self.names])[self.codes]


@dataclass(frozen=True, eq=False)
class Grouping:
    """The groups of one column, such as sex. The empty name is no group."""

    of_rows: Labels | None = None  # a file's label for each row
    of_people: Labels | None = None  # a label for each person's code

    def __getitem__(self, rows: Flags | Numbers) -> Self:
        return self if self.of_rows is None else replace(self, of_rows=self.of_rows[rows])


GroupCounts = Mapping[str, Mapping[str, Mapping[str, tuple[int, int]]]]


@dataclass(frozen=True)
class Origin:
    """What is known of a technology TEST's own scores."""

    corpus: str = ""  # a digest of its samples and how they were paired, if it had samples
    simulated: bool = False
    # What no row can show: the errors and tries of the FTE and FTA, by column, rate and group
    failures: GroupCounts = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Comparisons:
    """One system's scores, a row for each comparison. A score that is not finite is a failure."""

    score: Floats
    mated: Flags  # for PAD scores: bona fide
    reference: Labels | None = None  # people, with one list of names for both sides
    probe: Labels | None = None  # None beside a reference: each row has just that one person
    search: Labels | None = None  # the probe's sample
    species: Labels | None = None  # empty for bona fide rows
    groups: Mapping[str, Grouping] = field(default_factory=dict)  # by the column's name
    quality: Floats | None = None
    distance: bool | None = None  # None when nobody said
    reference_id: Labels | None = None  # a file's own ids, where they are not those of people
    probe_id: Labels | None = None
    is_linked: bool = False  # only the mated rows tell which of those ids are one person's
    origin: Origin | None = None  # of a TEST's scores, stored or exported
    pad: bool = False  # the scores tell bona fide from attack, not one person from another
    left_out: int = 0  # non-mated rows of one person, such as two of their fingers
    rest: Rest | None = None  # of a thinned table, which lacks most of the non-mated rows

    def __post_init__(self) -> None:
        labels = {name: each.of_rows for name, each in self.groups.items()}
        for name, column in (*self._columns().items(), *labels.items()):
            if column is not None and len(column) != len(self.score):
                raise BadInput(
                    f"{len(column)} values of {name} for {len(self.score)} scores; give one each"
                )

    @classmethod
    def of_classes(
        cls, mated: ArrayLike, non_mated: ArrayLike, *, distance: bool | None = None
    ) -> Self:
        """Makes them from two arrays. With no people, intervals take scores as independent."""
        classes = [np.asarray(scores, dtype=float).ravel() for scores in (mated, non_mated)]
        is_mated = np.repeat([True, False], [len(scores) for scores in classes])
        return cls(np.concatenate(classes), is_mated, distance=distance)

    @classmethod
    def of_people(
        cls,
        score: ArrayLike,
        reference: ArrayLike,
        probe: ArrayLike,
        *,
        search: ArrayLike | None = None,
        species: ArrayLike | None = None,
        group: ArrayLike | None = None,
        quality: ArrayLike | None = None,
        distance: bool | None = None,
    ) -> Self:
        """Makes them from scores and ids. A row is mated when its two ids are the same."""
        if np.shape(reference) != np.shape(probe) or np.ndim(score) != 1:
            raise BadInput("give flat arrays, with one reference and one probe for each score")
        people = Labels.of(np.concatenate([np.asarray(reference), np.asarray(probe)]))
        if "" in people.names:
            raise BadInput("a reference or a probe has no id; give one for each score")
        first, second = (Labels(codes, people.names) for codes in np.split(people.codes, 2))
        return cls(
            np.asarray(score, dtype=float),
            first.codes == second.codes,
            first,
            second,
            search=None if search is None else Labels.of(search),
            species=None if species is None else Labels.of(species),
            groups={} if group is None else {"group": Grouping(Labels.of(group))},
            quality=None if quality is None else np.asarray(quality, dtype=float),
            distance=distance,
        )

    def __getitem__(self, rows: Flags | Numbers) -> Self:
        columns = {name: column[rows] for name, column in self._columns().items()}
        groups = {name: grouping[rows] for name, grouping in self.groups.items()}
        return replace(self, groups=groups, **columns)

    def _columns(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: v for name, v in values.items() if isinstance(v, np.ndarray | Labels)}

    @property
    def sign(self) -> int:
        return -1 if self.distance else 1

    @property
    def floor(self) -> float:
        """The similarity from which every non-mated row is there."""
        return self.rest.floor if self.rest else -np.inf

    def similarity(self) -> Floats:
        """Returns the scores, turned so that higher is more alike."""
        return -self.score if self.distance else self.score

    def classes(self) -> tuple[Flags, Flags]:
        """Returns the mated rows and the non-mated ones. An attack on a matcher is neither."""
        if self.species is None or self.pad:
            return self.mated, ~self.mated
        bona_fide = ~self.species.named()
        return self.mated & bona_fide, ~self.mated & bona_fide
