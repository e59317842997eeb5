"""Simulated people: what a presentation yields, and how it scores against a reference.

Every draw is a hash of the seed and the ATTEMPT's place, so resuming changes no result.
"""

import struct
from collections.abc import Sequence
from difflib import get_close_matches
from hashlib import blake2b
from statistics import NormalDist
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field

from biorig.files.scores.matrix import read_matrix
from biorig.method.profile.fields import NUMBER, Share
from biorig.plugin import WIRING, Cue, FilePath, Offering, Options, Role

DEFAULT_FTA = 0.02
SPREAD = 0.25  # of scores, as a share of the threshold
PERSONAL = 0.25  # the share of a score's variance that is the person's own

ATTACKER = bytes(16)  # a source that is nobody's digest

_NORMAL = NormalDist()
_SAMPLE = struct.Struct(">16s16sd")


def digest(*parts: object) -> bytes:
    return blake2b(repr(parts).encode(), digest_size=16).digest()


def uniform(*parts: object) -> float:
    """Returns a number strictly between 0 and 1, which depends on the parts alone."""
    return (int.from_bytes(digest(*parts)[:6]) + 0.5) / 2**48


class Species(Options):
    accept: Share = 0  # how often it matches the reference of the SUBJECT it is made from
    fta: Share = 0


class PopulationOptions(Options):
    seed: int = 0
    threshold: Annotated[float, NUMBER] = 50  # a score at or above it matches
    fnmr: Share = 0.02
    fmr: Share = 0.0001
    fta: Share | None = None  # DEFAULT_FTA, or none with `scores`
    fte: Share = 0
    species: dict[str, Species] = Field(default_factory=dict)
    # Crew ids and paths stay out of the journal. The scores are frozen by their digest.
    cannot_enrol: Annotated[tuple[str, ...], WIRING] = ()
    scores: Annotated[FilePath | None, WIRING] = None


class SimulatedSample(NamedTuple):
    source: bytes  # whose characteristic it is, or copies
    noise: bytes  # what is particular to this presentation
    likeness: float  # an attack's chance of matching its source; below 0 for a bona fide sample

    def pack(self) -> bytes:
        return _SAMPLE.pack(*self)

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        return cls(*_SAMPLE.unpack(data[: _SAMPLE.size].ljust(_SAMPLE.size, b"\0")))


class Population:
    def __init__(self, options: PopulationOptions) -> None:
        self._options = options
        self._matrix = read_matrix(options.scores) if options.scores else None
        self._ids = {digest(id_): id_ for id_ in self._matrix.rows} if self._matrix else {}
        usual_fta = 0 if self._matrix else DEFAULT_FTA
        self._fta = usual_fta if options.fta is None else options.fta

    def frozen(self) -> dict[str, Any]:
        return {"scores_digest": self._matrix.digest()} if self._matrix else {}

    def check_plan(self, ids: Sequence[str], species: Sequence[str]) -> None:
        options, matrix = self._options, self._matrix
        for id_ in ids:
            if matrix and not (id_ in matrix.rows and id_ in matrix.columns):
                raise ValueError(f"scores: {id_!r} is missing; give it a row and a column")
        if strangers := set(options.cannot_enrol) - set(ids):
            raise ValueError(f"cannot_enrol: {min(strangers)!r} is not in the crew; correct it")
        unlisted = {name.lower(): name for name in species if name not in options.species}
        for name in options.species.keys() - set(species):
            if nearest := get_close_matches(name.lower(), unlisted, cutoff=0.8):
                meant = unlisted[nearest[0]]
                raise ValueError(f"species: no attack is {name!r}; did you mean {meant}?")

    def sample(self, cue: Cue, touch: int) -> SimulatedSample | None:
        """Returns what a presentation yields, or None where the sensor gets nothing of use."""
        options, place = self._options, cue.place
        noise = digest(options.seed, *place_of(cue), touch)
        fta, likeness, source = self._fta, -1.0, digest(place.subject)
        offering = _offering(cue)
        if offering is Offering.NOTHING:
            return None
        if offering is Offering.ATTACKER and cue.kind.takes_attacker:
            source = ATTACKER  # a concealer's own is the SUBJECT's
        if offering is Offering.ARTEFACT and cue.species:
            # An unknown species is a poor attack: it neither fools nor hides.
            poor = Species(accept=float(not cue.kind.wants_reject))
            species = options.species.get(cue.species, poor)
            fta, likeness = species.fta, species.accept
        if place.role is Role.ENROLMENT and self._cannot_enrol(place.subject):
            return None
        if uniform(noise, "fta") < fta:
            return None
        return SimulatedSample(source, noise, likeness)

    def _cannot_enrol(self, subject: str) -> bool:
        options = self._options
        return subject in options.cannot_enrol or uniform(options.seed, subject) < options.fte

    def match(self, probe: SimulatedSample, template: bytes) -> tuple[bool, float]:
        """Compares a probe with the reference that a stored template begins with."""
        return self.compare(probe, SimulatedSample.unpack(template))

    def compare(self, probe: SimulatedSample, reference: SimulatedSample) -> tuple[bool, float]:
        """Returns whether a probe matches a reference, and its score."""
        options = self._options
        presented, enrolled = self._ids.get(probe.source), self._ids.get(reference.source)
        if self._matrix and probe.likeness < 0 and presented and enrolled in self._matrix.columns:
            score = self._matrix.rows[presented][self._matrix.columns[enrolled]]
            return score >= options.threshold, score

        chance = options.fmr
        if probe.source == reference.source:
            chance = probe.likeness if probe.likeness >= 0 else 1 - options.fnmr
        personal = _NORMAL.inv_cdf(uniform(options.seed, probe.source, reference.source))
        passing = _NORMAL.inv_cdf(uniform(probe.noise, reference.source))
        luck = PERSONAL**0.5 * personal + (1 - PERSONAL) ** 0.5 * passing
        # Scores are normal, and centred so that this share of them reaches the threshold.
        margin = luck + _NORMAL.inv_cdf(min(max(chance, 1e-15), 1 - 1e-15))
        return margin >= 0, options.threshold + SPREAD * abs(options.threshold) * margin


def _offering(cue: Cue) -> Offering:
    """Returns the least genuine of what is shown, for a TOE that fuses inside."""
    offered = cue.modalities.values() or [Offering.ARTEFACT]
    order = Offering.ARTEFACT, Offering.ATTACKER, Offering.GENUINE, Offering.NOTHING
    return min(offered, key=order.index)


def place_of(cue: Cue) -> tuple[object, ...]:
    place = cue.place
    return place.test, place.setting, place.subject, str(place.role), place.trial, place.attempt
