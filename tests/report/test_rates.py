"""Rates by group, times and scores, and ATTEMPTs in a spreadsheet."""

import io
import json
from itertools import combinations

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from biorig.lab.read import exports
from biorig.lab.read.rates import plots
from biorig.method.profile.grouping import MIN_GROUP, _large_enough
from biorig.report.data.history import History
from biorig.store.journal.journal import Journal
from biorig.store.store import Store
from tests.report.helpers import run_with
from tests.support.lab import attack, mated, non_mated


def crew(**columns):
    rows = zip(*(cells.split() for cells in columns.values()), strict=True)
    return "\n".join(
        [",".join(["id", *columns]), *(",".join([f"S{n}", *row]) for n, row in enumerate(rows))]
    )


def frr_by(lab, column):
    groups = lab.evaluation.rates().tests[0].groups
    (found,) = (each for each in groups if (each.column, each.metric) == (column, "frr"))
    return {g.group: (g.people, g.rate.count, g.rate.total) for g in found.groups}, found


async def test_rates_by_group(lab):
    table = crew(
        age="20 " * 6 + "40 " * 5 + "60 " * 5 + "12",
        gender="F m " * 8 + "f",
        ethnicity="a " * 5 + "b " * 12,  # less one person, the youngest group
        sex="x " * 16 + "y",
        town="a b " * 8 + "a",
    )
    lab.write(mated(min_subjects=17, min_trials=2), crew=table)
    await run_with(lab, lambda cue: [cue.place.subject not in ("S0", "S2", "S7", "S16")])
    assert frr_by(lab, "age")[0] == {
        "18-30": (6, 4, 12),
        "51+": (5, 0, 10),
        "all others": (6, 4, 12),  # or the child's results would be the total less the rest
    }
    groups, gender = frr_by(lab, "gender")
    assert groups == {"f": (9, 6, 18), "m": (8, 2, 16)}
    assert gender.gini == pytest.approx((1 / 3 - 1 / 8) / (1 / 3 + 1 / 8))
    assert gender.worst_over_geometric_mean == pytest.approx((8 / 3) ** 0.5)
    assert all(g.rate.interval[0] < g.rate.value < g.rate.interval[1] for g in gender.groups)
    assert frr_by(lab, "ethnicity")[0] == frr_by(lab, "sex")[0] == {}
    printed = lab.cli("rates", "e").stdout
    assert "f, 9 people: 33.33% (6 of 18); 95% interval" in printed
    assert "town" not in printed


@settings(max_examples=50)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=6))
def test_no_group_that_is_shown_is_small_and_nobody_is_left_over(sizes):
    groups = {f"{g}": frozenset(f"{g}.{n}" for n in range(size)) for g, size in enumerate(sizes)}
    shown = list(_large_enough(groups).values())
    assert sum(map(len, shown)) == sum(sizes)
    assert not any(one & other for one, other in combinations(shown, 2))
    assert len(shown) == 1 or min(map(len, shown)) >= MIN_GROUP


async def test_the_headline_is_the_worst_species_of_the_tests_that_decide(lab):
    species = [{"id": name, "attack_potential": 5} for name in ("weak", "strong", "middling")]
    beyond = attack(id="beyond", controls=0, settings=[{"id": "k", "attack_potential": 30}])
    tests = (
        mated(),
        mated(id="wet", extended=True),
        attack(settings=species, min_trials=3, controls=0),
    )
    words = "match non_match " + "non_match " * 4 + "match " * 3 + "non_match " * 2 + "match"
    await lab.write(*tests, beyond, words=words, profile={"max_attack_potential": "basic"}).run()
    found = json.loads(lab.cli("rates", "e", "--json").stdout)
    headline = {each["rate"]["metric"]: each for each in found["headline"]}
    assert (headline["frr"]["test"], headline["frr"]["rate"]["value"]) == ("mated", 0)
    worst = headline["iapar"]["rate"]
    assert (worst["setting"], worst["count"], worst["total"]) == ("strong", 2, 3)
    assert found["tests"][2]["worst_species"][0] == worst


async def test_a_transaction_is_all_of_a_trial_that_still_counts(lab):
    await lab.write(mated(min_trials=2), words="error fault match non_match match").run_until(5)
    await lab.withdraw()
    await lab.run()
    error, _, first, _, second = (attempt.duration_ms for attempt in lab.attempts("trial"))
    with Store(lab.store) as store:
        series = History(Journal.named(store, "e")).series(("mated", "k"))
    assert series.duration_ms.tolist() == [error, first, second]
    times = lab.evaluation.rates().tests[0].times
    assert times.count == 2
    assert times.mean_ms == pytest.approx((error + first + second) / 2, abs=0.051)


@pytest.mark.parametrize(("kind", "sign"), [("similarity", 1), ("distance", -1)])
async def test_scores_go_in_the_direction_that_the_toe_states(lab, kind, sign):
    lab.write(mated(min_subjects=2, min_trials=2), non_mated(min_subjects=2, min_trials=2))
    scores = [9, 8, 7, 3, 1, 2, 2, 4]
    await run_with(lab, [(score > 5, sign * score) for score in scores], {"score": kind})
    found = lab.evaluation.rates().scores
    assert (found.eer, found.scored) == (0.25, {"mated": 4, "non-mated": 4})
    assert list(lab.evaluation.call(plots)) == ["Score distributions", "DET curve"]


async def test_a_toe_that_scores_only_its_accepts_gets_no_curve(lab):
    lab.write(mated(min_subjects=2), non_mated(min_subjects=2))
    await run_with(lab, [(True, 9), (False, None), (False, 1), (False, 2)])
    found = lab.evaluation.rates().scores
    assert (found.eer, found.unscored) == (None, 1)


async def test_text_stays_text_in_a_workbook(lab, monkeypatch):
    await lab.write(mated(), words="match", crew="id\n007").run()
    assert lab.cli("attempts", "e", "--format", "xlsx", "--out", "a.xlsx").returncode == 0
    header, _, row = openpyxl.load_workbook(lab.folder / "a.xlsx").active.values
    cells, (record,) = dict(zip(header, row, strict=True)), lab.attempts("trial")
    assert (cells["subject"], cells["seq"], cells["simulated"]) == ("007", record.seq, True)
    assert abs(cells["started_at"] - record.started_at.replace(tzinfo=None)).total_seconds() < 0.01

    texts = ["=1+1", "{=A1}", "+1", "1e3", "http://example.org", "<r><f>A1</f></r>", "<r>", " é "]
    monkeypatch.setattr(exports, "MAX_SHEET_ROWS", 3)
    records = (structs.replace(record, reason=text) for text in texts)
    exports.write_xlsx(records, out := io.BytesIO())
    sheets, column = openpyxl.load_workbook(out).worksheets, header.index("reason")
    found = [row[column] for sheet in sheets for row in sheet.iter_rows(min_row=2)]
    assert len(sheets) == 3
    assert [(c.value, c.data_type, c.hyperlink) for c in found] == [(t, "s", None) for t in texts]
