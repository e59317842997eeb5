"""Fuses the parts' results into one, by the functions that `biorig scores` uses."""

from collections.abc import Mapping

from biorig.files.fusion import FusionRule
from biorig.method.profile.kinds import Kind
from biorig.plugin import Decision, Enrolled, Identity, Outcome, Part, Pause, Undecided
from biorig.stats.fusion import DecisionFusion, ScoreFusion

Result = Decision | Enrolled | Undecided


def as_part(modality: str, result: Result, kind: Kind) -> Part:
    if not isinstance(result, Decision):
        return Part(modality, Outcome.MATCH if isinstance(result, Enrolled) else Outcome.ERROR)
    own = kind.outcome(result.accepted, result.as_somebody_else)
    return Part(modality, own, result.score, result.quality)


def remarks(results: Mapping[str, Result]) -> list[str]:
    """Returns each part's reason or note, with its modality."""
    said = {
        modality: getattr(result, "reason", None) or getattr(result, "note", None)
        for modality, result in results.items()
    }
    return [f"{modality}: {text}" for modality, text in said.items() if text]


class Rule:
    """Fuses decisions or scores. A part with no Decision, for whatever reason, is missing."""

    def __init__(self, rule: FusionRule) -> None:
        self.given = rule
        self._function = rule.function
        self._order = rule.modalities

    def check_direction(self, modality: str, identity: Identity) -> None:
        """Pauses if a part says that its scores run the other way than its scale."""
        kind = identity.facts.get("score")
        is_known = kind in ("distance", "similarity")
        if is_known and (flaw := self.given.misdirection(modality, kind == "distance")):
            raise Pause(flaw)

    def check_score(self, modality: str, result: Result) -> None:
        is_bare = isinstance(result, Decision) and result.score is None
        if self.given.level == "score" and is_bare and not _stops_an_attack(result):
            raise Pause(
                f"{modality} decided without a score, so its scores cannot be fused; "
                'start a new evaluation with a rule such as "and"'
            )

    def is_accepted_anyway(self, results: Mapping[str, Result], flaggers: bool) -> bool:
        """Returns whether no part still to come could reject. `flaggers`: one flags attacks."""
        function = self._function
        if isinstance(function, DecisionFusion):
            return sum(_accepts(result) for result in results.values()) >= function.need
        is_free = (function.rule, function.missing) == ("max", "skip") and not flaggers
        return is_free and _accepts(self.fuse(results, ()))

    def fuse(self, results: Mapping[str, Result], parts: tuple[Part, ...]) -> Decision | Undecided:
        decided = {m: result for m, result in results.items() if isinstance(result, Decision)}
        absent = [f"{m}: not enrolled or not presented" for m in self._order if m not in results]
        said = remarks(results) + absent
        accepted, score, as_claimed = self._accepts([decided.get(m) for m in self._order])
        if isinstance(self._function, ScoreFusion) and self._function.rule == "quality":
            said += [f"{m}: no quality" for m, each in decided.items() if each.quality is None]
        if accepted is None:
            return Undecided("; ".join(said) or "the scores give no fused one", parts)
        # A flag that did not keep the attack out is no detection by the whole TOE.
        flagged = not accepted and any(each.attack_detected for each in decided.values())
        # An OPERATOR's rulings come back by the SERVER's own id, so it is kept as it is.
        transactions = (each.transaction for each in decided.values() if each.transaction)
        return Decision(
            accepted,
            score,
            attack_detected=flagged,
            as_somebody_else=accepted and not as_claimed,
            note="; ".join(said) or None,
            transaction=next(transactions, None),
            parts=parts,
        )

    def _accepts(self, row: list[Decision | None]) -> tuple[bool | None, float | None, bool]:
        """Returns whether it accepts, its score, and whether it does so as the claimed person."""
        function = self._function
        if isinstance(function, DecisionFusion):
            votes = [d.accepted if d else None for d in row]
            as_claimed = [d.accepted and not d.as_somebody_else if d else None for d in row]
            return function.one(votes), None, bool(function.one(as_claimed))
        if any(map(_stops_an_attack, row)):
            return False, None, False
        score = function.one(
            [d.score if d else None for d in row], [d.quality if d else None for d in row]
        )
        is_another = any(d and d.accepted and d.as_somebody_else for d in row)
        return None if score is None else score >= self.given.threshold, score, not is_another


def _accepts(result: Result) -> bool:
    return isinstance(result, Decision) and bool(result.accepted)


def _stops_an_attack(result: Result | None) -> bool:
    return isinstance(result, Decision) and result.attack_detected and not result.accepted
