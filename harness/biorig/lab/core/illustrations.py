"""Staging the lab's pictures and descriptions, whether they come by hand or from its file."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from biorig.errors import BadInput, NotAllowed, NotFound
from biorig.files.formats.image import LONGEST_SIDE, printable
from biorig.files.formats.text import MIB, read_bytes
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.pseudonyms import one_of
from biorig.method import events
from biorig.method.events import Actor, Depicted, PictureAdded
from biorig.method.framing import Framing
from biorig.method.profile.profile import Profile
from biorig.plugin import Sample
from biorig.runner.recorder import now
from biorig.store.journal import illustrations

MAX_FILE_BYTES = 40 * MIB
MAX_PICTURES = 100  # but for those of ARTEFACTs
MAX_OF_ARTEFACTS = 1_000
MAX_OF_ONE = 12  # of the TOE, of the bench, of one species or of one ARTEFACT
LONGEST_SIDE_OF_ARTEFACT = 480  # a report prints hundreds of them, an inch wide
NOBODY = "nobody"  # whom a picture of an ARTEFACT shows, if not its source


class Motif(NamedTuple):
    """What a picture is of."""

    of: Depicted
    species: str | None = None
    artefact: str | None = None

    @classmethod
    def of_picture(cls, added: PictureAdded) -> "Motif":
        return cls(added.of, added.species, added.artefact)


@dataclass(frozen=True)
class NewPicture:
    """A picture as it will be printed, and what the lab says of it."""

    image: Sample
    motif: Motif
    caption: str
    person: str | None
    framings: tuple[Framing, ...]


def add(
    loaded: Loaded,
    by: Actor,
    new: NewPicture,
    replaces: int | None = None,
    listing: str | None = None,
    source: str | None = None,
) -> int:
    """Stages a picture, and returns the seq by which it is known."""
    evaluation, journal = loaded.evaluation, loaded.journal
    kept = evaluation.illustrations.pictures
    others = [Motif.of_picture(each) for seq, each in kept.items() if seq != replaces]
    refuse_too_many([*others, new.motif])
    if replaces is not None:
        illustrations.discard(journal, replaces, picture_at(loaded, replaces))
    recorder = loaded.recorder  # first, since it may void an ATTEMPT, which takes a seq
    seq, framings = evaluation.seq + 1, tuple(filter(None, new.framings))
    digest, of_caption = illustrations.keep(
        journal, seq, new.person, new.image.packed(), new.caption
    )
    of, species, artefact = new.motif
    about = species, new.person, framings, replaces, listing, source, artefact
    recorder.note(PictureAdded(now(), by, of, digest, of_caption, *about))
    return seq


def remove(loaded: Loaded, by: Actor, seq: int, unlisted: bool = False) -> None:
    illustrations.discard(loaded.journal, seq, picture_at(loaded, seq))
    loaded.recorder.note(events.PictureRemoved(now(), by, seq, unlisted))


def refuse_too_many(motifs: list[Motif]) -> None:
    """Raises NotAllowed if pictures of those things are more than a report takes."""
    of_artefacts = sum(motif.of == "artefact" for motif in motifs)
    NotAllowed.unless(
        len(motifs) - of_artefacts <= MAX_PICTURES
        and of_artefacts <= MAX_OF_ARTEFACTS
        and max(Counter(motifs).values(), default=0) <= MAX_OF_ONE,
        f"an evaluation takes {MAX_PICTURES} pictures, and {MAX_OF_ARTEFACTS:,} more of ARTEFACTs, "
        f"with {MAX_OF_ONE} of the TOE, the bench, one species or one ARTEFACT; remove one",
    )


def picture_at(loaded: Loaded, seq: int) -> PictureAdded:
    """Returns the event of a picture that the lab has now, or raises NotFound."""
    if not (added := loaded.evaluation.illustrations.pictures.get(seq)):
        raise NotFound(f"there is no picture {seq}; it may have been replaced or removed")
    return added


def image_at(loaded: Loaded, seq: int, framing: Framing) -> Sample:
    """Returns one of the lab's pictures, with any further framing."""
    packed = illustrations.read_picture(loaded.journal, seq, picture_at(loaded, seq))
    image = Sample.unpacked(packed)
    return Sample(*printable(image.data, framing)) if framing else image


def image_in(file: Path, framing: Framing, of: Depicted | None = None) -> Sample:
    """Reads a picture's file, and returns it as it will be printed."""
    longest = LONGEST_SIDE_OF_ARTEFACT if of == "artefact" else LONGEST_SIDE
    with picture_file(file) as data:
        return Sample(*printable(data, framing, longest))


@contextmanager
def picture_file(file: Path) -> Iterator[bytes]:
    """Gives a file's content, and names the file in what is then found wrong with it."""
    try:
        yield read_bytes(file, MAX_FILE_BYTES)
    except ValueError as error:
        raise BadInput(f"{file}: {error}") from None


def species_named(profile: Profile, name: str) -> str:
    """Returns a species as the profile spells it, or raises BadInput."""
    return one_of("species", name, dict.fromkeys(profile.all_species))


def whom_an_artefact_shows(shows: str | None, source: str | None) -> str | None:
    """Returns the crew member in an ARTEFACT's picture: its source, unless told otherwise."""
    return None if shows and shows.lower() == NOBODY else shows or source
