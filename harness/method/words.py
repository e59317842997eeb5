"""The standard's vocabulary (3.2), and the few words that this project adds."""

from enum import StrEnum


class Outcome(StrEnum):
    MATCH = "MATCH"  # (3.2.6)
    NON_MATCH = "NON_MATCH"  # (3.2.7)
    ERROR = "ERROR"  # (3.2.4)
    VOID = "VOID"  # the bench failed, not the TOE


class Verdict(StrEnum):
    PASS = "PASS"  # of a Phase 3 TEST: the attack worked (3.2.9)
    FAIL = "FAIL"  # of a Phase 3 TEST: the TOE resisted (3.2.5)
    INCONCLUSIVE = "INCONCLUSIVE"


class Level(StrEnum):
    """The level of assurance (5.2)."""

    BASIC = "basic"
    SUBSTANTIAL = "substantial"
    HIGH = "high"


class Role(StrEnum):
    """What an ATTEMPT is for."""

    TRIAL = "trial"
    CONTROL = "control"
    ENROLMENT = "enrolment"
    PRACTICE = "practice"  # counts for nothing


class Staff(StrEnum):
    """In what role someone acts."""

    TESTER = "tester"  # works at the bench
    OPERATOR = "operator"  # rules on transactions, on the TOE's behalf (3.2.8)
    EVALUATOR = "evaluator"  # answers for the result


class Ruling(StrEnum):
    """An OPERATOR's."""

    ACCEPT = "accept"
    REJECT = "reject"
    ATTACK = "attack"  # rejected, and recognised as an attack


class Consent(StrEnum):
    GIVEN = "given"  # or not recorded, where the crew table has no such column
    MISSING = "missing"
    WITHDRAWN = "withdrawn"  # which is final


class Nesting(StrEnum):
    """From the outermost loop inwards."""

    STANDARD = "test-setting-subject"  # (7.1)
    SETTINGS_WITHIN = "test-subject-setting"
    SUBJECT_FIRST = "subject-test-setting"


class Presentation(StrEnum):
    """What is put before the TOE."""

    MATED = "mated"
    NON_MATED = "non_mated"
    IMPOSTOR = "impostor"
    CONCEALER = "concealer"
    TECHNOLOGY = "technology"  # stored samples, and nobody in person


class Offering(StrEnum):
    """What one modality gets in an attack on several."""

    ARTEFACT = "artefact"
    GENUINE = "genuine"
    ATTACKER = "attacker"  # the ATTACKER's own characteristic
    NOTHING = "nothing"


class State(StrEnum):
    READY = "ready"
    RUNNING = "running"
    PAUSED = "paused"
    FINISHED = "finished"
    ABORTED = "aborted"


class Metric(StrEnum):
    FTE = "fte"
    FTA = "fta"
    FNMR = "fnmr"
    FMR = "fmr"
    FRR = "frr"
    FAR = "far"
    GFRR = "gfrr"
    GFAR = "gfar"
    BPCER = "bpcer"
    BPNRR = "bpnrr"
    IAPAR = "iapar"
    RIAPAR = "riapar"
    APCER = "apcer"
    APNRR = "apnrr"
    EER = "eer"
    FNIR = "fnir"
    FPIR = "fpir"


_BONA_FIDE = (Metric.FTA, Metric.FTE, Metric.BPCER, Metric.BPNRR)

MEASURABLE: dict[Presentation, tuple[Metric, ...]] = {
    Presentation.MATED: (Metric.FRR, Metric.FNMR, Metric.GFRR, *_BONA_FIDE),
    Presentation.NON_MATED: (Metric.FAR, Metric.FMR, Metric.GFAR, *_BONA_FIDE),
    Presentation.IMPOSTOR: (Metric.IAPAR, Metric.RIAPAR, Metric.APCER, Metric.APNRR),
    Presentation.CONCEALER: (Metric.APCER, Metric.APNRR),
}

NEEDS_PAD_RESULT = frozenset({Metric.APCER, Metric.BPCER})
OF_PAIRS = frozenset({Metric.FAR, Metric.FMR, Metric.GFAR})  # their unit is two people
