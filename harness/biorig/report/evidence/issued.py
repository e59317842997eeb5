"""Stores issued reports, and loads them again.

A file that shows people is sealed under the key of each, so it goes with the first one erased.
One that prints notes is sealed under their salts, so it goes with the first one struck out.
report.json and the letter hold neither pictures nor notes, so they and the bundle outlast both.
"""

from collections.abc import Mapping, Sequence
from hashlib import sha256

from msgspec import Struct, json

from biorig.errors import CannotWork, UnsoundJournal
from biorig.method.events import Issued
from biorig.report.evidence.bundle import JSON, PRINTED, digests
from biorig.store import vault
from biorig.store.db.cipher import decrypt, encrypt
from biorig.store.journal import blobs, notes
from biorig.store.journal.journal import Journal
from biorig.store.journal.notes import Note


class _Picture(Struct):
    seq: int
    person: str | None


class _Pictures(Struct):
    """What a report has of them, and its `illustrations` in turn."""

    pictures: list[_Picture]
    illustrations: "_Pictures | None" = None


def pictured_people(report: bytes) -> Sequence[str]:
    """Returns the people whose pictures a report shows, from its report.json."""
    found = json.decode(report, type=_Pictures)
    own = found.illustrations.pictures if found.illustrations else []
    return sorted({each.person for each in (*found.pictures, *own) if each.person})


def illustrations_in(report: bytes) -> Sequence[int]:
    """Returns the seqs of the lab's pictures that a report prints, from its report.json."""
    own = json.decode(report, type=_Pictures).illustrations
    return [each.seq for each in own.pictures] if own else []


def issues_in(journal: Journal) -> list[tuple[int, Issued]]:
    """Returns the events that issued a report. Their files lead to them, so nothing is searched."""
    found = notes.events_at(journal, blobs.report_names(journal))
    return [(seq, event) for seq, event in found if isinstance(event, Issued)]


def store_issue(
    journal: Journal, seq: int, files: Mapping[str, bytes], printed: Mapping[int, Note]
) -> None:
    """Stores the files in one commit with event `seq`, which issues them."""
    sealed, keys = dict(files), _keys(journal, pictured_people(files[JSON]), printed)
    assert keys is not None
    for key in keys:
        sealed |= {n: encrypt(key, data, n) for n, data in sealed.items() if n in PRINTED}
    journal.attach(blobs.adding_report(journal.key, seq, sealed))


def load_issue(journal: Journal, seq: int, issued: Issued) -> dict[str, bytes]:
    """Returns an issue's files, without its PDF and page if a person or a note is gone."""
    files = {name: blobs.read_report(journal, seq, name) or b"" for name in issued.files}
    plain = _checked(
        {name: files.pop(name) for name in [*files] if name not in PRINTED}, seq, issued
    )
    if (keys := keys_of(journal, issued, pictured_people(plain[JSON]))) is None:
        return plain
    for key in reversed(keys):
        try:
            files = {name: decrypt(key, data, name) for name, data in files.items()}
        except CannotWork as error:
            raise UnsoundJournal(f"the report of event {seq} is missing or altered") from error
    return plain | _checked(files, seq, issued)


def stored_json(journal: Journal, seq: int, issued: Issued) -> bytes:
    """Returns an issue's report.json."""
    return _checked({JSON: blobs.read_report(journal, seq, JSON) or b""}, seq, issued)[JSON]


def keys_of(journal: Journal, issued: Issued, pictured: Sequence[str]) -> list[bytes] | None:
    """Returns the keys of an issue's PDF and page, or None if a person or a note in it is gone."""
    printed = notes.read(journal, issued.notes)
    return _keys(journal, pictured, printed) if printed.keys() == {*issued.notes} else None


def _checked(files: dict[str, bytes], seq: int, issued: Issued) -> dict[str, bytes]:
    for name, digest in digests(files).items():
        if digest != issued.files.get(name):
            raise UnsoundJournal(f"the {name} of event {seq} is missing or altered")
    return files


def _keys(
    journal: Journal, people: Sequence[str], printed: Mapping[int, Note]
) -> list[bytes] | None:
    """Returns the keys that seal the PDF and the page, innermost first; None if one is gone."""
    of_people = vault.read_keys(journal.store, journal.key, people) if people else {}
    if not of_people.keys() >= {*people}:
        return None
    salts = b"".join(printed[seq].salt for seq in sorted(printed))
    of_notes = [sha256(b"issued report " + salts).digest()] if salts else []
    return [*(of_people[person] for person in people), *of_notes]
