"""A matrix that is thinned gives the figures of a direct count of all its scores."""

from dataclasses import replace

import numpy as np
import pytest

from biorig.errors import BadInput
from biorig.stats import embeddings, score_matrix, thinning
from biorig.stats.bounds import upper_bound
from biorig.stats.comparisons import Comparisons, Labels
from biorig.stats.identification import Searches
from biorig.stats.measure import MeasureOptions, curve_of, measure
from biorig.stats.rest import Crossing, Rest
from biorig.stats.score_matrix import ScoreMatrix, Side, Space
from biorig.stats.tries import non_mated_tries

PEOPLE, RANK = 70, 4
SHAPES = {
    "smooth": lambda vectors: vectors,
    "signs": np.sign,  # so that nearly every score ties with others of both classes
    "whole": lambda vectors: np.round(vectors) + 1,
    "far from zero": lambda vectors: vectors + 40,
}


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    monkeypatch.setattr(score_matrix, "COLUMNS", 32)
    monkeypatch.setattr(score_matrix, "BUCKETS", 512)
    monkeypatch.setattr(thinning, "ROUTINE", 30)
    monkeypatch.setattr(thinning, "PILOT_PAIRS", (8_000, 8_000))


def table(rows, columns, similarity, mated, probes, references, metric):
    names = [f"{n:03}" for n in range(PEOPLE)]
    return Comparisons(
        similarity if metric == "cosine" else -similarity,
        mated,
        Labels(references.people[columns], names),
        Labels(probes.people[rows], names),
        search=Labels(rows, ()),
        distance=metric == "euclidean",
    )


def both(seed, shape, metric, once=False, needs=None):
    """Returns the scores of people with up to three fingers each, whole and thinned."""
    random = np.random.default_rng(seed)
    owner = np.arange(PEOPLE).repeat(random.integers(1, 4, PEOPLE))
    finger = np.arange(len(owner)).repeat(random.integers(0, 4, len(owner)))
    centres = random.normal(size=(len(owner), random.choice([12, 30, 75])))
    noise = random.uniform(0.5, 1.2)
    references, probes = (
        Side(SHAPES[shape](each + noise * random.normal(size=each.shape)).astype("f4"), people)
        for each, people in ((centres, owner), (centres[finger], owner[finger]))
    )
    sign = 1 if metric == "cosine" else -1
    mates = sign * embeddings.scores(metric, probes.vectors, references.vectors[finger])
    mated = np.arange(len(finger)), finger, mates, np.ones(len(finger), bool)
    probing = references if once else probes
    direct = sign * embeddings.scores(metric, probing.vectors[:, None], references.vectors)
    meets = (np.greater if once else np.not_equal)(probing.people[:, None], owner)
    threshold = np.quantile(direct[meets], random.choice([0.9, 0.99]), method="lower")

    vectors = np.concatenate([references.vectors, probes.vectors])
    space = Space.around(metric, vectors, np.ones(len(vectors), bool))
    matrix = ScoreMatrix(space, references, once)
    counts = (np.bincount(side.people, minlength=PEOPLE) for side in (probing, references))
    asked = thinning.Needs(threshold, rank=0 if once else RANK)._replace(**needs or {})
    plan = thinning.plan(matrix, probing, Crossing(*counts, once), mates, asked)
    kept, counts = matrix.thinned(probing, mates, plan)
    rest = Rest.unpacked(replace(plan, counts=counts).packed())
    assert sorted(matrix.whole(probing).similarity) == sorted(direct[meets])

    def with_mated(rows, columns, similarity):
        own = mated if not once else (finger, *mated[1:])
        parts = zip(own, (rows, columns, similarity, np.zeros(len(rows), bool)), strict=True)
        return table(*map(np.concatenate, parts), probing, references, metric)

    whole = with_mated(*np.nonzero(meets), direct[meets])
    return whole, replace(with_mated(*kept), rest=rest), threshold


def among(scores, probes, references):
    """Returns the rows of only these people on each side, or with None all of them."""
    if probes is None:
        return scores
    part = scores[probes[scores.probe.codes] & references[scores.reference.codes]]
    return replace(part, rest=part.rest and part.rest.among(probes, references))


