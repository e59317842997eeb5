"""Writes and reads evidence.zip: a journal and what was reported of it, signed by the lab.

A bundle may come from anyone, so it is read within limits, and nothing is unpacked to disk.
"""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from io import BufferedReader, BufferedWriter, BytesIO, FileIO
from itertools import islice
from pathlib import Path
from typing import Any, Literal, TypeVar
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from msgspec import DecodeError, Raw, Struct, json

from biorig.errors import BadInput, UnsoundJournal
from biorig.files.formats.text import MIB, reading
from biorig.method.events import Event
from biorig.report.data.findings import Findings
from biorig.report.evidence import signing
from biorig.store.db import chain
from biorig.store.journal.journal import Journal

NAME = "evidence.zip"
MANIFEST, SIGNATURE, SIGNER = "manifest.json", "manifest.sig", "signer.pem"
JOURNAL, PROFILE, FINDINGS = "journal.jsonl", "profile.json", "findings.json"
MEMBERS = (MANIFEST, SIGNATURE, SIGNER, JOURNAL, PROFILE, FINDINGS)
MAX_MARKS = 2_000

MAX_BUNDLE_BYTES = 1024 * MIB
MAX_JOURNAL_BYTES = 4096 * MIB
MAX_EVENT_BYTES = 32 * MIB
MAX_MEMBER_BYTES = 16 * MIB  # of the others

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


class _Directory(FileIO):
    """A file that refuses a huge zip directory, which ZipFile would parse however long."""

    most: int | None = MIB

    def read(self, size: int | None = -1) -> bytes:
        if self.most and (size or 0) > self.most:
            raise BadZipFile("it lists far too many files")
        return super().read(size)


@contextmanager
def opened(path: Path) -> Iterator[ZipFile]:
    """Opens a bundle, and checks that it has just the expected members."""
    with reading(path):
        _within(path, path.name, path.stat().st_size, MAX_BUNDLE_BYTES)
        file = _Directory(path)
    try:
        with file, ZipFile(file) as archive:
            file.most = None
            _check_members(path, archive)
            yield archive
    except (BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, UnicodeError) as error:
        raise UnsoundJournal(f"it is no whole zip file ({error})") from error


def _within(path: Path, what: str, size: int, most: int) -> None:
    if size > most:
        raise BadInput(
            f"{path}: {what} is above the limit of {most // MIB:,} MiB; is it the right file?"
        )


def _check_members(path: Path, archive: ZipFile) -> None:
    lacking = list(MEMBERS)
    for member in archive.infolist():
        if (name := member.filename) not in lacking:
            raise UnsoundJournal(f"it holds {name[:80]!r}, which the signature does not cover")
        lacking.remove(name)
        # ZipFile gives no more than the stated size, but only of these does it unpack no more.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or member.flag_bits & 1:
            raise UnsoundJournal(f"{name} is encrypted, or packed with something else than deflate")
        most = MAX_JOURNAL_BYTES if name == JOURNAL else MAX_MEMBER_BYTES
        _within(path, name, member.file_size, most)
    for name in lacking:
        raise UnsoundJournal(f"{name} is missing")


def member(archive: ZipFile, name: str) -> bytes:
    with archive.open(name) as file:
        return file.read(MAX_MEMBER_BYTES)


def decoded(name: str, data: bytes, shape: type[T]) -> T:
    """Decodes a member's JSON. Raises UnsoundJournal if it has another shape."""
    try:
        return json.decode(data, type=shape)
    except (DecodeError, RecursionError, UnicodeError) as error:
        raise UnsoundJournal(f"{name} cannot be read ({error})") from error


class BundledJournal:
    """A bundle's journal, which is checked against the signed hashes as it is read."""

    def __init__(self, archive: ZipFile, manifest: Manifest) -> None:
        self.id = manifest.evaluation
        self.head = chain.START  # of the events so far
        self._archive, self._marks = archive, manifest.marks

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
        with BufferedReader(self._archive.open(JOURNAL), MIB) as file:  # type: ignore[type-var]
            for number, text in enumerate(iter(lambda: file.readline(MAX_EVENT_BYTES), b""), 1):
                try:
                    line = decode(text)
                    yield line.seq, bytes(line.body), bytes.fromhex(line.hash)
                except (ValueError, DecodeError, RecursionError) as error:
                    cause = "it is too long" if len(text) == MAX_EVENT_BYTES else error
                    raise UnsoundJournal(f"event {number} cannot be read ({cause})") from error
