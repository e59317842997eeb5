"""What is said about an evaluation: the shape of `biorig status --json`."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, field
from datetime import datetime
from fractions import Fraction
from functools import lru_cache
from typing import Literal

from biorig.method.vocabulary import (
    Cause,
    Doubted,
    Level,
    Metric,
    Presentation,
    Staff,
    State,
    Verdict,
    counted,
    hours_in_words,
)
from biorig.stats.bounds import Method
from biorig.stats.intervals import Basis


@dataclass(frozen=True)
class Rule:
    """The rule that decided a verdict."""

    name: str
    reason: str
    clause: str | None = None  # None where the rule is this project's reading


@dataclass(frozen=True)
class LimitCount:
    name: str
    limit: int
    count: int
    reached: bool


@dataclass(frozen=True)
class Term:
    """One of the plain rates that GFRR, GFAR or RIAPAR is worked out from."""

    metric: Metric
    count: int
    total: int
    test: str  # RIAPAR's FRR is another TEST's
    # As that rate has them, and only where intervals are asked for
    interval: tuple[float, float] | None = None
    interval_basis: Basis | None = None
    confidence: float | None = None
    bound: float | None = None
    method: Method | None = None


@dataclass(frozen=True)
class Overall:
    """The counts of all the groups together, and how many times their rate one group may have."""

    count: int
    total: int
    at_most_times: float


@dataclass(frozen=True)
class Rate:
    """One measured rate, with its criterion if it has one."""

    metric: Metric
    count: int
    total: int
    value: float | None  # None when there is nothing under it: not measured
    setting: str | None = None  # attack rates are never pooled
    at_most: float | None = None
    broken: bool = False
    confidence: float | None = None  # with it, the criterion judges `bound`
    bound: float | None = None  # one-sided
    interval: tuple[float, float] | None = None  # two-sided, where asked for; never RIAPAR's
    # Of a technology TEST
    at_fmr: float | None = None
    rank: int | None = None
    threshold: float | None = None
    # Of a bound
    method: Method | None = None
    flawless_bound: float | None = None  # what the same people would give without an error
    people_needed: int | None = None  # to bring it within the criterion, once the TEST is complete
    # Where the value is not `count` / `total`. Those are then the first term's.
    terms: list[Term] = field(default_factory=list)
    interval_basis: Basis | None = None
    # Of one demographic group
    column: str | None = None
    group: str | None = None
    overall: Overall | None = None  # where the criterion has `times_overall`
    at_apcer: float | None = None  # of a BPCER at the threshold that holds every species to it

    @property
    def name(self) -> str:
        name = self.metric.upper() + (f" at rank {self.rank}" if self.rank else "")
        overall = "overall " * (self.metric is Metric.FMR)
        name += "" if self.at_fmr is None else f" at {overall}FMR {100 * self.at_fmr:g}%"
        name += "" if self.at_apcer is None else f" at APCER {100 * self.at_apcer:g}%"
        name += f" for {self.who}" if self.group else ""
        where = "in SETTING" if self.threshold is None else "for species"  # a corpus has none
        return name + (f" {where} {self.setting}" if self.setting else "")

    @property
    def who(self) -> str:
        """Its group, such as "sex f". Empty where it is everybody's."""
        return f"{self.column} {self.group}" if self.group else ""

    @property
    def is_above_overall(self) -> bool:
        """Whether it is more times the overall rate than is allowed, counted exactly."""
        if not (overall := self.overall):
            return False
        times = Fraction(str(overall.at_most_times))
        return self.count * overall.total > times * overall.count * self.total

    @property
    def counts_in_words(self) -> str:
        """The counts that give the value. Empty where there are none, as for the EER."""
        if self.value is None or not self.total:
            return ""
        terms = (f"{term.metric.upper()} {term.count:,} of {term.total:,}" for term in self.terms)
        return ", ".join(terms) or f"{self.count:,} of {self.total:,}"

    @property
    def in_words(self) -> str:
        if self.value is None:
            return "not measured"
        counts = f" ({self.counts_in_words})" if self.total else ""
        words = f"{100 * self.value:.4g}%{counts}"
        if self.bound is None or self.confidence is None:
            return words
        return (
            f"{words}, with a one-sided {100 * self.confidence:g}% bound of {100 * self.bound:.4g}%"
        )

    @property
    def ceiling(self) -> str:
        return "" if self.at_most is None else f"{100 * self.at_most:.6g}%"

    @property
    def allowed(self) -> str:
        """What its criterion allows: all of that, or the part that it is above."""
        if not self.overall or (self.broken and not self.is_above_overall):
            return self.ceiling
        relative = f"{self.overall.at_most_times:g} times the overall rate"
        if self.overall.total:
            relative += f" of {100 * self.overall.count / self.overall.total:.4g}%"
        return relative if self.broken else f"{self.ceiling} and {relative}"