@pytest.mark.parametrize("once", [False, True])
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("shape", SHAPES)
def test_rates_and_bounds_are_those_of_a_direct_count(shape, metric, once):
    for seed in range(4):
        whole, thinned, threshold = both(seed, shape, metric, once)
        assert len(thinned.score) < len(whole.score) / 2
        options = MeasureOptions([0.01, 0.001], [whole.sign * threshold], bootstrap=30)
        direct, found = measure(whole, options), measure(thinned, options)
        assert (found.non_mated, found.eer) == (direct.non_mated, pytest.approx(direct.eer))
        assert found.eer_interval in (None, direct.eer_interval)
        for mine, theirs in zip(found.operating_points, direct.operating_points, strict=True):
            assert (mine.fnmr, mine.supported) == (theirs.fnmr, theirs.supported)
            assert mine.fmr == curve_of(whole).rates(whole.sign * mine.threshold)[0]
            if mine.target_fmr is None or mine.fnmr_interval_basis.method == "threshold":
                assert mine == theirs

        people = np.arange(PEOPLE) % 3
        for sides in ((None, None), (people == 0, people == 0), (people == 0, people > 0)):
            errors = [
                non_mated_tries(each, None).errors(each.similarity() >= threshold)
                for each in (among(thinned, *sides), among(whole, *sides))
            ]
            for method in ("cautious", "iso", "exact", *(["fido"] * (seed == 0))):
                assert len({upper_bound(each, 0.9, method) for each in errors}) == 1


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("shape", SHAPES)
def test_searches_are_those_of_a_direct_count(shape, metric):
    for seed in range(4):
        whole, thinned, threshold = both(seed, shape, metric)
        direct, found = Searches(whole), Searches(thinned)
        assert found.cmc().tolist() == direct.cmc()[:RANK].tolist()
        assert found.fnir(2, threshold) == direct.fnir(2, threshold)
        for least in np.quantile(whole.similarity(), [0.9, 0.99]):
            assert len({Searches(each[~each.mated]).fpir(least) for each in (whole, thinned)}) == 1
        with pytest.raises(BadInput, match="only those to rank 4"):
            found.fnir(RANK + 1)


def test_a_criterion_deepens_the_tail_until_its_threshold_can_be_resampled():
    whole, thinned, _ = both(1, "smooth", "cosine", needs={"bounded": [0.05, None]})
    options = MeasureOptions([0.05], bootstrap=50)
    assert measure(thinned, options) == measure(whole, options)


@pytest.mark.parametrize("shape", SHAPES)
def test_with_few_edges_a_figure_is_exact_or_is_not_given(monkeypatch, shape):
    for name, value in (("NEAR_SHARE", -1), ("NEAR_PAIRS", -1), ("DRAWN_CORNERS", 2)):
        monkeypatch.setattr(thinning, name, value)
    monkeypatch.setattr(thinning, "MAX_KEPT", 100)
    options, given = MeasureOptions([0.02, 0.03, 0.05, 0.1, 0.15, 0.2], bootstrap=0), []
    for seed in range(8):
        whole, thinned, _ = both(seed, shape, "cosine", needs={"judged": [0.1]})
        direct, found = measure(whole, options), measure(thinned, options)
        assert found.eer in (None, pytest.approx(direct.eer))
        for mine, theirs in zip(found.operating_points, direct.operating_points, strict=True):
            assert (mine.fmr, mine.fnmr) == curve_of(whole).rates(mine.threshold)
            assert mine.fnmr == theirs.fnmr or not mine.supported
            assert mine.supported or mine.target_fmr != 0.1
            given.append(mine.supported)
    assert any(given)


def test_what_was_not_kept_is_never_estimated(monkeypatch):
    monkeypatch.setattr(thinning, "MAX_KEPT", 100)
    whole, thinned, threshold = both(2, "smooth", "cosine")
    options = MeasureOptions([0.9], [threshold])
    (deep, own), (_, direct) = (measure(e, options).operating_points for e in (thinned, whole))
    assert not deep.supported
    assert (own.false_matches, own.fmr_interval) == (direct.false_matches, None)
    with pytest.raises(BadInput, match="do not reach down"):
        measure(thinned, MeasureOptions(thresholds=[threshold - 0.001]))


