"""A TEST's scores, exported and read again."""

import csv
from dataclasses import replace

import polars as pl
import pytest
from msgspec import to_builtins
from openpyxl import load_workbook

from biorig.errors import BadInput
from biorig.lab.read import score_export
from biorig.lab.setup.check import check
from biorig.scores import FusionOptions, MeasureOptions, compare, fuse, measure, read
from tests.runner.technology.test_embeddings import THRESHOLDS, embedded
from tests.support.lab import EVALUATOR, mated, open_lab

__all__ = ["embedded"]

PEOPLE = {name: f"{n}0 {n}1 {n}2" for n, name in enumerate("abcdefgh", 1)}


def exported(lab, id_, form="parquet", test="t"):
    open_lab(lab.store)[id_].export_scores(test, file := lab.folder / f"{id_}.{form}")
    return file


def splits_of(stored):
    with stored.loaded() as loaded:
        return loaded.evaluation.technology["t"].counted.splits


def scores_in(file, **how):
    return read([file], **how)[file.name]


@pytest.mark.parametrize(
    ("form", "metric", "pairs", "computing"),
    [
        ("csv", "cosine", "all", {}),
        ("tsv", "euclidean", "references", {}),
        ("XLSX", "cosine", "references", {}),
        ("parquet", "euclidean", "references", {"keep_scores": 0}),
    ],
)
async def test_a_file_gives_the_test_s_own_figures(embedded, lab, form, metric, pairs, computing):
    embedded.corpus(2)
    listed = lab.folder / "list.csv"
    listed.write_text(listed.read_text().replace(",f\n", ",=1+1\n").replace(",sex", ",quality"))
    test = {"pairs": pairs, "groups": ["quality"]} | ({} if pairs == "all" else {"ranks": [2]})
    (status,) = (await embedded("e", metric, test, **computing).run()).tests
    file = exported(lab, "e", form)
    asked = MeasureOptions([0.01], [THRESHOLDS[metric]], [2], bootstrap=20)
    found = measure(scores_in(file), asked)
    point, done = found.operating_points[1], status.technology
    rates = {r.metric: (r.count, r.total) for r in status.rates if not (r.at_fmr or r.group)}
    assert (found.mated, found.non_mated, found.failures) == (
        done.mated,
        done.non_mated,
        done.failures,
    )
    assert (point.false_matches, point.false_non_matches) == (rates["fmr"][0], rates["fnmr"][0])
    again = {"frr": point.frr, "fnir": point.ranks[0].fnir, "fpir": point.fpir}
    assert all(rates[m] == (r.errors, r.tries) for m, r in again.items() if m in rates)
    assert "=1+1" in point.by_group["quality"].people
    splits = lab.evaluation.call(splits_of)
    assert {split.metric for split in splits} == {"fnmr", "fmr", "fte", "fta"}
    for split in splits:
        again = point.by_group["quality"].rates[split.metric].rates
        assert {g: (r.errors, r.tries) for g, r in again.items()} == {
            figure.group: (figure.count, figure.total) for figure in split.figures
        }
    if form == "XLSX":
        cells = {cell.data_type for row in load_workbook(file).active for cell in row}
        assert "f" not in cells
    else:
        stored = measure(lab.evaluation.scores("t"), asked)
        assert replace(found, operating_points=[]) == replace(stored, operating_points=[])
        assert (
            point.by_group["quality"].rates == stored.operating_points[1].by_group["quality"].rates
        )
    if form == "csv":
        assert "'=1+1" in {row["probe_quality"] for row in csv.DictReader(file.open())}
        assert scores_in(file, columns={"group": "quality"}).groups.keys() == {"quality"}


