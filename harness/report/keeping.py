"""Issued reports in the store.

A file that shows people is sealed under the key of each, so it goes with the first one erased.
"""

from collections.abc import Mapping, Sequence

from msgspec import Struct, json

from harness.errors import UnsoundJournal
from harness.method.events import Issued
from harness.report.bundle import digests
from harness.report.checking import JSON
from harness.store import reports, vault
from harness.store.journal import Journal


class _Pictured(Struct):
    class Picture(Struct):
        person: str

    pictures: list[Picture]


def pictured(report: bytes) -> Sequence[str]:
    """The people, from report.json."""
    return sorted({each.person for each in json.decode(report, type=_Pictured).pictures})


def keep(journal: Journal, seq: int, files: Mapping[str, bytes]) -> None:
    """They go to disk with event `seq`, which issues them."""
    sealed, keys = dict(files), journal.store.person_keys(journal)
    for person in pictured(files[JSON]):
        sealed |= {
            n: vault.encrypt(keys[person], data, n) for n, data in sealed.items() if n != JSON
        }
    journal.attach(reports.adding(journal.key, seq, sealed))


def kept(journal: Journal, seq: int, issued: Issued) -> dict[str, bytes]:
    """Only report.json, if a key is gone."""

    def checked(files: dict[str, bytes]) -> dict[str, bytes]:
        for name, digest in digests(files).items():
            if digest != issued.files.get(name):
                raise UnsoundJournal(f"the {name} of event {seq} is missing or altered")
        return files

    files = {name: reports.read(journal, seq, name) or b"" for name in issued.files}
    plain = checked({JSON: files.pop(JSON, b"")})
    people = pictured(plain[JSON])
    keys = journal.store.person_keys(journal) if people else {}
    for person in reversed(people):
        if person not in keys:
            return plain
        files = {name: vault.decrypt(keys[person], data, name) for name, data in files.items()}
    return plain | checked(files)
