"""Walks a corpus's folder, and sorts its files into samples and the rest."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from os.path import realpath
from pathlib import Path
from typing import NamedTuple

from biorig import pixels
from biorig.errors import BadInput

NAMED = 5  # files in a message

# What systems and tools leave in a folder, and what a corpus says about itself.
_CLUTTER = re.compile(
    r"\..*|~\$.*|(eh)?thumbs\.db|desktop\.ini|icon\r|(__macosx|@eadir|__pycache__|venv)/"
    r"|(read_?me|licen[cs]e|copying|notice|changelog|md5sums?|sha\d*sums?)(\.txt|\.md)?",
    re.IGNORECASE,
)
_DOCUMENTS = frozenset(
    {".txt", ".md", ".rst", ".rtf", ".pdf", ".doc", ".docx", ".odt", ".htm", ".html", ".log"}
    | {".csv", ".tsv", ".xls", ".xlsx", ".ods", ".json", ".xml", ".toml", ".yaml", ".yml", ".ini"}
    | {".lst", ".pts", ".md5", ".sha1", ".sha256", ".py", ".ipynb", ".m", ".sh", ".bat"}
)
_DIGITS = re.compile(r"(\d+)")
_NUMBERED = re.compile(r"_\d+$")


class Sorted(NamedTuple):
    """A folder's files, by their names relative to it."""

    taken: list[str]
    passed_over: list[str]  # they look like samples
    aside: list[str]  # they do not. A folder that was not entered ends in a slash.


def sort_folder(
    top: Path, suffixes: Collection[str], pictures_only: bool, tables: Collection[Path], most: int
) -> Sorted:
    """Returns what a folder holds, the samples in their natural order.

    Without `suffixes` it takes the pictures, or where there are none, the files of one suffix.
    Raises BadInput if a file that looks like a sample is then left over.
    """
    clutter: list[str] = []
    by_suffix: dict[str, list[str]] = {}
    for name in _names_in(top, clutter):
        (same := by_suffix.setdefault(suffix_of(name), [])).append(name)
        if len(same) > most:
            raise BadInput(f"{top}: it has too many images; give 1 to {most:,}")
    for table in tables:
        with suppress(KeyError, ValueError):  # it lies elsewhere
            name = table.resolve().relative_to(top.resolve()).as_posix()
            by_suffix[suffix_of(name)].remove(name)
            clutter.append(name)
    chosen = suffixes or _usual_suffixes(by_suffix, pictures_only)
    taken = [name for suffix in set(chosen) for name in by_suffix.pop(suffix, ())]
    left = sorted(name for names in by_suffix.values() for name in names)
    alike = _like_samples(top, left, taken)
    if alike and not suffixes:
        others = "not pictures by their suffix" if pictures_only else "of another kind"
        raise BadInput(
            f"{top}: files that may be samples are {others}, and would be left out: "
            f"{some_of(alike)}. Move them away, or list what to take under `suffixes`"
        )
    hidden = [name for name in clutter if suffix_of(name) in chosen and "/._" not in f"/{name}"]
    passed_over = sorted([*alike, *(name for name in hidden if "/." in f"/{name}")])
    return Sorted(in_natural_order(taken), passed_over, sorted({*left, *clutter} - {*passed_over}))


def suffix_of(name: str) -> str:
    """Returns a file's suffix in lower case, or the empty text."""
    dot = name.rfind(".")
    return name[dot:].lower() if dot > name.rfind("/") + 1 else ""


def some_of(names: Sequence[str]) -> str:
    """Returns the first few names, and how many more there are."""
    more = f" and {len(names) - NAMED:,} more" if len(names) > NAMED else ""
    return ", ".join(map(printable, names[:NAMED])) + more


def unrooted(name: str) -> str:
    """Cuts an absolute path to its last two parts, since a server's pages may show it."""
    return "/".join(Path(name).parts[-2:]) if os.path.isabs(name) else name  # noqa: PTH117


def printable(name: str) -> str:
    """Returns a file's name, escaped if it has a control character or is not valid text."""
    return name if name.isprintable() else ascii(name)


def in_natural_order(names: list[str]) -> list[str]:
    """Sorts names so that 2.png comes before 10.png."""
    # All keys are made as one text, which is several times as fast as a key function.
    parts = _DIGITS.split("//".join(names))
    by_length = {digits: f"\0{chr(len(digits))}{digits}" for digits in set(parts[1::2])}
    parts[1::2] = map(by_length.__getitem__, parts[1::2])
    name_of = dict(zip("".join(parts).split("//"), names, strict=False))
    return [name_of[key] for key in sorted(name_of)]


def _usual_suffixes(by_suffix: dict[str, list[str]], pictures_only: bool) -> Collection[str]:
    if pictures_only or not by_suffix or pixels.SUFFIXES & by_suffix.keys():
        return pixels.SUFFIXES
    return [max(sorted(by_suffix), key=lambda each: (each not in _DOCUMENTS, len(by_suffix[each])))]