async def test_thinned_scores_compare_as_whole_ones_and_never_pass_for_them(
    embedded, technology, lab
):
    embedded.corpus(1)
    for name, metric, keep in [("a", "cosine", 0), ("b", "euclidean", 0), ("c", "euclidean", 9999)]:
        await embedded(name, metric, keep_scores=keep).run()
    a, b, c = (exported(lab, name) for name in "abc")
    asked = MeasureOptions([0.001, 0.01, 0.05], bootstrap=0)
    thinned, whole = (compare(read([a, other]), asked).comparison for other in (b, c))
    for ours, theirs in zip(thinned.operating_points, whole.operating_points, strict=True):
        assert ours.fnmr_difference == theirs.fnmr_difference
        assert ours.interval == pytest.approx(theirs.interval)

    assert open_lab(lab.store)["a"].call(score_export.offered) == {"t": ["parquet"]}
    with pytest.raises(BadInput, match=r"counts, which \.csv cannot carry; export it as \.parquet"):
        exported(lab, "a", "csv")
    with pytest.raises(BadInput, match="thinned scores cannot be fused"):
        fuse(read([a, b]), FusionOptions("sum"))
    with pytest.raises(BadInput, match="thinned scores, which lack most"):
        check(technology(corpus={"scores": a.name, "threshold": 0.5}).file)
    frame, notes = pl.read_parquet(a), pl.read_parquet_metadata(a)
    ours = {key: value for key, value in notes.items() if key.startswith("biorig")}
    for write in (
        frame.write_parquet,
        frame.drop("biorig_test").write_csv,
        frame.rename({"thinned_score": "score"}).write_csv,
        lambda file: frame.head(-1).write_parquet(file, metadata=ours),
    ):
        write(a)
        with pytest.raises(BadInput, match="have been changed"):
            read([a])


async def test_two_evaluations_pair_whatever_each_could_enrol(technology, lab, monkeypatch):
    await technology(images=PEOPLE, id="old").run()
    monkeypatch.setenv("TOY_FAILS_ON", "10 20 21 22")  # so a has another reference, and b none
    await technology(id="new").run()
    old, new = exported(lab, "old", "csv"), exported(lab, "new")
    asked = MeasureOptions(thresholds=[95], bootstrap=0)
    found = compare(read([old, new]), asked).comparison
    assert (found.people, found.lacking, found.operating_points[0].frr.b) == (8, (0, 3), 3 / 16)
    assert "with failures counted as rejections" in found.conclusion
    stored = {name: open_lab(lab.store)[name].scores("t") for name in ("old", "new")}
    assert to_builtins(compare(stored, asked).comparison.eer) == to_builtins(found.eer)

    await technology(images={"a": "15 16 17"}, id="other").run()
    with pytest.raises(BadInput, match="test both versions on one corpus"):
        compare(read([new, exported(lab, "other")]))
    old.write_text("\n".join(old.read_text().splitlines()[:-1]))
    with pytest.raises(BadInput, match="not of the same pairs"):
        compare(read([old, new], note=(notes := []).append))
    assert "not all those that were exported" in notes[0]


async def test_what_cannot_be_written_is_refused_and_leaves_nothing(technology, lab, monkeypatch):
    await technology(images=PEOPLE).run()
    exported(lab, "e", "csv")
    monkeypatch.setattr(score_export, "MAX_SHEET_ROWS", 127)
    before = sorted(lab.folder.iterdir())
    for form, why in [("txt", "end the name in"), ("csv", "is taken"), ("xlsx", "has 128 scores")]:
        with pytest.raises(BadInput, match=why):
            exported(lab, "e", form)
    assert sorted(lab.folder.iterdir()) == before


async def test_an_erased_person_has_no_group_and_simulated_scores_say_so(lab):
    bench = {"adapter": "camera", "settle_s": 0, "matcher": {"kind": "simulated"}}
    bench["simulator"] = {"fta": 0, "fnmr": 0, "fmr": 0}
    criteria = [{"metric": "fmr", "at_most": 1, "each": "sex"}]
    cross = {"id": "x", "samples_of": "mated", "min_subjects": 3, "criteria": criteria}
    quota = {"column": "sex", "groups": ["f", "m"]}
    profile = {"keep_samples": True, "technology_test": [cross], "quota": [quota]}
    crew = "\n".join(["id,sex", *(f"S{n},{'fm'[n % 2]}" for n in range(12))])
    lab.write(mated(min_subjects=12, min_trials=1), bench=bench, profile=profile, crew=crew)
    await lab.run()
    await lab.with_file.erase("S0", EVALUATOR)
    people = pl.read_csv(file := exported(lab, "e", "csv", "x")).filter("mated")
    assert dict(people["probe_sex"].value_counts().rows()) == {"f": 5, "m": 6, "not stated": 1}
    scores = scores_in(file)
    assert compare({"a": scores, "b": scores}).comparison.conclusion.startswith("SIMULATED")
