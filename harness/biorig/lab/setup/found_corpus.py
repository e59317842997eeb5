"""What `check` tells of the corpora."""

from dataclasses import dataclass, field

from biorig.files.corpus_videos import FORMATS
from biorig.method.status import GroupShare
from biorig.method.vocabulary import counted


@dataclass(frozen=True)
class FoundCorpus:
    """A corpus of files or of a vendor's scores, as it was read."""

    name: str
    subjects: int
    people: int
    columns: list[str]  # of the people's details
    make_up: list[GroupShare]
    # A corpus of scores has none of these.
    images: int = 0  # or other files
    formats: dict[str, int] = field(default_factory=dict)  # or suffixes, of what is no picture
    modalities: dict[str, int] = field(default_factory=dict)
    fewest_samples: int = 0  # of a SUBJECT
    most_samples: int = 0
    left_aside: int = 0  # files and folders that are no samples
    first_left_aside: list[str] = field(default_factory=list)
    read: list[str] = field(default_factory=list)  # how each file of scores or of trials was
    # Of a corpus of attacks
    bona_fide: int | None = None
    species: dict[str, int] = field(default_factory=dict)  # the attacks of each

    @property
    def in_words(self) -> list[tuple[str, str]]:
        """Its facts, each under a heading."""
        each = f"{self.fewest_samples:,}"
        if self.most_samples > self.fewest_samples:
            each += f" to {self.most_samples:,}"
        are_pictures = all(name[0].isupper() and name not in FORMATS for name in self.formats)
        files = counted(self.images, "image" if are_pictures else "file")
        people = counted(self.people, "person", "people")
        facts = [
            ("Found", f"{files} ({_counts(self.formats)})" if self.images else "a vendor's scores"),
            *(("Read", each) for each in self.read),
            ("Bona fide", "" if self.bona_fide is None else f"{self.bona_fide:,}"),
            ("Attacks", "" if self.bona_fide is None else _counts(self.species) or "0"),
            ("Whose", f"{counted(self.subjects, 'SUBJECT')} of {people}"),
            ("Modalities", _counts(self.modalities)),
            ("Samples of each SUBJECT", each if self.most_samples else ""),
            ("Details", ", ".join(self.columns)),
            *(("Group", share.in_words) for share in self.make_up),
        ]
        return [fact for fact in facts if fact[1]]


@dataclass
class Survey:
    corpora: list[FoundCorpus] = field(default_factory=list)
    pairs: dict[str, tuple[int, int]] = field(default_factory=dict)  # mated and not, by TEST
    cautions: list[str] = field(default_factory=list)


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())
