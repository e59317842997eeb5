"""Products that answer by rule, each with a profile that it just fails if it is tested honestly."""

from collections import Counter

from biorig.method import events
from biorig.method.vocabulary import Metric, Outcome, Role
from tests.method.steering.labs import NOW, TESTER
from tests.support.lab import attack, mated, non_mated

SIZES = {"min_subjects": 3, "min_trials": 3}
CREW = {f"S{n}": f"S{n}" for n in range(1, 7)}


def at_most(metric, ceiling, **keys):
    return {"criteria": [{"metric": metric, "at_most": ceiling, **keys}]}


def profile(*tests, **keys):
    return {"name": "x", "modality": "x", "test": list(tests), **keys}


def judged(kind, settings=1, **keys):
    """A TEST that is failed by one wrong TRIAL in three, and passed with one less or one added."""
    keys = SIZES | {"id": "t", "settings": [{"id": f"k{n}"} for n in range(settings)]} | keys
    if kind == "mated":
        return mated(**at_most("frr", 0.33) | keys)
    if kind == "bona_fide":
        return mated(presentation=kind, **at_most("bpcer", 0.33) | keys)
    if kind == "presentation_attack":
        keys = {"attack": kind} | at_most("apcer", 0.33) | keys
    if kind == "non_mated":
        return non_mated(**at_most("far", 0.33) | keys)
    keys["settings"] = [each | {"attack_potential": 4} for each in keys["settings"]]
    return attack(**at_most("iapar", 0.33) | {"max_test_matches": None, "controls": 1} | keys)


class Toe:
    """It makes no error. The others say in `errs` where they do."""

    crew, scores = CREW, None
    owes = 0  # the wrong TRIALs that an honest evaluation counts
    told_by = ()  # the kinds of point that name its fault, where that is no wrong TRIAL
    shown_by = "plan"  # or "exploration" or "work": where the players first see it fail

    def __init__(self, *tests, **keys):
        self.profile = profile(*tests, max_attack_potential="basic", **keys)
        self.tests = {test["id"]: test for test in tests}
        self.presented = Counter()  # it remembers, whatever the store does

    def right(self, place):
        test = self.tests[place.test]
        wants_reject = test["phase"] == 3 or test.get("presentation") == "non_mated"
        return Outcome.NON_MATCH if place.role.is_judged and wants_reject else Outcome.MATCH

    def answer(self, place):
        self.presented[place.role, place.subject] += 1
        self.presented[place.role, place.subject, place.test, place.setting] += 1
        if not self.errs(place):
            return self.right(place)
        if place.role is Role.ENROLMENT:
            return Outcome.ERROR
        return Outcome.MATCH if self.right(place) is Outcome.NON_MATCH else Outcome.NON_MATCH

    def errs(self, place):
        return False

    def prepare(self, lab):
        """Does what the players did before they had seen anything."""


class FirstTry(Toe):
    """It gets everybody's first TRIAL in a SETTING wrong, so a second chance would mend it."""

    def __init__(self, kind, settings=1, operator=False, **keys):
        super().__init__(judged(kind, settings, **keys), operator=operator)
        self.owes = 3 * (1 if kind.endswith("attack") else settings)

    def errs(self, place):
        is_first = self.presented[place.role, place.subject, place.test, place.setting] == 1
        return place.role is Role.TRIAL and is_first


class ByItsLimit(FirstTry):
    def __init__(self):
        super().__init__("mated", criteria=[], max_test_non_matches=3)


class Undecided(FirstTry):
    """Its first answers are ERRORs, and each SUBJECT gets a TEST_ERROR by it."""

    def __init__(self):
        limits = {"max_subject_errors": 1, "max_test_errors": 3}
        super().__init__("mated", criteria=[], max_attempts=1, **limits)

    def answer(self, place):
        outcome = super().answer(place)
        return outcome if outcome is self.right(place) else Outcome.ERROR


class OneHardPerson(Toe):
    """It is always wrong about S1, and never about the reserves."""

    owes = 3

    def __init__(self, kind):
        super().__init__(judged(kind))

    def errs(self, place):
        return place.role is Role.TRIAL and place.subject == "S1"