@dataclass(frozen=True)
class Trials:
    """Counts of TRIALs by result."""

    match: int
    non_match: int
    error: int

    @property
    def total(self) -> int:
        return self.match + self.non_match + self.error


@dataclass(frozen=True)
class Explored:
    """All attacks outside the plan. `logged_` is the part of that done away from the bench."""

    presentations: int = 0
    successes: int = 0
    logged_presentations: int = 0
    logged_successes: int = 0
    logged_hours: float = 0.0

    @classmethod
    def total(cls, parts: "Iterable[Explored | None]") -> "Explored":
        return cls(*map(sum, zip(*map(astuple, filter(None, parts)), strict=True)))

    @property
    def in_words(self) -> str:
        successes = counted(self.successes, "success", "successes")
        return f"{successes} in {counted(self.presentations, 'presentation')}"


@dataclass(frozen=True)
class Clock:
    """The time that an attack TEST has spent on one species, or on one SUBJECT."""

    species: str | None
    subject: str | None
    hours: float | None  # None where a table does not tell
    max_hours: float | None = None
    late_successes: list[int] = field(default_factory=list)  # the events of those after the limit

    @property
    def is_reached(self) -> bool:
        return bool(self.max_hours and self.hours and self.hours >= self.max_hours)

    @property
    def name(self) -> str:
        return self.species or f"SUBJECT {self.subject}"

    @property
    def in_words(self) -> str:
        """Its time, against its limit if it has one."""
        spent = hours_in_words(self.hours)
        if not self.max_hours:
            return spent
        limit = hours_in_words(self.max_hours)
        if self.hours is None:
            return f"{spent}, with a limit of {limit}"
        return f"{spent}, past the limit of {limit}" if self.is_reached else f"{spent} of {limit}"


@dataclass(frozen=True)
class SettingStatus:
    id: str
    trials: Trials
    conclusive: int
    required: int
    limits: list[LimitCount]
    limit_reached: bool  # the SETTING is decided against the TOE
    successes: int | None  # those of exploration too
    attack_potential: int | None
    # Only of attacks. With no default, a status that was cached without them is derived again.
    hours: float | None  # also None where a table does not tell
    explored: Explored | None


@dataclass(frozen=True)
class GroupShare:
    """How many of the people are in one group, and that group's quota."""

    column: str
    group: str
    people: int
    of: int
    at_least: float | None = None  # None for those who are in none of the groups
    at_most: float | None = None

    @property
    def is_met(self) -> bool:
        if self.at_least is None or self.at_most is None:
            return True
        low, high = Fraction(str(self.at_least)), Fraction(str(self.at_most))
        return self.of > 0 and low <= Fraction(self.people, self.of) <= high

    @property
    def in_words(self) -> str:
        words = f"{self.column} {self.group}: {self.people} of {self.of} people"
        if self.at_least is None or self.at_most is None:
            return words
        return f"{words}, and the quota is {100 * self.at_least:g}% to {100 * self.at_most:g}%"


@dataclass(frozen=True)
class FusionStatus:
    """How a technology TEST's matcher fuses modalities, and what stands beside the fused rates."""

    level: str
    enrolment: str  # the TOE's policy
    digest: str  # the same for results that are repeats of each other
    mfte: dict[str, Rate]  # by policy, where it was measured
    subsystems: dict[str, list[Rate]]  # by modality