def _like_samples(top: Path, names: list[str], taken: list[str]) -> list[str]:
    """Returns all but the documents. One that is named as the samples are must describe one.

    An evaluation's own folder also has its store, reports and the vendor's code, of any suffix.
    """
    stems = {_stem(name) for name in taken} if names else set()
    shapes = set(_DIGITS.sub("0", "//".join(stems)).split("//"))
    is_shared = any("/" not in name and suffix_of(name) == ".toml" for name in names)
    folders = {stem.rpartition("/")[0] for stem in stems} - {""}

    def is_document(name: str) -> bool:
        stem = _stem(name)
        describes = stem in stems or _stem(stem) in stems
        is_named_alike = not describes and _DIGITS.sub("0", stem) in shapes
        is_apart = not (stem.rpartition("/")[0] in folders or _NUMBERED.search(stem))
        may_be_one = suffix_of(name) in _DOCUMENTS or (is_shared and is_apart)
        return may_be_one and not (is_named_alike or _is_picture(top / name))

    return [name for name in names if not is_document(name)]


def _stem(name: str) -> str:
    return name[: len(name) - len(suffix_of(name))]


def _is_picture(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        form = pixels.format_of(file.read(pixels.SIGNATURE_BYTES))
        return form not in (None, "BMP", "PPM")  # a text can begin so
    return False


def _names_in(top: Path, clutter: list[str]) -> Iterator[str]:
    """Yields the files below a folder. A bad link is refused, or SUBJECTs would be left out."""
    seen: dict[str, str] = {}

    def refuse_twice(path: str, real: str) -> None:
        if (first := seen.setdefault(real, path)) != path:
            raise BadInput(f"{path}: by a link, this is also {first}; remove the link")

    folders = [(str(top), "", realpath(top))]
    try:
        while folders:
            folder, prefix, real = folders.pop()
            refuse_twice(folder, real)
            within = _ending(real)
            with os.scandir(folder) as entries:
                for entry in entries:
                    own = f"{entry.name}/" if entry.is_dir() else entry.name
                    name = prefix + own
                    if _CLUTTER.fullmatch(own):
                        clutter.append(name)
                        continue
                    target = _target(entry) if entry.is_symlink() else within + entry.name
                    if entry.is_file():
                        refuse_twice(entry.path, target)
                        yield name
                    elif entry.is_dir():
                        folders.append((entry.path, name, target))
                    else:
                        clutter.append(name)
    except OSError as error:
        raise BadInput(f"{error.filename}: {error.strerror}; check the path") from error


def _target(link: os.DirEntry[str]) -> str:
    try:
        return realpath(link, strict=True)
    except FileNotFoundError:
        raise BadInput(f"{link.path}: this link leads nowhere; mend or remove it") from None


class NamedFiles:
    """Finds the files that a manifest names. It lists each folder once, for speed."""

    def __init__(self, top: Path) -> None:
        self._top = top.absolute()
        self._folders: dict[str, tuple[str, str, set[str]]] = {}  # its path, real path and files
        self._named: set[str] = set()  # by their folder's real path

    def find(self, name: str) -> tuple[str, str | None]:
        """Returns a file's path, and its real path if there is such a file."""
        cut = name.rfind("/") + 1
        folder, own = name[:cut], name[cut:]
        if folder not in self._folders:
            path = self._top / folder
            self._folders[folder] = _ending(path), _ending(realpath(path)), _plain_files_in(path)
        given, real, files = self._folders[folder]
        self._named.add(real + own)
        if own in files:
            return given + own, real + own
        return given + own, realpath(given + own) if os.path.isfile(given + own) else None  # noqa: PTH113

    def never_named(self) -> list[str]:
        """Returns the other files of the same suffixes, in and between the folders of those found.

        The search does not spread beyond the manifest's own folder.
        """
        top, folders = _ending(realpath(self._top)), {real for _, real, _ in self._folders.values()}
        others = {real + own for _, real, files in self._folders.values() for own in files}
        if within := [folder for folder in folders if folder.startswith(top)]:
            for folder, below, files in os.walk(os.path.commonpath(within)):
                below[:] = (each for each in below if not _CLUTTER.fullmatch(f"{each}/"))
                if (real := _ending(folder)) not in folders:
                    others.update(real + own for own in files)
        others -= self._named
        suffixes = set(map(suffix_of, self._named)) - _DOCUMENTS if others else set()
        return sorted(
            unrooted(file.removeprefix(top))
            for file in others
            if suffix_of(file) in suffixes and not _CLUTTER.fullmatch(Path(file).name)
        )


def _plain_files_in(folder: Path) -> set[str]:
    with suppress(OSError, ValueError), os.scandir(folder) as entries:
        return {entry.name for entry in entries if entry.is_file(follow_symlinks=False)}
    return set()


def _ending(folder: str | Path) -> str:
    """Returns a folder's path with a separator at its end, for a name to be added."""
    return os.path.join(folder, "")  # noqa: PTH118
