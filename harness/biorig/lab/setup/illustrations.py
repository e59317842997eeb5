"""The pictures and species that a lab's files list: checking them, and following their changes."""

import hmac
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from biorig.errors import BadInput, NeedsEvaluator, NotAllowed
from biorig.files.evaluation import EvaluationFile
from biorig.files.illustrations import PictureTable, SpeciesTable
from biorig.files.tables import ArtefactRow, CrewRow
from biorig.lab.core import illustrations
from biorig.lab.core.artefacts import labelled
from biorig.lab.core.illustrations import (
    Motif,
    NewPicture,
    picture_file,
    species_named,
    whom_an_artefact_shows,
)
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.pseudonyms import Pseudonyms, one_of
from biorig.method.events import Actor, Depicted, SpeciesDescribed
from biorig.method.framing import WHOLE
from biorig.method.profile.fields import repeated
from biorig.method.profile.profile import Profile
from biorig.method.state.illustrations import Illustrations
from biorig.method.vocabulary import Staff
from biorig.plugin import Sample
from biorig.runner.recorder import now
from biorig.store.vault import read_keys


class _Entry(NamedTuple):
    motif: Motif  # with an ARTEFACT's label, until the register gives its id
    table: PictureTable


class _Wanted(NamedTuple):
    entry: _Entry
    person: str | None
    source: str  # the digest of its file


class Listed:
    """What a lab's files list. Making one checks all but the pictures' files."""

    def __init__(
        self,
        path: Path,
        file: EvaluationFile,
        profile: Profile,
        crew: list[CrewRow],
        artefacts: Sequence[ArtefactRow],
    ) -> None:
        self._path = path
        self._images: dict[tuple[Depicted, PictureTable], Sample] = {}
        with self._within("species"):
            names = [species_named(profile, name) for name in file.species]
            if twice := repeated(names):
                raise BadInput(f"{twice} is given twice, in different case; keep one")
        self._species = dict(zip(names, file.species.values(), strict=True))
        self._entries = [_Entry(Motif(table.of), table) for table in file.picture]
        for name, species in self._species.items():
            self._entries += [_Entry(Motif("species", name), table) for table in species.pictures]
        self._entries += _of_artefacts(Path(file.artefacts or "").parent, artefacts)
        with self._within("picture"):
            illustrations.refuse_too_many([entry.motif for entry in self._entries])
        people = {name: None for row in crew for name in (row.id, row.person)}
        for _, table in self._entries:
            with self._within(f"picture {table.file!r}"):
                _ = table.framing
                if table.shows:
                    one_of("crew member", table.shows, people)

    def decode(self) -> None:
        """Raises BadInput unless every picture is whole. `follow` decodes only what has changed."""
        for entry in self._entries:
            self._image(entry)

    def _image(self, entry: _Entry) -> Sample:
        key = of, table = entry.motif.of, entry.table
        if key not in self._images:
            file = self._path.parent / table.file
            self._images[key] = illustrations.image_in(file, table.framing, of)
        return self._images[key]

    def follow(self, loaded: Loaded, by: Actor) -> list[str]:
        """Stages what has changed in the file since it was last followed. Returns it in words."""
        return [*self._follow_species(loaded, by), *self._follow_pictures(loaded, by)]

    def _follow_species(self, loaded: Loaded, by: Actor) -> Iterator[str]:
        before = loaded.evaluation.illustrations.listed_species
        for name, table in (dict.fromkeys(before, SpeciesTable()) | self._species).items():
            nothing = SpeciesDescribed(now(), by, name, listed=True)
            event = replace(nothing, made=table.made, cost=table.cost, time=table.time)
            if event != replace(before.get(name, nothing), at=event.at, by=by):
                loaded.recorder.note(event)
                yield f"the description of species {name}"

    def _follow_pictures(self, loaded: Loaded, by: Actor) -> Iterator[str]:
        state = loaded.evaluation.illustrations
        wanted = dict(self._listings(loaded))
        had = {each.listing for each in state.pictures.values()} | state.dismissed
        new = {listing: each for listing, each in wanted.items() if listing not in had}
        gone = [seq for seq, e in state.pictures.items() if e.listing and e.listing not in wanted]
        for each in new.values():
            with self._within(f"picture {each.entry.table.file!r}"):
                _refuse_to_uncover(state, each, gone, by)
        places = _places(state, new, gone)
        for seq in gone:  # first, to make room
            if seq not in places.values():
                illustrations.remove(loaded, by, seq, unlisted=True)
                yield f"picture {seq} was removed"
        for listing, (entry, person, source) in new.items():
            image, table = self._image(entry), entry.table
            picture = NewPicture(image, entry.motif, table.caption, person, (table.framing,))
            seq = illustrations.add(loaded, by, picture, places.get(listing), listing, source)
            yield f"picture {seq}, from {table.file}"

    def _listings(self, loaded: Loaded) -> Iterator[tuple[str, _Wanted]]:
        """Yields each entry by its digest. It leaves out one whose person does not consent."""
        journal, roster = loaded.journal, loaded.evaluation.roster
        crew = Pseudonyms(loaded.evaluation, loaded.who)  # with any who have just been recruited
        registered = labelled(loaded.evaluation, loaded.who)
        for motif, table in self._entries:
            person, key = None, b""
            if motif.artefact:
                if not (artefact := registered.get(motif.artefact.casefold())):
                    continue  # an aborted evaluation registers no more
                motif = motif._replace(artefact=artefact.id)
            if table.shows:
                with self._within(f"picture {table.file!r}"):
                    person = crew.person(table.shows)
                if not roster.consents(roster.subjects[person][0]):
                    continue
                # So that after an erasure, the digest confirms no name in a caption.
                if not (key := read_keys(journal.store, journal.key, [person]).get(person, b"")):
                    if motif.artefact:  # it comes with its source, so the next `run` takes it
                        continue
                    cure = "record them first, and list their picture afterwards"
                    raise BadInput(f"{self._path}: {table.shows!r} is new to the crew; {cure}")
            said = json.encode(
                (motif.of, motif.artefact or motif.species, table.caption, table.framing)
            )
            with picture_file(self._path.parent / table.file) as data:
                listing = hmac.digest(key, said + data, "sha256").hex()
            yield listing, _Wanted(_Entry(motif, table), person, sha256(data).hexdigest())

    @contextmanager
    def _within(self, place: str) -> Iterator[None]:
        try:
            yield
        except BadInput as error:
            raise type(error)(f"{self._path}: {place}: {error}") from None


