"""Each rate can be counted from the export and from its list, whatever was ruled or withdrawn."""

import csv
import io
import json
import os
from collections import Counter
from contextlib import suppress
from random import Random

import pytest

import biorig
from biorig import BadInput, Control, Listener, SittingOptions, Why
from biorig.lab.read import attempts, grid
from biorig.lab.read.attempt_filter import Filter, Mark
from biorig.method.profile.kinds import KINDS
from biorig.method.state.counts import COUNTED_AS
from biorig.method.verdict.trial_results import Standing
from biorig.method.vocabulary import Outcome
from tests.support.lab import EVALUATOR, TESTER, LabFolder, attack, mated, non_mated
from tests.support.toes import ANSWERS, in_turn, play

SEEDS = int(os.environ.get("COUNTING_SEEDS", "24"))
PEOPLE = [f"S{n}" for n in range(1, 7)]


def a_test(random, presentation):
    kind = KINDS[presentation]
    metric = random.choice(kind.needs_criterion or kind.metrics[-3:])
    keys = {
        "id": presentation.value,
        "settings": [{"id": f"k{n}"} for n in range(random.randint(1, 2))],
        "max_attempts": random.randint(1, 3),
        "min_subjects": random.randint(2, 3),
        "min_trials": random.randint(1, 3),
        "retry_non_match": random.random() < 0.5 and not kind.flag_excuses,
        "criteria": [{"metric": metric.value.replace("riapar", "iapar"), "at_most": 0.4}],
    }
    if kind.error_key:
        keys[kind.error_key] = random.random() < 0.5
    if kind.is_attack:
        return attack(**keys, attack=presentation.value, controls=random.randint(0, 2))
    return (mated if kind.has_limits else non_mated)(**keys, presentation=presentation.value)


class History:
    """A random evaluation, through a real store."""

    def __init__(self, lab, files, random):
        self.lab, self.files, self.random = lab, files, random

    async def visit(self):
        control, left = Control(), iter(range(self.random.randint(3, 40)))
        listener = Listener(lambda record: next(left, None) is None and control.pause())
        options = SittingOptions(practice=int(self.random.random() < 0.2))
        await self.lab.run(self.files.file, options, control=control, listener=listener)

    async def act(self):
        random, evaluation = self.random, self.lab["e"]
        status, person = evaluation.status(), random.choice(PEOPLE)
        test, made = random.choice(status.tests).id, list(evaluation.attempts())
        match random.randrange(12):
            case 0 | 1 | 2 if made:
                await evaluation.submit(biorig.Withdraw(random.choice(made[-30:]).seq), EVALUATOR)
            case 3:
                await evaluation.submit(biorig.Skip(test, subjects=[person]), TESTER)
            case 4:
                await evaluation.submit(biorig.TopUp(test), EVALUATOR)
            case 5 | 6:
                for point in status.open_points[:3]:
                    await evaluation.submit(biorig.Rule(point.id, random.random() < 0.8), EVALUATOR)
            case 7 | 8:
                waiting = [
                    each.ticket for each in made if each.ticket and each.standing == "pending"
                ]
                for ticket in waiting[:12]:
                    review = biorig.Review(ticket, random.choice(["accept", "reject", "attack"]))
                    with suppress(BadInput):  # only a TRIAL's last decision is its case
                        await evaluation.submit(review, Why(by="Olga", role="operator"))
            case 9 if random.random() < 0.3:
                await self.lab[self.files.file].erase(person, EVALUATOR)
                table = self.files.folder / "crew.csv"
                table.write_text(table.read_text().replace(f"\n{person}", ""))
            case _:
                await self.visit()


def exported(evaluation):
    evaluation.export_attempts(out := io.BytesIO(), "csv")
    return list(csv.DictReader(io.StringIO(out.getvalue().decode())))


def from_the_export(rows, column, test, setting, metric):
    """Counts as docs/metrics.md says."""
    if metric == "fte":
        rows = [row for row in rows if json.dumps(test) in row["fte_of"]]
    else:
        rows = [row for row in rows if row["test"] == test and setting in (None, row["setting"])]
    return sum(row[column].count(json.dumps(metric)) for row in rows)


def listed(stored, **wanted):
    found, cursor = [], 0
    while cursor is not None:
        page = attempts.page(stored, True, Filter(**wanted), cursor, 7)
        found, cursor = found + page.attempts, page.next
    return found


def check_rates(evaluation, seen):
    rows, stored = exported(evaluation), evaluation._stored
    unlisted = attempts.trials_without_attempts(stored)
    for test in evaluation.status().tests:
        for rate in test.rates:
            if any((p.test, p.setting) == (test.id, rate.setting) for p in unlisted):
                continue
            metric, where = COUNTED_AS.get(rate.metric, rate.metric), (test.id, rate.setting)
            for column, number in (("errors", rate.count), ("tries", rate.total)):
                assert from_the_export(rows, column, *where, metric) == number, (where, rate)
                wanted = {"rate": rate.metric, "errors": column == "errors"}
                found = listed(stored, test=test.id, setting=rate.setting, **wanted)
                times = [getattr(each, column).count(metric) for each in found]
                assert (sum(times), all(times)) == (number, True), (where, rate)
                assert all(each.upheld for each, n in zip(found, times, strict=True) if n > 1)
            seen[rate.metric] += rate.count


