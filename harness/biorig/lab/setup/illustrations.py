"""The pictures and species of an evaluation file: checking them, and following their changes."""

import hmac
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from biorig.errors import BadInput
from biorig.files.evaluation import EvaluationFile
from biorig.files.formats.image import size_of
from biorig.files.illustrations import PictureTable, SpeciesTable
from biorig.files.tables import CrewRow
from biorig.lab.core import illustrations
from biorig.lab.core.illustrations import NewPicture, picture_file, species_named
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.pseudonyms import one_of
from biorig.method.events import Actor, Depicted, SpeciesDescribed
from biorig.method.profile.fields import repeated
from biorig.method.profile.profile import Profile
from biorig.runner.recorder import now
from biorig.store.vault import read_keys


class _Entry(NamedTuple):
    of: Depicted
    species: str | None
    table: PictureTable


class Listed:
    """What an evaluation file lists. Making one checks all but the pictures' pixels."""

    def __init__(
        self, path: Path, file: EvaluationFile, profile: Profile, crew: list[CrewRow]
    ) -> None:
        self._path = path
        with self._within("species"):
            names = [species_named(profile, name) for name in file.species]
            if twice := repeated(names):
                raise BadInput(f"{twice} is given twice, in different case; keep one")
        self._species = dict(zip(names, file.species.values(), strict=True))
        self._entries = [_Entry(table.of, None, table) for table in file.picture]
        for name, species in self._species.items():
            self._entries += [_Entry("species", name, table) for table in species.pictures]
        with self._within("picture"):
            illustrations.refuse_too_many([entry[:2] for entry in self._entries])
        people = {name: None for row in crew for name in (row.id, row.person)}
        for _, _, table in self._entries:
            with self._within(f"picture {table.file!r}"):
                _ = table.framing
                if table.shows:
                    one_of("crew member", table.shows, people)
            with picture_file(path.parent / table.file) as data:
                size_of(data)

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
        gone = {
            seq: (each.of, each.species)
            for seq, each in state.pictures.items()
            if each.listing and each.listing not in wanted
        }
        # A changed entry keeps its place. The rest go first, to make room.
        places: dict[str, int] = {}
        for seq, depicted in gone.items():
            heirs = (key for key, (e, _) in new.items() if e[:2] == depicted and key not in places)
            if heir := next(heirs, None):
                places[heir] = seq
            else:
                illustrations.remove(loaded, by, seq, unlisted=True)
                yield f"picture {seq} was removed"
        for listing, ((of, species, table), person) in new.items():
            image = illustrations.image_in(self._path.parent / table.file, table.framing)
            picture = NewPicture(image, of, species, table.caption, person, (table.framing,))
            seq = illustrations.add(loaded, by, picture, places.get(listing), listing)
            yield f"picture {seq}, from {table.file}"

    def _listings(self, loaded: Loaded) -> Iterator[tuple[str, tuple[_Entry, str | None]]]:
        """Yields each entry by its digest, with whom it shows. It leaves out who lacks consent."""
        journal, roster = loaded.journal, loaded.evaluation.roster
        for entry in self._entries:
            table, person, key = entry.table, None, b""
            if table.shows:
                with self._within(f"picture {table.file!r}"):
                    person = loaded.pseudonyms.person(table.shows)
                if not roster.consents(roster.subjects[person][0]):
                    continue
                # So that after an erasure, the digest confirms nobody's photograph.
                if not (key := read_keys(journal.store, journal.key, [person]).get(person, b"")):
                    cure = "record them first, and list their picture afterwards"
                    raise BadInput(f"{self._path}: {table.shows!r} is new to the crew; {cure}")
            said = json.encode((entry.of, entry.species, table.caption, table.framing))
            with picture_file(self._path.parent / table.file) as data:
                listing = hmac.digest(key, said + data, "sha256").hex()
            yield listing, (entry, person)

    @contextmanager
    def _within(self, place: str) -> Iterator[None]:
        try:
            yield
        except BadInput as error:
            raise BadInput(f"{self._path}: {place}: {error}") from None
