"""Adding, replacing and removing the lab's pictures, and describing a species.

None bears on a result, so they need no reason, and are taken after an evaluation has ended too.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from biorig.errors import Argument, BadInput, NotAllowed, Outdated, concerning
from biorig.files.evaluation import validate_fields
from biorig.files.illustrations import PictureTable, SpeciesTable
from biorig.lab.change.submit import Change
from biorig.lab.core import illustrations
from biorig.lab.core.artefacts import artefact_named, source_of
from biorig.lab.core.illustrations import Motif, NewPicture, species_named, whom_an_artefact_shows
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.reasons import Why
from biorig.method.events import Actor, Depicted, SpeciesDescribed
from biorig.method.framing import Area, Framing
from biorig.method.status import is_same_name
from biorig.method.vocabulary import Staff
from biorig.plugin import Sample
from biorig.runner.recorder import now
from biorig.store.journal.illustrations import read_captions

_SCENES: dict[str, Depicted] = {"toe": "toe", "bench": "bench"}


@dataclass(frozen=True)
class AddPicture(Change[int]):
    """Adds a picture `of` the "toe" or the "bench", of a `species` or of an `artefact`.

    `shows` names the crew member whom it shows: for an ARTEFACT its source, unless it is given as
    another or as "nobody". Only what the crop and the masks leave is kept. It returns its seq.
    """

    file: str | Path
    of: str | None = None
    species: str | None = None
    caption: str = ""
    shows: str | None = None
    crop: Area | None = None
    masks: Sequence[Area] = ()
    artefact: str | None = None

    def stage(self, loaded: Loaded, why: Why) -> int:
        by, framing = _staff(why), Framing.checked(self.crop, self.masks)
        motif, shows = self._motif(loaded), self.shows
        if motif.artefact:
            shows = whom_an_artefact_shows(shows, source_of(loaded, motif.artefact))
        caption, person = _caption(self.caption), _person(loaded, shows)
        new = NewPicture(_image(self.file, framing, motif.of), motif, caption, person, (framing,))
        return illustrations.add(loaded, by, new)

    def _motif(self, loaded: Loaded) -> Motif:
        if self.artefact is not None:
            if self.species is None and self.of in (None, "artefact"):
                with concerning("artefact"):
                    found = artefact_named(loaded, self.artefact)
                return Motif("artefact", found.species, found.id)
        elif self.species is not None:
            if self.of in (None, "species"):
                with concerning("species"):
                    return Motif("species", species_named(loaded.evaluation.profile, self.species))
        elif scene := _SCENES.get((self.of or "").lower()):
            return Motif(scene)
        others = Argument("species"), " or ", Argument("artefact")
        raise BadInput("give toe or bench; or in its place, ", *others, field="of")


@dataclass(frozen=True)
class ReplacePicture(Change[int]):
    """Puts another picture in the place of the one with that seq, and returns the new seq.

    What is left out stays as it is. So with no `file`, the kept picture is cropped and masked.
    """

    seq: int
    file: str | Path | None = None
    caption: str | None = None
    shows: str | None = None
    crop: Area | None = None
    masks: Sequence[Area] = ()

    def stage(self, loaded: Loaded, why: Why) -> int:
        by, framing = _staff(why), Framing.checked(self.crop, self.masks)
        old = illustrations.picture_at(loaded, self.seq)
        if not framing and self.file is self.caption is self.shows is None:
            raise BadInput("nothing would change; give a picture, a caption, a crop or a mask")
        person = _person(loaded, self.shows) or old.person
        if old.person and person != old.person:  # which takes it out of that person's erasure
            why.require_evaluator()
        if self.caption is None:
            caption = read_captions(loaded.journal, {self.seq: old})[self.seq]
        else:
            caption = _caption(self.caption)
        if self.file is None:
            image, earlier = illustrations.image_at(loaded, self.seq, framing), old.framings
        else:
            image, earlier = _image(self.file, framing, old.of), ()
        new = NewPicture(image, Motif.of_picture(old), caption, person, (*earlier, framing))
        return illustrations.add(loaded, by, new, replaces=self.seq)


@dataclass(frozen=True)
class RemovePicture(Change[None]):
    """Deletes the picture with that seq. A report that was issued keeps it."""

    seq: int

    def stage(self, loaded: Loaded, why: Why) -> None:
        illustrations.remove(loaded, _staff(why), self.seq)


@dataclass(frozen=True)
class DescribeSpecies(Change[None]):
    """Says how a species was made, its cost and its time. None keeps a text, and "" clears it."""

    species: str
    made: str | None = None
    cost: str | None = None
    time: str | None = None

    def stage(self, loaded: Loaded, why: Why) -> None:
        by, evaluation = _staff(why), loaded.evaluation
        with concerning("species"):
            name = species_named(evaluation.profile, self.species)
        given = {"made": self.made, "cost": self.cost, "time": self.time}
        if all(text is None for text in given.values()):
            keys = Argument("made"), ", ", Argument("cost"), " or ", Argument("time")
            raise BadInput("give ", *keys)
        nothing = 0, SpeciesDescribed(now(), by, name)
        seq, was = evaluation.illustrations.species.get(name, nothing)
        if why.seen is not None and seq > why.seen and not is_same_name(was.by.name, by.name):
            raise Outdated("a colleague has described that species meanwhile")
        said = {key: getattr(was, key) if text is None else text for key, text in given.items()}
        table = validate_fields(SpeciesTable, said)
        loaded.recorder.note(SpeciesDescribed(now(), by, name, table.made, table.cost, table.time))


def _staff(why: Why) -> Actor:
    NotAllowed.unless(
        why.actor.role is not Staff.OPERATOR, "an OPERATOR only rules on transactions"
    )
    return why.actor


def _image(file: str | Path, framing: Framing, of: Depicted) -> Sample:
    path = file if isinstance(file, Path) else Path(file)  # it may be an upload
    return illustrations.image_in(path, framing, of)


def _person(loaded: Loaded, name: str | None) -> str | None:
    if name is None:
        return None
    with concerning("shows"):
        person, roster = loaded.pseudonyms.person(name), loaded.evaluation.roster
        NotAllowed.unless(roster.consents(roster.subjects[person][0]), f"{name} does not consent")
    return person


def _caption(text: str) -> str:
    return validate_fields(PictureTable, {"file": "", "caption": text}).caption
