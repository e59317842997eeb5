"""A matcher over a corpus: what is counted, and what the work survives."""

import json
import time
from itertools import combinations

import numpy as np
import pytest

from biorig import Control, Listener
from biorig.errors import BadInput, UnsoundJournal
from biorig.lab.setup.check import check
from biorig.method.events import Algorithm
from biorig.method.profile.technology_test import Synthetic
from biorig.method.verdict.rates import TOO_FEW_FOR_BOUND as TOO_FEW
from biorig.method.verdict.technology_test import agrees
from tests.support.lab import attack, mated, open_lab

CREW = {"a": "10 11 19", "b": "blank 20 21 blank", "c": "60 60"}


def counts(status):
    return {rate.name: (rate.count, rate.total) for rate in status.tests[0].rates}


async def test_what_is_counted(technology):
    lab = technology(images=CREW | {"d": "blank blank blank 1"}, test={"ranks": [1, 2]})
    status = await lab.run()
    assert counts(status) == {
        "FNMR": (1, 4),  # 19 against 10
        "FTE": (1, 4),
        "FTA": (1, 5),
        "EER": (0, 0),
        "FRR": (2, 5),
        "FMR": (1, 8),  # 19 against 20
        "FNIR at rank 1": (2, 5),
        "FNIR at rank 2": (2, 5),
        "FPIR": (1, 4),
    }
    assert (status.tests[0].verdict, status.not_tested) == ("PASS", ["false_accepts", "attacks"])
    assert (status.verdict, status.open_points[0].kind) == ("INCONCLUSIVE", "failure_to_enrol")
    assert str(lab.folder) not in str(lab.events())


@pytest.mark.parametrize(
    ("criterion", "test", "verdict", "rule"),
    [
        ({"metric": "fnmr", "at_most": 0.25}, {}, "PASS", "within_limits"),
        ({"metric": "fnmr", "at_most": 0.25, "confidence": 0.8}, {}, "INCONCLUSIVE", TOO_FEW),
        ({"metric": "far", "at_most": 0.1}, {}, "FAIL", "criterion"),
        ({"metric": "fnmr", "at_most": 1, "at_fmr": 0.1}, {}, "INCONCLUSIVE", "not_measured"),
        ({"metric": "fnmr", "at_most": 0.2}, {"min_trials": 2}, "INCONCLUSIVE", "formula_1"),
        ({"metric": "fnmr", "at_most": 0.1}, {"min_trials": 2}, "FAIL", "criterion"),  # 1 of 4 + 4
        ({"metric": "far", "at_most": 0.1}, {"min_subjects": 4}, "INCONCLUSIVE", "formula_1"),
        ({"metric": "far", "at_most": 0.05}, {"min_subjects": 4}, "FAIL", "criterion"),  # of 8 + 9
    ],
)
async def test_verdicts(technology, criterion, test, verdict, rule):
    (found,) = (await technology(criterion, images=CREW, test=test).run()).tests
    assert (found.verdict, found.rule.name) == (verdict, rule)


async def test_a_sample_of_no_use_costs_each_of_its_mated_pairs(technology):
    status = await technology(
        images={"a": "1 blank 1 1", "b": "50 50"}, test={"pairs": "all"}
    ).run()
    assert (counts(status)["FRR"], counts(status)["FTA"]) == ((3, 7), (1, 6))


async def test_a_vendor_cannot_pass_by_leaving_non_mated_scores_out(technology, lab):
    rows = (
        f"p{a},p{b},{99 if a == b else 1 if a + b == 1 else ''}" for a in range(9) for b in range(9)
    )
    (lab.folder / "v.csv").write_text("\n".join(["reference,probe,score", *rows]))
    corpus, far = {"scores": "v.csv", "threshold": 50}, {"metric": "far", "at_most": 0}
    (test,) = (await technology(far, corpus=corpus, test={"min_subjects": 9}).run()).tests
    assert (test.verdict, test.subjects) == ("INCONCLUSIVE", 2)


