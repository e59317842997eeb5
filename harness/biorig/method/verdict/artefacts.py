"""Each ARTEFACT with its use, and its cost against the TESTs' limits. It decides no verdict."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from biorig.method.cost import Cost, Standing, standing
from biorig.method.events import Artefact
from biorig.method.profile.profile import Profile
from biorig.method.state.artefacts import Use
from biorig.method.state.evaluation import EvaluationState
from biorig.method.status import CostCheck

MAX_NAMED = 5

_REMARKS = {
    Standing.NO_COST: "no cost is recorded, against a limit of {}",
    Standing.NOT_COMPARABLE: "not comparable with the limit of {}",
    Standing.ABOVE: "above the limit of {}",
}


@dataclass(frozen=True)
class ArtefactUse:
    """One ARTEFACT of the register. Its counts are of the TOE's own answers, before any ruling."""

    id: str
    species: str
    source: str | None
    made: date | None
    attempts: int
    matches: int
    successes: int = 0
    method: str = ""  # how it was made
    cost: Cost | None = None
    limit: Cost | None = None  # of several TESTs', that against which it stands worst
    standing: Standing | None = None
    earlier_costs: list[Cost | None] = field(default_factory=list)  # replaced after its use
    is_latecomer: bool = False  # it took TRIALs from one that had got through

    @property
    def remarks(self) -> list[str]:
        """What a reader must know of it, in words."""
        said = [_REMARKS[self.standing].format(self.limit)] if self.standing in _REMARKS else []
        if stated := [str(cost) for cost in self.earlier_costs if cost]:
            said.append(f"cost changed after use, from {', then '.join(stated)}")
        elif self.earlier_costs:
            said.append("cost entered after use")
        return said + ["registered after another had got through"] * self.is_latecomer


def artefact_uses(evaluation: EvaluationState) -> list[ArtefactUse]:
    """Returns the register, in its own order."""
    register, found = evaluation.register, []
    limits = [(limit, species) for _, limit, species in _limits(evaluation.profile)]
    for each in register.artefacts.values():
        use, cost = register.uses.get(each.id, Use()), each.cost
        own = {standing(cost, limit): limit for limit, species in limits if each.species in species}
        worst = max(own, key=list(Standing).index, default=None)
        limit = own[worst] if worst else None
        if cost and limit and not cost.currency:
            cost = Cost(cost.amount, limit.currency)
        found.append(
            ArtefactUse(
                *(each.id, each.species, each.source, each.made),
                *(use.attempts, use.matches, use.successes),
                method=each.method,
                cost=cost,
                limit=limit,
                standing=worst,
                earlier_costs=[*register.earlier_costs.get(each.id, ())],
                is_latecomer=each.id in register.latecomers,
            )
        )
    return found


def cost_checks(evaluation: EvaluationState) -> Iterator[CostCheck]:
    """Yields how the register stands to each TEST that limits a cost."""
    register = evaluation.register
    for test, limit, species in _limits(evaluation.profile):
        own = [each for each in register.artefacts.values() if each.species in species]
        counts = Counter(standing(each.cost, limit) for each in own)
        yield CostCheck(
            test=test,
            limit=str(limit),
            artefacts=len(own),
            above=counts[Standing.ABOVE],
            not_comparable=counts[Standing.NOT_COMPARABLE],
            no_cost=counts[Standing.NO_COST],
            changed=sum(any(register.earlier_costs.get(each.id, ())) for each in own),
        )


def cost_cautions(profile: Profile, artefacts: Sequence[Artefact] | None) -> Iterator[str]:
    """Yields sentences that name those which are not within a limit. None is no register."""
    for test, limit, species in _limits(profile):
        if artefacts is None:
            yield f"TEST {test} limits an ARTEFACT's cost to {limit}; list them in a register."
            continue
        own = [each for each in artefacts if each.species in species]
        for kind, remark in reversed(_REMARKS.items()):
            if found := [each for each in own if standing(each.cost, limit) is kind]:
                named = ", ".join(each.with_cost for each in found[:MAX_NAMED])
                more = f" and {len(found) - MAX_NAMED:,} more" * (len(found) > MAX_NAMED)
                yield f"TEST {test}, ARTEFACT {named}{more}: {remark.format(limit)}."


def _limits(profile: Profile) -> Iterator[tuple[str, Cost, set[str]]]:
    """Yields each TEST that limits a cost, with that limit and its species."""
    for test in profile.attacks:
        if test.max_cost is not None:
            species = {setting.species_name for setting in test.settings}
            yield test.id, Cost(test.max_cost, test.currency), species
