"""Several modalities over a corpus: what is counted, what is refused, and what it survives."""

import pytest

from biorig import scores
from biorig.errors import BadInput
from biorig.lab.read import rates
from biorig.lab.setup.check import check
from biorig.runner.technology.fusion import tasks
from tests.support.lab import open_lab

FILES = {
    "finger": {"a": "10 11 19", "b": "blank 20 21", "c": "blank blank blank", "d": "blank blank"},
    "face": {"a": "50 50 blank", "b": "53 54 70", "c": "90 91 92", "d": "blank blank"},
}
PARTS = {"face": {"kind": "far"}, "finger": {"kind": "near"}}
SCALES = {"face": {"centre": 10, "spread": -10}, "finger": {"centre": 90, "spread": 10}}
VOTE = {"kind": "fused", "rule": "and", "parts": PARTS}
SUM = VOTE | {"rule": "sum", "scales": SCALES, "threshold": 1, "fitted_on": "nothing"}
WHOLE = {"kind": "first-less-second"}


def counts(found):
    return {
        row.name: [(share.count, share.total) for share in (row.fused, *row.subsystems.values())]
        for row in found.rows
    } | {policy: (share.count, share.total) for policy, share in found.mfte.items()}


async def summary(lab):
    await lab.run()
    return open_lab(lab.store).multimodal("e")


async def test_a_vote_under_the_policy_all(fusing):
    found = await summary(lab := fusing(VOTE, files=FILES))
    assert counts(found) == {  # fused, face, finger
        "FTE": [(2, 4), (1, 4), (2, 4)],
        "FTA": [(0, 3), (1, 3), (0, 3)],  # the finger's reject settles a's last
        "FNMR": [(2, 3), (1, 2), (1, 3)],
        "FRR": [(2, 3), (2, 3), (1, 3)],
        "FMR": [(0, 2), (1, 2), (1, 3)],
        "EER": [(0, 0)] * 3,
        "any": (1, 4),
        "all": (2, 4),
    }
    assert [share.value is None for share in (found.rows[-1].fused, found.rows[0].fused)] == [1, 0]
    assert all(
        share.interval for share in (*found.mfte.values(), *found.rows[0].subsystems.values())
    )
    assert "no EER" in found.limits[0]
    assert not lab.evaluation.call(rates.plots)
    fusion = lab.status().tests[0].technology.fusion
    assert (fusion.digest, fusion.mfte["any"].count) == (found.digest, 1)
    assert lab.evaluation.rates().fusion == found


async def test_a_modality_that_was_not_enrolled_is_not_asked(fusing):
    found = counts(
        await summary(fusing(SUM | {"enrolment": "any", "missing": "skip"}, files=FILES))
    )
    assert (found["any"], found["all"], found["FTE"][0]) == ((1, 4), (2, 4), (1, 4))
    # b's reference is its first face and its second finger. c has two probes, and no finger.
    assert (found["FTA"], found["FNMR"]) == ([(0, 5), (1, 5), (0, 3)], [(2, 5), (1, 4), (1, 3)])


async def test_a_groups_rate_is_never_taken_for_the_fused_one(fusing, lab):
    (lab.folder / "people.csv").write_text("id,sex\na,f\nb,m\nc,m\nd,f")
    profile = {"quota": [{"column": "sex", "groups": ["f", "m"], "at_least": 0.1}]}
    fusing(VOTE, {"metric": "fnmr", "at_most": 0.5, "each": "sex"}, files=FILES, profile=profile)
    lab.file.write_text(lab.file.read_text() + 'people = "people.csv"')
    assert counts(await summary(lab))["FNMR"][0] == (2, 3)
    judged = {r.group: (r.count, r.total) for r in lab.status().tests[0].rates if r.group}
    assert judged == {"f": (1, 2), "m": (1, 1)}


async def test_every_pair(fusing):
    found = counts(await summary(fusing(SUM, files=FILES, test={"pairs": "all"})))
    assert found["FTA"] == [(7, 11), (3, 11), (6, 11)]
    assert found["FRR"] == [(9, 10), (5, 10), (8, 10)]
    assert [total for _, total in found["FMR"]] == [4, 21, 6]


