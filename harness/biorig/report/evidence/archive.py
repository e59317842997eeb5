"""Opens a zip that someone has brought: a bundle, or a report with its bundle inside.

It may come from anyone, so it is read within limits, and none of its names becomes a path.
"""

import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import FileIO
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from biorig.errors import BadInput, UnsoundJournal
from biorig.files.formats.text import MIB, reading
from biorig.report.evidence import bundle
from biorig.report.evidence.bundle import FILES, JOURNAL, LETTER, MEMBERS

MAX_UNPACKED_TIMES = 100  # the size of the zip; a journal packs to about a tenth
ALWAYS_UNPACKED_BYTES = 64 * MIB

_BY_SUFFIX = {Path(name).suffix: name for name in (*FILES, bundle.NAME) if name != LETTER}
_A_LETTER = re.compile(r".*\bletter( ?\(\d+\))?\.pdf", re.IGNORECASE)  # as in lock-letter (1).pdf
_LITTER = re.compile(r"\._.*|\.ds_store|thumbs\.db|desktop\.ini", re.IGNORECASE)
_DAMAGE = BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, UnicodeError


class NoEvidence(UnsoundJournal):
    """The file is no bundle, and holds none."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what}. Bring the report's evidence.zip, or the zip of all its files")


class Archive:
    """The files in a zip, by the names that biorig gave them, in whichever folder they now lie."""

    def __init__(self, file: ZipFile) -> None:
        self._file = file
        self.members: dict[str, ZipInfo] = {}
        self.strays: list[str] = []
        for member in file.infolist():
            path = PureWindowsPath(member.filename)  # which takes either kind of slash
            if member.filename.endswith(("/", "\\")) or _LITTER.fullmatch(path.name):
                continue
            name = path.name if path.name in MEMBERS else _BY_SUFFIX.get(path.suffix.lower())
            name = LETTER if _A_LETTER.fullmatch(path.name) else name
            if name is None or name in self.members:
                self.strays.append(member.filename)
            else:
                self.members[name] = member

    def open(self, name: str) -> IO[bytes]:
        return self._file.open(self.members[name])

    def read(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read(self.members[name].file_size)

    def require_only(self, names: tuple[str, ...], unpacked: int) -> None:
        """Refuses any other file, and sizes beyond the limits. All may take `unpacked` bytes."""
        others = (each.filename for name, each in self.members.items() if name not in names)
        for name in (*self.strays, *others):
            raise UnsoundJournal(f"it holds {name[:80]!r}, which the signature does not cover")
        for name, member in self.members.items():
            # ZipFile gives no more than the stated size, but only of these does it unpack no more.
            if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or member.flag_bits & 1:
                raise UnsoundJournal(
                    f"{name} is encrypted, or packed with something else than deflate"
                )
            within(name, member.file_size, _most(name))
        within("its content", sum(each.file_size for each in self.members.values()), unpacked)


def is_zip(path: Path) -> bool:
    """Whether it begins as a zip does, whole or not."""
    with reading(path), path.open("rb") as file:
        return file.read(2) == b"PK"


@contextmanager
def opened(path: Path) -> Iterator[tuple[Archive, Archive]]:
    """Gives the bundle, with all its members, and the zip that was brought, which may be it."""
    with reading(path):
        within(path.name, size := path.stat().st_size, bundle.MAX_BUNDLE_BYTES)
    if not is_zip(path):
        raise NoEvidence("it is no zip file")
    unpacked = max(MAX_UNPACKED_TIMES * size, ALWAYS_UNPACKED_BYTES)
    try:
        with ExitStack() as stack:
            inner = outer = stack.enter_context(_listed(path))
            if bundle.NAME in outer.members and bundle.MANIFEST not in outer.members:
                outer.require_only((bundle.NAME, *FILES), unpacked)
                # A zip is read from its end, which is slow within another. A bundle names nobody.
                copy = Path(stack.enter_context(TemporaryDirectory()), bundle.NAME)
                with outer.open(bundle.NAME) as packed, copy.open("wb") as file:
                    shutil.copyfileobj(packed, file)
                inner = stack.enter_context(_listed(copy))
            if inner.members.keys().isdisjoint(MEMBERS):
                raise NoEvidence("there is no evidence in this zip file")
            inner.require_only((*MEMBERS, *FILES) if inner is outer else MEMBERS, unpacked)
            for name in (name for name in MEMBERS if name not in inner.members):
                raise UnsoundJournal(f"{name} is missing")
            yield inner, outer
    except _DAMAGE as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UnsoundJournal(f"it is no whole zip file ({cause})") from error


def within(what: str, size: int, most: int) -> None:
    if size > most:
        raise BadInput(f"{what} is above the limit of {most // MIB:,} MiB; is it the right file?")


def _most(name: str) -> int:
    own = {JOURNAL: bundle.MAX_JOURNAL_BYTES, bundle.NAME: bundle.MAX_BUNDLE_BYTES}
    return bundle.MAX_REPORT_BYTES if name in FILES else own.get(name, bundle.MAX_MEMBER_BYTES)


class _Directory(FileIO):
    """A file that refuses a huge zip directory, which ZipFile would parse however long."""

    most: int | None = MIB

    def read(self, size: int | None = -1) -> bytes:
        if self.most and (size or 0) > self.most:
            raise BadZipFile("it lists far too many files")
        return super().read(size)


@contextmanager
def _listed(path: Path) -> Iterator[Archive]:
    with _Directory(path) as file, ZipFile(file) as archive:
        file.most = None
        yield Archive(archive)
