"""All that a report says: the shape of report.json. The PDF and the page are set from it.

People appear as pseudonyms, or in groups. Pictures and notes are named here, and stand in the PDF
and the page only, so that this file outlasts them.
"""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from biorig.method.events import Place, Traits
from biorig.method.framing import WHOLE, Framing
from biorig.method.job import Job
from biorig.method.log import Entry
from biorig.method.status import GroupShare, Rate, Status, Trials
from biorig.method.verdict.artefacts import ArtefactUse
from biorig.method.verdict.stints import Stint
from biorig.method.vocabulary import Nesting, Verdict
from biorig.report.data.history import LateDetails
from biorig.report.data.illustrations import Illustrations
from biorig.report.data.mobile import Mobile
from biorig.report.data.pad_rates import PadRates
from biorig.report.data.rate_summary import Rates
from biorig.report.data.scheme import Scheme
from biorig.store.journal.summaries import Overview

FORMAT = "biorig report 1"


@dataclass(frozen=True)
class Authorisation:
    by: str
    reason: str  # its cause; in an issue of rules 1, the evaluator's words
    replaces: str | None  # the id of the issue before this one


@dataclass(frozen=True)
class EarlierIssue:
    id: str
    verdict: Verdict | None  # None where its files cannot be read
    dropped: int  # evaluations without a PASS that it listed, and that this report does not


@dataclass(frozen=True)
class Crew:
    """Counts of those who were asked to present."""

    people: int
    subjects: int
    listed: int  # people in the crew table
    evaluators: int
    withdrew: int
    erased: int
    make_up: list[GroupShare]


@dataclass(frozen=True)
class BlockResult:
    """One SUBJECT in one SETTING."""

    setting: str
    subject: str
    trials: Trials
    adverse: int
    flags: list[str]


@dataclass(frozen=True)
class Controls:
    """The bona fide ATTEMPTs that were made as controls of one species' attacks."""

    test: str
    setting: str
    attempts: int
    matches: int
    interleaved: int = 0  # TRIALs of a bona fide TEST. Their ATTEMPTs are among these.


@dataclass(frozen=True)
class Cause:
    """How often one reason gave a VOID, or an ERROR, in a TEST."""

    test: str
    reason: str
    count: int
    events: list[int]  # of VOIDs only


@dataclass(frozen=True)
class Measurement:
    test: str
    setting: str
    name: str
    allowed: str
    readings: int
    found: str  # the range or the words, of the readings that were allowed
    refused: int  # readings that held a block up


@dataclass(frozen=True)
class RateChange:
    """One rate beside the baseline's."""

    test: str
    before: Rate
    now: Rate
    difference: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Baseline:
    id: str
    head: str
    last_result: datetime | None
    changes: list[RateChange]
    cautions: list[str]  # what is not alike in the two


@dataclass(frozen=True)
class Picture:
    """A picture that an evaluator chose. The image itself is in the PDF and the page only."""

    seq: int
    kind: str
    person: str
    place: Place
    outcome: str  # the TOE's own answer
    trial_result: str | None = None  # after rulings
    framing: Framing = WHOLE

    @property
    def name(self) -> str:
        return f"{self.kind} {self.seq}"


@dataclass(frozen=True)
class Report:
    format: str
    id: str
    made_at: datetime
    version: str
    authorisation: Authorisation | None  # None in a draft
    earlier_issues: list[EarlierIssue]
    lab: dict[str, Any] | None
    job: Job
    late_details: list[LateDetails]
    status: Status
    rates: Rates
    head: str  # the hash of event `status.seq`
    toe: dict[str, str]
    identity: dict[str, str]
    bench: dict[str, Any]
    traits: Traits
    simulated_bench: bool
    simulated_corpora: list[str]
    profile: dict[str, Any]
    scheme: Scheme
    nesting: Nesting
    first_result: datetime | None
    last_result: datetime | None
    table_testers: list[str]  # whom an imported table names
    run_with: list[str]  # versions of biorig
    attackers: list[str]
    crew: Crew
    grids: dict[str, list[BlockResult]]  # by TEST
    controls: list[Controls]
    artefacts: list[ArtefactUse]
    exploration: list[Stint]
    measurements: list[Measurement]
    mobile: Mobile | None  # None unless the TOE is one
    errors: list[Cause]
    voids: list[Cause]
    withdrawn_against_toe: int  # decisions that were wrong, and that were then withdrawn
    log: list[Entry]
    others: list[Overview]
    unreadable: int  # evaluations in the store that may be of this TOE
    baseline: Baseline | None
    next_due: date | None
    pictures: list[Picture]  # of ATTEMPTs
    illustrations: Illustrations
    notes: list[int]  # the events whose notes are printed
    reasons_in_chain: int  # events of rules 1 that hold a reason as it was typed

    @property
    def pad(self) -> PadRates | None:
        """The figures of ISO/IEC 30107-3, if attack detection is what the report is about."""
        return self.rates.pad

    @property
    def repeats_attempts(self) -> bool:
        """Whether any TRIAL may have more than one ATTEMPT."""
        return any(test["max_attempts"] > 1 for test in self.profile["test"])

    @property
    def detects_only(self) -> bool:
        return bool(self.pad and self.pad.detects_only)
