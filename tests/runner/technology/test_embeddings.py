"""Embeddings as blocks of a matrix, against the same ones compared pair by pair."""

from dataclasses import replace

import numpy as np
import pytest

from biorig import Listener
from biorig.cli.output.status import scores_in_words
from biorig.runner.technology import counts, matcher_job, matrix_comparison
from biorig.stats import score_matrix, thinning
from tests.support.lab import open_lab

VENDOR = """
import os
import numpy as np
from biorig.stats.embeddings import scores

def embed(path):
    text = open(path).read()
    if text == "flaky":
        return None if "FLAKY" in os.environ else [1] * 10
    return None if text == "blank" else np.array(text.split(), "f4")

def cosine(a, b):
    return float(scores("cosine", a, b))

def euclidean(a, b):
    return float(scores("euclidean", a, b))
"""
THRESHOLDS = {"cosine": 0.8, "euclidean": 3}
CRITERIA = (
    {"metric": "fmr", "at_most": 0.5, "confidence": 0.8},
    {"metric": "fnmr", "at_fmr": 0.01, "at_most": 1, "confidence": 0.8},
    {"metric": "eer", "at_most": 0.5},
)


@pytest.fixture
def embedded(technology, lab, monkeypatch):
    """Gives a writer of evaluations of people with one to three fingers, whose scores often tie."""
    monkeypatch.setattr(score_matrix, "COLUMNS", 16)
    monkeypatch.setattr(matrix_comparison, "ROWS", 16)
    monkeypatch.setattr(thinning, "ROUTINE", 10)
    (lab.folder / "vendor.py").write_text(VENDOR)

    def corpus(seed):
        random, rows = np.random.default_rng(seed), []
        for person in range(24):
            for finger in range(random.integers(1, 4)):
                centre = random.normal(size=10)
                for number in range(random.integers(1, 5)):
                    vector = np.round(1.3 * centre + 0.8 * random.normal(size=10))
                    text = "blank" if random.random() < 0.15 else " ".join(map(str, vector))
                    (lab.folder / (name := f"{person}-{finger}-{number}.txt")).write_text(text)
                    rows.append(f"{name},s{person}-{finger},p{person},{'fm'[person % 2]}")
        random.shuffle(rows)
        (lab.folder / "list.csv").write_text("\n".join(["file,subject,person,sex", *rows]))

    def write(name, metric="cosine", test=None, **computing):
        how = {"metric": metric}
        if name == "direct":
            how = {"compare": f"vendor.py:{metric}", "distance": metric == "euclidean"}
        matcher = {"kind": "python", "function": "vendor.py:embed", "threshold": THRESHOLDS[metric]}
        keys = {"matcher": matcher | how, "computing": {"workers": 1} | computing, "test": test}
        return technology(*CRITERIA, id=name, corpus={"manifest": "list.csv"}, **keys)

    write.corpus = corpus
    return write


def figures(status):
    """Returns a TEST's results, without the intervals that only a longer tail would give."""
    (test,) = status.tests
    done, unjudged = test.technology, {"interval": None, "interval_basis": None}
    rates = [
        replace(r, **unjudged) if r.metric == "eer" else r
        for r in test.rates
        if r.at_fmr in (None, 0.01)
    ]
    rates = [replace(r, value=r.value and round(r.value, 12)) for r in rates]
    return test.verdict, test.subjects, done.mated, done.non_mated, done.failures, rates


@pytest.mark.parametrize(
    ("seed", "metric", "test"),
    [
        (1, "cosine", {"ranks": [1, 3]}),
        (2, "euclidean", {"ranks": [2], "min_trials": 2}),
        (3, "cosine", {"pairs": "all"}),
        (4, "euclidean", {"pairs": "all"}),
    ],
)
async def test_each_way_gives_the_same_figures(embedded, seed, metric, test):
    embedded.corpus(seed)
    direct = await embedded("direct", metric, test).run()
    whole = await embedded("whole", metric, test).run()
    thinned = await (lab := embedded("thinned", metric, test, keep_scores=0)).run()
    assert figures(direct) == figures(whole) == figures(thinned)
    assert direct.tests[0].technology.failures
    assert whole.tests[0].technology.floor is None
    scores = {name: open_lab(lab.store)[name].scores("t") for name in ("whole", "thinned")}
    assert len(scores["thinned"].score) < len(scores["whole"].score) / 2


async def test_a_pause_loses_no_block_and_gives_no_sample_a_second_try(embedded, lab, monkeypatch):
    embedded.corpus(5)
    (lab.folder / "3-0-0.txt").write_text("flaky")
    monkeypatch.setenv("FLAKY", "1")
    straight = await embedded("straight", keep_scores=0).run()

    def failing(gallery, batch):
        if len(done) == 2:
            raise MemoryError
        done.append(score(gallery, batch))
        return done[-1]

    done, score = [], matrix_comparison.score
    with monkeypatch.context() as patch:
        patch.setattr(matrix_comparison, "score", failing)
        paused = await embedded("e", keep_scores=0).run()
    assert 1 < paused.tests[0].technology.blocks_done < paused.tests[0].technology.blocks

    monkeypatch.delenv("FLAKY")
    monkeypatch.setattr(counts, "FEW_ROWS", 0)  # so that they are counted in another process
    assert figures(await embedded("e").run()) == figures(straight)
    blocks = [event["block"] for event in lab.events() if event["event"] == "scored"]
    assert sorted(blocks) == sorted([*range(straight.tests[0].technology.blocks)] * 2)  # of both


async def test_the_making_of_templates_shows_progress(embedded, monkeypatch):
    monkeypatch.setattr(matcher_job, "TELL_EVERY_S", 0)
    embedded.corpus(1)
    seen = []
    evaluation = embedded("e")
    listener = Listener(on_status=lambda status: seen.append(status.tests[0].extracting))
    (test,) = (await evaluation.run(listener=listener)).tests
    steps, samples = [each for each in seen if each], test.technology.samples
    assert steps == sorted(steps)
    assert (steps[0][0] < samples / 4, steps[-1]) == (True, (samples, samples))
    assert test.extracting is None
    assert scores_in_words(replace(test, extracting=(9, 1200))) == "templates of 9 of 1,200 samples"


async def test_a_bound_that_the_tail_cannot_give_is_no_pass(embedded, monkeypatch):
    monkeypatch.setattr(thinning, "MAX_KEPT", 25)
    embedded.corpus(1)
    direct, thinned = [await embedded(name, keep_scores=0).run() for name in ("direct", "thinned")]
    assert [status.tests[0].verdict for status in (direct, thinned)] == ["PASS", "INCONCLUSIVE"]
    assert thinned.tests[0].rule.name == "not_measured"


async def test_a_cluster_gives_the_same_figures(embedded, cluster):
    embedded.corpus(6)
    test = {"ranks": [1]}
    here = await embedded("here", test=test, keep_scores=0).run()
    there = await embedded("there", test=test, keep_scores=0, cluster=cluster[0]).run()
    assert figures(here) == figures(there)
