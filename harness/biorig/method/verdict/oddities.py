"""What is said of a corpus that can be used, and yet is not as it should be."""

from collections.abc import Mapping
from enum import StrEnum


class Oddity(StrEnum):
    """The journal has a count of each. It has no names, which may tell who took part."""

    REPEATED = "repeated"
    SHARED = "shared"
    PASSED_OVER = "passed_over"
    RARE_FORMAT = "rare_format"
    CROWDED = "crowded"
    SPELT_ALIKE = "spelt_alike"
    ABSENT = "absent"
    UNDESCRIBED = "undescribed"
    TWO_GROUPS = "two_groups"
    OTHER_PERSON = "other_person"
    NO_CONSENT = "no_consent"
    LINKED = "linked"
    # Of attack detection
    COPIED = "copied"
    TWO_LABELS = "two_labels"
    NO_SPECIES = "no_species"
    NOBODYS = "nobodys"
    UNLISTED = "unlisted"

    def in_words(self, count: int) -> str:
        return f"{_WORDS[self]}: {count:,}"


_WORDS = {
    Oddity.REPEATED: "files that are copies of another of the same SUBJECT, and flatter the FNMR",
    Oddity.SHARED: "files that are copies of another SUBJECT's",
    Oddity.PASSED_OVER: "files among the corpus that look like samples, and are not used",
    Oddity.RARE_FORMAT: "files in a rare format, given again as PNG if the TOE fails on them",
    Oddity.CROWDED: "folders that each count as one SUBJECT, though they seem to hold several",
    Oddity.SPELT_ALIKE: "SUBJECTs that count apart, though their ids are spelt almost alike",
    Oddity.ABSENT: "ids in the table of people that match nobody in the corpus",
    Oddity.UNDESCRIBED: "people of the corpus whom the table of people lacks",
    Oddity.TWO_GROUPS: "people who are given two groups of one quota, and count in the first",
    Oddity.OTHER_PERSON: "SUBJECTs whose person in the table of people is not that of the corpus",
    Oddity.NO_CONSENT: "people whose samples are used, though the table of people has no consent",
    Oddity.LINKED: "people who are told apart only by which samples are mated, and may be fewer",
    Oddity.COPIED: "presentations that are copies of another with the same label, and count again",
    Oddity.TWO_LABELS: "files that are copies of one with another label, so that a label is wrong",
    Oddity.NO_SPECIES: "attacks whose species is not named, and which count as one species",
    Oddity.NOBODYS: "presentations whose SUBJECT is not named, and which count as one person's",
    Oddity.UNLISTED: "files of scores that have no manifest, so that rows could be left out unseen",
}


def cautions(counts: Mapping[str, int]) -> list[str]:
    return [each.in_words(counts[each]) for each in Oddity if each in counts]
