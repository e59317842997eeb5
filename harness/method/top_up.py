"""Which further TRIALs a TEST that is short may get (5.5)."""

from collections import Counter
from collections.abc import Iterator

from harness.errors import NotAllowed
from harness.method.evaluation import Evaluation
from harness.method.events import Extra
from harness.method.progress import SettingProgress, TestProgress
from harness.method.verdict import TOO_FEW_FOR_BOUND, judge_test
from harness.method.words import Verdict


def balance(progress: TestProgress, setting: SettingProgress) -> int:
    """By how much a SETTING is above its share, or below it, if all that is due goes well."""
    prospect = sum(setting.block(subject).prospect for subject in progress.panel.seat_of)
    return prospect - progress.test.share


def refuse_too_much(evaluation: Evaluation, progress: TestProgress, extra: list[Extra]) -> None:
    """TRIALs beyond what is missing would only water down a rate."""
    balances = {id_: balance(progress, setting) for id_, setting in progress.settings.items()}
    room = sum(-each for each in balances.values() if each < 0)
    status = judge_test(evaluation, progress)
    if (
        not room
        and status.verdict is Verdict.INCONCLUSIVE
        and status.finished
        and not status.pending
    ):
        room = progress.test.min_trials  # it lacks a person, or a rate
    counting = "" if status.finished else ", counting the TRIALs that are still due"
    NotAllowed.unless(
        room, f"that TEST is not short{counting}, and no other can be topped up (5.5)"
    )
    surplus = sum(max(balances.get(id_, 0), 0) for id_ in {each.setting for each in extra})
    most = max(room - surplus, 0)
    if status.finished and status.rule.name == TOO_FEW_FOR_BOUND:
        room = most = progress.test.share  # no error was made, so there is none to water down
    asked = sum(each.trials for each in extra)
    NotAllowed.unless(
        asked or not most, "no SETTING lacks TRIALs; say which gets them, and how many"
    )
    NotAllowed.unless(
        0 < asked <= most, f"that TEST lacks {room} TRIALs; ask for at most {most} here"
    )


def propose(
    evaluation: Evaluation,
    progress: TestProgress,
    setting_id: str | None,
    subject: str | None,
    trials: int | None,
) -> list[Extra]:
    """Whatever is not given follows from what is missing."""
    extra = []
    for id_, setting in progress.settings.items():
        missing = max(-balance(progress, setting), 0)
        if setting_id == id_ or (missing and not setting_id):
            wanted = trials or missing
            shares = Counter(
                [subject] * wanted if subject else _takers(evaluation, progress, setting, wanted)
            )
            extra += [Extra(id_, each, count) for each, count in shares.items()]
    return extra


def _takers(
    evaluation: Evaluation, progress: TestProgress, setting: SettingProgress, wanted: int
) -> Iterator[str]:
    """A SUBJECT for each TRIAL. Those who fell short come first, so that it favours nobody."""
    panel, each = progress.panel, progress.test.min_trials
    staying = [s for s in panel.seat_of if not (evaluation.is_out(s) or setting.block(s).skipped)]
    reserves = [s for s in panel.reserves if not evaluation.is_out(s)]
    if balance(progress, setting) >= 0:
        lacks = dict.fromkeys(staying, each)
    else:
        lacks = {subject: each - setting.block(subject).prospect for subject in staying}
    for subject, lack in (lacks | dict.fromkeys(reserves, each)).items():
        taken = max(min(lack, wanted), 0)
        wanted -= taken
        yield from [subject] * taken
    NotAllowed.unless(not wanted, "no reserve is left; add to the crew, or name a SUBJECT")