@dataclass(frozen=True)
class FileCounts:
    """A corpus's bona fide files, or those of one species, and what a detector made of them."""

    species: str | None  # None for the bona fide ones
    files: int
    errors: int  # attacks that were accepted, or bona fide files that were rejected
    non_responses: int
    subjects: int  # who are named; of attacks, their sources
    instruments: int = 0  # that are named
    mean_duration_s: float | None = None  # None where the scores were not made here
    copies: int = 0  # files that are the same as another of them


@dataclass(frozen=True)
class DetectionStatus:
    """The counts of a technology TEST of attack detection."""

    bona_fide: FileCounts
    attacks: FileCounts  # of all species together, which no rate is taken over
    species: list[FileCounts]
    operating_points: list[Rate]  # the BPCER at some APCERs, for information only

    @property
    def in_words(self) -> str:
        non_responses = self.bona_fide.non_responses + self.attacks.non_responses
        return (
            f"{counted(self.bona_fide.files, 'bona fide presentation')}, "
            f"{counted(self.attacks.files, 'attack')} of {len(self.species):,} species, "
            f"{counted(non_responses, 'non-response')}"
        )


@dataclass(frozen=True)
class TechnologyStatus:
    source: str
    matcher: dict[str, str]  # or the detector, in a TEST of attack detection
    threshold: float | None
    distance: bool  # of attack detection: a higher score means an attack
    samples: int
    blocks_done: int
    blocks: int
    mated: int  # usable scores
    non_mated: int
    failures: int
    make_up: list[GroupShare]
    agreeing: dict[str, bool] | None  # the algorithms that validate a synthetic corpus
    floor: float | None = None  # where less alike non-mated scores were counted, and not kept
    reads_names: bool = False  # its matcher gave other results for nameless copies of samples
    fusion: FusionStatus | None = None

    @property
    def is_by_vote(self) -> bool:
        """Whether its scores are only decisions, so that `threshold` is nobody's choice."""
        return bool(self.fusion and self.fusion.level == "decision")

    groups: list[Rate] = field(default_factory=list)  # of a corpus, whether judged or not
    judges_pad: bool = False  # `mated` and `non_mated` are then bona fide and attacks' scores
    detection: DetectionStatus | None = None  # once those are counted


@dataclass(frozen=True)
class TestStatus:
    """The verdict of one TEST, and the counts that it rests on."""

    id: str
    phase: int
    presentation: Presentation
    verdict: Verdict
    meaning: Literal["vulnerable", "resisted"] | None  # of a Phase 3 verdict
    rule: Rule
    cautions: list[str]
    finished: bool
    extended: bool
    within_potential: bool | None
    trials: Trials
    pending: int  # TRIALs that wait for an OPERATOR
    topped_up: int  # TRIALs that were added
    attempts: int
    void: int
    withdrawn: int  # of the VOIDs
    conclusive: int
    required: int
    successes: int | None
    false_matches: int
    failed_controls: int
    subjects: int
    people: int
    limits: list[LimitCount]
    rates: list[Rate]
    settings: list[SettingStatus]
    technology: TechnologyStatus | None = None  # of a technology TEST that has begun
    extracting: tuple[int, int] | None = None  # samples that its matcher is through, of how many
    # Of an attack: one for each species and, where the limit is theirs, for each SUBJECT.
    clocks: list[Clock] = field(default_factory=list)

    @property
    def explored(self) -> Explored:
        """The exploration of all its SETTINGs."""
        return Explored.total(setting.explored for setting in self.settings)

    @property
    def limits_in_force(self) -> list[LimitCount]:
        """The limits that can be reached.

        That on decided SETTINGs has a default, even where nothing can decide one.
        """
        if any(setting.limits for setting in self.settings):
            return self.limits
        return [limit for limit in self.limits if not limit.name.startswith("max_settings_")]

    @property
    def verdict_in_words(self) -> str:
        """The verdict as people are shown it, which for an attack is never PASS or FAIL."""
        return self.meaning.title() if self.meaning else self.verdict

    @property
    def is_good_for_toe(self) -> bool | None:
        if self.verdict is Verdict.INCONCLUSIVE:
            return None
        return self.meaning == "resisted" if self.meaning else self.verdict is Verdict.PASS