async def test_a_matcher_that_takes_no_modality_alone(fusing, lab):
    files = {"face": {"a": "10 12", "b": "50 50"}, "finger": {"a": "100 100", "b": "0 30"}}
    found = await summary(fusing(WHOLE, files=files))
    assert (counts(found)["any"], counts(found)["FNMR"]) == ((0, 0), [(0, 2), (0, 0), (0, 0)])
    assert "cannot be measured" in found.limits[0]
    with pytest.raises(BadInput, match="takes none alone"):
        lab.evaluation.export_modality_scores(lab.folder / "out")

    async def mated_scores(id_, matcher):
        await fusing(matcher, files=dict(reversed(files.items())), id=id_).run()
        found = open_lab(lab.store)[id_].scores("t")
        return found.score[found.mated].tolist()

    assert await mated_scores("again", WHOLE) == [98, 97]
    turned = await mated_scores("turned", WHOLE | {"modalities": ["Finger", "face"]})
    assert turned == pytest.approx([99.8, 70])
    assert [each.evaluations for each in open_lab(lab.store).multimodal("e", "again").each] == [
        ["e"],
        ["again"],
    ]
    with pytest.raises(BadInput, match="are not repeats"):
        open_lab(lab.store).multimodal("e", "turned")


async def test_the_sample_column_says_what_belongs_together(fusing, lab):
    fusing(WHOLE, files={"x": {"a": "10 20"}, "y": {"a": "200 100"}})
    rows = "x/a_0.png,a,X,one", "y/a_0.png,a,y,two", "y/a_1.png,a,y,one", "x/a_1.png,a,x,two"
    (lab.folder / "manifest.csv").write_text("\n".join(["file,subject,modality,sample", *rows]))
    await lab.run()
    assert lab.evaluation.scores("t").score.tolist() == [100]


async def test_exported_scores_give_each_subsystems_rates_and_the_fusion_again(fusing, lab):
    found = await summary(fusing(SUM, files=FILES))
    files = lab.evaluation.export_modality_scores(lab.folder / "out")
    systems = scores.read(files)
    for (name, own), system in zip(PARTS.items(), systems.values(), strict=True):
        figures = scores.measure(system, scores.MeasureOptions(bootstrap=0))
        shares = {row.name: row.subsystems[name] for row in found.rows}
        assert (figures.mated, figures.non_mated) == (shares["FNMR"].total, shares["FMR"].total)
        assert (figures.eer, bool(system.distance)) == (shares["EER"].value, own["kind"] == "far")
    fused = scores.fuse(systems, scores.FusionOptions("sum", fit_on_all=True))
    assert fused.figures.mated == counts(found)["FNMR"][0][1]


async def test_a_crash_costs_one_parts_sample_and_embeddings_are_fused(fusing, lab):
    (lab.folder / "vendor.py").write_text("def embed(path):\n    return [float(open(path).read())]")
    face = {"kind": "python", "function": "vendor.py:embed", "metric": "euclidean"}
    files = {"face": {"a": "1 3 4", "b": "50 51"}, "finger": {"a": "10 crash 12", "b": "60 60"}}
    matcher = SUM | {"missing": "skip", "parts": {"face": face, "finger": {"kind": "toy"}}}
    found = await summary(fusing(matcher, files=files, computing={"workers": 1}))
    assert counts(found)["FTA"] == [(0, 3), (0, 3), (1, 3)]
    fused = lab.evaluation.scores("t")
    assert fused.score[fused.mated].tolist() == pytest.approx([1.6, 1.5, 1.9])
    assert (counts(found)["FNMR"][1], len(found.limits)) == ((0, 0), 1)  # face has no threshold


