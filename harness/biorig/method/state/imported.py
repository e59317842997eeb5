"""What the fold remembers of the table that an evaluation was imported from."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from biorig.method.events import Attempt
from biorig.method.state.alternation import Shown
from biorig.method.status import Missing, Questioned
from biorig.method.vocabulary import Outcome


@dataclass
class ImportedTable:
    ended_at: int | None = None  # the seq of the event after its last row
    enrolments: dict[str, Attempt] = field(default_factory=dict)  # each SUBJECT's latest that held
    enrolled_for: dict[str, str] = field(default_factory=dict)  # the TEST of each one's last try
    missing: Counter[Missing] = field(default_factory=Counter)
    # Until it has ended, the rows that are interleaved: by bona fide TEST and SUBJECT, and by seq.
    alternating: dict[tuple[str, str], dict[int, Shown]] = field(default_factory=dict)
    # The TESTs that need what it lacks.
    off_ratio: set[str] = field(default_factory=set)
    without_controls: set[str] = field(default_factory=set)
    without_times: set[str] = field(default_factory=set)
    points: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # that it names, by TEST
    questioned: Mapping[str, Mapping[Questioned, tuple[int, ...]]] = field(default_factory=dict)
    scale: Mapping[str, str] = field(default_factory=dict)  # of its PAD scores
    practice: Counter[Outcome] = field(default_factory=Counter)

    @property
    def practice_rejected(self) -> int:
        return self.practice[Outcome.NON_MATCH] + self.practice[Outcome.ERROR]
