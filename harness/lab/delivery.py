"""Putting a report's files into a folder."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from msgspec import json

from harness.lab.output import output_folder
from harness.lab.pictures import Written, write_out
from harness.report import bundle
from harness.report.checking import FILES, HTML, JSON, PDF
from harness.report.keeping import pictured
from harness.store import samples, vault
from harness.store.journal import Journal

NAMES = (*FILES, bundle.NAME)


def deliver(journal: Journal, files: Mapping[str, bytes], out: Path) -> list[Path]:
    """They replace an earlier report there. Erasure learns of those that show a person."""
    people = pictured(files[JSON])
    with journal.store.connection() as connection:
        keys = vault.keys(connection, journal.key)
        notes = list(samples.read(connection, journal.key, kind=samples.FILE))
    written = {note.name: json.decode(note.opened(keys), type=Written) for note in notes}
    with output_folder(out) as folder:
        for path in (folder / name for name in NAMES if (folder / name).exists()):
            gone = Written(str(path.absolute()), sha256(path.read_bytes()).hexdigest())
            path.unlink()
            # Or an erasure would take the new file for the old one, changed.
            stale = (name for name, each in written.items() if each == gone)
            journal.store.apply(*(samples.discarding(journal.key, samples.FILE, n) for n in stale))
        for name, data in files.items():
            if people and name in (PDF, HTML):
                for person in people:
                    write_out(journal, keys, person, folder / name, data)
            else:
                partial = folder / "report.partial"  # so that a full disk leaves no half of one
                partial.write_bytes(data)
                partial.replace(folder / name)
    return [out / name for name in files]