async def test_the_threshold_is_frozen_at_the_start_and_the_test_can_be_skipped(technology):
    await technology(images=CREW).run(present=[])
    with pytest.raises(BadInput, match="matcher > threshold was not set and is now 99"):
        await technology(matcher={"kind": "toy", "threshold": 99}).run()
    await (lab := technology()).do("skip", test="t")
    status = await lab.run()
    assert (status.state, status.verdict) == ("finished", "INCONCLUSIVE")


async def test_pairs_of_one_person_are_left_out_and_quotas_hold(technology, lab):
    rows = ["File;Subject;Person;Sex"]
    rows += [
        f"images\\{s}\\{n}.png;{s};{p};{x}" for s, p, x in ("aAf", "bAf", "cCf") for n in (1, 2)
    ]
    images = {"a": "10 10", "b": "10 10", "c": "60 60"}
    (lab.folder / "list.csv").write_text("\n".join(rows))
    quota = {"quota": [{"column": "sex", "groups": ["f", "m"], "at_least": 0.4}]}
    status = await technology(images=images, corpus={"manifest": "list.csv"}, profile=quota).run()
    (test,) = status.tests
    assert (counts(status)["FMR"], test.subjects, test.people) == ((0, 4), 3, 2)
    assert (test.verdict, test.rule.clause) == ("INCONCLUSIVE", "6.2")


async def test_a_crash_or_a_hang_costs_one_sample_or_one_pair(technology):
    images = {"a": "crash 10 hang 13", "b": "66 66", "c": "40 crash 40"}
    status = await technology(images=images, computing={"timeout_s": 3}).run()
    details = status.tests[0].technology
    assert (details.mated, details.non_mated, details.failures) == (3, 5, 3)


def test_a_kill_loses_no_block_and_a_changed_corpus_is_refused(technology):
    images = {f"s{n}": " ".join(str(100 + 3 * n + k) for k in range(9)) for n in range(8)}
    lab = technology(
        images=images, matcher={"kind": "toy", "pause_s": 0.03}, computing={"workers": 1}
    )
    with lab.start("run", lab.file) as process:
        while not (lab.store / "biorig.db-wal").exists() or not any(
            b'"scored"' in file.read_bytes() for file in lab.store.glob("*-wal")
        ):
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    (sample := lab.folder / "images/s7/9.png").write_text("0")
    assert "the corpus has changed" in lab.cli("run", lab.file).stderr
    sample.write_text("129")
    status = json.loads(lab.cli("run", lab.file, "--json").stdout)
    details = status["tests"][0]["technology"]
    assert (details["mated"], details["non_mated"]) == (64, 64 * 7)
    blocks = [event["block"] for event in lab.events() if event["event"] == "scored"]
    assert sorted(blocks) == list(range(8))

    lab.sql("UPDATE blocks SET body = x'00' WHERE number = (SELECT max(number) FROM blocks)")
    with pytest.raises(UnsoundJournal, match="missing or altered"):
        lab.evaluation.scores("t")


async def test_kept_samples_are_cross_compared_before_phase_3(lab):
    simulator = {"fta": 0, "fnmr": 0, "fmr": 0}
    bench = {
        "adapter": "camera",
        "settle_s": 0,
        "matcher": {"kind": "simulated"},
        "simulator": simulator,
    }
    far = {"metric": "far", "at_most": 0.6, "confidence": 0.8, "method": "fido"}
    cross = {"id": "x", "samples_of": "mated", "min_subjects": 3, "criteria": [far]}
    profile = {"keep_samples": True, "technology_test": [cross]}
    lab.write(mated(min_subjects=3, min_trials=2), attack(controls=0), bench=bench, profile=profile)
    assert "a technology TEST" in (await lab.run(present=["S1,S2,S3"])).state_reason
    assert not [a for a in lab.attempts() if a.test == "attack"]
    status = await lab.run()
    assert [test.id for test in status.tests] == ["mated", "x", "attack"]
    rate = status.tests[1].rates[0]
    assert (rate.count, rate.total, round(rate.bound, 3)) == (0, 12, 0.536)  # 1.61 over 3 pairs
    assert (status.verdict, status.not_tested) == ("PASS", [])

    await lab.withdraw(seq=lab.attempts("trial")[0].seq)
    assert (await lab.run()).tests[1].technology.samples == 10  # with the new enrolment's


