"""What is said of a TOE with several modalities (ISO/IEC 19795-2 Amd 1), from its events."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from biorig.method.events import Attempt, Created, Event, Withdrawn
from biorig.method.fold.apply import apply
from biorig.method.profile.fusion import Fusion, FusionLevel, Policy
from biorig.method.state.evaluation import EvaluationState
from biorig.method.verdict.intervals import procedure_of, tries_of
from biorig.method.vocabulary import Offering, Outcome, Role
from biorig.stats import bounds, intervals, repeatability
from biorig.stats.words import Stated

# Shares of ATTEMPTs, so that a subsystem's can stand beside the fused one. `matched` is of attacks.
# Over a corpus they are shares of comparisons, and only there are `frr` and `eer` given.
Measure = Literal["fte", "fta", "fnmr", "frr", "fmr", "eer", "matched", "no_response"]

_PAIRING = {"samples": "one SUBJECT, in one ATTEMPT", "templates": "one SUBJECT, in one enrolment"}
_BENCH_ALONE = ("fusion", "simulator", "witness")  # frozen, but no part of the TOE


@dataclass(frozen=True)
class Share:
    count: int
    total: int
    value: float | None  # None is "not measured"
    interval: tuple[float, float] | None  # two-sided
    interval_basis: intervals.Basis | None = None

    @property
    def counts_in_words(self) -> str:
        """Empty for the EER, which is no share of anything."""
        return f"{self.count:,} of {self.total:,}" if self.total else ""

    def stated(self, measure: str) -> Stated | None:
        if not (self.interval and self.interval_basis):
            return None
        return Stated(self.interval, self.interval_basis, tries_of(measure))


@dataclass(frozen=True)
class Row:
    """One measure, fused and for each subsystem."""

    measure: Measure
    test: str | None  # None for enrolment
    setting: str | None  # of an attack
    fused: Share
    subsystems: dict[str, Share]  # by modality
    offered: dict[str, Offering]  # in an attack
    at_fmr: float | None = None  # over a corpus: each one's threshold is that which gives this FMR

    @property
    def name(self) -> str:
        at = "" if self.at_fmr is None else f" at FMR {100 * self.at_fmr:g}%"
        return self.measure.upper() + at


@dataclass(frozen=True)
class Summary:
    """A TOE's fusion and its rates, over one evaluation or several."""

    evaluations: list[str]
    simulated: bool
    level: FusionLevel
    inside: bool  # the TOE fuses out of sight, so its description is the supplier's word
    enrolment: Policy
    function: dict[str, Any]
    fitted_on: str | None
    subsystems: list[dict[str, Any]]  # `id` is the modality, and `identity` what the device said
    digest: str  # the same for results that are repeats of each other (F.2)
    mfte: dict[Policy, Share]  # (4.4.2)
    rows: list[Row]
    test: str | None = None  # the technology TEST over whose corpus it is; None for a bench's
    limits: list[str] = field(default_factory=list)  # of what could be measured, in sentences
    others: list["Summary"] = field(default_factory=list)  # over corpora, which are never pooled

    @property
    def each(self) -> list["Summary"]:
        return [self, *self.others]

    @property
    def shares_in_words(self) -> str:
        if self.test:
            return "Shares of comparisons, but FTE is of SUBJECTs and FTA of presentations."
        return "Shares of ATTEMPTs, but FTE is of SUBJECTs."


class _Line(NamedTuple):
    measure: Measure | Policy
    test: str | None = None
    setting: str | None = None
    offered: tuple[tuple[str, Offering], ...] = ()


class _Cell(NamedTuple):
    line: _Line
    modality: str | None  # None for the fused result
    person: str
    claimed: str = ""


class Counted:
    """One evaluation's counts for each person, before they are added up."""

    def __init__(
        self, evaluation: EvaluationState, fusion: Fusion, attempts: Iterable[Attempt]
    ) -> None:
        self.evaluation, self.fusion = evaluation, fusion
        self.cells: dict[_Cell, bounds.Count] = defaultdict(lambda: (0, 0))
        tried: dict[str, dict[str, bool]] = defaultdict(lambda: defaultdict(bool))
        for attempt in attempts:
            if attempt.place.role is Role.TRIAL:
                self._count_trial(attempt)
            elif attempt.place.role is Role.ENROLMENT and attempt.place.trial == 1:
                enrolled = tried[attempt.place.subject]
                for part in attempt.parts:
                    enrolled[part.modality] |= part.outcome is Outcome.MATCH
        for subject in (*evaluation.enrolments.enrolled, *evaluation.enrolments.failed):
            self._count_enrolment(subject, tried[subject])

    @property
    def setup(self) -> repeatability.Setup:
        fusion, facts = self.fusion, dict(self.evaluation.identity or {})
        subsystems = identified(fusion, facts)
        bench = self.evaluation.created.bench
        whole = {key: value for key, value in bench.items() if key not in _BENCH_ALONE}
        whole |= {"identity": facts, "simulated": self.evaluation.simulated}
        function = {**fusion.function, "enrolment": fusion.enrolment, "bench": whole}
        return repeatability.Setup(fusion.level, function, subsystems, _PAIRING)

    def _count_trial(self, attempt: Attempt) -> None:
        place, person = attempt.place, self.evaluation.roster.person
        progress = self.evaluation.tests[place.test]
        kind, setting = progress.test.kind, progress.settings[place.setting].setting
        line = _Line(kind.fusion_measure, place.test)
        counted: Outcome = kind.wrong_outcome
        undecided: Measure = "fta"
        if kind.is_attack:  # species are never pooled
            offered = tuple((name, setting.offerings[name]) for name in self.fusion.modalities)
            line = line._replace(setting=setting.id, offered=offered)
            counted, undecided = Outcome.MATCH, "no_response"
        who, claimed = person[place.subject], person[place.claim] if place.claim else ""
        results = [(None, attempt.outcome), *((p.modality, p.outcome) for p in attempt.parts)]
        for modality, result in results:
            is_error = result is Outcome.ERROR
            self._add(_Cell(line, modality, who, claimed), result is counted, not is_error)
            self._add(_Cell(line._replace(measure=undecided), modality, who), is_error)

    def _count_enrolment(self, subject: str, enrolled: Mapping[str, bool]) -> None:
        """Counts one SUBJECT's enrolment.

        The other policy's MFTE is known only where every subsystem's result is.
        """
        who = self.evaluation.roster.person[subject]
        has_failed = subject in self.evaluation.enrolments.failed
        failed: dict[Policy, bool] = {}
        if enrolled.keys() >= set(self.fusion.modalities):
            failed = {"any": not any(enrolled.values()), "all": not all(enrolled.values())}
        failed[self.fusion.enrolment] = has_failed
        for policy, is_failure in failed.items():
            self._add(_Cell(_Line(policy), None, who), is_failure)
        self._add(_Cell(_Line("fte"), None, who), has_failed)
        for modality, has_enrolled in enrolled.items():
            self._add(_Cell(_Line("fte"), modality, who), not has_enrolled)

    def _add(self, cell: _Cell, count: bool, total: bool = True) -> None:
        before = self.cells[cell]
        self.cells[cell] = before[0] + count, before[1] + total


