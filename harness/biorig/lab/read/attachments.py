"""What is kept beside an ATTEMPT: the device's exchange, and pictures."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from msgspec import Struct, json

from biorig.errors import BadInput, UnsoundJournal
from biorig.lab import DEFAULT_STORE
from biorig.lab.core.output import output_folder
from biorig.lab.core.status import attempt_at, journal_of
from biorig.plugin import Sample
from biorig.plugin.trace import TraceLine
from biorig.store.journal.journal import Journal
from biorig.store.store import Store, StoreLike
from biorig.store.vault import samples, vault
from biorig.store.vault.samples import FILE, TEMPLATE, Sealed

__all__ = ["TraceLine", "Written", "as_file", "kept_pictures", "pictures", "trace", "write_out"]


class Written(Struct):
    """A file with a person's data, which their erasure must reach."""

    path: str
    digest: str


def trace(id_: str, store: StoreLike = DEFAULT_STORE, *, seq: int) -> list[TraceLine]:
    with Store(store) as opened:
        journal = journal_of(opened, id_)
        if not (digest := attempt_at(journal, seq).trace):
            return []
        if sha256(body := journal.trace(seq) or b"").hexdigest() != digest:
            raise UnsoundJournal(f"the trace of event {seq} does not match its digest")
        return json.decode(body, type=list[TraceLine])


def pictures(
    id_: str, store: StoreLike = DEFAULT_STORE, *, seq: int, out: str | Path
) -> list[Path]:
    """Writes the ATTEMPT's sample and its witness picture, where they were kept."""
    with Store(store) as opened:
        journal = journal_of(opened, id_)
        kept, keys = _kept(journal, seq)
        if not kept:
            raise BadInput(
                f"no picture of ATTEMPT {seq} is kept; that takes keep_samples or a witness"
            )
        files = [(sealed.person, *as_file(sealed, keys)) for sealed in kept]
        return [write_out(journal, keys, who, Path(out) / name, data) for who, name, data in files]


def kept_pictures(id_: str, store: StoreLike = DEFAULT_STORE, *, seq: int) -> dict[str, Sample]:
    """Returns the ATTEMPT's samples, by their kind. Nothing is written."""
    with Store(store) as opened:
        kept, keys = _kept(journal_of(opened, id_), seq)
        return {sealed.kind: Sample.unpacked(sealed.opened(keys)) for sealed in kept}


def _kept(journal: Journal, seq: int) -> tuple[list[Sealed], dict[str, bytes]]:
    attempt_at(journal, seq)
    with journal.store.connection() as connection:
        kept = [
            sealed
            for kind in samples.PICTURES
            for sealed in samples.read(connection, journal.key, kind=kind, name=str(seq))
        ]
        return kept, vault.keys(connection, journal.key)


def as_file(sealed: Sealed, keys: Mapping[str, bytes]) -> tuple[str, bytes]:
    """Returns a name for the file of a template or a sample, and its content."""
    data = sealed.opened(keys)
    if sealed.kind == TEMPLATE:
        return f"template-{sha256(sealed.name.encode()).hexdigest()[:8]}.bin", data
    sample = Sample.unpacked(data)
    return f"{sealed.kind}-{sealed.name}{sample.suffix}", sample.data


def write_out(
    journal: Journal, keys: Mapping[str, bytes], person: str, file: Path, data: bytes
) -> Path:
    """The vault learns of the file first, so that an erasure cannot miss it."""
    written = Written(str(file.absolute()), sha256(data).hexdigest())
    name = sha256(f"{person} {written.path} {written.digest}".encode() + keys[person]).hexdigest()
    note = Sealed.of(FILE, name, person, keys[person], json.encode(written))
    if file.exists() and not (file.is_file() and file.read_bytes() == data):
        raise BadInput(f"{file}: another file has this name; give a new folder with --out")
    with journal.store.transaction() as connection:
        connection.execute(*samples.discarding(journal.key, FILE, name))
        connection.execute(*samples.adding(journal.key, note))
    with output_folder(file.parent):
        file.touch(mode=0o600)
        file.write_bytes(data)
    return file
