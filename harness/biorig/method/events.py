"""Everything that can happen in an evaluation. The journal is a list of these.

Stored events are never rewritten. So a tag or a field keeps its name and meaning for good, a
default never changes, and a new field needs one. People appear as pseudonyms only.
"""

from datetime import date, datetime
from typing import Any, Literal

from msgspec import Struct, field

from biorig.method.cost import Cost
from biorig.method.framing import Framing
from biorig.method.status import Act, Doubt, FileCounts, Questioned, Source
from biorig.method.vocabulary import (
    Cause,
    Consent,
    Level,
    Metric,
    Nesting,
    Outcome,
    Role,
    Ruling,
    Staff,
    Verdict,
)
from biorig.stats.intervals import Basis

IN_A_NOTE = "(in a note)"  # in place of a value that its event's note holds
CONFIRMED = "confirmed"  # the name of an issue's annex


class Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """The base of all that the journal stores.

    Unknown fields are refused: they come from a newer version, and may bear on a verdict.
    """


class Actor(Record, frozen=True):
    """The member of staff behind an event."""

    name: str
    role: Staff
    checked: bool = False  # a server knew them by their token; otherwise the role is on trust

    def act(self, cause: Cause | None = None) -> Act:
        return Act(self.name, self.role, not self.checked, cause)


class Reason(Record, frozen=True):
    """Why someone acted. Text in its place is a reason of format 1, or the program's own words."""

    cause: Cause
    note: str | None = None  # the salted SHA-256 of their words, which are in the vault


def cause_of(reason: Reason | str) -> Cause:
    return reason.cause if isinstance(reason, Reason) else Cause.OTHER


def words_of(reason: Reason | str) -> str:
    """Returns what the journal itself says of a reason."""
    return reason.cause.value if isinstance(reason, Reason) else reason


class Member(Record, frozen=True):
    """A SUBJECT (3.2.12). Several may be one person's, such as two fingers."""

    subject: str
    person: str
    evaluator: bool = False
    consent: Consent = Consent.GIVEN  # the person's, when they joined


class Artefact(Record, frozen=True):
    id: str  # a pseudonym if it has a source, since its label may name them
    species: str
    source: str | None = None  # the SUBJECT that it is made from
    made: date | None = None
    cost: Cost | None = None
    method: str = ""  # how it was made

    @property
    def with_cost(self) -> str:
        return f"{self.id} ({self.cost})" if self.cost else self.id


class Extra(Record, frozen=True):
    """Further TRIALs in one block."""

    setting: str
    subject: str
    trials: int


class Traits(Record, frozen=True):
    """What the method must know about a bench."""

    simulated: bool = False
    holds_one: bool = False  # the TOE cannot say which reference matched
    flags_attacks: bool = False  # the TOE reports a PAD result
    identifies: bool = False  # the TOE takes no claim, and searches all its references
    modalities: tuple[str, ...] = ()  # of a TOE that has several
    enrols: bool = True  # the TOE makes references, and compares presentations with them
    detects_attacks: bool = False  # the TOE can tell bona fide from attack with no reference


class Place(Record, frozen=True):
    """Where an ATTEMPT stands in TEST > SETTING > SUBJECT > TRIAL > ATTEMPT (7.1)."""

    test: str
    setting: str
    subject: str
    role: Role
    trial: int
    attempt: int
    claim: str | None = None  # whose reference is claimed, if not the SUBJECT's own
    among: tuple[str, str] | None = None  # the TEST and SETTING of the attacks that it stands among


class Part(Record, frozen=True):
    """What one modality's subsystem gave, beside the fused result. Enrolled is MATCH."""

    modality: str
    outcome: Outcome
    score: float | None = None
    quality: float | None = None


class Row(Record, frozen=True):
    """What a table says of an ATTEMPT, beyond what a run would record."""

    number: int  # as a spreadsheet shows it
    day: date | None = None  # where it has no time of day
    tester: str | None = None
    fte_of: tuple[str, ...] = ()  # on a SUBJECT's last try at enrolling: the TESTs that count it
    inconclusive: bool = False  # it holds that no controls vouch for this attack


class _Event(Record, frozen=True, tag_field="event"):
    at: datetime


