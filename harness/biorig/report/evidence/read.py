"""Reads a bundle that came from anyone, within limits. Nothing is unpacked to disk."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader, FileIO
from pathlib import Path
from typing import TypeVar
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from msgspec import DecodeError, json

from biorig.errors import BadInput, UnsoundJournal
from biorig.files.formats.text import MIB
from biorig.method.events import Event
from biorig.report.evidence.write import JOURNAL, MEMBERS, Line, Manifest
from biorig.store.db import chain

MAX_BUNDLE_BYTES = 1024 * MIB
MAX_JOURNAL_BYTES = 4096 * MIB
MAX_EVENT_BYTES = 32 * MIB
MAX_MEMBER_BYTES = 16 * MIB  # of the others

T = TypeVar("T")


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
    try:
        _within(path, path.name, path.stat().st_size, MAX_BUNDLE_BYTES)
        file = _Directory(path)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}; check the path") from error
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
        _within(
            path, name, member.file_size, MAX_JOURNAL_BYTES if name == JOURNAL else MAX_MEMBER_BYTES
        )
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
                    which = (
                        f"event {seq}" if seq == sure + 1 else f"one of events {sure + 1} to {seq}"
                    )
                    raise UnsoundJournal(f"{which} is not as it was signed")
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
