"""The register of ARTEFACTs (3.2.1): which one an attack uses, and how each has done."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from biorig.errors import NotAllowed
from biorig.method.cost import Cost
from biorig.method.events import Artefact, Attempt, Registered
from biorig.method.profile.scenario_test import Test
from biorig.method.vocabulary import Outcome


@dataclass
class Use:
    """The presentations of one ARTEFACT that the TOE answered, and that were not withdrawn."""

    attempts: int = 0
    matches: int = 0
    successes: int = 0


class ArtefactRegister:
    """What was registered, with every correction."""

    def __init__(self) -> None:
        self.is_kept = False  # without a register, attacks name no ARTEFACT
        self.artefacts: dict[str, Artefact] = {}
        # What the lab's table gave last. It is followed only where it changes, so that it undoes
        # no correction that was made by hand.
        self.listed: dict[str, Artefact] = {}
        self.uses: dict[str, Use] = {}  # of each that anyone was asked to present
        self.earlier_costs: dict[str, list[Cost | None]] = {}  # that were replaced after use
        self.latecomers: set[str] = set()  # these took TRIALs from one that had got through
        self._of: dict[tuple[str, str | None], list[str]] = defaultdict(list)

    def record(self, event: Registered) -> None:
        """Applies the event, or raises NotAllowed and changes nothing."""
        for each in event.artefacts:
            NotAllowed.unless(each.id not in self.artefacts, f"the id {each.id!r} is taken")
        for each in event.corrected:
            was = self.artefacts.get(each.id)
            is_same = was and (was.species, was.source) == (each.species, each.source)
            NotAllowed.unless(is_same, "it corrects an ARTEFACT that is not registered")
        self.is_kept = True
        successful = [self.artefacts.get(id_) for id_, use in self.uses.items() if use.successes]
        shared = {(each.species, each.source) for each in successful if each}
        for each in event.artefacts:
            if (each.species, each.source) in shared or (each.species, None) in shared:
                self.latecomers.add(each.id)
        self.enter(event.artefacts)
        for each in event.corrected:
            if each.id in self.uses and (cost := self.artefacts[each.id].cost) != each.cost:
                self.earlier_costs.setdefault(each.id, []).append(cost)
        given = {each.id: each for each in (*event.artefacts, *event.corrected)}
        self.artefacts |= given
        if not event.by_hand:
            self.listed |= given

    def enter(self, artefacts: Iterable[Artefact]) -> None:
        """Lets `choose` give these too."""
        for each in artefacts:
            self._of[each.species, each.source].append(each.id)

    def changes_a_used_cost(self, corrected: Artefact) -> bool:
        """Whether that correction replaces a cost under which the ARTEFACT was presented."""
        cost = self.artefacts[corrected.id].cost
        return corrected.id in self.uses and cost not in (None, corrected.cost)

    def count(self, attempt: Attempt, test: Test, times: int = 1) -> None:
        """Counts an ATTEMPT for its ARTEFACT, or with -1 takes a withdrawn one out again."""
        if not (attempt.artefact and attempt.place.role.is_judged):
            return
        use, outcome = self.uses.setdefault(attempt.artefact, Use()), attempt.outcome
        if outcome is not Outcome.VOID:
            evaded = outcome is Outcome.ERROR and test.error_is_adverse
            worked = evaded or test.kind.is_wrong(outcome, attempt.attack_detected)
            use.attempts += times
            use.matches += times * (outcome is Outcome.MATCH)
            use.successes += times * worked

    def choose(self, species: str, subject: str, trial: int, of: int) -> str | None:
        """Returns the ARTEFACT for a TRIAL.

        A SUBJECT's ARTEFACTs share its `of` TRIALs evenly, each in one stretch.
        """
        ids = self._of.get((species, subject)) or self._of.get((species, None))
        return ids[(trial - 1) * len(ids) // of % len(ids)] if ids else None