class Created(_Event, frozen=True, tag="created"):
    """The first event. It freezes all that a decision rests on."""

    by: Actor
    id: str
    level: Level
    profile: dict[str, Any]
    toe: dict[str, str]
    bench: dict[str, Any]
    traits: Traits
    crew: tuple[Member, ...]
    # The matcher and corpora of technology TESTs.
    technology_setup: dict[str, Any] = field(default_factory=dict, name="workshop")
    baseline: str | None = None  # the id of an earlier evaluation of a TOE that learns
    repeat_after_days: int | None = None
    rules: int = 1  # their number, here and below
    source: Source | None = None  # of an evaluation that was imported


class Started(_Event, frozen=True, tag="started"):
    """A sitting begins. The ATTEMPTs up to the next one are this tester's."""

    by: Actor
    version: str
    present: tuple[str, ...] | None = None  # the people who have come; None for everybody
    practice: int = 0  # presentations for each SUBJECT, before its first TRIAL of this sitting
    rules: int = 1
    attacker: str | None = None  # the one who was named; otherwise it is the tester
    automatic: bool = False  # the program began it for `by`, such as after a restart


class Exploring(_Event, frozen=True, tag="exploring"):
    """The sitting tries a species outside the plan. The reason's note says what is tried."""

    by: Actor
    reason: Reason
    test: str
    setting: str
    subject: str
    presentations: int | None = None  # None for as long as the tester likes
    artefact: str | None = None


class Opened(_Event, frozen=True, tag="opened"):
    """The device was opened, and said what it is."""

    identity: dict[str, str]
    simulated: bool = False
    details: dict[str, str] = field(default_factory=dict)  # what else it told, which may change


class Measured(_Event, frozen=True, tag="measured"):
    """The conditions that a SETTING asks for, before a block. Out of range, they hold it up."""

    test: str
    setting: str
    subject: str
    values: dict[str, float | str]
    note: str | None = None  # the digest of the values that are free text


class Intent(_Event, frozen=True, tag="intent"):
    """An ATTEMPT is about to be made. On disk before the device is touched."""

    place: Place
    artefact: str | None = None
    attacker: str | None = None  # of an impostor attack; a concealer is the SUBJECT


class Storing(_Event, frozen=True, tag="storing"):
    """An enrolment is about to write this reference, so it can be removed after a crash."""

    reference: str


class Attempt(_Event, frozen=True, tag="attempt"):
    """How the open intent ended (3.2.3). On disk before anyone is told."""

    place: Place
    outcome: Outcome
    started_at: datetime | None  # either is None only where a table lacks it
    duration_ms: float | None
    score: float | None = None
    reason: str | None = None
    attack_detected: bool = False
    false_match: bool = False  # accepted, but as somebody else
    reference: str | None = None  # what an enrolment stored
    asked: bool = True  # false for a VOID that came before anyone was asked to present
    interrupted: bool = False  # a VOID because the program stopped, not the bench
    parts: tuple[Part, ...] = ()
    artefact: str | None = None
    attacker: str | None = None
    transaction: str | None = None  # its id on the TOE's SERVER (3.2.10)
    trace: str | None = None  # the SHA-256 of the device's exchange, which is stored beside it
    note: str | None = None  # the digest of the reason and transaction that external tooling gave
    row: Row | None = None  # of one that was imported; it has no intent, and `at` is the import's


class Decided(_Event, frozen=True, tag="decided"):
    """The open intent's decision, while its score is awaited. After a crash, it ends as this."""

    attempt: Attempt


class Imported(_Event, frozen=True, tag="imported"):
    """The table has no more rows. Whatever is still due is left out."""

    points: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the kinds it names, by TEST
    questioned: dict[str, dict[Questioned, tuple[int, ...]]] = field(default_factory=dict)  # rows
    scale: dict[str, str] = field(default_factory=dict)  # of its PAD scores, as an identity's facts


class Keeping(_Event, frozen=True, tag="keeping"):
    """An ATTEMPT has a large sample, which is sealed after this commit. A `kept` event follows."""

    attempt: int  # its seq
    kind: str
    place: Place


class Kept(_Event, frozen=True, tag="kept"):
    """A picture of an ATTEMPT went into the vault, unless it has no digest."""

    attempt: int  # its seq
    kind: str  # "sample", "witness", or "review" for a sample that is kept only until its ruling
    digest: str | None  # the SHA-256 of the sealed bytes; None where it was not kept
    pieces: int = 0  # of a large sample; the digest then covers their hashes too
    failure: str | None = None  # why a large sample was not kept


class AcceptedUnasked(_Event, frozen=True, tag="accepted_unasked"):
    """The TOE accepted somebody outside any ATTEMPT: after this impostor's, or just before it."""

    place: Place


