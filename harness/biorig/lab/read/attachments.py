"""What is kept beside an ATTEMPT: the device's exchange, and pictures."""

from collections.abc import Iterable, Mapping
from hashlib import file_digest, sha256
from pathlib import Path

from msgspec import Struct, json

from biorig.errors import Argument, BadInput, UnsoundJournal
from biorig.lab.core.output import new_file, output_folder
from biorig.lab.core.stored import StoredEvaluation, attempt_at
from biorig.plugin.trace import TraceLine
from biorig.runner.kept_sample import KeptSample
from biorig.runner.recorder import INTERRUPTED
from biorig.store import vault
from biorig.store.journal.journal import Journal
from biorig.store.vault import FILE, TEMPLATE, Sealed

UNDER_WAY = "it is still being stored"

Content = bytes | KeptSample  # of a file


def in_parts(data: Content) -> Iterable[bytes]:
    return [data] if isinstance(data, bytes) else data


def digest_of(file: Path) -> str:
    with file.open("rb") as opened:
        return file_digest(opened, "sha256").hexdigest()


def unfinished(file: Path) -> Path:
    """Returns the name under which a file is written, and which a kill may leave."""
    return file.with_name(f"{file.name}.biorig-part")


class Written(Struct):
    """A file with a person's data, which their erasure must reach."""

    path: str
    digest: str

    @classmethod
    def of(cls, file: Path, data: Content) -> "Written":
        digest = sha256()
        for part in in_parts(data):
            digest.update(part)
        return cls(str(file.absolute()), digest.hexdigest())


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
        if kept := pictures_of(journal, seq):
            return [write_out(journal, k.person, Path(out) / file_name(k), k) for k in kept]
    why = [*not_kept(stored, seq).values(), "that needs keep_samples or a witness"][0]
    raise BadInput(f"no picture of ATTEMPT {seq} is kept; {why}")


def kept_pictures(stored: StoredEvaluation, seq: int) -> dict[str, KeptSample]:
    """Returns the ATTEMPT's samples, by their kind. Nothing is written."""
    with stored.journal() as journal:
        return {kept.kind: kept for kept in pictures_of(journal, seq)}


def not_kept(
    stored: StoredEvaluation, seq: int, kinds: Iterable[str] = vault.PICTURES
) -> dict[str, str]:
    """Returns why the vault lacks a large sample that the ATTEMPT had, by its kind."""
    with stored.loaded() as loaded:
        large = loaded.evaluation.large_samples
        why = UNDER_WAY if large.under_way and stored.is_claimed() else INTERRUPTED
        reasons = {sample: loss.why for sample, loss in large.lost.items()}
        reasons |= dict.fromkeys(large.under_way, why)
    return {kind: reasons[seq, kind] for kind in kinds if (seq, kind) in reasons}


def pictures_of(journal: Journal, seq: int) -> list[KeptSample]:
    """Returns what the vault holds of that ATTEMPT, or raises BadInput if the event is none."""
    attempt_at(journal, seq)
    return [kept for kind in vault.PICTURES if (kept := KeptSample.find(journal, kind, seq))]


def file_name(sample: KeptSample) -> str:
    return f"{sample.kind}-{sample.name}{sample.suffix}"


def as_file(journal: Journal, row: Sealed, keys: Mapping[str, bytes]) -> tuple[str, Content]:
    """Returns a name for the file of a template, a picture or a caption, and its content."""
    if row.kind == TEMPLATE:
        return f"template-{sha256(row.name.encode()).hexdigest()[:8]}.bin", row.opened(keys)
    if row.kind == vault.CAPTION:
        return f"caption-{row.name}.txt", row.opened(keys)
    sample = KeptSample.of(journal, row, keys)
    return file_name(sample), sample


def write_out(journal: Journal, person: str, file: Path, data: Content) -> Path:
    """Writes a file of a person's data. The vault learns of it first, so no erasure misses it."""
    written = Written.of(file, data)
    key = vault.read_keys(journal.store, journal.key, [person])[person]
    name = sha256(f"{person} {written.path} {written.digest}".encode() + key).hexdigest()
    note = Sealed.of(FILE, name, person, key, json.encode(written))
    if (is_there := file.exists()) and not (file.is_file() and digest_of(file) == written.digest):
        raise BadInput(
            f"{file}: another file has this name; give a new folder with ", Argument("out")
        )
    journal.store.apply(*vault.replacing_samples(journal.key, [note]))
    if not is_there:
        with output_folder(file.parent):
            (partial := unfinished(file)).unlink(missing_ok=True)
            with new_file(partial) as opened:
                opened.writelines(in_parts(data))
            partial.replace(file)
    return file
