"""The headers and words of a table that tests attack detection. Elsewhere they mean nothing."""

from collections import Counter

from biorig.files.attempts.layout import Column
from biorig.files.attempts.words import ATTACK_DETECTED, NO, YES, plain
from biorig.method.profile.profile import Profile
from biorig.method.vocabulary import Outcome

ANY_ATTACK = "any attack"  # a meaning of `test`, where a row's species must say which

_BONA_FIDE = ("bonafide", "live", "real", "genuine")
_ATTACK = ("attack", "spoof", "fake", "presentationattack")
_TAKEN_FOR_BONA_FIDE = (*_BONA_FIDE, "realface", "takenforbonafide")
_TAKEN_FOR_AN_ATTACK = (*_ATTACK, "notlive", "spoofface", "spoofdetected", "takenforanattack")
_UNANSWERED = ("noresponse", "nonresponse", "noanswer", "nodecision", "noresult", "noface")
_NO_SPECIES = ("none", "na", "n/a", "-", "\N{EN DASH}")

_HEADERS = {
    Column.TEST: "label groundtruth truth presentationtype",
    Column.SETTING: "pai attacktype spooftype",
    Column.ARTEFACT: "instrument",
}
_OF_DETECTORS = {
    Column.OUTCOME: "response prediction predicted livenessresult padresult livenessdecision",
    Column.SCORE: "livenessscore padscore",
}


class Liveness:
    """What a profile lets a lab's table say. All of it is empty for one that is not about PAD."""

    def __init__(self, profile: Profile) -> None:
        self.bona_fide = [
            test
            for test in profile.test
            if profile.interleaved_in(test.id)
            or not (test.kind.is_attack or test.kind.needs_reference)
        ]
        self._attacks = profile.attacks
        self._only_detects = not any(test.kind.needs_reference for test in profile.test)
        self._applies = bool(self.bona_fide) or self._only_detects

    @property
    def headers(self) -> dict[str, Column]:
        names = (_HEADERS if self._applies else {}) | (_OF_DETECTORS if self._only_detects else {})
        return {name: column for column, all_ in names.items() for name in all_.split()}

    @property
    def outcomes(self) -> dict[str, str]:
        """Where the TOE compares too, "live" does not say whether it matched."""
        if not self._applies:
            return {}
        found: dict[str, str] = dict.fromkeys(_UNANSWERED, Outcome.ERROR)
        if not self._only_detects:
            return found | dict.fromkeys(_TAKEN_FOR_AN_ATTACK, ATTACK_DETECTED)
        found |= dict.fromkeys(_TAKEN_FOR_BONA_FIDE, Outcome.MATCH)
        return found | dict.fromkeys(_TAKEN_FOR_AN_ATTACK, Outcome.NON_MATCH)

    @property
    def flags(self) -> dict[str, str]:
        """The words of a column that says whether an attack was detected."""
        found = dict.fromkeys(_TAKEN_FOR_BONA_FIDE, NO) | dict.fromkeys(_TAKEN_FOR_AN_ATTACK, YES)
        return found if self._applies else {}

    @property
    def tests(self) -> dict[str, str]:
        found: dict[str, str] = {}
        if len(self.bona_fide) == 1:
            found |= dict.fromkeys(_BONA_FIDE, self.bona_fide[0].id)
        if self._applies and self._attacks:
            found |= dict.fromkeys(
                _ATTACK, ANY_ATTACK if self._attacks[1:] else self._attacks[0].id
            )
        return found

    @property
    def settings(self) -> dict[str, str]:
        """The SETTING of each species that has only one, and that of the rows with no species."""
        planned = [each for test in self._attacks for each in test.planned_settings]
        species = [plain(each.species_name or "") for each in planned if self._applies]
        times = Counter(species)
        found = {n: each.id for n, each in zip(species, planned, strict=False) if times[n] == 1}
        own = [each.id for test in self.bona_fide for each in test.planned_settings]
        return (dict.fromkeys((*_BONA_FIDE, *_NO_SPECIES), own[0]) if len(own) == 1 else {}) | found