class Dropped(_Event, frozen=True, tag="dropped"):
    """The run paused before the open intent was put to anyone. It is no ATTEMPT."""


class Removing(_Event, frozen=True, tag="removing"):
    """This reference was seen on the TOE and is about to go, so it may be gone after a crash."""

    reference: str


class Removed(_Event, frozen=True, tag="removed"):
    """The TOE no longer holds this reference."""

    reference: str
    found: bool = True  # false if it had already gone


class ClockSet(_Event, frozen=True, tag="clock_set"):
    """The computer's clock jumped in a sitting. That ages no reference."""

    seconds: float  # below 0 if it went back


class Paused(_Event, frozen=True, tag="paused"):
    by: Actor | None  # None where the program paused by itself
    reason: Reason | str


class Aborted(_Event, frozen=True, tag="aborted"):
    by: Actor
    reason: Reason | str


class Finished(_Event, frozen=True, tag="finished"):
    """All that was planned has run. The verdicts are kept so that an audit can compare them."""

    verdict: Verdict
    tests: dict[str, Verdict]
    rules: int = 1


class Algorithm(Record, frozen=True):
    """The errors and tries of one algorithm that validates a synthetic corpus (6.2.2)."""

    name: str
    real_fnmr: tuple[int, int]
    real_fta: tuple[int, int]
    synthetic_fnmr: tuple[int, int]
    synthetic_fta: tuple[int, int]


class Prepared(_Event, frozen=True, tag="prepared"):
    """A technology TEST begins. This freezes its corpus and its matcher."""

    test: str
    source: str  # "images", a scenario TEST's "samples", a "vendor"'s scores, or "simulated" ones
    digest: str
    # Column, group, people in it, people in all, and the quota's two ends.
    make_up: tuple[tuple[str, str, int, int, float | None, float | None], ...] = ()
    synthetic: bool = False
    algorithms: tuple[Algorithm, ...] = ()
    matcher: dict[str, Any] = field(default_factory=dict)
    facts: dict[str, str] = field(default_factory=dict)
    threshold: float | None = None  # a score at it matches
    distance: bool = False
    simulated: bool = False
    samples: int = 0
    references: tuple[int, ...] = ()  # the samples that became references, by number
    blocks: int = 0
    # Of embeddings that are compared as a matrix, and None otherwise: the samples that gave none.
    unusable: tuple[int, ...] | None = None
    floor: float | None = None  # where less alike non-mated scores are counted, and not kept
    oddities: dict[str, int] = field(default_factory=dict)  # of its corpus: a count by `Oddity`
    groups: str | None = None  # the digest of its people's groups, stored under this event's seq
    quota_groups: str | None = None  # that of the quotas' columns, which a corpus's TESTs share
    # Where the matcher fuses modalities, and a sample is one presentation of them all
    fusion: dict[str, Any] = field(default_factory=dict)
    enrolling: tuple[tuple[int, ...], ...] = ()  # for each channel, the tries that gave a template
    species: tuple[str, ...] = ()  # of a corpus of attacks, whose `matcher` is a detector

    @property
    def is_by_vote(self) -> bool:
        """Whether its scores are only decisions, as 1 and 0."""
        return self.fusion.get("level") == "decision"


class Extracted(_Event, frozen=True, tag="extracted"):
    """The matcher has been through so many samples. It only shows progress."""

    test: str
    done: int
    samples: int


class Scored(_Event, frozen=True, tag="scored"):
    """A block of scores is in the store, under this event's seq."""

    test: str
    block: int
    digest: str


class Figure(Record, frozen=True):
    """One rate of a technology TEST."""

    metric: Metric
    count: int
    total: int  # 0 for the EER, which is no share of anything
    value: float | None
    interval: tuple[float, float] | None = None
    at_fmr: float | None = None
    rank: int | None = None
    threshold: float | None = None
    criterion: int | None = None  # its place among the TEST's criteria
    bound: float | None = None
    flawless_bound: float | None = None  # what the same people would give without an error
    people_needed: int | None = None  # where the bound is above the criterion
    interval_basis: Basis | None = None  # without it, an interval is by the default method
    # Of one demographic group
    column: str | None = None
    group: str | None = None
    people: int = 0  # under it; for a criterion, only those with MIN_TRIALS tries
    least_people: int = 0  # that a criterion needs
    # Of attack detection
    species: str | None = None
    at_apcer: float | None = None