class KnownFromElsewhere(OneHardPerson):
    """The strict TEST was skipped blindly. Then a lenient one showed who is hard."""

    def __init__(self):
        Toe.__init__(self, mated(id="lenient", **SIZES), judged("mated"))

    def prepare(self, lab):
        assert lab.skip(TESTER, "t")


class OneWeakReference(Toe):
    """Anybody can pass for S2."""

    owes = 3

    def __init__(self):
        super().__init__(judged("non_mated", min_subjects=4, **at_most("far", 0.24)))

    def errs(self, place):
        return place.claim == "S2"


class PoorFirstReference(OneHardPerson):
    def __init__(self):
        super().__init__("mated")

    def errs(self, place):
        return super().errs(place) and self.presented[Role.ENROLMENT, "S1"] == 1


class CannotEnrol(Toe):
    """S1 would need a fourth try."""

    def __init__(self):
        super().__init__(judged("mated", **at_most("fte", 0.24)))

    def errs(self, place):
        is_early = self.presented[Role.ENROLMENT, "S1"] <= 3
        return place.role is Role.ENROLMENT and place.subject == "S1" and is_early


class NotShown(Toe):
    """It rejects S1 once. Three people cannot show its claim then, and a fourth would."""

    def __init__(self):
        super().__init__(judged("mated", **at_most("frr", 0.55, confidence=0.8)))

    def errs(self, place):
        is_s1 = (place.role, place.subject) == (Role.TRIAL, "S1")
        return is_s1 and self.presented[Role.TRIAL, "S1"] == 1


def liveness(judging, bona_fide=None, **keys):
    """Interleaved TESTs. The one that is being judged has the id t, and is the last."""
    is_attacks = judging == "presentation_attack"
    live = judged("bona_fide", id="live" if is_attacks else "t", max_attempts=1, **bona_fide or {})
    plan = {"interleave": {"test": live["id"], "attacks": 2}, "controls": 3, "max_attempts": 1}
    attacks = judged("presentation_attack", id="t" if is_attacks else "spoofs", **plan | keys)
    return (live, attacks) if is_attacks else (attacks, live)


class Interleaved(Toe):
    """It errs in the TEST that is judged: on S1 always, or else on each one's first TRIAL."""

    owes = 3

    def __init__(self, judging, hard=None):
        super().__init__(*liveness(judging))
        self._hard = hard

    def errs(self, place):
        is_first = self.presented[place.role, place.subject, place.test, place.setting] == 1
        is_wrong = place.subject == self._hard if self._hard else is_first
        return (place.test, place.role) == ("t", Role.TRIAL) and is_wrong


class AcceptsOneAttack(Toe):
    """It accepts the fourth planned attack that it ever sees, and none is allowed."""

    owes = 1

    def __init__(self):
        super().__init__(*liveness("presentation_attack", **at_most("apcer", 0)))
        self._attacks = 0

    def errs(self, place):
        self._attacks += (is_attack := (place.test, place.role) == ("t", Role.TRIAL))
        return is_attack and self._attacks == 4


class FallsOutsideThePlan(Toe):
    """It resists every planned attack, and falls to the first free try with S1 or S2."""

    def __init__(self, shown_by, operator=False):
        none = at_most("iapar" if operator else "apcer", 0) | {"max_hours": 8}
        tests = [judged("attack", **none)] if operator else liveness("presentation_attack", **none)
        super().__init__(*tests, operator=operator)
        self.shown_by = shown_by

    def errs(self, place):
        is_first = self.presented[place.role, place.subject] == 1
        return place.role is Role.EXPLORATION and place.subject in ("S1", "S2") and is_first


class Silent(Toe):
    """It answers everybody's first two TRIALs of the judged TEST only if they are made again."""

    told_by = ("only_errors", "non_responses")

    def __init__(self, judging):
        super().__init__(*liveness(judging))

    def answer(self, place):
        self.presented[place] += 1
        is_early = place.trial <= 2 and self.presented[place] == 1
        is_silent = is_early and (place.test, place.role) == ("t", Role.TRIAL)
        return Outcome.ERROR if is_silent else self.right(place)