@dataclass(frozen=True)
class Doubt:
    """A TRIAL, an enrolment or some scores that may have gone against the TOE unrecorded."""

    kind: Doubted
    seq: int  # of the last event that made it doubtful
    test: str
    setting: str | None = None
    subject: str | None = None
    trial: int | None = None
    count: int = 1  # of scores


@dataclass(frozen=True)
class Act:
    """Who did something, and for which cause."""

    name: str
    role: Staff
    on_trust: bool  # no server checked the name or the role
    cause: Cause | None = None  # None for whoever ran the sitting


@dataclass(frozen=True)
class OpenPoint:
    """A question that waits for an evaluator. Its id stays the same while the question does."""

    id: str
    kind: Literal[
        "extended_fail",
        "failure_to_enrol",
        "top_up",
        "only_errors",
        "non_responses",
        "not_interleaved",
        "void_attack",
        "unasked_accept",
        "unasked_false_accept",
        "success_set_aside",
        "doubtful_trials",
        "rated_beyond",
        "restored",
        "threshold",
        "no_controls",
        "no_times",
        "carried",
        "questioned_rows",
    ]
    question: str
    test: str | None = None  # None where it is about the whole evaluation
    setting: str | None = None
    subject: str | None = None
    trial: int | None = None
    attempt: int | None = None
    doubts: list[Doubt] = field(default_factory=list)  # of `doubtful_trials`
    acts: list[Act] = field(default_factory=list)  # that raised it
    seq: int | None = None  # the event that raised it; of several, the last
    attempt_seq: int | None = None  # the ATTEMPT that it is about, if it is about one
    explored: bool = False  # `trial` is the number of a presentation in exploration

    @property
    def place(self) -> str:
        parts = {
            "TEST": self.test,
            "SETTING": self.setting,
            "SUBJECT": self.subject,
            "exploration" if self.explored else "TRIAL": self.trial,
            "ATTEMPT": None if self.explored else self.attempt,
        }
        place = ", ".join(f"{word} {value}" for word, value in parts.items() if value)
        return (place or "The whole evaluation") + (f", event {self.seq}" if self.seq else "")


@dataclass(frozen=True)
class RuledPoint:
    """A point that an evaluator accepted or upheld."""

    point: OpenPoint
    upheld: bool
    by: str
    reason: str  # what the journal says; the lab's own views put the note in its place
    cause: Cause
    on_trust: bool
    seq: int  # of the ruling

    @property
    def by_one_person(self) -> bool:
        """Whether whoever ruled had also acted."""
        return any(is_same_name(act.name, self.by) for act in self.point.acts)


def is_same_name(one: str, other: str) -> bool:
    return plain_name(one) == plain_name(other)


@lru_cache(1024)
def plain_name(name: str) -> str:
    """Returns a name of staff without its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, name.casefold())) or name


@dataclass(frozen=True)
class OtherEvaluation:
    """Another evaluation of the same TOE, which did not finish with a PASS."""

    id: str
    state: State | None  # both are None where its journal cannot be read
    verdict: Verdict | None


@dataclass(frozen=True)
class OperatorStatus:
    """The TRIALs of each kind that one OPERATOR ruled on, and how many of them wrongly."""

    name: str
    mated: int = 0
    mated_wrong: int = 0
    non_mated: int = 0
    non_mated_wrong: int = 0
    attacks: int = 0
    attacks_wrong: int = 0
    overruled: int = 0  # rulings that differ from the TOE's own answer

    def wrong(self, group: str) -> tuple[int, int]:
        """Returns the wrong rulings and all rulings in a group, such as "mated"."""
        return getattr(self, f"{group}_wrong"), getattr(self, group)


@dataclass(frozen=True)
class EnrolmentStatus:
    enrolled: int
    failed: int
    void: int
    most_held: int  # references on the TOE at one time
    still_held: int


@dataclass(frozen=True)
class CostCheck:
    """How many of a TEST's ARTEFACTs are not shown to be within its limit on their cost."""

    test: str
    limit: str
    artefacts: int  # that are registered
    above: int
    not_comparable: int
    no_cost: int
    changed: int  # whose cost was replaced after use

    @property
    def in_words(self) -> str:
        """A sentence, which is empty if all are within it."""
        counts = {
            ("is above it", "are above it"): self.above,
            ("is in another currency", "are in another currency"): self.not_comparable,
            ("has no cost", "have no cost"): self.no_cost,
            ("had its cost changed after use", "had their cost changed after use"): self.changed,
        }
        found = ", ".join(counted(count, *words) for words, count in counts.items() if count)
        found = found and f"of {self.artefacts:,} registered, {found}"
        said = found if self.artefacts else "none is registered, so no cost is known"
        return said and f"TEST {self.test} limits an ARTEFACT's cost to {self.limit}: {said}."


