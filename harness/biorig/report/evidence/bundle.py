"""Writes and reads evidence.zip: a journal and what was reported of it, signed by the lab."""

from collections.abc import Iterator, Mapping
from hashlib import sha256
from io import BufferedReader, BufferedWriter, BytesIO
from itertools import islice
from typing import IO, Any, Literal, TypeVar
from zipfile import ZIP_DEFLATED, ZipFile

from msgspec import DecodeError, Raw, Struct, json

from biorig.errors import UnsoundJournal
from biorig.files.formats.text import MIB
from biorig.method.events import Event
from biorig.report.data.findings import Findings
from biorig.report.evidence import signing
from biorig.store.db import chain
from biorig.store.journal.journal import Journal

NAME = "evidence.zip"
PDF, HTML, JSON, LETTER = FILES = "report.pdf", "report.html", "report.json", "letter.pdf"
PRINTED = PDF, HTML  # those that can hold pictures and notes
MANIFEST, SIGNATURE, SIGNER = "manifest.json", "manifest.sig", "signer.pem"
JOURNAL, PROFILE, FINDINGS = "journal.jsonl", "profile.json", "findings.json"
MEMBERS = (MANIFEST, SIGNATURE, SIGNER, JOURNAL, PROFILE, FINDINGS)
MAX_MARKS = 2_000

MAX_BUNDLE_BYTES = 1024 * MIB
MAX_JOURNAL_BYTES = 4096 * MIB
MAX_EVENT_BYTES = 32 * MIB
MAX_MEMBER_BYTES = 16 * MIB  # of the others
MAX_REPORT_BYTES = 512 * MIB  # of each of the report's files

T = TypeVar("T")


class Manifest(Struct, forbid_unknown_fields=True, omit_defaults=True):
    format: Literal["biorig evidence 1", "biorig evidence 2"]
    evaluation: str
    report: str
    authorised: bool  # then the last event is the evaluator's `issued`
    version: str
    report_files: dict[str, str]  # the SHA-256 of each
    members: dict[str, str]
    # Hashes along the journal, by seq, to its last event. They show where a chain that was
    # altered and then hashed anew leaves the signed one.
    marks: dict[int, str]
    rules: int = 1  # those of its findings; format 1 has no others


class Line(Struct, forbid_unknown_fields=True):
    seq: int
    hash: str
    body: Raw  # the stored bytes, which are what was hashed


class _Reported(Struct):
    """What a bundle takes from report.json, which an earlier version may have written."""

    class Authorisation(Struct):
        by: str

    id: str
    version: str
    authorisation: Authorisation | None
    status: Findings
    profile: dict[str, Any]


def digests(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: sha256(data).hexdigest() for name, data in files.items()}


def pack(journal: Journal, up_to: int, report: bytes, report_files: dict[str, str]) -> bytes:
    """Returns the zip file. `report` is report.json; the journal must be checked to `up_to`."""
    reported, key = json.decode(report, type=_Reported), signing.lab_key(journal.store)
    members = {PROFILE: pretty(reported.profile), FINDINGS: pretty(reported.status)}
    # The hashes are most of it, and no level of effort would shrink those.
    with ZipFile(packed := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        marks, step, encode = {}, -(-up_to // MAX_MARKS), json.Encoder().encode
        with BufferedWriter(archive.open(JOURNAL, "w", force_zip64=True), 1 << 20) as lines:
            for seq, body, hash_ in islice(journal.rows(), up_to):
                lines.write(encode(Line(seq, hash_.hex(), Raw(body))) + b"\n")
                if not seq % step or seq == up_to:
                    marks[seq] = hash_.hex()
        # An issue keeps the bundle that it had, whichever version hands it out.
        rules = reported.status.rules or 1
        manifest = pretty(
            Manifest(
                "biorig evidence 1" if rules == 1 else "biorig evidence 2",
                journal.id,
                reported.id,
                reported.authorisation is not None,
                reported.version,
                report_files,
                digests(members),
                marks,
                rules,
            )
        )
        signed = {SIGNATURE: key.sign(manifest), SIGNER: signing.as_pem(key.public_key())}
        for name, data in {**members, MANIFEST: manifest, **signed}.items():
            with archive.open(name, "w") as member:  # with no date, so that each copy is the same
                member.write(data)
    return packed.getvalue()


def pretty(document: object) -> bytes:
    return json.format(json.encode(document), indent=1) + b"\n"


def decoded(name: str, data: bytes, shape: type[T]) -> T:
    """Decodes a member's JSON. Raises UnsoundJournal if it has another shape."""
    try:
        return json.decode(data, type=shape)
    except (DecodeError, RecursionError, UnicodeError) as error:
        raise UnsoundJournal(f"{name} cannot be read ({error})") from error


class BundledJournal:
    """A bundle's journal, which is checked against the signed hashes as it is read."""

    def __init__(self, lines: IO[bytes], manifest: Manifest) -> None:
        self.id = manifest.evaluation
        self.head = chain.START  # of the events so far
        self._lines, self._marks = lines, manifest.marks

    def read(self) -> Iterator[tuple[int, Event]]:
        last, sure = max(self._marks, default=0), 0
        for seq, hash_, event in chain.follow(self._rows(), chain.START):
            self.head = chain.Head(seq, hash_)
            if seq > last:
                raise UnsoundJournal(f"event {seq} comes after the last one that was signed")
            if seq in self._marks:
                if self._marks[seq] != self.head.hash.hex():
                    which = f"one of events {sure + 1} to" if seq > sure + 1 else "event"
                    raise UnsoundJournal(f"{which} {seq} is not as it was signed")
                sure = seq
            yield seq, event
        if self.head.seq < last:
            raise UnsoundJournal(f"it ends at event {self.head.seq}, and {last} were signed")

    def _rows(self) -> Iterator[tuple[int, bytes, bytes]]:
        decode = json.Decoder(Line).decode
        with BufferedReader(self._lines, MIB) as file:  # type: ignore[type-var]
            for number, text in enumerate(iter(lambda: file.readline(MAX_EVENT_BYTES), b""), 1):
                try:
                    line = decode(text)
                    yield line.seq, bytes(line.body), bytes.fromhex(line.hash)
                except (ValueError, DecodeError, RecursionError) as error:
                    cause = "it is too long" if len(text) == MAX_EVENT_BYTES else error
                    raise UnsoundJournal(f"event {number} cannot be read ({cause})") from error