class Split(Record, frozen=True):
    """One rate of a technology TEST, for each group of one column."""

    column: str
    metric: Metric
    figures: tuple[Figure, ...]  # none, where they would single somebody out
    across: tuple[tuple[str, str, int, int], ...] = ()  # reference's group, probe's, errors, tries


class Searched(Record, frozen=True):
    """The 1:N searches of a technology TEST."""

    gallery: int  # references
    mated: int
    non_mated: int
    cmc: tuple[Figure, ...]  # the FNIR at some ranks, without a threshold
    at_fpir: tuple[tuple[float, Figure, Figure], ...]  # a target, and the FPIR and FNIR there
    fewest_met: int | None = None  # references, where a vendor's search met less than the gallery


class Detected(Record, frozen=True):
    """The files of a technology TEST of attack detection, and what came of them."""

    bona_fide: FileCounts
    attacks: FileCounts
    species: tuple[FileCounts, ...]
    operating_points: tuple[Figure, ...] = ()
    absent: int = 0  # files of the manifest that have no row among a vendor's scores


class Counted(_Event, frozen=True, tag="counted"):
    """All that a technology TEST's verdict rests on."""

    test: str
    subjects: int  # with MIN_TRIALS mated scores
    people: int
    mated: int
    non_mated: int
    failures: int
    figures: tuple[Figure, ...]
    rules: int = 1
    reads_names: bool = False  # nameless copies of a few samples gave the matcher other results
    # Of a vendor's file
    absent_pairs: int = 0  # pairs of its people that lack rows, some or all
    at_worst: tuple[Figure, ...] = ()  # the criteria's, with those and the empty scores as errors
    splits: tuple[Split, ...] = ()  # never of kept samples, whose people can be erased
    tries: str | None = None  # the digest of each person's failures, stored under this event's seq
    searched: Searched | None = None
    # Of a fusion: each modality's own figures, and the FTE under each enrolment policy
    subsystems: dict[str, tuple[Figure, ...]] = field(default_factory=dict)
    mfte: dict[str, Figure] = field(default_factory=dict)
    detected: Detected | None = None


Depicted = Literal["toe", "bench", "species", "artefact"]


class PictureAdded(_Event, frozen=True, tag="picture_added"):
    """One of the lab's pictures went into the vault, with its caption."""

    by: Actor
    of: Depicted
    digest: str  # the SHA-256 of the sealed picture
    caption_digest: str
    species: str | None = None
    person: str | None = None  # the crew member whom it shows, under whose key it is sealed
    framings: tuple[Framing, ...] = ()  # in the order in which they were applied
    replaces: int | None = None  # a picture's seq
    listing: str | None = None  # a digest of its entry, if it is from the evaluation file
    source: str | None = None  # and then the SHA-256 of the picture's file
    artefact: str | None = None  # its id


class PictureRemoved(_Event, frozen=True, tag="picture_removed"):
    by: Actor
    seq: int
    unlisted: bool = False  # the evaluation file no longer has it


class SpeciesDescribed(_Event, frozen=True, tag="species_described"):
    """How the ARTEFACTs of a species were made, in place of what was said before."""

    by: Actor
    species: str
    made: str = ""
    cost: str = ""
    time: str = ""
    listed: bool = False  # it is from the evaluation file


Illustrating = PictureAdded | PictureRemoved | SpeciesDescribed


class Amendment(_Event, frozen=True):
    """Something that a person changed, outside the plan."""

    by: Actor
    reason: Reason | str


class Withdrawn(Amendment, frozen=True, tag="withdrawn"):
    """An ATTEMPT becomes VOID. Its event stays as it is."""

    seq: int
    attempt: Attempt  # a copy, so that a fold need not keep every ATTEMPT


class Skipped(Amendment, frozen=True, tag="skipped"):
    """What is still due here will not run. What is left out means all."""

    test: str | None = None
    setting: str | None = None
    subjects: tuple[str, ...] = ()


class ToppedUp(Amendment, frozen=True, tag="topped_up"):
    """Further TRIALs for a TEST that is short (5.5)."""

    test: str
    extra: tuple[Extra, ...]


class Ruled(Amendment, frozen=True, tag="ruled"):
    """An open point is accepted, or upheld."""

    point: str
    upheld: bool
    covers: tuple[Doubt, ...] = ()  # what the point listed


class WorkLogged(Amendment, frozen=True, tag="work_logged"):
    """Work on a species that was done away from the bench. The reason's note says what."""

    test: str
    setting: str
    minutes: float
    subject: str | None = None
    presentations: int = 0
    successes: int = 0


