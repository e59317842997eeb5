"""What a short TEST lacks, and which further TRIALs it may get (5.5)."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from biorig.errors import NotAllowed
from biorig.method.events import Extra
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import SettingProgress, TestProgress
from biorig.method.status import TestStatus
from biorig.method.verdict import groups
from biorig.method.verdict.rates import TOO_FEW_FOR_BOUND, has_too_few_people, pools
from biorig.method.verdict.scenario_test import judge_test
from biorig.method.vocabulary import Metric, Verdict
from biorig.stats.bounds import flawless_units


class Lack(NamedTuple):
    """What one SETTING lacks."""

    trials: int = 0
    newcomers: int = 0  # if any, the TRIALs are for this many who are new to the SETTING
    must_be_new_people: bool = False  # and not just further fingers
    of_groups: tuple[tuple[groups.Group, int], ...] = ()  # the newcomers that each must get first


def lacks(evaluation: EvaluationState, progress: TestProgress) -> dict[str, Lack]:
    """Returns what each SETTING lacks, if all that is added and still due goes well.

    TRIALs beyond that would only water down a rate. So a TEST gets more people only once Formula
    (1) is met, and its rates have been held against their ceilings.
    """
    is_settled = not any(map(progress.is_due, progress.served))
    return _lacks(evaluation, progress, is_settled)


def newcomers_lacking(evaluation: EvaluationState, progress: TestProgress) -> dict[str, int]:
    """Returns how many SUBJECTs each SETTING lacks, if no more is made of what is still due."""
    return {name: lack.newcomers for name, lack in _lacks(evaluation, progress, True).items()}


def _lacks(
    evaluation: EvaluationState, progress: TestProgress, is_settled: bool
) -> dict[str, Lack]:
    test, person = progress.test, evaluation.roster.person
    status = judge_test(evaluation, progress)
    for_riapar = _people_for_riapar(evaluation, progress)
    may_grow = (
        (status.verdict is Verdict.INCONCLUSIVE or (for_riapar and status.is_good_for_toe))
        and all(setting.conclusive >= setting.required for setting in status.settings)
        and is_settled
    )
    found = {}
    for name, setting in progress.settings.items():
        prospects = _prospects(progress, setting)
        found[name] = Lack(max(test.share - prospects.total(), 0))
        if may_grow:
            wanted = max(_people_wanted(progress, status, name), for_riapar)
            coming = {person[s] for s in prospects}
            of_groups = _groups_lacking(evaluation, progress, setting, coming)
            by_column: Counter[str] = Counter()
            for group, lacking in of_groups.items():
                by_column[group.column] += lacking
            people = max(wanted - len(coming), *by_column.values(), 0)
            newcomers = max(people, test.min_subjects - len(prospects))
            trials = newcomers * test.min_trials
            found[name] = Lack(trials, newcomers, people > 0, tuple(of_groups.items()))
    return found


def _groups_lacking(
    evaluation: EvaluationState, progress: TestProgress, setting: SettingProgress, coming: set[str]
) -> Counter[groups.Group]:
    """Returns the people whom each group lacks for its least size or a bound, beyond `coming`."""
    lacking: Counter[groups.Group] = Counter()
    for rate, pool in groups.measure(pools(evaluation, progress), False, None):
        if rate.setting in (None, setting.setting.id):
            needed = has_too_few_people(rate) and rate.people_needed
            wanted = max(pool.group.least, needed or 0)
            on_their_way = (coming & pool.group.people) - pool.served(setting)
            counted = groups.people_in(pool, rate.metric, setting) + len(on_their_way)
            lacking[pool.group] = max(lacking[pool.group], wanted - counted)
    return +lacking


def _prospects(progress: TestProgress, setting: SettingProgress) -> Counter[str]:
    """Returns each SUBJECT's TRIALs that are conclusive, or may yet be so."""
    made = {subject: block.conclusive for subject, block in setting.blocks.items()}  # seat or none
    return +Counter(made | {s: setting.block(s).prospect for s in progress.panel.seat_of})


def _people_wanted(progress: TestProgress, status: TestStatus, setting: str) -> int:
    wanted = [progress.test.min_people if status.people < progress.test.min_people else 0]
    for rate in (
        rate for rate in status.rates if rate.setting in (None, setting) and not rate.group
    ):
        if has_too_few_people(rate):
            wanted.append(rate.people_needed or 0)
        elif rate.at_most is not None and not rate.total:
            wanted.append(status.people + 1)
    return max(wanted)


def _people_for_riapar(evaluation: EvaluationState, progress: TestProgress) -> int:
    """Returns the people that a mated TEST needs, to keep to half of the ceiling of a RIAPAR."""
    test, wanted = progress.test, [0]
    each = test.trials_each
    if not test.gives_frr:
        return 0
    for attack in (p for p in evaluation.tests.values() if p.test.judges(Metric.RIAPAR)):
        if judge_test(evaluation, attack).rule.name == TOO_FEW_FOR_BOUND:
            wanted += (
                flawless_units(c.at_most / 2, each, c.confidence, c.method) or 0
                for c in attack.test.criteria
                if c.metric is Metric.RIAPAR and c.confidence
            )
    return max(wanted)


