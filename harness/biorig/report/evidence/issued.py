"""Stores issued reports, and loads them again.

A file that shows people is sealed under the key of each, so it goes with the first one erased.
One that prints notes is sealed under their salts, so it goes with the first one struck out.
report.json holds neither pictures nor notes, so it and the bundle outlast both.
"""

from collections.abc import Mapping, Sequence
from hashlib import sha256

from msgspec import Struct, json

from biorig.errors import CannotWork, UnsoundJournal
from biorig.method.events import Issued
from biorig.report.evidence.bundle import digests
from biorig.report.evidence.verify import JSON
from biorig.store.db.cipher import decrypt, encrypt
from biorig.store.journal import blobs, notes
from biorig.store.journal.journal import Journal
from biorig.store.journal.notes import Note


class _ReportPictures(Struct):
    class Picture(Struct):
        person: str

    pictures: list[Picture]


def pictured_people(report: bytes) -> Sequence[str]:
    """Returns the people whose pictures a report shows, from its report.json."""
    return sorted({each.person for each in json.decode(report, type=_ReportPictures).pictures})


def store_issue(
    journal: Journal, seq: int, files: Mapping[str, bytes], printed: Mapping[int, Note]
) -> None:
    """Stores the files in one commit with event `seq`, which issues them."""
    sealed, keys = dict(files), _keys(journal, files[JSON], printed)
    assert keys is not None
    for key in keys:
        sealed |= {n: encrypt(key, data, n) for n, data in sealed.items() if n != JSON}
    journal.attach(blobs.adding_report(journal.key, seq, sealed))


def load_issue(journal: Journal, seq: int, issued: Issued) -> dict[str, bytes]:
    """Returns an issue's files, or only report.json if a person or a note in it is gone."""

    def checked(files: dict[str, bytes]) -> dict[str, bytes]:
        for name, digest in digests(files).items():
            if digest != issued.files.get(name):
                raise UnsoundJournal(f"the {name} of event {seq} is missing or altered")
        return files

    files = {name: blobs.read_report(journal, seq, name) or b"" for name in issued.files}
    plain = checked({JSON: files.pop(JSON, b"")})
    printed = notes.read(journal, issued.notes)
    if printed.keys() != {*issued.notes} or (keys := _keys(journal, plain[JSON], printed)) is None:
        return plain
    for key in reversed(keys):
        try:
            files = {name: decrypt(key, data, name) for name, data in files.items()}
        except CannotWork as error:
            raise UnsoundJournal(f"the report of event {seq} is missing or altered") from error
    return plain | checked(files)


def _keys(journal: Journal, report: bytes, printed: Mapping[int, Note]) -> list[bytes] | None:
    """Returns the keys that seal the PDF and the page, innermost first; None if one is gone."""
    people = pictured_people(report)
    of_people = journal.person_keys() if people else {}
    if not of_people.keys() >= {*people}:
        return None
    salts = b"".join(printed[seq].salt for seq in sorted(printed))
    of_notes = [sha256(b"issued report " + salts).digest()] if salts else []
    return [*(of_people[person] for person in people), *of_notes]
