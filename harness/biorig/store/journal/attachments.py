"""Checks the traces, pictures and annexes that events vouch for by their digests."""

from hashlib import sha256

from sqlalchemy import LargeBinary, cast, select

from biorig.errors import UnsoundJournal
from biorig.method.events import Attempt, Event, Kept, annex_of
from biorig.method.state.evaluation import EvaluationState
from biorig.store import vault
from biorig.store.db.tables import traces
from biorig.store.journal import illustrations, pieces
from biorig.store.journal.journal import Journal
from biorig.store.journal.notes import ANNEX, owner
from biorig.store.journal.replay import fold


class Attachments:
    """Collects the digests in each event by `expect`, and then can `check` the stored bytes."""

    def __init__(self) -> None:
        self._traces: dict[int, str] = {}
        self._pictures: dict[tuple[str, str], tuple[Kept, str]] = {}  # with whose it is
        self._annexes: dict[tuple[str, str], int] = {}  # the seq, by kind and key's name
        self._subject = ""  # of the last ATTEMPT, which a `kept` event follows

    def expect(self, evaluation: EvaluationState, event: Event) -> None:
        if isinstance(event, Attempt):
            self._subject = event.place.subject
            if event.trace:
                self._traces[evaluation.seq] = event.trace
        elif isinstance(event, Kept) and event.digest:
            self._pictures[event.kind, str(event.attempt)] = event, self._subject
        elif annex := annex_of(event):
            name, digest = annex
            self._annexes[ANNEX + name, owner(evaluation.seq, digest)] = evaluation.seq

    def check(self, journal: Journal, evaluation: EvaluationState) -> None:
        query = select(traces.c.seq, cast(traces.c.body, LargeBinary))
        for seq, body in journal.store.stream(query.filter_by(evaluation=journal.key), 1000):
            if self._traces.get(seq) == sha256(body).hexdigest():
                del self._traces[seq]
        self._tick_off_samples(journal, _released(evaluation))
        for seq in self._traces:
            raise UnsoundJournal(f"the trace of event {seq} is missing or altered")
        for seq in self._annexes.values():
            raise UnsoundJournal(f"the annex of event {seq} is missing")
        if self._missing(evaluation):  # perhaps only by a ruling since the journal was read
            for kind, name in self._missing(fold(Journal(journal.store, journal.key, journal.id))):
                what = f"the {kind} {'file' if self._pictures[kind, name][0].pieces else 'picture'}"
                raise UnsoundJournal(f"{what} of event {name} is missing or altered")
        illustrations.check(journal, evaluation)

    def _tick_off_samples(self, journal: Journal, released: set[tuple[str, str]]) -> None:
        manifests = {}
        for kind, name, person, sealed in vault.read_samples(journal.store, journal.key):
            self._annexes.pop((kind, person), None)
            if (kind, name) in released:
                raise UnsoundJournal(f"the sample of event {name} is still kept after its review")
            kept, _ = self._pictures.get((kind, name), (None, None))
            if kept and kept.pieces:
                manifests[kept] = sealed  # for later, so that no transaction lasts long
            elif kept and kept.digest == sha256(sealed).hexdigest():
                del self._pictures[kind, name]
        for kept, sealed in manifests.items():
            picture = kept.kind, str(kept.attempt)
            hashes = pieces.Pieces(journal, *picture).hashes(kept.pieces)
            if kept.digest == pieces.digest(hashes, sealed):
                del self._pictures[picture]

    def _missing(self, evaluation: EvaluationState) -> list[tuple[str, str]]:
        """Returns the pictures that were not found, and that no event has deleted."""
        roster, released = evaluation.roster, _released(evaluation)
        return [
            picture
            for picture, (_, subject) in self._pictures.items()
            if picture not in released and roster.person[subject] not in roster.erased
        ]


def _released(evaluation: EvaluationState) -> set[tuple[str, str]]:
    return {(vault.FOR_REVIEW, str(seq)) for seq in evaluation.reviews.samples.released}
