"""The product that a quote supposes: its true rates, and how much people differ."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from biorig.errors import BadInput
from biorig.method.profile.fields import suggestion
from biorig.method.profile.profile import Profile
from biorig.method.state.counts import COUNTED_AS
from biorig.method.vocabulary import Metric

MAX_FTE = 0.9
MAX_CORRELATION = 0.9
MAX_SPREAD = 2

MEANINGS = {
    Metric.FRR: "Mated TRIALs that end in NON_MATCH or ERROR",
    Metric.FAR: "Non-mated TRIALs that end in MATCH",
    Metric.IAPAR: "Impostor TRIALs that end in MATCH",
    Metric.FTE: "SUBJECTs who cannot enrol",
    Metric.FTA: "Bona fide ATTEMPTs with no decision",
    Metric.FNMR: "Mated decisions that are NON_MATCH",
    Metric.FMR: "Non-mated decisions that are MATCH",
    Metric.BPCER: "Bona fide decisions that flag an attack",
    Metric.BPNRR: "Bona fide ATTEMPTs with no response, which is the FTA too",
    Metric.APCER: "Decisions on attacks that flag none",
    Metric.APNRR: "Attack ATTEMPTs with no decision",
    Metric.EER: "The equal error rate of a corpus",
    Metric.FNIR: "Searches of a corpus that miss their mate",
    Metric.FPIR: "Searches without a mate that find somebody",
}
# A rate of TRIALs, and the rate of ATTEMPTs that it follows from.
OF_ATTEMPTS = {Metric.FRR: Metric.FNMR, Metric.FAR: Metric.FMR}

Rates = Mapping[Metric, float]


@dataclass(frozen=True)
class People:
    """How much people differ. With both at 0, errors are independent."""

    correlation: float = 0  # between two mated or attack TRIALs of one person
    spread: float = 0  # the standard deviation of a person's factor on false matches, of mean 1

    def __post_init__(self) -> None:
        for name, most in (("correlation", MAX_CORRELATION), ("spread", MAX_SPREAD)):
            if not 0 <= getattr(self, name) <= most:
                raise BadInput(f"give a number from 0 to {most}", field=name)
            # Anything less changes no figure, and its reciprocal can overflow.
            object.__setattr__(self, name, round(getattr(self, name), 6))


class TrueRates:
    """A product's rates: everywhere, as "iapar", or in a TEST or SETTING, as "iapar:gelatin"."""

    def __init__(self, given: Mapping[str, float | str], profile: Profile) -> None:
        places = [name for t in profile.technology_test for name in (t.id, *(t.species or ()))]
        for test in profile.test:
            places += test.id, *(setting.id for setting in test.planned_settings)
        self._of_place: dict[str, dict[Metric, float]] = {}
        self.given: dict[str, float] = {}
        for name, rate in given.items():
            word, _, place = map(str.strip, name.partition(":"))
            metric, share = _metric(word), _share(name, rate)
            if place and place not in places:
                raise refusal(name, f"{place!r} is no TEST or SETTING; {suggestion(place, places)}")
            if metric is Metric.FTE and (place or share > MAX_FTE):
                raise refusal(name, f"give one FTE for all TESTs, of up to {MAX_FTE:.0%}")
            self.given[f"{metric}:{place}" if place else str(metric)] = share
            if metric is Metric.BPNRR:  # they count the same ATTEMPTs
                metric = Metric.FTA
            if self._of_place.setdefault(place, {}).setdefault(metric, share) != share:
                raise refusal(name, f"this contradicts the other figure for {metric}; keep one")

    def at(self, *places: str) -> Rates:
        """Returns those that are given for a TEST and its SETTING. The narrowest place counts."""
        found: dict[Metric, float] = {}
        for own in (self._of_place.get(place, {}) for place in ("", *places)):
            for alike in OF_ATTEMPTS.items():
                if own.keys() & alike:
                    found = {metric: found[metric] for metric in found if metric not in alike}
            found |= own
        return found


def refusal(name: str, words: str) -> BadInput:
    return BadInput(words, field=f"true > {name}")


def _metric(word: str) -> Metric:
    name = word.lower()
    if name in COUNTED_AS:
        other = Metric.FRR if name == Metric.RIAPAR else Metric.FTE
        raise refusal(word, f"it follows from {COUNTED_AS[Metric(name)]} and {other}; give those")
    if name not in {*Metric}:
        raise refusal(word, f"there is no such rate; {suggestion(name, MEANINGS)}")
    return Metric(name)


def _share(name: str, rate: float | str) -> float:
    found = re.fullmatch(r"(\d*\.?\d+(?:e-\d{1,3})?) *(%?)", str(rate).strip().lower())
    if found and (share := Decimal(found[1]) / (100 if found[2] else 1)) <= 1:
        return float(share)
    raise refusal(name, f"{str(rate)!r} is no rate from 0 to 1; write 2% as 0.02, or as 2%")