def refuse_too_much(
    evaluation: EvaluationState, progress: TestProgress, extra: list[Extra]
) -> None:
    """Raises NotAllowed unless the TEST lacks these TRIALs, and these SUBJECTs may make them."""
    lacking = lacks(evaluation, progress)
    enough = f"that TEST has enough conclusive TRIALs{_counting(progress)}"
    is_short = any(lack.trials for lack in lacking.values())
    NotAllowed.unless(is_short, f"{enough}, so it cannot be topped up (5.5)")
    NotAllowed.unless(extra, f"that SETTING lacks no TRIALs{_counting(progress)}")
    asked: dict[str, Counter[str]] = {name: Counter() for name in lacking}
    for each in extra:
        NotAllowed.unless(each.setting in asked, "there is no such SETTING")
        asked[each.setting][each.subject] += each.trials
    returning = {each.subject for each in extra} - progress.panel.seat_of.keys()
    for name, shares in asked.items():
        # What was due for someone who lost their seat comes back with it.
        block = progress.settings[name].block
        shares += Counter({subject: block(subject).to_come for subject in returning})
        allowance = _Allowance(evaluation, progress, name, lacking[name], shares.total())
        for subject, trials in shares.items():
            NotAllowed.unless(allowance.take(subject, trials) == trials, allowance.refusal)


def _counting(progress: TestProgress) -> str:
    return "" if progress.is_finished else ", counting the TRIALs that are still due"


def propose(
    evaluation: EvaluationState,
    progress: TestProgress,
    setting_id: str | None,
    subject: str | None,
    trials: int | None,
) -> list[Extra]:
    """Returns a top-up. Whatever is not given follows from what is lacking."""
    extra, refusal = [], None
    for name, lack in lacks(evaluation, progress).items():
        if setting_id not in (None, name) or not lack.trials:
            continue
        if subject and trials:
            extra.append(Extra(name, subject, trials))
            continue
        wanted = trials or lack.trials
        allowance = _Allowance(evaluation, progress, name, lack, wanted)
        for each in [subject] if subject else _in_line(evaluation, progress, name):
            if taken := allowance.take(each, wanted):
                extra.append(Extra(name, each, taken))
                wanted -= taken
        refusal = allowance.refusal
        who = f"{lack.newcomers} more people" if lack.newcomers else "a SUBJECT"
        if wanted and not subject:
            raise NotAllowed(f"no reserve is left{allowance.whom}; add to the crew, or name {who}")
    NotAllowed.unless(extra or not refusal, refusal or "")
    return extra


def _in_line(evaluation: EvaluationState, progress: TestProgress, setting: str) -> Iterator[str]:
    """Yields those who fell short and then the reserves, so that the choice favours nobody."""
    panel, block = progress.panel, progress.settings[setting].block
    staying = (subject for subject in panel.seat_of if not block(subject).skipped)
    return (s for s in (*staying, *panel.reserves) if not evaluation.is_out(s))


class _Allowance:
    """Hands out further TRIALs of a SETTING, so that nobody stands for the others.

    Raises NotAllowed if more are `wanted` in all than the SETTING lacks.
    """

    def __init__(
        self,
        evaluation: EvaluationState,
        progress: TestProgress,
        name: str,
        lack: Lack,
        wanted: int,
    ) -> None:
        NotAllowed.unless(
            wanted <= lack.trials,
            f"SETTING {name} lacks {lack.trials} TRIALs{_counting(progress)}; "
            "ask for at most that many",
        )
        self._name, self._lack, self._most = name, lack, progress.test.min_trials
        self._person = evaluation.roster.person
        self._prospects = _prospects(progress, progress.settings[name])
        self._people = {self._person[subject] for subject in self._prospects}
        self._newcomers = 0
        self._of_groups = Counter(dict(lack.of_groups))

    def take(self, subject: str, wanted: int) -> int:
        """Returns how many of them that SUBJECT gets."""
        lack, person = self._lack, self._person.get(subject, "")
        if lack.newcomers:
            is_known = lack.must_be_new_people and person in self._people
            if is_known or subject in self._prospects or self._newcomers == lack.newcomers:
                return 0
            own = Counter(group for group in self._of_groups if person in group.people)
            if self._of_groups and not own:
                return 0
            self._of_groups -= own
            self._newcomers += 1
            self._people.add(person)
        return max(min(wanted, self._most - self._prospects[subject]), 0)

    @property
    def whom(self) -> str:
        """The groups that still lack people, as in " of sex f"."""
        named = " or ".join(f"{group.column} {group.name}" for group in self._of_groups)
        return named and f" of {named}"

    @property
    def refusal(self) -> str:
        """Why a SUBJECT got fewer than were wanted."""
        if self._lack.newcomers:
            return (
                f"SETTING {self._name} lacks {self._lack.newcomers} more people, with at most "
                f"MIN_TRIALS = {self._most} each; name someone{self.whom} who has not served in it"
            )
        return (
            f"that would take a SUBJECT beyond MIN_TRIALS = {self._most} conclusive TRIALs in "
            f"SETTING {self._name}; name another"
        )