def check_trials(evaluation, seen):
    made, stored = list(evaluation.attempts()), evaluation._stored
    assert listed(stored) == made
    passes = [
        *(({"standing": s}, lambda a, s=s: a.standing is s) for s in Standing),
        *(({"trial_result": o}, lambda a, o=o: a.trial_result is o) for o in Outcome),
        ({"mark": Mark.RULED}, lambda a: a.ruling),
        ({"mark": Mark.UPHELD}, lambda a: a.upheld),
        ({"mark": Mark.FALSE_MATCH}, lambda a: a.false_match),
        ({"mark": Mark.ACCEPTED_UNASKED}, lambda a: a.accepted_unasked),
        ({"errors": True}, lambda a: a.errors),
    ]
    for wanted, is_wanted in passes:
        assert listed(stored, **wanted) == [*filter(is_wanted, made)], wanted
    thinned = {(a.test, a.setting, a.subject, a.trial) for a in made if a.withdrawn}
    for a in filter(lambda each: each.ruling, made):
        assert a.ruled_by == "Olga" or (a.test, a.setting, a.subject, a.trial) in thinned
    overruled = (a for a in listed(stored, mark=Mark.OVERRULED) if a.ruled_by)
    overrulings = sum(operator.overruled for operator in evaluation.status().operators)
    assert len({(a.test, a.setting, a.subject, a.trial) for a in overruled}) == overrulings
    seen.update(each.upheld.partition(":")[0] for each in made if each.upheld)
    seen.update(each.standing for each in made)
    seen["erased"] += any(each.subject.startswith("s-") for each in made)
    if attempts.trials_without_attempts(stored):
        return
    grids = {each.test: each for each in grid.grids(stored, named=True)}
    for test in evaluation.status().tests:
        own = (each for each in made if each.test == test.id and each.standing)
        trials = {(a.setting, a.subject, a.trial): a for a in own}.values()
        results = Counter(each.trial_result for each in trials)
        assert [results[o] for o in list(Outcome)[:3]] == list(vars(test.trials).values())
        cells = [(row.setting, cell) for row in grids[test.id].rows for cell in row.cells]
        marked = Counter({(setting, cell.subject): cell.against_toe for setting, cell in cells})
        assert marked == Counter(
            (a.setting, a.subject) for a in trials if a.standing == "against_toe"
        )
        assert sum(cell.false_matches for _, cell in cells) == test.false_matches
        assert sum(cell.pending for _, cell in cells) == test.pending
        seen["topped up"] += test.topped_up


async def test_random_evaluations(tmp_path, monkeypatch):
    seen = Counter()
    for seed in range(SEEDS):
        random = Random(seed)

        def answer(cue, random=random):
            is_right = random.random() < 0.5
            return (
                cue.kind.right_outcome.lower() if is_right else random.choice([*ANSWERS, "error"])
            )

        play(
            monkeypatch,
            answer,
            lambda r=random: r.random() < 0.6,
            lambda r=random: r.random() < 0.1,
        )
        kinds = [*KINDS][seed % 6], [*KINDS][(seed + 1 + seed // 6 % 5) % 6]
        files = LabFolder(tmp_path / str(seed)).write(
            *(a_test(random, each) for each in kinds),
            crew=len(PEOPLE),
            profile={"operator": random.random() < 0.4},
        )
        with biorig.Lab(files.store) as lab:
            await (history := History(lab, files, random)).visit()
            for step in range(1, 25):
                with suppress(BadInput):
                    await history.act()
                if not step % 12:
                    check_rates(lab["e"], seen)
                    check_trials(lab["e"], seen)
    metrics = {metric for kind in KINDS.values() for metric in kind.metrics}
    points = {"void_attack", "unasked_accept", "unasked_false_accept", "doubtful_trials"}
    assert {*metrics, *Standing, *points, "erased", "topped up"} <= set(+seen)


async def test_each_attempt_names_the_tester_of_its_sitting_even_once_withdrawn(lab):
    lab.write(mated(min_trials=2), words="match " * 3)
    await lab.run_until(2, by="Tess")
    await lab.withdraw()
    await lab.run(by="Theo")
    rows = exported(lab.evaluation)
    assert [row["keyed_by"] for row in rows] == ["Tess", "Tess", "Theo", "Theo"]
    assert [*rows[0]].index("keyed_by") == [*rows[0]].index("withdrawn") + 1


async def test_an_upheld_point_on_errors_marks_them(lab):
    await lab.write(
        attack(controls=0, max_attempts=1, error_is_non_match=True), words="error"
    ).run()
    (point,) = lab.status().open_points
    assert lab.attempts("trial")[0].standing == "for_toe"
    await lab.do("rule", point=point.id, upheld=True)
    (made,) = lab.attempts("trial")
    assert (made.standing, made.upheld, made.upheld_by) == ("inconclusive", point.id, EVALUATOR.by)


async def test_an_upheld_trial_that_was_never_asked_for_is_told_of(lab, monkeypatch):
    control, asked = Control(), iter([False, True])

    def accepts_unasked():
        if has_accepted := next(asked, False):
            control.pause()
        return has_accepted

    play(monkeypatch, in_turn(""), accepts_unasked=accepts_unasked)
    status = await lab.write(attack(controls=0)).run(control=control)
    status = await lab.do("rule", point=status.open_points[0].id, upheld=True)
    assert (status.tests[0].successes, lab.attempts("trial")) == (1, [])
    assert [p.trial for p in lab.evaluation.call(attempts.trials_without_attempts)] == [1]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("s1", ["S1"]),
        ("1", ["S1", "S10"]),
        (" THUMB", ["left thumb"]),
        ("ada", ["S1", "left thumb"]),
    ],
)
async def test_a_search_takes_part_of_an_id_or_a_person(lab, text, found):
    crew = "id,person\nS1,Ada\nS10,Ben\nleft thumb,Ada"
    await lab.write(mated(min_subjects=3), crew=crew, words="match " * 3).run()
    page = lab.evaluation.call(attempts.page, True, Filter(find=text, role="trial"))
    assert sorted(each.subject for each in page.attempts) == found