def identified(fusion: Fusion, facts: dict[str, str]) -> list[dict[str, Any]]:
    """Returns each subsystem with its identity, which it takes out of the TOE's facts."""
    return [each | {"identity": _take(facts, each["id"])} for each in fusion.subsystems]


def _take(facts: dict[str, str], modality: str) -> dict[str, str]:
    own = [name for name in facts if name.startswith(f"{modality}.")]
    return {name.removeprefix(f"{modality}."): facts.pop(name) for name in own}


class CountedAttempts(NamedTuple):
    """An evaluation with several modalities, and the ATTEMPTs that count in it."""

    evaluation: EvaluationState
    fusion: Fusion
    attempts: list[Attempt]  # those that are neither VOID nor withdrawn


def standing(events: Iterable[Event]) -> CountedAttempts | None:
    """Folds a journal, or returns None if its TOE has one modality."""
    rest = iter(events)
    created = next(rest)
    if not isinstance(created, Created) or not (fusion := Fusion.of(created)):
        return None
    evaluation, attempts = EvaluationState(created), {}
    for event in rest:
        apply(evaluation, event)
        if isinstance(event, Attempt) and event.outcome is not Outcome.VOID:
            attempts[evaluation.seq] = event
        elif isinstance(event, Withdrawn):
            attempts.pop(event.seq, None)
    return CountedAttempts(evaluation, fusion, list(attempts.values()))


def together(summaries: Sequence[Summary]) -> Summary:
    """Returns the first, which carries the others."""
    return replace(summaries[0], others=list(summaries[1:]))


def summarise(events: Iterable[Event]) -> Summary | None:
    """Returns a journal's summary.

    For a TOE with one modality it reads only the first event, and returns None.
    """
    found = standing(events)
    return pool([Counted(*found)], {}) if found else None


def pool(counted: list[Counted], people: Mapping[str, str]) -> Summary:
    """Sums up evaluations.

    Refuses evaluations whose digests differ. `people` names pseudonyms that are one person.
    """
    named = {each.evaluation.created.id: (each.setup, each.cells) for each in counted}
    units: dict[tuple[_Line, str | None], dict[tuple[str, str], bounds.Count]] = defaultdict(dict)
    for (line, modality, *pair), (count, total) in repeatability.pool(named).items():
        unit = people.get(pair[0], pair[0]), people.get(pair[1], pair[1])
        before = units[line, modality].get(unit, (0, 0))
        units[line, modality][unit] = before[0] + count, before[1] + total
    fusion, setup = counted[0].fusion, counted[0].setup
    profiles = [each.evaluation.profile for each in counted]

    def share(line: _Line, modality: str | None = None) -> Share:
        procedure = procedure_of(profiles, line.test, line.measure)
        return _share(units.get((line, modality), {}), line.measure == "fmr", procedure)

    rows = []
    for line in sorted(dict.fromkeys(line for line, _ in units), key=lambda each: bool(each.test)):
        measure, test, setting, offered = line
        if measure != "any" and measure != "all":
            own = {modality: share(line, modality) for modality in fusion.modalities}
            rows.append(Row(measure, test, setting, share(line), own, dict(offered)))
    fitted_on = dict.fromkeys(each.fusion.fitted_on for each in counted if each.fusion.fitted_on)
    return Summary(
        evaluations=list(named),
        simulated=counted[0].evaluation.simulated,
        level=fusion.level,
        inside=fusion.inside,
        enrolment=fusion.enrolment,
        function=fusion.function,
        fitted_on=" and ".join(fitted_on) or None,
        subsystems=setup.subsystems,
        digest=setup.digest(),
        mfte={"any": share(_Line("any")), "all": share(_Line("all"))},
        rows=rows,
    )


def _share(
    units: Mapping[tuple[str, str], bounds.Count], of_pairs: bool, procedure: intervals.Procedure
) -> Share:
    counts = bounds.by_pair(units) if of_pairs else bounds.by_person(units.values())
    if not (found := intervals.find(counts, procedure)):
        return Share(0, 0, None, None)
    return Share(
        counts.errors, counts.tries, counts.errors / counts.tries, (*found.interval,), found.basis
    )