async def test_it_resumes_with_the_same_fusion_and_corpus_only(fusing, lab, monkeypatch):
    many = {f"s{n}": " ".join(str(10 * n + k) for k in range(6)) for n in range(1, 9)}
    files = {name: own | many for name, own in FILES.items()}
    matcher = SUM | {"enrolment": "any", "missing": "skip"}
    whole = await fusing(matcher, files=files, id="whole").run()

    score, calls = tasks.score, []

    def fail_later(*arguments):
        calls.append(None)
        return score(*arguments) if len(calls) < 4 else 1 / 0

    with monkeypatch.context() as patch:
        patch.setattr(tasks, "score", fail_later)
        paused = await fusing(matcher, computing={"workers": 1}).run()
    assert 0 < paused.tests[0].technology.blocks_done < paused.tests[0].technology.blocks
    with pytest.raises(BadInput, match="threshold"):
        await fusing(matcher | {"threshold": 0}).run()
    fusing(matcher)
    manifest = (file := lab.folder / "manifest.csv").read_text()
    swapped = manifest.replace(",a,face", ",a,x").replace(",a,finger", ",a,face")
    file.write_text(swapped.replace(",a,x", ",a,finger"))
    assert "the corpus has changed" in (await lab.run()).state_reason
    file.write_text(manifest)
    assert (await lab.run()).tests == whole.tests


GAP = {"face": {"a": "1 2 3"}, "finger": {"a": "1 2"}}


@pytest.mark.parametrize(
    ("matcher", "keys", "cause"),
    [
        (VOTE, {"files": GAP}, r"missing in 1 presentation of 3 \(face/a_2.png has no finger\)"),
        ({"kind": "near"}, {}, r"several modalities \(face, finger\), and the matcher takes one"),
        (
            WHOLE,
            {"files": {"face": GAP["face"]}},
            "fuses several modalities, and the corpus has face",
        ),
        (VOTE, {"files": FILES | {"iris": {"a": "1"}}}, "fuses face, finger, and the corpus has"),
        (VOTE, {"test": {"ranks": [1]}}, "a vote gives no score"),
        (VOTE, {"test": {"criteria": [{"metric": "eer", "at_most": 1}]}}, "a vote gives no score"),
        (VOTE | {"enrolment": "any"}, {}, "could never be accepted"),
        (VOTE | {"parts": PARTS | {"face": WHOLE}}, {}, "face fuses several samples"),
        (VOTE | {"parts": PARTS | {"Face": {"kind": "far"}}}, {}, "face is given twice"),
        (SUM | {"parts": PARTS | {"face": {"kind": "near"}}}, {}, "face gives a similarity"),
        ({"kind": "near", "modalities": ["a", "b"]}, {}, "takes one sample; remove modalities"),
    ],
)
def test_refusals(fusing, matcher, keys, cause):
    with pytest.raises(BadInput, match=cause):
        check(fusing(matcher, **{"files": FILES} | keys).file)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["face,1", "finger,1", "face,1"], "are both the face of sample '1' of 'a'"),
        (["face,1", "finger,"], "a_1.png has no sample"),
        (["face,1", "finger,1", ",2"], "a_2.png has no modality"),
        (["face,1", "../finger,1"], "name a modality with letters"),
        ([",", ","], "names no modality"),
    ],
)
def test_refusals_of_rows(fusing, lab, rows, cause):
    fusing(WHOLE, files=GAP)
    lines = (f"face/a_{n}.png,a,{row}" for n, row in enumerate(rows))
    (lab.folder / "manifest.csv").write_text("\n".join(["file,subject,modality,sample", *lines]))
    with pytest.raises(BadInput, match=cause):
        check(lab.file)


async def test_a_corpus_in_which_nobody_enrols(fusing):
    files = {"face": {"a": "1 2", "b": "3 4"}, "finger": {"a": "blank blank", "b": "blank blank"}}
    found = counts(await summary(fusing(SUM, files=files)))
    assert (found["FTE"], found["any"], found["all"]) == ([(2, 2), (0, 2), (2, 2)], (0, 2), (2, 2))


async def test_a_failed_probe_is_one_failure(fusing):
    (test,) = (await fusing(SUM, files=FILES).run()).tests
    assert test.technology.failures == 1  # a's last face, whose finger met b's too
