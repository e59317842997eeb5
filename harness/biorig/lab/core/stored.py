"""Finding an evaluation in its store, and loading it to read or to write."""

import unicodedata
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from threading import Lock, RLock
from typing import TYPE_CHECKING

from biorig.errors import Argument, BadInput, BiorigError, CommandHint, NotFound, UnsoundJournal
from biorig.method.events import Attempt
from biorig.store.claims import of_evaluation
from biorig.store.journal.journal import Journal
from biorig.store.store import Incomplete, Store

if TYPE_CHECKING:  # a status from the summary must not load the profile's schema
    from biorig.lab.core.loaded import CachedFold, Loaded

MAX_CACHED = 64
MAX_IDS_SHOWN = 5


class StoredEvaluation:
    """One evaluation of a store, as the use cases take it. Any thread may use it.

    It caches its fold, so that reading it again costs only what was appended since.
    """

    def __init__(self, store: Store, key: int, id_: str) -> None:
        self.store = store
        self.key = key
        self.id = id_
        self._fold: CachedFold | None = None
        self._lock = RLock()

    def new_journal(self) -> Journal:
        """Returns its journal, whose errors come as they are."""
        return Journal(self.store, self.key, self.id)

    @contextmanager
    def journal(self) -> Iterator[Journal]:
        """Gives its journal, to read. An error that finds it unsound is made to name it."""
        try:
            yield self.new_journal()
        except Incomplete:
            raise  # it has a cure of its own
        except UnsoundJournal as error:
            raise UnsoundJournal(
                f"the journal of {self.id!r} is not sound: {error}. Restore the store from a copy."
            ) from error

    def is_claimed(self) -> bool:
        """Whether some process holds its claim, as one does for the whole of a sitting."""
        return self.store.is_claimed(of_evaluation(self.id))

    @property
    def is_folded(self) -> bool:
        """Whether reading it costs little. The first fold of a long journal takes seconds."""
        return self._fold is not None

    @contextmanager
    def folded(self) -> Iterator["CachedFold"]:
        """Gives the cached fold, up to date. Threads share it, so change and keep none of it."""
        with self._lock:
            self._fold = self._take_fold()
            yield self._fold

    @contextmanager
    def loaded(self) -> Iterator["Loaded"]:
        """Gives it to read, from the cached fold."""
        with self.folded() as fold:
            yield fold.loaded()

    @contextmanager
    def editing(self) -> Iterator["Loaded"]:
        """Takes the claim, and gives it to write, from the cached fold. Other threads wait."""
        with self._lock, self.store.claim_evaluation(self.id):
            fold = self._take_fold()
            try:
                yield fold.loaded()
            finally:
                # A fold that has an event which did not reach the disk is dropped.
                with suppress(BiorigError):
                    self._fold = fold if fold.catch_up(is_applied=True) else None

    @contextmanager
    def claimed(self) -> Iterator["Loaded"]:
        """Takes the claim, and gives a copy to write. This is for long work, such as a sitting."""
        with self.store.claim_evaluation(self.id):
            yield self.copy()

    def copy(self) -> "Loaded":
        """Returns it with a state of its own, folded afresh."""
        from biorig.lab.core.loaded import Loaded

        with self.journal() as journal:
            return Loaded.read(journal)

    def _take_fold(self) -> "CachedFold":
        from biorig.lab.core.loaded import CachedFold

        fold, self._fold = self._fold, None  # one that fails to catch up is dropped
        with self.journal() as journal:
            if fold:
                fold.catch_up()
            return fold or CachedFold(journal)


class Evaluations:
    """The evaluations of a store, by id. Those that were used last keep their cached folds."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._keys: dict[str, int] = {}
        self._recent: OrderedDict[str, StoredEvaluation] = OrderedDict()
        self._lock = Lock()

    def __getitem__(self, id_: str) -> StoredEvaluation:
        """Returns that evaluation. Raises NotFound, with the nearest ids, if there is none."""
        if stored := self.get(id_):
            return stored
        self.require_any()
        nearest = get_close_matches(id_, [*self._keys], n=MAX_IDS_SHOWN, cutoff=0)
        raise NotFound(
            f"there is no evaluation {id_!r} in {self.store.name}; "
            f"give the id from its file, such as {', '.join(map(repr, nearest))}"
        )

    def get(self, id_: str) -> StoredEvaluation | None:
        """Returns that evaluation, or None. The store is asked only about an id that is new."""
        if not (stored := self.known(id_)):
            self._keys |= self.store.keys()  # a slower thread's answer may be the older
        return stored or self.known(id_)

    def known(self, id_: str) -> StoredEvaluation | None:
        """Returns that evaluation if an earlier look at the store found it. It never blocks."""
        if (key := self._keys.get(id_ := unicodedata.normalize("NFC", id_))) is None:
            return None
        with self._lock:
            stored = self._recent.pop(id_, None) or StoredEvaluation(self.store, key, id_)
            self._recent[id_] = stored
            if len(self._recent) > MAX_CACHED:
                self._recent.popitem(last=False)
        return stored

    def require_any(self) -> None:
        """Raises NotFound if the store is empty, which is what a mistyped location looks like."""
        if not self.store.keys():
            empty = f"there is no evaluation in {self.store.name}; run one, or give another "
            raise NotFound(empty, Argument("store"))


def attempt_at(journal: Journal, seq: int) -> Attempt:
    """Returns the ATTEMPT with that seq, or raises BadInput."""
    if not isinstance(event := journal.event(seq), Attempt):
        raise BadInput(f"no ATTEMPT has seq {seq}", CommandHint("; `biorig attempts` lists them"))
    return event
