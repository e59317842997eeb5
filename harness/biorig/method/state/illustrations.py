"""The lab's pictures of the TOE, the bench and the species, and how each species was made."""

from collections.abc import Iterable

from biorig.errors import NotAllowed
from biorig.method.events import PictureAdded, SpeciesDescribed


class Illustrations:
    """What the lab has now. None of it bears on a verdict."""

    def __init__(self) -> None:
        self.pictures: dict[int, PictureAdded] = {}  # by seq, in the order of printing
        self.history: dict[int, PictureAdded] = {}  # with those that are gone
        self.species: dict[str, tuple[int, SpeciesDescribed]] = {}  # with their seqs
        # What the evaluation file gave last. It is followed only where it changes, so that it
        # undoes nothing that was done by hand.
        self.listed_species: dict[str, SpeciesDescribed] = {}
        self.dismissed: set[str] = set()  # the `listing` of pictures that were removed by hand

    def add(self, seq: int, picture: PictureAdded) -> None:
        """Adds a picture at the end, or in the place of the one that it replaces."""
        order = [*self.pictures.items()]
        at = len(order)
        if picture.replaces is not None:
            self.remove(picture.replaces, by_hand=not picture.listing)
            at = [each for each, _ in order].index(picture.replaces)
        order[at : at + 1] = [(seq, picture)]
        self.pictures, self.history[seq] = dict(order), picture

    def remove(self, seq: int, by_hand: bool) -> None:
        NotAllowed.unless(seq in self.pictures, "there is no such picture")
        if (listing := self.pictures.pop(seq).listing) and by_hand:
            self.dismissed.add(listing)

    def describe(self, seq: int, described: SpeciesDescribed) -> None:
        self.species[described.species] = seq, described
        if described.listed:
            self.listed_species[described.species] = described

    def people_found_in(self, seqs: Iterable[int]) -> set[str]:
        """Returns whom the pictures that have since taken the place of those were said to show."""
        line = set(seqs)
        for seq, each in self.history.items():
            if each.replaces in line:
                line.add(seq)
        return {person for seq in line if (person := self.history[seq].person)}

    def forget(self, person: str) -> None:
        """Drops the pictures that show that person."""
        self.pictures = {seq: each for seq, each in self.pictures.items() if each.person != person}
