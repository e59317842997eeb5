"""The lab's pictures and their captions in the vault, each named by its event's seq.

One that shows a crew member is sealed under that person's key, and any other under its own.
"""

from collections.abc import Mapping
from hashlib import sha256

from biorig.errors import UnsoundJournal
from biorig.method.events import PictureAdded
from biorig.method.state.evaluation import EvaluationState
from biorig.store import vault
from biorig.store.db.tables import deleting, person_keys
from biorig.store.journal.journal import Journal
from biorig.store.journal.replay import fold
from biorig.store.vault import CAPTION, ILLUSTRATION, Sealed


def keep(
    journal: Journal, seq: int, person: str | None, picture: bytes, caption: str
) -> tuple[str, str]:
    """Stores both with the next commit. Returns the digests of their sealed bytes."""
    store, owner = journal.store, person or vault.pseudonym("i")
    if person:
        key = vault.read_keys(store, journal.key, [person])[person]
    else:
        key, adding_key = vault.new_key(store.key, journal.key, owner)
        journal.attach(adding_key)

    def sealed(kind: str, data: bytes) -> str:
        row = Sealed.of(kind, str(seq), owner, key, data)
        journal.attach(vault.adding_sample(journal.key, row))
        return sha256(row.sealed).hexdigest()

    return sealed(ILLUSTRATION, picture), sealed(CAPTION, caption.encode())


def discard(journal: Journal, seq: int, added: PictureAdded) -> None:
    """Deletes a picture with the next commit, and its key if that is its own."""
    if not added.person:
        rows = vault.read_samples(journal.store, journal.key, kind=CAPTION, name=str(seq))
        keys = [{"evaluation": journal.key, "person": row.person} for row in rows]
        journal.attach((deleting(person_keys, "evaluation", "person"), keys))
    journal.attach(*(vault.discarding_sample(journal.key, k, str(seq)) for k in vault.ILLUSTRATING))


def _digests(pictures: Mapping[int, PictureAdded]) -> dict[tuple[str, str], str]:
    """Returns the digest of each row that the vault must have for them, by its kind and name."""
    return {
        (kind, str(seq)): digest
        for seq, each in pictures.items()
        for kind, digest in ((ILLUSTRATION, each.digest), (CAPTION, each.caption_digest))
    }


def check(journal: Journal, evaluation: EvaluationState) -> None:
    """Raises UnsoundJournal unless the vault has just the pictures that the events vouch for."""
    expected = _digests(evaluation.illustrations.pictures)
    for kind in vault.ILLUSTRATING:
        for row in vault.read_samples(journal.store, journal.key, kind=kind):
            if expected.get((kind, row.name)) == sha256(row.sealed).hexdigest():
                del expected[kind, row.name]
            elif (kind, row.name) not in expected and int(row.name) <= evaluation.seq:
                raise UnsoundJournal(f"picture {row.name} is still kept after its removal")
    if expected:  # perhaps only by a removal since the journal was read
        now = fold(Journal(journal.store, journal.key, journal.id)).illustrations.pictures
        for kind, name in sorted(expected.keys() & _digests(now).keys()):
            raise UnsoundJournal(f"the {kind} of event {name} is missing or altered")


def read_picture(journal: Journal, seq: int, added: PictureAdded) -> bytes:
    return _opened(journal, {seq: added}, kind=ILLUSTRATION, name=str(seq))[seq]


def read_captions(journal: Journal, pictures: Mapping[int, PictureAdded]) -> dict[int, str]:
    only = {"name": str(*pictures)} if len(pictures) == 1 else {}
    found = _opened(journal, pictures, kind=CAPTION, **only) if pictures else {}
    return {seq: caption.decode() for seq, caption in found.items()}


def _opened(
    journal: Journal, pictures: Mapping[int, PictureAdded], **having: str
) -> dict[int, bytes]:
    expected = _digests(pictures)
    rows = [
        row
        for row in vault.read_samples(journal.store, journal.key, **having)
        if expected.get((row.kind, row.name)) == sha256(row.sealed).hexdigest()
    ]
    keys = vault.read_keys(journal.store, journal.key, [row.person for row in rows])
    found = {int(row.name): row.opened(keys) for row in rows if row.person in keys}
    for seq in pictures.keys() - found.keys():
        raise UnsoundJournal(f"picture {seq} is missing or altered, unless it was removed just now")
    return found
