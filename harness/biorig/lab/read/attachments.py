"""What is kept beside an ATTEMPT: the device's exchange, and pictures."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from msgspec import Struct, json

from biorig.errors import Argument, BadInput, UnsoundJournal
from biorig.lab.core.output import output_folder
from biorig.lab.core.stored import StoredEvaluation, attempt_at
from biorig.plugin import Sample
from biorig.plugin.trace import TraceLine
from biorig.store import vault
from biorig.store.journal.journal import Journal
from biorig.store.vault import FILE, TEMPLATE, Sealed, read_keys


class Written(Struct):
    """A file with a person's data, which their erasure must reach."""

    path: str
    digest: str


def trace(stored: StoredEvaluation, seq: int) -> list[TraceLine]:
    """Returns what passed between the host and the device in that ATTEMPT."""
    with stored.journal() as journal:
        if not (digest := attempt_at(journal, seq).trace):
            return []
        if sha256(body := journal.trace(seq) or b"").hexdigest() != digest:
            raise UnsoundJournal(f"the trace of event {seq} does not match its digest")
        return json.decode(body, type=list[TraceLine])


def pictures(stored: StoredEvaluation, seq: int, out: str | Path) -> list[Path]:
    """Writes the ATTEMPT's sample and its witness picture, where they were kept."""
    with stored.journal() as journal:
        kept, keys = _kept(journal, seq)
        if not kept:
            raise BadInput(
                f"no picture of ATTEMPT {seq} is kept; that needs keep_samples or a witness"
            )
        files = [(sealed.person, *as_file(sealed, keys)) for sealed in kept]
        return [write_out(stored, keys, who, Path(out) / name, data) for who, name, data in files]


def kept_pictures(stored: StoredEvaluation, seq: int) -> dict[str, Sample]:
    """Returns the ATTEMPT's samples, by their kind. Nothing is written."""
    with stored.journal() as journal:
        kept, keys = _kept(journal, seq)
        return {sealed.kind: Sample.unpacked(sealed.opened(keys)) for sealed in kept}


def _kept(journal: Journal, seq: int) -> tuple[list[Sealed], dict[str, bytes]]:
    attempt_at(journal, seq)
    with journal.store.connection() as connection:
        kept = [
            sealed
            for kind in vault.PICTURES
            for sealed in vault.read_samples(connection, journal.key, kind=kind, name=str(seq))
        ]
        return kept, read_keys(connection, journal.key)


def as_file(sealed: Sealed, keys: Mapping[str, bytes]) -> tuple[str, bytes]:
    """Returns a name for the file of a template or a sample, and its content."""
    data = sealed.opened(keys)
    if sealed.kind == TEMPLATE:
        return f"template-{sha256(sealed.name.encode()).hexdigest()[:8]}.bin", data
    sample = Sample.unpacked(data)
    return f"{sealed.kind}-{sealed.name}{sample.suffix}", sample.data


def write_out(
    stored: StoredEvaluation, keys: Mapping[str, bytes], person: str, file: Path, data: bytes
) -> Path:
    """Writes a file of a person's data. The vault learns of it first, so no erasure misses it."""
    written = Written(str(file.absolute()), sha256(data).hexdigest())
    name = sha256(f"{person} {written.path} {written.digest}".encode() + keys[person]).hexdigest()
    note = Sealed.of(FILE, name, person, keys[person], json.encode(written))
    if file.exists() and not (file.is_file() and file.read_bytes() == data):
        raise BadInput(
            f"{file}: another file has this name; give a new folder with ", Argument("out")
        )
    stored.store.apply(
        vault.discarding_sample(stored.key, FILE, name), vault.adding_sample(stored.key, note)
    )
    with output_folder(file.parent):
        file.touch(mode=0o600)
        file.write_bytes(data)
    return file
