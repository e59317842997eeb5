"""Each TEST as a grid of SETTINGs by SUBJECTs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from biorig.lab.core.attempt_record import crew_ids
from biorig.lab.core.pseudonyms import Pseudonyms
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.state.counts import OF_TRIALS, count_one
from biorig.method.state.progress import SettingProgress, TestProgress
from biorig.method.state.trial import Trial
from biorig.method.status import LimitCount
from biorig.method.verdict.scenario_test import limit_counts
from biorig.method.verdict.trial_results import TrialResults
from biorig.method.vocabulary import Metric


@dataclass
class Among:
    """Those of a cell's TRIALs that were made among the attacks of one SETTING."""

    done: int = 0
    against_toe: int = 0
    errors: int = 0


@dataclass(frozen=True)
class Cell:
    """One SUBJECT in one SETTING. The numbers are of TRIALs."""

    subject: str
    done: int
    to_come: int
    adverse: int  # they went against the TOE, and count towards its limits
    errors: int
    limit_reached: bool
    test_error: bool
    failed_control: bool
    skipped: bool  # some were left out
    against_toe: int  # the adverse ones, and the wrong decisions of a TEST that has no limits
    accepted_as: list[str]  # the other SUBJECTs as whom those got in
    false_matches: int  # ATTEMPTs that were accepted as somebody who was not claimed
    accepted_unasked: int  # an accept outside any ATTEMPT is put down to them
    upheld: int  # a point about them was upheld against the TOE
    pending: int  # they wait for an OPERATOR
    wrong_attempts: dict[Metric, int]  # the count of each rate of ATTEMPTs that has a criterion
    explored_successes: int  # outside the plan; they count towards the limits too
    among: dict[str, Among]  # of an interleaved TEST, by the attacks' SETTING


@dataclass(frozen=True)
class GridRow:
    setting: str
    cells: list[Cell]  # in the order of the grid's `subjects`


@dataclass(frozen=True)
class Grid:
    test: str
    subjects: list[str]
    rows: list[GridRow]


def grids(
    stored: StoredEvaluation, named: bool, test: str | None = None, find: str = ""
) -> list[Grid]:
    """Returns the grid of one scenario TEST, or of each. Unless `named`, it has pseudonyms.

    `find` keeps the SUBJECTs that `Pseudonyms.search` gives.
    """
    with stored.folded() as fold:
        evaluation, who = fold.evaluation, fold.who if named else {}
        ids, results = crew_ids(who), TrialResults(evaluation)
        wanted = Pseudonyms(evaluation, who).search(find) if find else evaluation.roster.members
        found = []
        for name, progress in evaluation.tests.items():
            if test not in (None, name):
                continue
            settings = progress.settings.values()
            seated = [member.subject for member in progress.panel.seats if member]
            # Someone who has left keeps their column, since their results still count.
            blocks = (pair for each in settings for pair in each.blocks.items())
            earlier = [s for s, b in blocks if b.trials or b.false_matches or b.failed_control]
            earlier += (subject for each in settings for subject in each.explored.blocks)
            subjects = [s for s in dict.fromkeys([*seated, *earlier]) if s in wanted]
            rows = [
                GridRow(each.setting.id, [*_cells(results, progress, each, subjects, ids)])
                for each in settings
            ]
            found.append(Grid(name, [ids.get(subject, subject) for subject in subjects], rows))
        return found


def _cells(
    results: TrialResults,
    progress: TestProgress,
    setting: SettingProgress,
    subjects: Iterable[str],
    ids: Mapping[str, str],
) -> Iterator[Cell]:
    test, read = progress.test, progress.rules.read
    judged = [m for m in results.metrics(test.id) if m not in OF_TRIALS and test.judges(m)]
    errors_of = {
        metric: {t: count_one(metric, progress.rules, t)[0] for t in setting.trial_counts}
        for metric in judged
    }
    attacks = results.evaluation.profile.interleaved_in(test.id)
    species = [name for each in attacks for name in results.evaluation.tests[each.id].settings]
    for subject in subjects:
        block, key = setting.block(subject), (test.id, setting.setting.id, subject)
        begun = len(block.trials)
        unended = block.to_come - max(block.planned - begun, 0) if block.due else 0
        left_out = block.left_out if block.left_at else ()
        upheld = results.upheld.get(key, {})
        claims = zip(block.claims, block.trials, strict=False) if block.against_toe else ()
        got_in = (who for who, t in claims if read(t).against_toe and not t.false_matches)
        counts = (
            (m, sum(map(errors.__getitem__, block.trials))) for m, errors in errors_of.items()
        )
        yield Cell(
            subject=ids.get(subject, subject),
            done=begun - unended - sum(number <= begun for number in left_out),
            to_come=block.to_come if subject in progress.panel.seat_of else 0,
            adverse=block.adverse,
            errors=block.errors,
            limit_reached=subject in setting.subjects_at_limit,
            test_error=subject in setting.test_errors,
            failed_control=subject in setting.failed_controls,
            skipped=block.skipped and bool(left_out),
            against_toe=block.against_toe,
            accepted_as=[ids.get(who, who) for who in got_in],
            false_matches=block.false_matches,
            accepted_unasked=len(results.unasked.get(key, ())),
            upheld=sum(not each.point.startswith("only_errors") for each in upheld.values()),
            pending=block.pending,
            wrong_attempts={metric: count for metric, count in counts if count},
            explored_successes=setting.explored.block(subject).adverse,
            among=_among(progress, subject, block.trials, species) if species else {},
        )


def _among(
    progress: TestProgress, subject: str, trials: list[Trial], settings: list[str]
) -> dict[str, Among]:
    found, stood = {name: Among() for name in settings}, progress.interleaved
    alike = Counter((stood.get((subject, n)), trial) for n, trial in enumerate(trials, 1))
    for (name, trial), times in alike.items():
        if name and (reading := progress.rules.read(trial)).ended:
            found[name].done += times
            found[name].against_toe += times * reading.against_toe
            found[name].errors += times * reading.is_error
    return found


def subject_limits(stored: StoredEvaluation) -> dict[str, list[LimitCount]]:
    """Returns each TEST's limits on a SUBJECT in a SETTING, with the highest count for each."""
    found: dict[str, list[LimitCount]] = {}
    with stored.folded() as fold:
        for name, progress in fold.evaluation.tests.items():
            test, settings = progress.test, progress.settings.values()
            blocks = [block for setting in settings for block in setting.blocks.values()]
            adverse = (
                each.adverse_of(s)
                for each in settings
                for s in (*each.blocks, *each.explored.blocks)
            )
            most = {
                test.limits.subject: max(adverse, default=0),
                "max_subject_errors": max((block.errors for block in blocks), default=0),
            }
            found[name] = limit_counts(test, most)
    return found
