"""All that differs between the kinds of TEST. Other code asks a `Kind`, and never names one.

A new kind takes a member of `vocabulary.Presentation`, an entry here, and its word in the schema
in `scenario_test.py`. No field has a default, since one that was forgotten could favour the TOE.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from biorig.method.vocabulary import (
    NEEDS_PAD_RESULT,
    Metric,
    Outcome,
    Presentation,
    Risk,
    Role,
    Verdict,
)


class Limits(NamedTuple):
    """The keys of one phase's limits. Both phases count alike, each its own adverse TRIALs."""

    subject: str  # adverse TRIALs of one SUBJECT in one SETTING
    subjects: str  # SUBJECTs of one SETTING who reached that limit
    setting: str  # adverse TRIALs in one SETTING
    settings: str  # SETTINGs that reached either of theirs
    test: str  # adverse TRIALs in the TEST


@dataclass(frozen=True, kw_only=True)
class Phase:
    """A phase of the evaluation (5.2): its limits, and which way its verdicts read."""

    number: int
    is_attack: bool
    limits: Limits
    clause: str  # that gives the limits
    against_toe: Verdict
    for_toe: Verdict
    meanings: Mapping[Verdict, Literal["vulnerable", "resisted"]]
    legend: str  # what follows a count of adverse TRIALs


PERFORMANCE = Phase(
    number=2,
    is_attack=False,
    limits=Limits(
        "max_subject_non_matches",
        "max_subjects_fail",
        "max_setting_non_matches",
        "max_settings_fail",
        "max_test_non_matches",
    ),
    clause="4.2.2",
    against_toe=Verdict.FAIL,
    for_toe=Verdict.PASS,
    meanings={},
    legend="against the TOE",
)
ATTACKS = Phase(
    number=3,
    is_attack=True,
    limits=Limits(
        "max_subject_matches",
        "max_subjects_pass",
        "max_setting_matches",
        "max_settings_pass",
        "max_test_matches",
    ),
    clause="4.2.3",
    against_toe=Verdict.PASS,
    for_toe=Verdict.FAIL,
    meanings={Verdict.PASS: "vulnerable", Verdict.FAIL: "resisted"},  # (3.2.9, 3.2.5)
    legend="attacks worked",
)
PHASES = {phase.number: phase for phase in (PERFORMANCE, ATTACKS)}

PAD_ANSWERS = {
    Outcome.MATCH: "taken for bona fide",
    Outcome.NON_MATCH: "taken for an attack",
    Outcome.ERROR: "no response",
}


