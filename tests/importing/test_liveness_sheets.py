"""A liveness job's table: its own words, and bona fide rows as the controls of the attacks."""

import csv
import os
from collections import Counter
from random import Random
from types import SimpleNamespace

import pytest
import tomli_w

from biorig.method.verdict.product import judge
from biorig.method.vocabulary import Outcome, Role
from tests.importing.sheets import imported, refusal, written
from tests.importing.test_round_trips import counts, imported_again, listed, round_trip
from tests.method.plan.test_interleaving import DETECTOR, letter, liveness
from tests.method.steering.labs import EVALUATOR, NOW, InMemory
from tests.method.steering.toes import CREW
from tests.support.lab import attack, mated, open_lab

GAMES = int(os.environ.get("RANDOM_WEEKS", "50"))
ROWS = {"B": ",live", "b": ",spoof", "e": ",no response", "0": "k0,spoof", "1": "k1,Fake"}
ROWS |= {"!": "k1,live", "?": "k1,timeout"}
MADE = ("trials", "attempts", "void", "withdrawn")
IN_TURN = "B000B000B111B111B"


def level(lab, **keys):
    return written(lab, *liveness(**{"bona_fide": 5} | keys)["test"])


def sheet(order):
    return "\n".join(["Subject,PAI species,Result", *(f"A,{ROWS[each]}" for each in order)])


def rates(status):
    found = (rate for test in status.tests for rate in test.rates)
    return {(rate.metric, rate.setting): (rate.count, rate.total) for rate in found}


def full_system():
    spoofs = attack(id="spoofs", settings=[{"id": "k0"}, {"id": "k1"}], min_trials=2)
    spoofs["max_attempts"] = 1
    spoofs["interleave"] = {"test": "live", "attacks": 4, "bona_fide": 2}
    return mated(id="live", min_trials=4), spoofs


async def test_a_lab_s_own_sheet_passes_as_it_is(lab):
    status = await imported(level(lab), sheet("B000b000B1?1e111B"))

    assert (status.verdict, status.not_tested, status.open_points) == ("PASS", [], [])
    assert set(status.missing) == {"dates", "durations", "testers"}
    assert rates(status)["bpcer", None] == (1, 4)
    assert rates(status)["bpnrr", None] == (1, 5)
    assert (rates(status)["apcer", "k1"], rates(status)["apnrr", "k1"]) == ((0, 5), (1, 6))
    live = [(a.among, a.meaning) for a in lab.attempts() if a.test == "live"]
    assert [among for among, _ in live] == ["k0", "k0", "k1", "k1", "k1"]
    assert live[1][1] == "taken for an attack"
    assert "A row with no species is a bona fide presentation." in status.source.assumptions


async def test_one_attack_that_is_taken_for_live_fails_it(lab):
    assert (await imported(level(lab), sheet("B000B000B1!1B111B"))).verdict == "FAIL"


@pytest.mark.parametrize(
    ("header", "live", "spoof"),
    [
        ("species,result", "Bona fide,Real", "{},attack"),
        ("attack type,prediction", "n/a,genuine", "{},not live"),
        ("Label,PAI,Liveness result", "live,,bona-fide", "spoof,{},SPOOF"),
        ("type,species,decision", "genuine,{},accept", "attack,{},reject"),
    ],
)
async def test_other_headers_and_words(lab, header, live, spoof):
    rows = [(live if c == "B" else spoof).format(f"k{int(c == '1')}") for c in IN_TURN]
    text = "\n".join([f"subject,{header},Liveness score", *(f"A,{row},0.25" for row in rows)])
    assert (await imported(level(lab), text)).verdict == "PASS"
    assert {each.score for each in lab.attempts()} == {0.25}


