"""The standard's vocabulary (3.2), and the few words that this project adds."""

from enum import StrEnum

# The number of the rules that give verdicts. Raise it when a journal's findings can change.
RULES = 2


class Outcome(StrEnum):
    """How an ATTEMPT or a TRIAL ended."""

    MATCH = "MATCH"  # (3.2.6)
    NON_MATCH = "NON_MATCH"  # (3.2.7)
    ERROR = "ERROR"  # (3.2.4)
    VOID = "VOID"  # the bench failed, not the TOE


class Verdict(StrEnum):
    """The result of a TEST, or of the product (3.2.5, 3.2.9)."""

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
    EXPLORATION = "exploration"  # an attack outside the plan, which counts only if it works

    @property
    def is_judged(self) -> bool:
        """Whether it presents what its TEST is about. All else is bona fide, and in no limit."""
        return self in ("trial", "exploration")


class Staff(StrEnum):
    """In what role someone acts."""

    TESTER = "tester"  # works at the bench
    OPERATOR = "operator"  # rules on transactions, on the TOE's behalf (3.2.8)
    EVALUATOR = "evaluator"  # answers for the result


class Cause(StrEnum):
    """Why someone changed an evaluation. Their own words stay out of the journal."""

    MISTAKE = "mistake"  # a wrong finger, key or entry
    BENCH = "bench"  # the bench or the store failed
    ABSENCE = "absence"  # someone did not come, or could not go on
    REQUEST = "request"  # the person or the customer asked for it
    SCHEDULE = "schedule"
    SHORTFALL = "shortfall"  # a TEST lacked TRIALs or people
    ASSESSMENT = "assessment"  # an evaluator's or an OPERATOR's judgement
    PRIVACY = "privacy"  # a person's data had to go
    TABLE = "table"  # the lab's table has it so
    OTHER = "other"


class Doubted(StrEnum):
    """Why a result is doubtful."""

    VOID = "void"
    WITHDRAWN = "withdrawn"
    LEFT_OUT = "left_out"
    OVERRULED = "overruled"
    WITHOUT_SAMPLES = "without_samples"
    ENROLLED_AGAIN = "enrolled_again"
    NOT_ENROLLED = "not_enrolled"
    SURPLUS = "surplus"
    MAKE_UP = "make_up"
    EVENED_OUT = "evened_out"
    EMPTY_SCORE = "empty_score"
    NO_SCORE = "no_score"
    COPIED = "copied"
    RECOUNTED = "recounted"
    SAMPLE_LOST = "sample_lost"

    @property
    def in_words(self) -> str:
        return _DOUBTS_IN_WORDS[self]


_DOUBTS_IN_WORDS = {
    Doubted.VOID: "VOID after it was asked for",
    Doubted.WITHDRAWN: "an ERROR or a result against the TOE was withdrawn",
    Doubted.LEFT_OUT: "left out after an ERROR, a VOID or a result against the TOE",
    Doubted.OVERRULED: "overruled by someone who tests or evaluates the TOE",
    Doubted.WITHOUT_SAMPLES: "overruled by an OPERATOR after its samples were taken away",
    Doubted.ENROLLED_AGAIN: "made on a new reference, after the old one had done badly",
    Doubted.NOT_ENROLLED: "an enrolment that may have failed",
    Doubted.SURPLUS: "added by a top-up, beyond what the plan asks for",
    Doubted.MAKE_UP: "gave a group more or fewer TRIALs than were planned for it",
    Doubted.EVENED_OUT: "errors that raise the overall rate, where the plan was changed",
    Doubted.EMPTY_SCORE: "an empty score in the vendor's file",
    Doubted.NO_SCORE: "a presentation or a pair of people whose scores the vendor's file lacks",
    Doubted.COPIED: "a copy of another presentation, which was counted again",
    Doubted.RECOUNTED: "a count of kept samples went against the TOE, and then they changed",
    Doubted.SAMPLE_LOST: "its sample was lost after its result was known",
}


class Ruling(StrEnum):
    """An OPERATOR's ruling on a TRIAL (3.2.8)."""

    ACCEPT = "accept"
    REJECT = "reject"
    ATTACK = "attack"  # rejected, and recognised as an attack


class Consent(StrEnum):
    GIVEN = "given"  # or not recorded, where the crew table has no such column
    MISSING = "missing"
    WITHDRAWN = "withdrawn"  # which is final


class Nesting(StrEnum):
    """The order of the plan's loops, from the outermost inwards."""

    STANDARD = "test-setting-subject"  # (7.1)
    SETTINGS_WITHIN = "test-subject-setting"
    SUBJECT_FIRST = "subject-test-setting"


class Presentation(StrEnum):
    """What is put before the TOE. `profile.kinds` says what follows from each."""

    MATED = "mated"
    NON_MATED = "non_mated"
    IMPOSTOR = "impostor"
    CONCEALER = "concealer"
    BONA_FIDE = "bona_fide"  # these two have no reference (ISO/IEC 30107-3, a PAD subsystem)
    PRESENTATION_ATTACK = "presentation_attack"
    TECHNOLOGY = "technology"  # stored samples, and nobody in person


class Risk(StrEnum):
    """What a profile can leave untested."""

    FALSE_REJECTS = "false_rejects"
    FALSE_ACCEPTS = "false_accepts"
    ATTACKS = "attacks"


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


NEEDS_PAD_RESULT = frozenset({Metric.APCER, Metric.BPCER})
NON_RESPONSE_RATES = frozenset({Metric.APNRR, Metric.BPNRR})
OF_PAIRS = frozenset({Metric.FAR, Metric.FMR, Metric.GFAR})  # their unit is two people


def hours_in_words(hours: float | None) -> str:
    """Returns a time such as "2 h 5 min". It is never rounded up, and so never to a limit."""
    if hours is None:
        return "not known"
    minutes, seconds = divmod(int(round(3600 * hours, 3)), 60)
    parts = {"h": minutes // 60, "min": minutes % 60} if minutes else {"s": seconds}
    return " ".join(f"{n:,} {unit}" for unit, n in parts.items() if n) or "0 s"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