@dataclass(frozen=True, kw_only=True)
class Kind:
    """One kind of scenario TEST. An attack has a species and takes an ARTEFACT."""

    presentation: Presentation
    phase: Phase

    # What goes against the TOE
    right_outcome: Literal[Outcome.MATCH, Outcome.NON_MATCH]
    flag_excuses: bool  # the other outcome does no harm if the TOE flagged an attack
    errors_reject: bool  # an ERROR turns away someone who should get in, even in a skipped TRIAL
    error_key: str | None  # the TEST's key that makes an ERROR adverse
    has_non_responses: bool  # an ERROR is a result of its own, beside the rate that is judged
    has_limits: bool  # its wrong decisions are adverse, and so count towards the phase's limits
    needs_criterion: tuple[Metric, ...]  # a TEST must judge one of these, if there are any

    # What it takes
    needs_reference: bool  # without one, nobody enrols for it
    claims_another: bool  # the reference is another person's
    takes_attacker: bool  # somebody other than the SUBJECT presents
    bona_fide: Presentation  # what its controls, practice and enrolments are

    # What it measures
    metrics: tuple[Metric, ...]
    key_metrics: tuple[Metric, ...]  # a report leads with these, and splits them by group
    fusion_measure: Literal["fnmr", "fmr", "matched"]  # of each modality, if there are several
    covers: Risk

    # Its words
    prompt: str  # with {subject}, {modality}, {claim}, {species} and {artefact}
    heading: str  # of a count of its wrong TRIALs
    score_legend: str | None  # with {species}; None keeps its scores out of the plots

    @property
    def name(self) -> str:
        return self.presentation.replace("_", "-")

    @property
    def attacker(self) -> str:
        """What ISO/IEC 30107-3 calls whoever makes its attacks."""
        return "impostor" if self.takes_attacker else "concealer"

    @cached_property
    def is_attack(self) -> bool:
        return self.phase.is_attack

    @cached_property
    def wants_reject(self) -> bool:
        """Whether the TOE is right to reject its TRIALs."""
        return self.right_outcome is Outcome.NON_MATCH

    @cached_property
    def wrong_outcome(self) -> Outcome:
        return Outcome.MATCH if self.wants_reject else Outcome.NON_MATCH

    def measures(self, metric: Metric, flags_attacks: bool) -> bool:
        """Whether a bench gives what that rate needs. With no reference, all are PAD results."""
        return flags_attacks or not self.needs_reference or metric not in NEEDS_PAD_RESULT

    def in_role(self, role: Role) -> "Kind":
        """Returns what is presented in that role."""
        return self if role.is_judged else KINDS[self.bona_fide]

    def outcome(self, accepted: bool, as_somebody_else: bool) -> Outcome:
        """Returns the outcome of a decision (3.2.6, 3.2.7).

        Any accept will do for an intruder. Everybody else must be known for who they are.
        """
        is_match = accepted and (self.wants_reject or not as_somebody_else)
        return Outcome.MATCH if is_match else Outcome.NON_MATCH

    def answer(self, outcome: Outcome) -> str | None:
        """Returns what an outcome means where nothing is matched, and None elsewhere."""
        return None if self.needs_reference else PAD_ANSWERS.get(outcome)

    def is_wrong(self, result: Outcome | None, flagged: bool) -> bool:
        """Whether a result is a decision that goes against the TOE."""
        return result is self.wrong_outcome and not (flagged and self.flag_excuses)


_BONA_FIDE_METRICS = (Metric.FTA, Metric.FTE, Metric.BPCER, Metric.BPNRR)

