"""An evaluation at worst: as it would stand if each doubtful TRIAL had gone against the TOE."""

from collections import defaultdict
from collections.abc import Container, Iterator
from copy import copy
from itertools import islice

from biorig.method.profile.scenario_test import Test
from biorig.method.state.doubts import Doubtful, TrialKey
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import SettingProgress, TestProgress
from biorig.method.state.technology import Unscored
from biorig.method.state.trial import Trial
from biorig.method.status import Doubt
from biorig.method.verdict.doubts import claim_of, doubtful_enrolments, doubtful_trials
from biorig.method.verdict.group_doubts import GroupDoubts
from biorig.method.verdict.groups import Supposed
from biorig.method.vocabulary import Doubted, Metric, Role

# These TRIALs were made, so no sample of theirs is missing.
_KEEP_SAMPLES = (
    Doubted.OVERRULED,
    Doubted.WITHOUT_SAMPLES,
    Doubted.ENROLLED_AGAIN,
    Doubted.SURPLUS,
)


class AtWorst:
    """The worst case of an evaluation, and the doubts behind it.

    `evaluation` is a copy to judge, which shares all that is not in doubt with the real one.
    """

    def __init__(self, recorded: EvaluationState) -> None:
        self._recorded = recorded
        self._doubts: dict[str, list[Doubt]] = defaultdict(list)
        self.of_groups: dict[str, Supposed] = {}  # by TEST
        self.evaluation = copy(recorded)
        self.evaluation.tests = {id_: self._test(each) for id_, each in recorded.tests.items()}

    def doubts(self, progress: TestProgress) -> list[Doubt]:
        """Returns the doubts that bear on a TEST. RIAPAR takes in the mated TESTs' too."""
        tests = [progress.test]
        if progress.test.judges(Metric.RIAPAR):
            all_tests = (each.test for each in self._recorded.tests.values())
            tests += [t for t in all_tests if t.gives_frr]
        return [doubt for test in tests for doubt in self._doubts[test.id]]

    def behind_samples(self, test: str | None) -> tuple[list[Doubt], Unscored | None]:
        """Returns that TEST's doubtful TRIALs, and the scores that they would have given."""
        doubts = [d for d in self._doubts[test or ""] if d.trial and d.kind not in _KEEP_SAMPLES]
        doubts += self._lost_samples(test) if test else ()
        if not (test and (lost := len({(d.setting, d.subject, d.trial) for d in doubts}))):
            return [], None
        of_strangers = self._recorded.tests[test].test.kind.claims_another
        return doubts, Unscored(0, 0, lost) if of_strangers else Unscored(0, lost, 0)

    def _lost_samples(self, test: str) -> Iterator[Doubt]:
        """Yields those of that TEST's TRIALs and its SUBJECTs' enrolments that were not kept."""
        panel = self._recorded.tests[test].panel
        for (_, kind), (seq, place, _) in self._recorded.large_samples.lost.items():
            if kind != "sample":
                continue
            if place.role is Role.TRIAL and place.test == test:
                yield Doubt(
                    Doubted.SAMPLE_LOST, seq, test, place.setting, place.subject, place.trial
                )
            elif place.role is Role.ENROLMENT and (
                place.subject in panel.seat_of or place.subject in panel.failed_to_enrol
            ):
                yield Doubt(Doubted.SAMPLE_LOST, seq, test, subject=place.subject)

    def _test(self, progress: TestProgress) -> TestProgress:
        of_setting: dict[str, dict[TrialKey, Doubtful]] = defaultdict(dict)
        for key, doubtful in sorted(doubtful_trials(self._recorded, progress).items()):
            of_setting[key[0]][key] = doubtful
        worst = progress.copy()
        for name, setting in progress.settings.items():
            if name in of_setting or setting.stand_ins:
                worst.settings[name] = self._setting(progress, setting, of_setting[name])
        self._count_ftes(worst)
        if progress.test.by_group:
            of_groups = GroupDoubts(self._recorded, progress, worst)
            self._doubts[progress.test.id] += of_groups.doubts
            self.of_groups[progress.test.id] = of_groups.supposed
        return worst

    def _setting(
        self, progress: TestProgress, recorded: SettingProgress, trials: dict[TrialKey, Doubtful]
    ) -> SettingProgress:
        test, name, doubts = progress.test, recorded.setting.id, self._doubts[progress.test.id]
        gaps = recorded.gaps if recorded.stand_ins else set()
        setting = recorded.copy({key[1] for key in trials} | recorded.stand_ins.keys() | gaps)
        for (_, subject, number), doubtful in trials.items():
            doubts += (Doubt(*each, test.id, name, subject, number) for each in doubtful.origins)
            with setting.changing(subject) as block:
                trial = _at_worst(test, block.trial(number), doubtful)
                block.suppose(number, trial, doubtful.claim)
        # Had the doubtful TRIALs been made, the top-ups in their place would not have been.
        surplus = list(islice(_stand_ins(progress, setting), setting.surplus))
        for subject, number in surplus:
            with setting.changing(subject) as block:
                block.put(number, block.trial(number)._replace(surplus=True))
        unexplained = surplus[: recorded.surplus]
        for subject, number in (*unexplained, *_give_back(progress, recorded, setting, trials)):
            seq = setting.stand_ins[subject]
            doubts.append(Doubt(Doubted.SURPLUS, seq, test.id, name, subject, number))
        setting.served |= recorded.served  # doubt makes no TEST short
        return setting

    def _count_ftes(self, worst: TestProgress) -> None:
        """Adds those who may be FTEs, and takes out the stand-ins who would water the rate down."""
        test, recorded = worst.test, self._recorded
        doubts = [
            Doubt(Doubted.NOT_ENROLLED, seq, test.id, subject=subject)
            for subject, seq in doubtful_enrolments(recorded, recorded.tests[test.id])
        ]
        failed = [*worst.panel.failed_to_enrol, *(doubt.subject for doubt in doubts)]
        if failed and test.judges(Metric.FTE, Metric.GFRR):
            doubts += _surplus_enrolments(recorded, worst, {doubt.subject for doubt in doubts})
            self._doubts[test.id] += doubts
        if doubts:
            worst.panel = panel = copy(worst.panel)
            gone = {doubt.subject for doubt in doubts}
            panel.seat_of = {s: seat for s, seat in panel.seat_of.items() if s not in gone}
            panel.failed_to_enrol = list(filter(None, failed))


