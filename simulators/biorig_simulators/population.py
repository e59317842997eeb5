"""Simulated people: what a presentation yields, and how it scores against a reference.

Every draw is a hash of the seed and the ATTEMPT's place, so resuming changes no result.
"""

import math
import struct
from collections.abc import Sequence
from difflib import get_close_matches
from hashlib import blake2b
from statistics import NormalDist
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field

from biorig.files.scores.matrix import read_matrix
from biorig.method.profile.fields import NUMBER, Count, Name, Share, suggestion
from biorig.plugin import WIRING, Cue, FilePath, Offering, Options, Role

DEFAULT_FTA = 0.02
SPREAD = 0.25  # of scores, as a share of the threshold
PERSONAL = 0.25  # the share of a score's variance that is the person's own

STEEPNESS = 0.4  # of a PAD score's rise from 0 to twice the threshold

ATTACKER = bytes(16)  # a source that is nobody's digest

_NORMAL = NormalDist()
_SAMPLE = struct.Struct(">16s16sd")


def digest(*parts: object) -> bytes:
    return blake2b(repr(parts).encode(), digest_size=16).digest()


def uniform(*parts: object) -> float:
    """Returns a number strictly between 0 and 1, which depends on the parts alone."""
    return (int.from_bytes(digest(*parts)[:6]) + 0.5) / 2**48


class Species(Options):
    accept: Share = 0  # how often it passes for the SUBJECT that it is made from
    fta: Share = 0


class OneAttack(Options):
    species: Name
    subject: Name
    trial: Count = 1


class PopulationOptions(Options):
    seed: int = 0
    threshold: Annotated[float, NUMBER] = 50  # a score at or above it matches
    fnmr: Share = 0.02
    fmr: Share = 0.0001
    fta: Share | None = None  # DEFAULT_FTA, or none with `scores`
    fte: Share = 0
    species: dict[str, Species] = Field(default_factory=dict)
    other_species: Species | None = None  # for those that are not listed
    # Crew ids and paths stay out of the journal. The scores are frozen by their digest.
    cannot_enrol: Annotated[tuple[str, ...], WIRING] = ()
    accepts_once: Annotated[OneAttack | None, WIRING] = None  # whatever its species' rates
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
        if (once := options.accepts_once) and once.subject not in ids:
            raise ValueError(f"accepts_once: {once.subject!r} is not in the crew; correct it")
        if once and once.species not in species:
            cure = suggestion(once.species, species)
            raise ValueError(f"accepts_once: no attack is {once.species!r}; {cure}")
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
            species = self._species(cue, cue.species)
            fta, likeness = species.fta, species.accept
        if place.role is Role.ENROLMENT and self._cannot_enrol(place.subject):
            return None
        if uniform(noise, "fta") < fta:
            return None
        return SimulatedSample(source, noise, likeness)

    def _species(self, cue: Cue, name: str) -> Species:
        options, place = self._options, cue.place
        once = options.accepts_once if place.role is Role.TRIAL else None
        if once and (once.species, once.subject, once.trial) == (name, place.subject, place.trial):
            return Species(accept=1)
        # An unknown species is a poor attack: it neither fools nor hides.
        usual = options.other_species or Species(accept=float(not cue.kind.wants_reject))
        return options.species.get(name, usual)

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
        margin = _margin(PERSONAL**0.5 * personal + (1 - PERSONAL) ** 0.5 * passing, chance)
        return margin >= 0, options.threshold + SPREAD * abs(options.threshold) * margin

    def detect(self, probe: SimulatedSample) -> tuple[bool, float]:
        """Returns whether a probe passes for bona fide, and a score up to twice the threshold."""
        options = self._options
        chance = probe.likeness if probe.likeness >= 0 else 1 - options.fnmr
        margin = _margin(_NORMAL.inv_cdf(uniform(probe.noise, "live")), chance)
        score = options.threshold + abs(options.threshold) * math.tanh(STEEPNESS * margin / 2)
        return margin >= 0, score


def _margin(luck: float, chance: float) -> float:
    """Shifts a standard normal draw so that it is 0 or more with that chance."""
    return luck + _NORMAL.inv_cdf(min(max(chance, 1e-15), 1 - 1e-15))


def _offering(cue: Cue) -> Offering:
    """Returns the least genuine of what is shown, for a TOE that fuses inside."""
    offered = cue.modalities.values() or [Offering.ARTEFACT]
    order = Offering.ARTEFACT, Offering.ATTACKER, Offering.GENUINE, Offering.NOTHING
    return min(offered, key=order.index)


def place_of(cue: Cue) -> tuple[object, ...]:
    place = cue.place
    return place.test, place.setting, place.subject, str(place.role), place.trial, place.attempt