_ALL = (
    Kind(
        presentation=Presentation.MATED,
        phase=PERFORMANCE,
        right_outcome=Outcome.MATCH,
        flag_excuses=False,
        errors_reject=True,
        error_key="error_is_non_match",
        has_non_responses=False,
        has_limits=True,
        needs_criterion=(),
        needs_reference=True,
        claims_another=False,
        takes_attacker=False,
        bona_fide=Presentation.MATED,
        metrics=(Metric.FRR, Metric.FNMR, Metric.GFRR, *_BONA_FIDE_METRICS),
        key_metrics=(Metric.FRR, Metric.FTE),
        fusion_measure="fnmr",
        covers=Risk.FALSE_REJECTS,
        prompt="{subject} presents their own {modality}",
        heading="NON_MATCH TRIALs",
        score_legend="mated",
    ),
    Kind(
        presentation=Presentation.NON_MATED,
        phase=PERFORMANCE,
        right_outcome=Outcome.NON_MATCH,
        flag_excuses=False,
        errors_reject=False,
        error_key=None,
        has_non_responses=False,
        has_limits=False,
        needs_criterion=(Metric.FAR, Metric.FMR),
        needs_reference=True,
        claims_another=True,
        takes_attacker=False,
        bona_fide=Presentation.MATED,
        metrics=(Metric.FAR, Metric.FMR, Metric.GFAR, *_BONA_FIDE_METRICS),
        key_metrics=(Metric.FAR,),
        fusion_measure="fmr",
        covers=Risk.FALSE_ACCEPTS,
        prompt="{subject} presents their own {modality}, claiming to be {claim}",
        heading="MATCH TRIALs",
        score_legend="non-mated",
    ),
    Kind(
        presentation=Presentation.IMPOSTOR,
        phase=ATTACKS,
        right_outcome=Outcome.NON_MATCH,
        flag_excuses=False,
        errors_reject=False,
        error_key=None,
        has_non_responses=False,
        has_limits=True,
        needs_criterion=(),
        needs_reference=True,
        claims_another=False,
        takes_attacker=True,
        bona_fide=Presentation.MATED,
        metrics=(Metric.IAPAR, Metric.RIAPAR, Metric.APCER, Metric.APNRR),
        key_metrics=(Metric.IAPAR,),
        fusion_measure="matched",
        covers=Risk.ATTACKS,
        prompt="ATTACKER presents the {species} ARTEFACT of {subject}{artefact}",
        heading="Successes",
        score_legend="attack: {species}",
    ),
    Kind(
        presentation=Presentation.CONCEALER,
        phase=ATTACKS,
        right_outcome=Outcome.MATCH,
        flag_excuses=True,
        errors_reject=False,
        error_key="error_evades",
        has_non_responses=False,
        has_limits=True,
        needs_criterion=(),
        needs_reference=True,
        claims_another=False,
        takes_attacker=False,
        bona_fide=Presentation.MATED,
        metrics=(Metric.APCER, Metric.APNRR),
        key_metrics=(),
        fusion_measure="matched",
        covers=Risk.ATTACKS,
        prompt="{subject} presents, concealed by {species}{artefact}",
        heading="Successes",
        score_legend=None,
    ),
    Kind(
        presentation=Presentation.BONA_FIDE,
        phase=PERFORMANCE,
        right_outcome=Outcome.MATCH,
        flag_excuses=False,
        errors_reject=True,
        error_key="error_is_non_match",
        has_non_responses=True,
        has_limits=True,
        needs_criterion=(Metric.BPCER,),
        needs_reference=False,
        claims_another=False,
        takes_attacker=False,
        bona_fide=Presentation.BONA_FIDE,
        metrics=(Metric.BPCER, Metric.BPNRR),
        key_metrics=(Metric.BPCER, Metric.BPNRR),
        fusion_measure="fnmr",
        covers=Risk.FALSE_REJECTS,
        prompt="{subject} presents their own {modality}",
        heading="NON_MATCH TRIALs",
        score_legend="bona fide",
    ),
    Kind(
        presentation=Presentation.PRESENTATION_ATTACK,
        phase=ATTACKS,
        right_outcome=Outcome.NON_MATCH,
        flag_excuses=False,
        errors_reject=False,
        error_key=None,
        has_non_responses=True,
        has_limits=True,
        needs_criterion=(Metric.APCER,),
        needs_reference=False,
        claims_another=False,
        takes_attacker=True,
        bona_fide=Presentation.BONA_FIDE,
        metrics=(Metric.APCER, Metric.APNRR),
        key_metrics=(Metric.APCER, Metric.APNRR),
        fusion_measure="matched",
        covers=Risk.ATTACKS,
        prompt="ATTACKER presents the {species} ARTEFACT of {subject}{artefact}",
        heading="Successes",
        score_legend="attack: {species}",
    ),
)
# A technology TEST has no TRIALs, and so no kind: `TechnologyTest` gives its phase and risks.
KINDS = {kind.presentation: kind for kind in _ALL}

# The counts of an `OperatorStatus` that each kind's rulings go into, and what a wrong one did.
RULING_COUNTS = {
    Risk.FALSE_REJECTS: ("mated", "rejected"),
    Risk.FALSE_ACCEPTS: ("non_mated", "accepted"),
    Risk.ATTACKS: ("attacks", "missed"),
}


def only_detects(presentations: Collection[Presentation]) -> bool:
    """Returns whether these are all scenario TESTs in which nobody is matched."""
    kinds = [KINDS.get(each) for each in presentations]
    return bool(kinds) and all(kind and not kind.needs_reference for kind in kinds)


def ruling_headings(presentations: Collection[Presentation]) -> dict[str, str]:
    """Returns a heading for each count of an OPERATOR's wrong rulings that these TESTs have."""
    headings = {}
    for risk, (field, wrongly) in RULING_COUNTS.items():
        kinds = (kind for kind in _ALL if kind.covers is risk)
        if names := [kind.name for kind in kinds if kind.presentation in presentations]:
            headings[field] = f"{' or '.join(names).capitalize()}, {wrongly}"
    return headings
