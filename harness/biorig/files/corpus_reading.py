"""Reads a corpus whole, and refuses any file whose failure would be charged to the TOE."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from operator import attrgetter
from pathlib import Path

from biorig import pixels
from biorig.errors import BadInput
from biorig.files import corpus_videos
from biorig.files.corpus import CorpusImage, CorpusTable, list_corpus
from biorig.files.corpus_contents import MAX_VIDEO_BYTES, Content, read_contents, stamp_of
from biorig.files.corpus_folder import some_of, suffix_of
from biorig.files.corpus_owners import doubts
from biorig.files.corpus_people import People
from biorig.files.formats.text import read_bytes
from biorig.method.profile.quota import Quota
from biorig.method.verdict.oddities import Oddity
from biorig.method.vocabulary import counted


@dataclass(frozen=True)
class Corpus:
    """A corpus as it was when it was read."""

    images: list[CorpusImage]
    contents: dict[str, Content]  # by file
    people: People
    aside: list[str]  # files that do not look like samples
    odd: dict[Oddity, list[str]]  # as they were found in reading

    def read(self, file: str) -> bytes:
        """Returns a file's bytes. Raises BadInput unless they are the same as they were."""
        data = read_bytes(Path(file), MAX_VIDEO_BYTES)
        if sha256(data).digest() != self.contents[file].digest:
            raise _changed(file)
        return data

    def refuse_changes(self, files: Iterable[str]) -> None:
        """Raises BadInput if any has been written since. Call it after a matcher has read them."""
        for file in files:
            try:
                is_same = stamp_of(os.stat(file)) == self.contents[file].stamp  # noqa: PTH116
            except OSError:
                is_same = False
            if not is_same:
                raise _changed(file)

    def oddities(self, quotas: Sequence[Quota]) -> dict[Oddity, list[str]]:
        """Returns the files or the ids that each oddity concerns."""
        return self.odd | self.people.oddities(quotas)


def read_corpus(
    table: CorpusTable, takes_pixels: Callable[[str], bool], of_attacks: bool = False
) -> Corpus:
    """Reads a corpus. `takes_pixels` tells whether a modality's matcher needs them decoded."""
    pictures_only = bool(table.images) and takes_pixels("")
    images, passed_over, aside = list_corpus(table, pictures_only, of_attacks)
    people = People.of(table, ((each.subject, each.person, each.details) for each in images))
    contents: dict[str, Content] = {}
    damaged: list[str] = []
    rare: list[str] = []
    by_modality = defaultdict(list)
    for image in images:
        by_modality[image.modality].append(image)
    for modality, some in by_modality.items():
        files, for_pixels = [each.file for each in some], takes_pixels(modality)
        found = read_contents(files, for_pixels)
        contents.update(zip(files, found, strict=True))
        damaged += _damaged(some, found, for_pixels)
        if not for_pixels:
            rare += (each.name for each in some if contents[each.file].form in pixels.RARE_FORMATS)
    if damaged:
        raise BadInput(
            f"{table.manifest or table.images}: {counted(len(damaged), 'file')} cannot be used, "
            f"and would count against the TOE: {some_of(damaged)}. Replace each with a sound copy"
        )
    alike, unlike = _copies(images, contents, attrgetter("species" if of_attacks else "subject"))
    kinds = (Oddity.COPIED, Oddity.TWO_LABELS) if of_attacks else (Oddity.REPEATED, Oddity.SHARED)
    odd = dict(zip(kinds, (alike, unlike), strict=True))
    odd |= {Oddity.PASSED_OVER: passed_over, Oddity.RARE_FORMAT: rare} | doubts(table, images)
    return Corpus(images, contents, people, aside, odd)


def _copies(
    images: list[CorpusImage], contents: dict[str, Content], label_of: Callable[[CorpusImage], str]
) -> tuple[list[str], list[str]]:
    """Names the files that repeat an earlier one of their own label, and of another."""
    alike: list[str] = []
    unlike: list[str] = []
    if len({each.digest for each in contents.values()}) == len(contents):
        return alike, unlike
    firsts: dict[bytes, dict[str, str]] = defaultdict(dict)  # by digest, then by label
    for image in images:
        same, label = firsts[contents[image.file].digest], label_of(image)
        if label in same:
            alike.append(f"{image.name} = {same[label]}")
        elif same:
            unlike.append(f"{image.name} = {next(iter(same.values()))}")
        same.setdefault(label, image.name)
    return alike, unlike


def _damaged(images: list[CorpusImage], contents: list[Content], for_pixels: bool) -> Iterator[str]:
    """Yields each damaged file, with its flaw.

    A matcher that reads files itself may take any kind under any name. So what is no whole picture
    or video is damaged only if its first bytes, or the other files, show that it should be one.
    """
    if not any(content.flaw for content in contents):
        return
    pairs = list(zip(images, contents, strict=True))
    of_pictures = {suffix_of(image.name) for image, content in pairs if content.form}
    for image, content in (pair for pair in pairs if pair[1].flaw):
        suffix = suffix_of(image.name)
        is_video = suffix in corpus_videos.SUFFIXES and not for_pixels
        is_unknown = content.flaw == pixels.NO_PICTURE
        seems_one = (is_video or suffix in pixels.SUFFIXES) and (of_pictures or not is_unknown)
        if for_pixels or content.is_lost or seems_one or suffix in of_pictures:
            flaw = "no video of a known format" if is_video and is_unknown else content.flaw
            yield f"{image.name} is {flaw}"


def _changed(file: str) -> BadInput:
    return BadInput(f"{file}: it has changed since the corpus was read; leave the corpus alone")