def _at_worst(test: Test, recorded: Trial, doubtful: Doubtful) -> Trial:
    """Returns a doubtful TRIAL as it would be if it had gone against the TOE."""
    trial = recorded.plus(doubtful.attempts)
    if doubtful.is_unseen:
        trial = trial.plus(Trial(undecided=test.max_attempts, flagged=not test.kind.is_attack))
    is_against = doubtful.is_against_toe or doubtful.is_unseen
    if test.kind.errors_reject and trial.rejected:
        # With those that were withdrawn, it may have used up its ATTEMPTs before it matched.
        is_against |= trial.rejected + trial.undecided >= test.max_attempts
    is_error = doubtful.is_error or trial.undecided >= test.max_attempts
    return trial._replace(upheld=trial.upheld or is_against, erred=is_error)


def _stand_ins(progress: TestProgress, setting: SettingProgress) -> Iterator[tuple[str, int]]:
    """Yields the topped-up SUBJECTs' TRIALs that count in the TOE's favour, the last first."""
    rules = progress.rules
    for subject in reversed(setting.stand_ins):
        for number, trial in reversed(list(enumerate(setting.block(subject).trials, 1))):
            reading = rules.read(trial)
            if reading.conclusive and not (reading.is_error or rules.is_against_toe(trial)):
                yield subject, number


def _give_back(
    progress: TestProgress,
    recorded: SettingProgress,
    setting: SettingProgress,
    doubtful: Container[TrialKey],
) -> Iterator[tuple[str, int]]:
    """Moves flawless stand-ins' TRIALs to those who left them out, and yields them.

    Spread over more people than the plan has, the same TRIALs would give a narrower bound.
    """
    test, name, rules = progress.test, setting.setting.id, progress.rules
    if not (test.has_bound and setting.stand_ins):
        return
    free = [
        (subject, number)
        for subject, block in recorded.blocks.items()
        for number in (block.left_out if subject in recorded.gaps else ())
        if (name, subject, number) not in doubtful
    ]
    for stand_in in reversed(setting.stand_ins):
        trials = enumerate(setting.block(stand_in).trials, 1)
        own = [(number, trial) for number, trial in trials if rules.read(trial).conclusive]
        if len(setting.served - setting.added_people) <= test.min_subjects:
            return
        is_flawless = not any(rules.is_against_toe(t) or rules.read(t).is_error for _, t in own)
        others = [each for each in free if each[0] != stand_in]
        if not is_flawless or progress.panel.is_regular(stand_in) or len(own) > len(others):
            continue
        free = others
        for number, trial in own:
            subject, place = free.pop(0)
            with setting.changing(subject) as block:
                block.suppose(place, trial, claim_of(progress, recorded, subject, place))
            with setting.changing(stand_in) as block:
                block.put(number, trial._replace(surplus=True))
            yield stand_in, number


def _surplus_enrolments(
    evaluation: EvaluationState, progress: TestProgress, failed: set[str | None]
) -> list[Doubt]:
    panel, settings = progress.panel, progress.settings.values()
    added = set().union(*(setting.added_people for setting in settings))
    enrolled = (panel.seat_of.keys() & evaluation.enrolments.enrolled) - failed - added
    stand_ins = {s: seq for setting in settings for s, seq in setting.stand_ins.items()}
    outside = [s for s in reversed(stand_ins) if s in enrolled and not panel.is_regular(s)]
    return [
        Doubt(Doubted.SURPLUS, stand_ins[subject], progress.test.id, subject=subject)
        for subject in outside[: max(len(enrolled) - progress.test.min_subjects, 0)]
    ]