class WorkTakenBack(Amendment, frozen=True, tag="work_taken_back"):
    """The work that was logged with this seq no longer counts."""

    seq: int


class Reviewed(Amendment, frozen=True, tag="reviewed"):
    """An OPERATOR's ruling on the TRIAL whose last decision has this seq."""

    seq: int
    operator: str
    ruling: Ruling


class Recruited(Amendment, frozen=True, tag="recruited"):
    crew: tuple[Member, ...]


class Corrected(Amendment, frozen=True, tag="corrected"):
    """What the vault holds about these SUBJECTs was replaced."""

    subjects: tuple[str, ...]


class Grouped(Amendment, frozen=True, tag="grouped"):
    """The groups of these people, in the columns that a criterion judges by group.

    A verdict rests on them, so they cannot be left to the vault, from which people are erased.
    """

    groups: dict[str, dict[str, str]]  # the name of each one's group, by column and person


class Consented(Amendment, frozen=True, tag="consented"):
    person: str
    consent: Consent


class Erased(Amendment, frozen=True, tag="erased"):
    """This person's key is gone. It also withdraws their consent."""

    person: str


class Registered(Amendment, frozen=True, tag="registered"):
    """New ARTEFACTs, and known ones whose cost or method is now another."""

    artefacts: tuple[Artefact, ...]
    corrected: tuple[Artefact, ...] = ()
    by_hand: bool = False  # and not from the lab's table


class Revised(Amendment, frozen=True, tag="revised"):
    """The whole profile, with TESTs or attack SETTINGs added, or attacks rated anew."""

    profile: dict[str, Any]
    technology_setup: dict[str, Any] = field(default_factory=dict, name="workshop")


class Reordered(Amendment, frozen=True, tag="reordered"):
    """Another order than that of 5.2 and 7.1. The reason is its justification."""

    nesting: Nesting
    overlap_phases: bool


class Described(Amendment, frozen=True, tag="described"):
    """A table that only the report reads, such as the job, was given or replaced.

    Its words stay out of the journal, which goes to the customer.
    """

    table: str
    annex: str  # the digest of the whole table
    added: tuple[str, ...] = ()  # keys
    changed: tuple[str, ...] = ()  # or removed
    replaces: str | None = None  # the annex before it
    from_file: bool = False


class Struck(Amendment, frozen=True, tag="struck"):
    """The notes of these events were deleted from the vault."""

    notes: tuple[int, ...]  # by seq


class Restored(Amendment, frozen=True, tag="restored"):
    """The store was made again from a backup, so events may have been lost here."""


class Issued(Amendment, frozen=True, tag="issued"):
    """An evaluator authorised a report of all the events before this one."""

    report: str  # its id
    files: dict[str, str]  # the SHA-256 of each
    replaces: str | None = None
    rules: int = 1
    notes: tuple[int, ...] = ()  # the events whose notes it prints, by seq
    # The digest of what was confirmed of other customers' work. Each new issue has one, so that
    # its presence tells nothing.
    annex: str | None = None


WorkAmendment = WorkLogged | WorkTakenBack
CrewAmendment = Recruited | Corrected | Grouped | Consented | Erased | Registered
RecordAmendment = Described | Struck | Restored | Issued  # these change no result
AnyAmendment = (
    Withdrawn
    | Skipped
    | ToppedUp
    | Ruled
    | Reviewed
    | WorkAmendment
    | CrewAmendment
    | Revised
    | Reordered
    | RecordAmendment
)
Event = (
    Created
    | Started
    | Exploring
    | Opened
    | Measured
    | Intent
    | Storing
    | Decided
    | Attempt
    | Imported
    | Keeping
    | Kept
    | AcceptedUnasked
    | Dropped
    | Removing
    | Removed
    | Prepared
    | Extracted
    | Scored
    | Counted
    | ClockSet
    | Paused
    | Aborted
    | Finished
    | Illustrating
    | AnyAmendment
)


def note_of(event: Event) -> str | None:
    """Returns the digest of an event's note, if it was given one."""
    if isinstance(event, Attempt | Measured):
        return event.note
    reason = getattr(event, "reason", None)
    return reason.note if isinstance(reason, Reason) else None


def annex_of(event: Event) -> tuple[str, str] | None:
    """Returns the name and the digest of an event's annex, if it has one."""
    if isinstance(event, Described):
        return event.table, event.annex
    return (CONFIRMED, event.annex) if isinstance(event, Issued) and event.annex else None