def test_a_margin_that_proves_too_narrow_is_widened(monkeypatch):
    around = Space.around
    monkeypatch.setattr(Space, "around", lambda *given: replace(around(*given), margin=1e-10))
    whole, thinned, _ = both(0, "signs", "cosine")
    assert curve_of(thinned).eer() == pytest.approx(curve_of(whole).eer())


@pytest.mark.parametrize("text", ["", "!", "eJwDAAAAAAE="])
def test_damaged_counts_are_refused(text):
    with pytest.raises(BadInput, match="damaged"):
        Rest.unpacked(text)


def hard(kind):
    """Returns the metric, and two vectors for each person, of a matcher that is hard to thin."""
    random = np.random.default_rng(3)
    vectors = random.normal(size=(PEOPLE, 1, 16)) + 0.8 * random.normal(size=(PEOPLE, 2, 16))
    if kind == "outliers":
        vectors[3, 0], vectors[9, 1] = 1e9, -3e38
    if kind == "look-alikes":
        vectors[:9] = vectors[0, 0] + 0.01 * vectors[:9]
    metric, vectors = {
        "tiny": ("euclidean", vectors * 1e-30),
        "outliers": ("euclidean", vectors),
        "norms": ("euclidean", vectors * np.exp(5 * random.normal(size=(PEOPLE, 1, 1)))),
        "narrow": ("cosine", vectors + 3000),
        "look-alikes": ("cosine", vectors),
        "perfect": ("cosine", np.eye(PEOPLE)[:, None].repeat(2, axis=1)),
    }[kind]
    return metric, vectors.astype("f4")


@pytest.mark.parametrize("threshold", [np.inf, -1, -1e300])
@pytest.mark.parametrize("kind", ["tiny", "outliers", "norms", "narrow", "look-alikes", "perfect"])
def test_a_bound_is_exact_whatever_the_vectors_and_the_threshold(monkeypatch, kind, threshold):
    monkeypatch.setattr(thinning, "MAX_KEPT", 2000)
    monkeypatch.setattr(thinning, "ROUTINE", 10)
    (metric, vectors), people = hard(kind), np.arange(PEOPLE)
    references, probes = (Side(vectors[:, turn], people) for turn in (0, 1))
    space = Space.around(metric, vectors.reshape(2 * PEOPLE, -1), np.ones(2 * PEOPLE, bool))
    direct = space.similarities(probes.vectors[:, None], references.vectors)
    matrix, mates = ScoreMatrix(space, references, False), direct.diagonal()
    needs = thinning.Needs(threshold, [0.002, 0.3], [0.002], RANK)
    plan = thinning.plan(matrix, probes, Crossing(*np.ones((2, PEOPLE), int)), mates, needs)
    kept, counts = matrix.thinned(probes, mates, plan)

    def of(rows, columns):
        cells = rows, columns, direct[rows, columns], rows == columns
        return table(*cells, probes, references, metric)

    whole = of(*np.indices(direct.shape).reshape(2, -1))
    thinned = of(np.append(people, kept.rows), np.append(people, kept.columns))
    thinned = replace(thinned, rest=replace(plan, counts=counts))
    options = MeasureOptions([0.002, 0.3], bootstrap=200)
    found, wanted = (measure(each, options).operating_points for each in (thinned, whole))
    assert found[0] == wanted[0]
    assert (found[1].fnmr, found[1].supported) == (wanted[1].fnmr, True)
    assert Searches(thinned).cmc().tolist() == Searches(whole).cmc()[:RANK].tolist()


def test_a_far_vector_takes_no_precision_from_the_others():
    vectors = hard("outliers")[1].reshape(2 * PEOPLE, -1)
    assert Space.around("euclidean", vectors, np.ones(2 * PEOPLE, bool)).radius < 10


def test_room_for_more_scores_gives_a_deeper_tail(monkeypatch):
    monkeypatch.setattr(thinning, "MAX_KEPT", 100)
    options = MeasureOptions([0.05], bootstrap=50)
    for keep, method in ((0, "cautious"), (10_000, "threshold")):
        _, thinned, _ = both(1, "smooth", "cosine", needs={"bounded": [0.05], "keep": keep})
        assert measure(thinned, options).operating_points[0].fnmr_interval_basis.method == method
