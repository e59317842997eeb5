"""The tries at enrolling and acquiring, of which a TEST's scores say nothing."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import msgpack

from biorig.method.state.technology import TechnologyProgress
from biorig.store.journal import blobs
from biorig.store.journal.journal import Journal

TRIES = "tries"


class Failures(NamedTuple):
    """For each try, whose it was and whether it failed. Stores hold these fields, in this order."""

    enrolments: Sequence[tuple[int, bool]] = ()
    acquisitions: Sequence[tuple[int, bool]] | None = None  # None where the scores show them
    # Of a fusion: those of each modality, and the enrolments under each policy
    subsystems: Mapping[str, "Failures"] = {}
    by_policy: Mapping[str, Sequence[tuple[int, bool]]] = {}

    @classmethod
    def stored(cls, journal: Journal, progress: TechnologyProgress) -> "Failures":
        """Returns those of a TEST's last counting."""
        if not (progress.results and (digest := progress.results[-1].counted.tries)):
            return cls()
        seq = progress.results[-1].seq
        blob = blobs.read_checked(journal, progress.test.id, TRIES, seq, digest)
        return msgpack.decode(blob, type=Failures)

    def packed(self) -> bytes:
        return msgpack.encode(self)

    def among(self, is_in: Sequence[bool]) -> "Failures":
        """Returns the tries of some people, from a flag for each person's number."""
        enrolments = [each for each in self.enrolments if is_in[each[0]]]
        acquisitions = self.acquisitions and [e for e in self.acquisitions if is_in[e[0]]]
        return Failures(enrolments, acquisitions)