def score_file(path, misses, failures=0):
    """40 people, of whom some are not matched at any FMR, and some give no score."""
    own = [""] * failures + [-1] * misses + [99] * 40
    rows = (f"p{a},p{b},{own[a] if a == b else (a * b) % 50}" for a in range(40) for b in range(40))
    path.write_text("\n".join(["reference,probe,score", *rows]))
    return path.name


@pytest.mark.parametrize(
    ("misses", "verdict"), [([2, 1, 10, 2, 11], "PASS"), ([2, 0, 2, 2, 11], "INCONCLUSIVE")]
)
async def test_a_vendors_scores_on_a_synthetic_corpus(technology, lab, misses, verdict):
    validation = [
        {
            "algorithm": f"a{n}",
            "real": score_file(lab.folder / f"real{n}.csv", 2),
            "synthetic": score_file(lab.folder / f"made{n}.csv", count),
        }
        for n, count in enumerate(misses)
    ]
    vendor = score_file(lab.folder / "vendor.csv", 3, failures=1)
    corpus = {"scores": vendor, "synthetic": True, "validation": validation}
    criterion = {"metric": "fnmr", "at_fmr": 0.01, "at_most": 0.1}
    with pytest.raises(BadInput, match="takes no synthetic corpus"):
        check(technology(criterion, corpus=corpus).file)
    status = await technology(criterion, corpus=corpus, test={"synthetic": {"at_fmr": 0.01}}).run()
    (test,) = status.tests
    assert (test.verdict, counts(status)["FNMR at FMR 1%"], counts(status)["FTA"]) == (
        verdict,
        (3, 39),
        (1, 40),
    )
    assert "supplied by the vendor" in test.cautions[0]


@pytest.mark.parametrize(
    ("real", "made", "agreeing"),
    [
        ((1, 100), (1, 200), True),
        ((1, 100), (5, 100), True),
        ((1, 100), (1, 201), False),
        ((0, 9), (0, 5), True),
        ((0, 9), (1, 999), False),
    ],
)
def test_the_band_of_a_synthetic_corpus(real, made, agreeing):
    band, same = Synthetic(at_fmr=0.01), (1, 10)
    assert agrees(Algorithm("a", real, same, made, same), band) is agreeing
    assert agrees(Algorithm("a", same, real, same, made), band) is agreeing


async def test_nbis_gives_the_same_scores_here_and_on_a_cluster_that_loses_a_worker(
    technology, lab, shared, cluster
):
    import nbis

    folder, (address, worker) = shared / "data/images/fvc2002-setB", cluster
    keys = {
        "corpus": {"images": str(folder)},
        "test": {"pairs": "all"},
        "matcher": {"kind": "nbis", "quality": False},
    }
    status = await technology(id="local", **keys).run()
    assert (counts(status)["FNMR"][1], counts(status)["FMR"]) == (280, (0, 2880))

    def kill_a_worker(status):
        if (details := status.tests[0].technology) and details.blocks_done:
            killed_at.append(details.blocks_done)
            worker.kill()

    killed_at = []
    technology(computing={"cluster": address}, **keys)
    remote = await lab.run(listener=Listener(on_status=kill_a_worker), control=Control())
    assert killed_at[0] < remote.tests[0].technology.blocks
    assert remote.tests == status.tests
    here, there = (open_lab(lab.store)[id_].scores("t").score for id_ in ("local", "e"))
    assert np.array_equal(here, there)

    extractor = nbis.new_nbis_extractor(
        nbis.NbisExtractorSettings(
            min_quality=0.0,
            get_center=False,
            check_fingerprint=False,
            compute_nfiq2=False,
            ppi=500.0,
        )
    )
    first = [
        extractor.extract_minutiae(file.read_bytes()) for file in sorted(folder.iterdir())[:10]
    ]
    first = [extractor.load_iso_19794_2_2005(each.to_iso_19794_2_2005()) for each in first]
    direct = [
        first[b].compare(first[a])
        for a, b in sorted(combinations(range(10), 2), key=lambda p: p[::-1])
    ]
    assert here[: len(direct)].tolist() == direct