@pytest.mark.parametrize(
    ("order", "lacks"),
    [
        ("BBBB000000111111B", {"interleaving": 2}),
        ("B0000B00B111B111B", {"interleaving": 1}),
        ("000000111111BBBBB", {"controls": 2, "interleaving": 2}),
        ("B000B000B111B111b", {"controls": 1}),
        ("B000b000b111B111B", {"controls": 2}),  # the sensor may have been dead
    ],
)
async def test_bona_fide_rows_out_of_turn_open_a_point(lab, order, lacks):
    status = await imported(level(lab), sheet(order))
    assert (status.verdict, [p.kind for p in status.open_points]) == (
        "INCONCLUSIVE",
        ["no_controls"],
    )
    assert {
        key: n for key, n in status.missing.items() if key in ("controls", "interleaving")
    } == lacks
    assert (await lab.do("rule", point="no_controls:spoofs", upheld=True)).verdict != "PASS"


async def test_plain_controls_do_not_stand_in_for_bona_fide_trials(lab):
    rows = {k: f"{row}," for k, row in ROWS.items()} | {
        c: f"k{n},live,control" for n, c in enumerate("cd")
    }
    text = "\n".join(
        ["subject,species,result,role", *(f"A,{rows[c]}" for c in "BBBBB000c000cd111d111d")]
    )
    status = await imported(level(lab), text)
    assert (status.verdict, status.missing["interleaving"]) == ("INCONCLUSIVE", 2)
    assert "1 bona fide TRIAL before each 3 attacks" in status.open_points[0].question


async def test_another_subject_s_rows_vouch_for_nothing(lab):
    text = sheet(IN_TURN).replace("A,,", "B,,")
    assert [p.kind for p in (await imported(level(lab), text)).open_points] == ["no_controls"]


@pytest.mark.parametrize("order", ["B000cB000B111B111B", "B0!00B000B111B111B"])
async def test_a_result_that_is_passed_off_as_a_control_is_questioned(lab, order):
    rows = {k: f"{row}," for k, row in ROWS.items()} | {"c": "k0,spoof,control"}
    rows["!"] = "k0,live,control"
    text = "\n".join(["subject,species,result,role", *(f"A,{rows[each]}" for each in order)])
    assert [p.kind for p in (await imported(level(lab), text)).open_points] == ["questioned_rows"]


async def test_what_may_hide_an_accepted_attack(lab):
    level(lab)
    cause = await refusal(
        lab, sheet("B000B000B1!1B111B"), {"words": {"outcome": {"live": "NON_MATCH"}}}
    )
    assert "'live' means MATCH" in cause
    assert "beyond MIN_TRIALS" in await refusal(lab, sheet("B000B000B1B11B111B"))

    both = [f"{row},{'live' if n == 2 else ''}" for n, row in enumerate(sheet(IN_TURN).split("\n"))]
    text = "\n".join([both[0] + "Prediction", *both[1:]])
    assert "could each give outcome" in await refusal(lab, text)
    status = await imported(lab, text, {"columns": {"outcome": "Result"}})
    assert [p.kind for p in status.open_points] == ["questioned_rows"]


async def test_a_full_system_needs_only_the_rows_before_and_after(lab):
    rows = [",accept", ",accept", "k0,spoof", "k0,reject", "k1,spoof", "k1,no response", ",reject"]
    text = "\n".join(["subject,species,result", *(f"A,{row}" for row in [*rows, ",accept"])])
    written(lab, *full_system())
    assert "what is 'live' as outcome" in await refusal(lab, text.replace("accept", "live"))
    status = await imported(lab, text)
    assert (status.verdict, rates(status)["apcer", "k0"]) == ("PASS", (1, 2))


@pytest.mark.parametrize(
    ("tests", "order"),
    [
        (liveness(subjects=2)["test"], "BaaaBaaac" * 4),
        (full_system(), "EBBaaccaaBB"),
    ],
)
async def test_the_blank_sheet_is_in_the_order_of_a_run(lab, tests, order):
    header, *rows = open_lab(written(lab, *tests, keep="crew").store).blank_sheet(lab.file).split()
    cells = [dict(zip(header.split(","), row.split(","), strict=True)) for row in rows]
    letters = [letter(SimpleNamespace(test=row["test"], role=Role(row["role"]))) for row in cells]
    assert "".join(letters) == order

    for row, each in zip(cells, letters, strict=True):
        row["outcome"] = "spoof" if each == "a" else "accept"
    status = await imported(lab, "\n".join([header, *(",".join(row.values()) for row in cells)]))
    assert (status.verdict, status.open_points) == ("PASS", [])


