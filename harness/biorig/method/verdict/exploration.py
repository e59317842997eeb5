"""What a status says of exploration, and of the time on each species."""

from collections import defaultdict
from collections.abc import Iterator
from math import isnan

from biorig.method.fold.exploration import is_upheld, set_aside_id
from biorig.method.state.clocks import TestClock
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import SettingProgress
from biorig.method.status import Clock, Explored, OpenPoint


def explored(evaluation: EvaluationState, clock: TestClock, setting: SettingProgress) -> Explored:
    """Returns a SETTING's exploration, with the work that was logged."""
    where = clock.test.id, setting.setting.id
    work = [each for each in clock.work.values() if (each.test, each.setting) == where]
    upheld = [
        each
        for seq, each in evaluation.doubts.taken_back.items()
        if (each.test, each.setting) == where and is_upheld(evaluation, seq)
    ]
    blocks = setting.explored.blocks.values()
    logged = sum(each.presentations for each in work + upheld)
    return Explored(
        presentations=sum(block.made for block in blocks) + logged,
        successes=setting.explored.adverse,
        logged_presentations=logged,
        logged_successes=sum(block.logged_successes for block in blocks),
        logged_hours=sum(each.minutes for each in work) / 60,
    )


def hours_in(clock: TestClock, setting: str) -> float | None:
    """Returns a SETTING's hours, at the bench and away from it."""
    minutes = sum(each.minutes for each in clock.work.values() if each.setting == setting)
    return _known(clock.of_setting.get(setting, 0.0) / 3600 + minutes / 60)


def clocks(evaluation: EvaluationState, clock: TestClock) -> list[Clock]:
    """Returns a TEST's clock for each species and, if the limit is theirs, for each SUBJECT."""
    limit, by_subject = clock.test.max_hours, clock.test.hours_per == "subject"
    of_species: dict[str, float] = defaultdict(float)
    of_subjects: dict[str, float] = defaultdict(float, clock.of_subject if by_subject else ())
    for setting, species in clock.species.items():
        of_species[species] += clock.of_setting.get(setting, 0.0)
    for work in clock.work.values():
        of_species[clock.species[work.setting]] += 60 * work.minutes
        if by_subject and work.subject:
            of_subjects[work.subject] += 60 * work.minutes

    rank, person = evaluation.roster.rank, evaluation.roster.person
    in_order = sorted(of_subjects.items(), key=lambda each: (rank[person[each[0]]], each[0]))

    def read(species: str | None, subject: str | None, seconds: float) -> Clock:
        own = limit if by_subject == bool(subject) else None
        is_reached = own and seconds >= 3600 * own
        late = sorted(_late_successes(evaluation, clock, species or subject)) if is_reached else []
        return Clock(species, subject, _known(seconds / 3600), own, late)

    return [
        *(read(species, None, seconds) for species, seconds in of_species.items()),
        *(read(None, subject, seconds) for subject, seconds in in_order),
    ]


def _known(hours: float) -> float | None:
    return None if isnan(hours) else hours


def _late_successes(
    evaluation: EvaluationState, clock: TestClock, key: str | None
) -> Iterator[int]:
    """Yields the event of each success whose ATTEMPT or work began with the limit reached."""
    limit_s, work = 3600 * (clock.test.max_hours or 0), clock.logged(key)
    attacks = clock.attacks.get(key, [])

    def logged_before(seq: int) -> float:
        return 60 * sum(each.minutes for at, each in work.items() if at < seq)

    told = set()
    for seq, place, seconds_before in reversed(attacks):
        if seconds_before + logged_before(seq) < limit_s:
            break
        trial = place.setting, place.subject, place.role, place.trial
        if trial not in told and evaluation.reading(place).adverse:
            told.add(trial)
            yield seq
    for seq, each in work.items():
        if clock.seconds_before[seq] + logged_before(seq) >= limit_s:
            yield from [seq] * each.successes


def set_aside(evaluation: EvaluationState) -> Iterator[OpenPoint]:
    """Yields a point for each success that an evaluator took back, or that was overruled in doubt.

    No TRIAL is made in its place, so nothing else would tell of it.
    """
    doubts, acts = evaluation.doubts, evaluation.acts
    question = "Logged work with a success was taken back. Is it certain that no attack worked?"
    for seq, work in doubts.taken_back.items():
        where = work.test, work.setting, work.subject
        yield OpenPoint(
            set_aside_id(seq),
            "success_set_aside",
            question,
            *where,
            acts=acts.behind([seq]),
            seq=seq,
        )
    question = (
        "A success in exploration was overruled by someone who tests or evaluates the TOE, or "
        "without its samples. Is it certain that an OPERATOR would have stopped it?"
    )
    for seq, (ruled_at, place, names) in doubts.overruled_exploration.items():
        taken_by = evaluation.reviews.samples.released.get(seq)
        if any(map(acts.is_insider, names)) or (taken_by and taken_by < ruled_at):
            yield OpenPoint(
                set_aside_id(seq),
                "success_set_aside",
                question,
                place.test,
                place.setting,
                place.subject,
                place.trial,
                acts=acts.behind([ruled_at]),
                seq=seq,
                attempt_seq=seq,
                explored=True,
            )