def _of_artefacts(folder: Path, rows: Sequence[ArtefactRow]) -> Iterator[_Entry]:
    """Yields the pictures of a register that lies in that folder, beside the evaluation file."""
    for row in rows:
        if table := row.picture:
            shows = whom_an_artefact_shows(table.shows, row.source)
            table = table.model_copy(update={"file": str(folder / table.file), "shows": shows})
            yield _Entry(Motif("artefact", row.species, row.id), table)


def _places(state: Illustrations, new: dict[str, _Wanted], gone: list[int]) -> dict[str, int]:
    """Returns the picture that each changed entry replaces: of its file, or else of its thing."""
    pairs = [(key, each, seq, state.pictures[seq]) for key, each in new.items() for seq in gone]
    of_file = [(key, seq) for key, each, seq, old in pairs if each.source == old.source]
    of_thing = [(key, seq) for key, e, seq, old in pairs if e.entry.motif == Motif.of_picture(old)]
    places: dict[str, int] = {}
    for key, seq in of_file + of_thing:
        if seq not in places.values():
            places.setdefault(key, seq)
    return places


def _refuse_to_uncover(state: Illustrations, new: _Wanted, gone: list[int], by: Actor) -> None:
    """Raises NotAllowed if an entry would undo what was done to an earlier picture of its file."""
    earlier = {seq: each for seq, each in state.history.items() if each.source == new.source}
    if not earlier:
        return
    cure = "take the entry out, and add or replace the picture by hand"
    if not (before := [each for seq, each in earlier.items() if seq in gone]):
        NotAllowed.unless(
            not any(each.listing in state.dismissed for each in earlier.values()),
            f"it was changed or removed by hand, and its file would undo that; {cure}",
        )
        before = [earlier[max(earlier)]]
    framing = new.entry.table.framing
    before = [old for old in before if framing.hides_as_much_as(*old.framings or [WHOLE])]
    NotAllowed.unless(bool(before), f"it would uncover what was masked or cropped; {cure}")
    if not any(old.person in (None, new.person) for old in before):
        NotAllowed.unless(bool(new.person), "it shows a crew member; say whom, or take it out")
        NeedsEvaluator.unless(
            by.role is Staff.EVALUATOR, "only an evaluator may change whom it shows"
        )