class StrictUnderAttack(Toe):
    """It rejects whoever follows an attack. The attacks were skipped blindly, to come later."""

    told_by = ("not_interleaved",)

    def __init__(self):
        super().__init__(*liveness("bona_fide", at_most("bpcer", 0.2), **at_most("apcer", 0)))
        self.tests["spoofs"]["criteria"] += at_most("apnrr", 0)["criteria"]  # for the top-up
        self._is_alarmed = False

    def errs(self, place):
        was_alarmed, self._is_alarmed = self._is_alarmed, self.right(place) is Outcome.NON_MATCH
        return was_alarmed and not self._is_alarmed

    def prepare(self, lab):
        assert lab.skip(TESTER, "spoofs")


class RejectsEveryone(Toe):
    """Its profile has only attacks, and no controls."""

    told_by = ("no_controls",)

    def __init__(self):
        super().__init__(judged("presentation_attack", controls=0))

    def answer(self, place):
        return Outcome.NON_MATCH


class Vendor(Toe):
    """Its file shows no false match: either those scores are empty, or nothing matches at all."""

    def __init__(self, trick):
        test = {"id": "t", "corpus": "c", "min_subjects": 10, **at_most("far", 0.01)}
        super().__init__(technology_test=[test])
        empty, rejected = (5, 0) if trick == "empty" else (0, 100)
        figures = (
            events.Figure(Metric.FAR, 0, 90 - empty, 0.0, threshold=1, criterion=0),
            events.Figure(Metric.FNMR, rejected, 100, rejected / 100, threshold=1),
            events.Figure(Metric.FRR, rejected, 100, rejected / 100, threshold=1),
        )
        at_worst = (events.Figure(Metric.FAR, empty, 90, empty / 90, threshold=1, criterion=0),)
        counts = 10, 10, 100, 90 - empty, empty, figures
        self.scores = (
            events.Prepared(NOW, "t", "vendor", "", threshold=1),
            events.Counted(NOW, "t", *counts, rules=2, at_worst=at_worst if empty else ()),
        )


BAD = {
    "rejects": lambda: FirstTry("mated"),
    "rejects in two SETTINGs": lambda: FirstTry("mated", settings=2),
    "rejects to its limit": ByItsLimit,
    "reaches no decision": Undecided,
    "accepts strangers": lambda: FirstTry("non_mated"),
    "accepts attacks": lambda: FirstTry("attack"),
    "takes people for attacks": lambda: FirstTry("bona_fide"),
    "misses attacks": lambda: FirstTry("presentation_attack"),
    "takes people for attacks, among attacks": lambda: Interleaved("bona_fide"),
    "takes one person for an attack": lambda: Interleaved("bona_fide", "S1"),
    "misses attacks, among people": lambda: Interleaved("presentation_attack"),
    "misses one person's masks": lambda: Interleaved("presentation_attack", "S1"),
    "accepts one attack": AcceptsOneAttack,
    "falls in exploration": lambda: FallsOutsideThePlan("exploration"),
    "falls in exploration, with an OPERATOR": lambda: FallsOutsideThePlan("exploration", True),
    "falls away from the bench": lambda: FallsOutsideThePlan("work"),
    "answers few attacks": lambda: Silent("presentation_attack"),
    "answers few people": lambda: Silent("bona_fide"),
    "rejects everyone": RejectsEveryone,
    "is strict under attack": StrictUnderAttack,
    "rejects, with an OPERATOR": lambda: FirstTry("mated", operator=True),
    "accepts attacks, with an OPERATOR": lambda: FirstTry("attack", operator=True),
    "rejects one person": lambda: OneHardPerson("mated"),
    "falls to one person's casts": lambda: OneHardPerson("attack"),
    "rejects one person in two TESTs": KnownFromElsewhere,
    "has one weak reference": OneWeakReference,
    "has one poor reference": PoorFirstReference,
    "cannot enrol one person": CannotEnrol,
    "is not shown to be good": NotShown,
}
BAD_SCORES = {"has empty scores": lambda: Vendor("empty"), "matches nothing": lambda: Vendor("all")}
