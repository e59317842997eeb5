"""Finds the signs that a corpus's files have been given to the wrong SUBJECTs."""

import re
from collections import Counter
from collections.abc import Sequence
from unicodedata import normalize

from biorig.files.corpus import CorpusImage, CorpusTable
from biorig.method.verdict.oddities import Oddity

_ROLE = re.compile(
    r"(enroll?(ment)?|gallery|probes?|quer(y|ies)|references?|session|verif(y|ication)?)[ _-]?\d*",
    re.IGNORECASE,
)


def doubts(table: CorpusTable, images: Sequence[CorpusImage]) -> dict[Oddity, list[str]]:
    """Returns the SUBJECTs that each oddity concerns."""
    subjects = list(dict.fromkeys(each.subject for each in images))
    first: dict[str, str] = {}
    alike = [
        f"{name} = {other}"
        for name in subjects
        if (other := first.setdefault(normalize("NFC", name).casefold(), name)) != name
    ]
    is_by_folder = table.images and not table.pattern
    crowded = _crowded(subjects, images) if is_by_folder else []
    return {Oddity.SPELT_ALIKE: alike, Oddity.CROWDED: crowded}


def _crowded(subjects: list[str], images: Sequence[CorpusImage]) -> list[str]:
    """Returns the folders that are named for a role, or that share more names than they number.

    So it is with day1/p7_1.png and day2/p7_2.png, whose SUBJECT is p7.
    """
    if len(images) > len(subjects) ** 2:
        names = {(each.subject, each.name.partition("/")[2].rpartition("_")[0]) for each in images}
        folders = Counter(name for _, name in names if name)
        if sum(count > 1 for count in folders.values()) > len(subjects):
            return subjects
    return list(filter(_ROLE.fullmatch, subjects))
