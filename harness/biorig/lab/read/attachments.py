"""What is kept beside an ATTEMPT: the device's exchange, and pictures."""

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
from biorig.store.vault import FILE, TEMPLATE, Sealed


class Written(Struct):
    """A file with a person's data, which their erasure must reach."""

    path: str
    digest: str

    @classmethod
    def of(cls, file: Path, data: bytes) -> "Written":
        return cls(str(file.absolute()), sha256(data).hexdigest())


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
        if not (kept := pictures_of(journal, seq)):
            raise BadInput(
                f"no picture of ATTEMPT {seq} is kept; that needs keep_samples or a witness"
            )
        files = [(sealed.person, *as_file(sealed, data)) for sealed, data in kept]
        return [write_out(journal, who, Path(out) / name, data) for who, name, data in files]


def kept_pictures(stored: StoredEvaluation, seq: int) -> dict[str, Sample]:
    """Returns the ATTEMPT's samples, by their kind. Nothing is written."""
    with stored.journal() as journal:
        return {sealed.kind: Sample.unpacked(data) for sealed, data in pictures_of(journal, seq)}


def pictures_of(journal: Journal, seq: int) -> list[tuple[Sealed, bytes]]:
    """Returns what the vault holds of that ATTEMPT, or raises BadInput if the event is none."""
    attempt_at(journal, seq)
    return [each for kind in vault.PICTURES for each in journal.unsealed(kind=kind, name=str(seq))]


def as_file(sealed: Sealed, data: bytes) -> tuple[str, bytes]:
    """Returns a name for the file of a template, a picture or a caption, and its content."""
    if sealed.kind == TEMPLATE:
        return f"template-{sha256(sealed.name.encode()).hexdigest()[:8]}.bin", data
    if sealed.kind == vault.CAPTION:
        return f"caption-{sealed.name}.txt", data
    sample = Sample.unpacked(data)
    return f"{sealed.kind}-{sealed.name}{sample.suffix}", sample.data


def write_out(journal: Journal, person: str, file: Path, data: bytes) -> Path:
    """Writes a file of a person's data. The vault learns of it first, so no erasure misses it."""
    written = Written.of(file, data)
    key = vault.read_keys(journal.store, journal.key, [person])[person]
    name = sha256(f"{person} {written.path} {written.digest}".encode() + key).hexdigest()
    note = Sealed.of(FILE, name, person, key, json.encode(written))
    if file.exists() and not (file.is_file() and file.read_bytes() == data):
        raise BadInput(
            f"{file}: another file has this name; give a new folder with ", Argument("out")
        )
    journal.store.apply(*vault.replacing_samples(journal.key, [note]))
    with output_folder(file.parent):
        file.touch(mode=0o600)
        file.write_bytes(data)
    return file