class Erring:
    """A TOE that errs at random, and a sitting that stops after some ATTEMPTs."""

    def __init__(self, random, steps):
        self.random, self.steps, self.errs = random, steps, random.choice([0.05, 0.3, 0.6])

    def goes_on(self):
        self.steps -= 1
        return self.steps >= 0

    def present(self, place):
        is_attack, luck = place.test == "spoofs" and place.role.is_judged, self.random.random()
        if place.role is Role.ENROLMENT or luck > self.errs / (1 + 4 * is_attack):
            return Outcome.NON_MATCH if is_attack else Outcome.MATCH
        return self.random.choice(
            [Outcome.NON_MATCH, Outcome.ERROR, *[*Outcome][: 4 * (luck < 0.01)]]
        )


def played(seed):
    """Returns a run that was topped up and, for an odd seed, also amended along the way."""
    random = Random(seed)
    sizes = {name: random.randint(1, 7) for name in ("attacks", "bona_fide")}
    plan = liveness(random.randint(1, 2), people=random.randint(1, 3), **sizes)
    plan["test"][1]["interleave"] |= {"attacks": random.randint(1, 5), "bona_fide": seed % 3 or 1}
    traits = DETECTOR
    if seed % 5 == 0:
        plan, traits = plan | {"test": [*full_system()]}, {}
    lab = InMemory(plan, CREW, **traits)
    for _ in range(3 * (seed % 2)):
        lab.visit(Erring(random, random.randint(1, 12)))
        if random.random() < 0.7:
            lab.withdraw(EVALUATOR, random.choice(lab.attempts()).seq)
        else:
            lab.skip(EVALUATOR, random.choice(["live", "spoofs"]), subject="S1")
    if seed % 14 == 1:
        lab.log_work(EVALUATOR, "spoofs", "k0", "S1", successes=1)
    for _ in range(3):
        lab.visit(Erring(random, 1_000))
        if random.random() < 0.3:
            lab.explore(Erring(random, 1_000), "spoofs", "k0", "S1", random.randint(1, 6))
        for test in ("live", "spoofs"):
            lab.top_up(EVALUATOR, test)
    lab.visit(Erring(random, 1_000))
    return lab


def test_an_export_comes_back_with_the_same_verdict_and_rates(tmp_path, monkeypatch):
    monkeypatch.setattr("biorig.files.formats.times.today", NOW.date)
    verdicts = Counter()
    for seed in range(GAMES):
        lab = played(seed)
        was, again = judge(lab.live), imported_again(lab, tmp_path)
        assert counts(again, MADE) == counts(was, MADE), seed
        assert again.verdict != "PASS" or was.verdict == "PASS", seed
        if seed % 2 == 0:
            assert counts(again) == counts(was), seed
            assert (again.verdict, rates(again)) == (was.verdict, rates(was)), seed
            kinds = {point.kind for point in again.open_points}
            assert "no_controls" not in kinds or was.tests[1].failed_controls, seed
        verdicts[again.verdict] += 1
    assert len(verdicts) == 3


async def test_exploration_fills_no_place_and_its_success_counts(lab):
    rows = [f"{row}," for row in sheet(IN_TURN).split("\n")]
    rows[0] += "role"
    rows[3:3] = ["A,k0,spoof,exploration", "Z,k1,no response,exploration"]
    status = await imported(level(lab), "\n".join([*rows, "Z,k1,live,exploration"]))
    assert (status.verdict, status.open_points) == ("FAIL", [])
    assert [each.explored.presentations for each in status.tests[1].settings] == [1, 2]
    assert (rates(status)["apcer", "k0"], rates(status)["apcer", "k1"]) == ((0, 6), (1, 7))

    again = await round_trip(lab)
    assert (again.verdict, rates(again), counts(again)) == ("FAIL", rates(status), counts(status))
    assert listed(open_lab(lab.folder / "again-csv")["e"]) == listed(lab.evaluation)