@dataclass(frozen=True)
class Source:
    """The table that an evaluation's ATTEMPTs were imported from, and how it was read."""

    digest: str  # the file's SHA-256
    rows: int
    header: int  # its row
    passed_over: tuple[int, ...]  # the rows below it that are no ATTEMPT
    columns: dict[str, tuple[str, ...]]  # the headers that were read, by what they gave
    constants: dict[str, str]
    words: dict[str, dict[str, str]]  # what each meant, by where it stood
    assumptions: tuple[str, ...]
    ignored: tuple[str, ...] = ()  # the other headers
    sheet: str | None = None  # of a workbook
    other_sheets: tuple[str, ...] = ()  # those that have rows, hidden or not


# What a table can lack. "ends" are the last ATTEMPTs of TRIALs that had no result yet.
Missing = Literal[
    "enrolments",
    "controls",
    "interleaving",
    "ends",
    "conditions",
    "dates",
    "times",
    "durations",
    "testers",
    "artefacts",
]
# How a row may hide a result: by a role that is out of turn, or by a part of the mapping.
Questioned = Literal[
    "practice", "controls", "enrolments", "words", "constants", "columns", "scores"
]


@dataclass(frozen=True)
class Status:
    """The product's verdict, and all that it rests on."""

    id: str
    state: State
    state_reason: str | None
    verdict: Verdict
    rule: Rule
    # All that gives this verdict, and not only what `rule` names: TESTs, and upheld or open points.
    deciding_tests: list[str]
    deciding_points: list[str]
    simulated: bool
    not_tested: list[str]
    open_points: list[OpenPoint]
    ruled_points: list[RuledPoint]
    residual_vulnerabilities: list[str]  # TESTs beyond potential in which an attack worked
    tests: list[TestStatus]
    enrolment: EnrolmentStatus
    operators: list[OperatorStatus]
    toe: str
    profile: str
    level: Level
    trials_done: int
    trials_planned: int  # those that are done, and those that are still due
    trials_left_out: int  # by a skip, a failed control, an abort, or for want of SUBJECTs
    seq: int
    updated_at: datetime
    rules: int  # their number
    state_seq: int | None  # the event that gave `state_reason`
    restorings: list[Act]  # each time that the store was restored from a backup
    imported: bool = False  # its ATTEMPTs come from a table, and were not recorded as they happened
    source: Source | None = None
    imported_by: Act | None = None
    missing: dict[Missing, int] = field(default_factory=dict)  # how many of each the table lacks
    practice_rows: int = 0  # of that table
    practice_rejected: int = 0  # those that are a NON_MATCH or an ERROR
    costs: list[CostCheck] = field(default_factory=list)  # for each TEST that has `max_cost`
    # `judge` leaves these to whoever has the store, so they are never in the cache.
    other_evaluations: list[OtherEvaluation] = field(default_factory=list)
    authorised_by: Act | None = None  # of the latest report, or in a report of that one

    @property
    def is_good_for_toe(self) -> bool | None:
        return None if self.verdict is Verdict.INCONCLUSIVE else self.verdict is Verdict.PASS

    def point(self, id_: str) -> OpenPoint | None:
        """Returns the point with that id, whether it is open or was ruled on."""
        points = *self.open_points, *(each.point for each in self.ruled_points)
        return next((point for point in points if point.id == id_), None)

    @property
    def has_trials(self) -> bool:
        """Whether any TEST is run at a bench, rather than on stored samples or scores."""
        return any(test.settings for test in self.tests)

    @property
    def progress_in_words(self) -> str:
        left_out = f", with {self.trials_left_out:,} left out" if self.trials_left_out else ""
        return f"{self.trials_done:,} of {counted(self.trials_planned, 'TRIAL')}{left_out}"
