"""A corpus gives the fused scores, the decisions and the enrolments that a bench gives."""

import random
import tomllib

import numpy as np
import pytest

from biorig.method.events import Attempt
from biorig.plugin import Sample
from biorig.runner.technology import block_store, score_blocks
from tests.runner.technology.fusion.album import TRIES, number_of
from tests.support.lab import mated, non_mated, open_lab

SUBJECTS, TRIALS = [f"S{n}" for n in range(1, 9)], 3
SCALES = {"finger": {"centre": 90, "spread": 10}, "face": {"centre": 9, "spread": -9, "tanh": True}}
BY_SCORES = {"scales": SCALES, "fitted_on": "nothing", "threshold": 1}
ANY = {"enrolment": "any", "missing": "skip"}


def words(rng):
    """S1 has no finger, S2 nothing at all, and S3 never gives both at once. The rest is chance."""

    def own():
        centre = rng.randint(10, 20)
        each = (b"%d" % (centre + rng.randint(-4, 4)) for _ in range(TRIES + TRIALS))
        return [b"blank" if rng.random() < 0.2 else word for word in each]

    files = {name: {subject: own() for subject in SUBJECTS} for name in SCALES}
    files["finger"]["S1"][:TRIES] = files["finger"]["S2"][:TRIES] = [b"blank"] * TRIES
    files["face"]["S2"][:TRIES] = [b"blank"] * TRIES
    files["face"]["S3"][:2] = b"15", b"blank"
    files["finger"]["S3"][:TRIES] = b"blank", b"15", b"blank"
    files["face"]["S1"][-1] = files["face"]["S4"][-1] = files["finger"]["S4"][-1] = b"blank"
    return files


def pictures(rng):
    draw = np.random.default_rng(rng.randrange(99))

    def own(blanks):
        pattern = draw.integers(60, 190, (8, 8))
        each = [pattern + draw.integers(-60, 60, (8, 8)) for _ in range(TRIES + TRIALS)]
        shown = (pixels * (n not in blanks) for n, pixels in enumerate(each))
        return [Sample.of_pixels(pixels.astype(np.uint8)).data for pixels in shown]

    blanks = {("finger", "S1"): (0, 1, 2), ("face", "S3"): (0, 4)}
    return {m: {s: own(blanks.get((m, s), ())) for s in SUBJECTS} for m in SCALES}


@pytest.mark.parametrize(
    "fusion",
    [
        {"rule": "and"},
        {"rule": "or", "enrolment": "any"},
        {"rule": "weighted", "weights": {"face": 1, "finger": 3}, **BY_SCORES, "threshold": 2},
        {"rule": "quality", **BY_SCORES, **ANY},
        {"matcher": {"kind": "feature-fusion", "cells": 4, "threshold": 0.55}},
    ],
    ids=lambda fusion: fusion.get("rule", "features"),
)
async def test_a_fused_bench_and_its_matchers_over_the_same_pictures(fusing, lab, fusion):
    is_whole = "matcher" in fusion
    fusing({}, files=(pictures if is_whole else words)(random.Random(1)))
    technology = tomllib.loads((lab.folder / "profile.toml").read_text())["technology_test"]
    parts = {
        name: {"adapter": "album"} | ({} if is_whole else {"matcher": {"kind": kind}})
        for name, kind in (("finger", "near"), ("face", "far"))
    }
    simulator = {"parts": {name: {"folder": name} for name in parts}}
    each = {"min_subjects": 5, "min_trials": TRIALS, "max_attempts": 1}
    await lab.write(
        mated(**each),
        non_mated(**each, criteria=[{"metric": "far", "at_most": 1}]),
        crew=len(SUBJECTS),
        bench={"adapter": "fused", "fusion": fusion, "parts": parts, "simulator": simulator},
        profile={"technology_test": technology, "max_enrolment_attempts": TRIES},
        corpus={"c": {"manifest": "manifest.csv"}},
    ).run()

    with lab.loaded() as loaded:
        progress = loaded.evaluation.technology["t"]
        frame = score_blocks.unpack(block_store.stored_blocks(loaded.journal, progress)).frame
        who = {name: SUBJECTS.index(each.id) for name, each in loaded.journal.particulars().items()}
        attempts = [event for _, event in loaded.journal.find(Attempt)]
    rows = {(row["probe_sample"], row["reference_person"]): row for row in frame.to_dicts()}
    outcomes, enrolments = set(), set()
    for attempt in attempts:
        place = attempt.place
        if place.role == "enrolment":
            enrolments.add(who[place.subject])
        if place.role != "trial":
            continue
        probe = who[place.subject] * (TRIES + TRIALS) + number_of("trial", place.trial, 1)
        row = rows.get((probe, who[place.claim or place.subject]), {"score": np.nan})
        is_match = row["score"] >= progress.prepared.threshold
        outcome = "ERROR" if np.isnan(row["score"]) else "MATCH" if is_match else "NON_MATCH"
        assert outcome == attempt.outcome
        assert attempt.score == row["score"] or outcome == "ERROR" or progress.prepared.is_by_vote
        for part in (part for part in attempt.parts if part.score is not None):
            assert part.score == row[f"score of {part.modality}"]
        outcomes.add(outcome)
    assert outcomes == {"ERROR", "MATCH", "NON_MATCH"}

    live, corpus = open_lab(lab.store).multimodal("e").each
    assert (live.level, live.function, live.test) == (corpus.level, corpus.function, None)
    assert [each["id"] for each in corpus.subsystems] == ["finger", "face"]
    assert enrolments >= {0, 1, 2}
    for policy, share in live.mfte.items():
        assert share.count == corpus.mfte[policy].count or not share.total