async def test_a_score_that_belies_its_decision_is_questioned(lab):
    scores = [0.1 if each == "B" or at == 2 else 0.9 for at, each in enumerate(IN_TURN)]
    rows = zip(sheet(IN_TURN).split("\n"), ["score", *scores], strict=True)
    text = "\n".join(f"{row},{score}" for row, score in rows)
    status = await imported(level(lab), text, {"higher": "attack", "threshold": 0.5})
    assert "(row 4)" in status.open_points[0].question
    assert "Scores are higher for an attack, and the threshold is 0.5." in status.source.assumptions


def with_column(name, cell_of, order=IN_TURN):
    """Returns the sheet with a further column, whose cells follow from each row's letter."""
    header, *rows = sheet(order).split("\n")
    cells = (f"{row},{cell_of(each)}" for row, each in zip(rows, order, strict=True))
    return "\n".join([f"{header},{name}", *cells])


async def test_no_response_with_the_score_of_a_live_person_is_questioned(lab):
    text = with_column("score", lambda each: 0.9 if each in "B?" else 0.1, "B000B000B1?1B111B")
    status = await imported(level(lab), text, {"threshold": 0.5})
    assert "(row 12)" in status.open_points[0].question


@pytest.mark.parametrize(
    ("bench", "scale"),
    [
        (None, "higher for an attack."),  # as the decisions show
        (
            {"adapter": "manual", "mode": "detects", "threshold": 3},
            "attack, and the threshold is 3.",
        ),
        (
            {
                "adapter": "http",
                "simulator": {},
                "check": {"path": "/health"},
                "detect": {"path": "/", "score": "score", "threshold": 4, "higher": "attack"},
            },
            "higher for an attack, and the threshold is 4.",
        ),
        (
            {
                "adapter": "camera",
                "source": 0,
                "detector": {"kind": "simulated", "threshold": 0.2},
                "simulator": {},
            },
            "higher for bona fide, and the threshold is 0.2.",
        ),
    ],
)
async def test_the_scale_of_the_scores_is_the_bench_s_or_the_rows_own(lab, bench, scale):
    level(lab)
    if bench:
        lab.file.write_text(lab.file.read_text() + tomli_w.dumps({"bench": bench}))
    status = await imported(lab, with_column("score", lambda each: 1 if each == "B" else 9))
    assert status.source.assumptions[-1].endswith(scale)


@pytest.mark.parametrize(("flag", "cause"), [("no", "'spoof', and no"), ("yes", "'live', and yes")])
async def test_a_flag_that_contradicts_its_outcome_is_refused(lab, flag, cause):
    assert cause in await refusal(level(lab), with_column("Attack detected", lambda _: flag))


@pytest.mark.parametrize(("of_attacks", "points"), [("spoof", []), ("live", ["questioned_rows"])])
async def test_an_ignored_column_may_be_the_toe_s_answer(lab, of_attacks, points):
    text = with_column("Actual", lambda each: "live" if each == "B" else of_attacks)
    assert [p.kind for p in (await imported(level(lab), text)).open_points] == points


async def test_the_blank_sheet_names_the_artefacts_of_the_register(lab):
    (lab.folder / "a.csv").write_text("id,species,source\nP1,k0,S1\nP2,k0,S1\nM,k1,")
    written(lab, *liveness()["test"], keep="crew", artefacts="a.csv")
    rows = [*csv.DictReader(open_lab(lab.store).blank_sheet(lab.file).splitlines())]
    assert [row["artefact"] for row in rows if row["artefact"]] == [
        *["P1"] * 3,
        *["P2"] * 3,
        *["M"] * 6,
    ]
    for row in rows:
        row["outcome"] = "spoof" if row["artefact"] else "live"
    rows[1]["artefact"] = ""
    status = await imported(lab, "\n".join(map(",".join, [rows[0], *(r.values() for r in rows)])))
    assert (status.verdict, status.missing["artefacts"]) == ("PASS", 1)
    assert [each.attempts for each in lab.evaluation.artefacts()] == [2, 3, 6]
