"""The rates, the report and the letter of a job under ISO/IEC 30107-3."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import convert

from biorig.lab.read.rates import history_of, plots, rates
from biorig.method.vocabulary import Role
from biorig.plugin import TIME_OUT, Decision, Undecided
from biorig.report.blocks import texts_in
from biorig.report.data.model import Report
from biorig.report.data.pad_scores import PadScores, pad_plot_titles
from biorig.report.sections.outline import compose_letter
from biorig.stats.attacks import MAX_THRESHOLDS, error_curves
from biorig_adapters.scripted import ScriptedAdapter
from tests.report.helpers import draft, model_of, run_with, words_of
from tests.runner.technology.test_detection import pad  # noqa: F401
from tests.support.lab import attack, mated, open_lab

UNDER_30107 = {"standards": ["ISO/IEC 30107-3"], "scheme_level": "Level 9", "modality": "face"}
SPECIES = [{"id": "print"}, {"id": "replay"}, {"id": "mask"}]
OF_RECOGNITION = re.compile(
    r"\b(?:FTE|FAR|FRR|IAPAR|EER|ACER|\w*MATCH\w*)\b"
    r"|(?i:enrol|referenc|\bmatch|\bmated|not tested|transaction|artefact|compar)"
)


def liveness(lab, higher="bona_fide", **profile):
    """Two SUBJECTs, each with 2 attacks of each species and 3 bona fide TRIALs among them."""
    live = {"id": "live", "phase": 2, "presentation": "bona_fide", "settings": [{"id": "room"}]}
    live |= {"min_trials": 3, "criteria": [{"metric": "bpcer", "at_most": 0.5}]}
    spoofs = {"id": "spoofs", "phase": 3, "attack": "presentation_attack", "settings": SPECIES}
    spoofs |= {"min_trials": 2, "criteria": [{"metric": "apcer", "at_most": 0}]}
    spoofs |= {"interleave": {"test": "live", "attacks": 2}}
    bench = {"adapter": "scripted", "outcomes": "outcomes.txt", "mode": "detects"}
    tests = (test | {"max_attempts": 1, "min_subjects": 2} for test in (live, spoofs))
    bench |= {"threshold": 0.5, "higher": higher}
    return lab.write(*tests, bench=bench, profile=UNDER_30107 | profile)


def detecting(monkeypatch, sign=1, **first):
    """Makes the bench answer rightly, after giving those answers for a species or for `live`."""
    waiting = {name: iter(answers) for name, answers in first.items()}

    async def arm(self, request):
        pass

    async def verify(self, request):
        cue = request.cue
        right = 0.1 if cue.species else 0.9 if cue.place.role is Role.TRIAL else 0.77
        own = waiting.get(cue.species or "live") if cue.place.role is Role.TRIAL else None
        if isinstance(score := next(own, right) if own else right, str):
            return Undecided(score)
        return Decision(score > 0.5, (score and (score if sign > 0 else 1 - score)) or None)

    monkeypatch.setattr(ScriptedAdapter, "arm", arm)
    monkeypatch.setattr(ScriptedAdapter, "verify", verify)


async def test_one_accepted_attack_names_its_species_everywhere(lab, monkeypatch, pages_of):
    detecting(monkeypatch, replay=[0.8, TIME_OUT], mask=["no face"], live=[0.2, "no face"])
    await liveness(lab, pad_level="data_capture", description="Second-hand. " * 30 + "End.").run()
    files = draft(lab)
    (letter,), words = pages_of(files["letter.pdf"]), words_of(files)

    for said in (
        "Version not stated Device not stated",
        "Level 9 (a laboratory's level, not ISO's) Level tested Data capture subsystem",
        "Impostor attacks: 3 species",
        "Second-hand. End.",
        "BPCER 20% 1 of 5",
        "BPNRR 16.7% 1 of 6",
        "APCER 33.3% 1 of 3, replay",
        "APNRR 25% 1 of 4, replay, tied with 1 other",
        "simulated, so they show no conformance to Level 9",
    ):
        assert said in letter
    for said in (
        "replay the worst 4 33.3% 1 of 3 25% 1 of 4 75% 3 of 4",  # APCER, APNRR and APAR
        "all 6 20% 1 of 5 16.7% 1 of 6 16.7% 1 of 6",  # BPCER, BPNRR and FTA
        "Samples refused bona fide live 0 1 replay spoofs 1 0 mask spoofs 0 1",
        "1 bona fide presentation before every 2 attacks. All 6 stood among the attacks",
        "The APAR of each species, and the FTA ISO/IEC 30107-3 section 2",
        "Their experience not stated",
        "no conformance is claimed from it",
    ):
        assert said in words
    assert OF_RECOGNITION.findall(letter + words) == []
    printed = lab.cli("rates", "e").stdout
    assert "APCER in SETTING replay (the worst species): 33.33% (1 of 3)" in printed
    assert printed.count("the worst species") == 3  # two have the highest APNRR
    assert "Species replay: APAR 75% (3 of 4); 1 time-out, 0 samples refused" in printed


async def test_a_species_without_any_response_is_not_hidden(lab, monkeypatch, pages_of):
    detecting(monkeypatch, mask=[TIME_OUT] * 4)
    await liveness(lab).run()
    await lab.do("rule", point=lab.status().open_points[0].id, upheld=False)
    files = draft(lab)
    for page in pages_of(files["letter.pdf"])[0], pages_of(files["report.pdf"])[0]:
        assert "PASS" in page
        assert "no response to any attack of 1 species (mask)" in page
    for said in (
        "mask 4 no response 100% 4 of 4",
        "Every non-response was a time-out.",
        "The APCER of each species ISO/IEC 30107-3 section 2",
    ):
        assert said in words_of(files)
    assert "the worst species" not in lab.cli("rates", "e").stdout.split("APNRR in")[0]

    report = convert(model_of(files), Report)

    def letter(**status):
        real = replace(report, status=replace(report.status, simulated=False, **status))
        return " ".join(texts_in(compose_letter(real, [])))

    assert "has found the product to conform to Level 9" in letter()
    assert "subject to what is said in bold" in letter()
    assert "has not found the product to conform" in letter(verdict="INCONCLUSIVE")


async def test_a_toe_that_rejects_everyone_has_no_word_of_matching(lab, pages_of):
    await liveness(lab, standards=["CEN/TS 18212-3"]).say("attack " * 60).run()
    files = draft(lab)
    (letter,), words = pages_of(files["letter.pdf"]), words_of(files)
    assert "BPCER is 100% (6 of 6)" in words
    assert OF_RECOGNITION.findall(words) == []
    assert lab.status().verdict == "FAIL"
    assert re.search(r"open points? waits? for an evaluator", letter)
    assert "Impostor attacks: 0 of the 3 species" in letter
    assert "0 successes" not in letter
    assert "The APCER of each species ISO/IEC 30107-3 not recorded" in words


@pytest.mark.parametrize("made", [1, 4])
async def test_an_unfinished_job_has_only_what_was_presented(lab, monkeypatch, pages_of, made):
    detecting(monkeypatch)
    await liveness(lab).run_until(made)
    files = draft(lab)
    (letter,) = pages_of(files["letter.pdf"])
    assert "NOT FINISHED" in letter
    assert re.search("Impostor attacks: [01] of the 3 species", letter)
    assert "The APCER of each species ISO/IEC 30107-3 not recorded" in words_of(files)


async def test_a_success_outside_the_plan_is_told_wherever_it_is_counted(lab, monkeypatch):
    detecting(monkeypatch)
    await liveness(lab).run()
    await lab.do("log_work", species="mask", minutes=5, presentations=3, successes=1, subject="S1")
    words = words_of(draft(lab))
    for said in (
        "mask the worst 4 20% 1 of 5",
        "APCER takes in 1 attack that worked in exploration",
        "Worked in exploration",
        "has no score, and is in no plot",
    ):
        assert said in words
    assert "1 attack worked in exploration" in lab.cli("rates", "e").stdout


@pytest.mark.parametrize(("higher", "sign"), [("bona_fide", 1), ("attack", -1)])
async def test_the_curves_have_the_trials_scores_and_no_controls(lab, monkeypatch, higher, sign):
    detecting(monkeypatch, sign, replay=[0.75], live=[0.25, TIME_OUT])
    await liveness(lab, higher).run()
    scores = PadScores.of_attempts(open_lab(lab.store)["e"].call(history_of))
    curves = error_curves(scores.bona_fide, scores.species, scores.scale.sign)
    at_own = np.searchsorted(sign * curves.thresholds, sign * scores.scale.threshold)

    assert sorted(Counter(scores.bona_fide).values()) == [1, 4]
    assert (curves.bpcer[at_own], curves.worst[at_own], curves.apcer["print"][at_own]) == (
        0.2,
        0.25,
        0,
    )
    assert {*pad_plot_titles()} <= open_lab(lab.store)["e"].call(plots).keys()


async def test_an_imported_table_keeps_its_scale_and_its_contradictions(lab, monkeypatch):
    detecting(monkeypatch, -1, live=[0.6])
    await liveness(lab, "attack").run()
    lab.evaluation.export_attempts(table := lab.folder / "all.csv", "csv")
    lab.file.write_text(lab.file.read_text().replace('id = "e"', 'id = "again"'))
    lab.cli("import", str(lab.file), str(table), "--higher", "attack", "--threshold", "0.3")
    scores = open_lab(lab.store)["again"].call(rates).scores
    assert (scores.distance, scores.contradicted) == (True, 1)


async def test_a_decision_without_a_score_leaves_no_curve_to_flatter(lab, monkeypatch):
    detecting(monkeypatch, live=[0])
    await liveness(lab).run()
    assert list(open_lab(lab.store)["e"].call(plots)) == ["Score distributions"]


SCORES = st.lists(st.integers(-5, 5), min_size=1, max_size=12).map(np.array)


@settings(max_examples=40, derandomize=True)
@given(SCORES, st.lists(SCORES, min_size=1, max_size=3), st.sampled_from([1, -1]))
def test_the_curves_are_the_counts_at_each_threshold(bona_fide, attacks, sign):
    curves = error_curves(bona_fide.astype(float), dict(enumerate(attacks)), sign)
    for at, threshold in enumerate(curves.thresholds):
        assert curves.bpcer[at] == np.mean(sign * bona_fide < sign * threshold)
        assert curves.worst[at] == max(np.mean(sign * each >= sign * threshold) for each in attacks)
    assert (curves.bpcer[0], curves.worst[0], curves.bpcer[-1], curves.worst[-1]) == (0, 1, 1, 0)


def test_very_many_scores_keep_the_single_errors_on_their_curves():
    bona_fide, attacks = np.random.default_rng(1).normal([[1], [0]], size=(2, 50_000))
    curves = error_curves(bona_fide, {"print": attacks}, 1)
    assert len(curves.thresholds) <= MAX_THRESHOLDS + 1
    assert 1 / 50_000 in curves.bpcer
    assert 1 / 50_000 in curves.worst


async def test_a_full_system_has_its_own_rates(lab, pages_of):
    hiding = attack(id="hiding", attack="concealer", error_evades=False, min_trials=4, controls=0)
    tests = mated(min_trials=4), attack(min_trials=2, controls=0), hiding
    accept, reject = (True,), (False,)
    answers = [*[accept] * 3, reject, accept, reject, reject, *[accept] * 3]
    await run_with(lab.write(*tests, profile=UNDER_30107), answers)
    words = words_of(files := draft(lab))
    for said in (
        "IAPAR RIAPAR APCER APNRR APAR Mean duration k 2 50% 1 of 2 75% IAPAR + FRR",
        "CAPRR APCER APNRR APAR Mean duration k 4 25% 1 of 4",
        "Kind of attack Impostor and concealer",
        "The CAPRR of each species ISO/IEC 30107-3 section 2",
        "The bona fide error rates ISO/IEC 30107-3 section 2",
        "CAPRR concealer attack presentation reject rate 25% 1 of 4 hiding k",
    ):
        assert said in words
    assert "CAPRR 25% 1 of 4, k" in pages_of(files["letter.pdf"])[0]
    assert "not measured" not in words


async def test_a_species_in_two_settings_counts_once(lab, pages_of):
    settings = [{"id": "dim", "species": "print"}, {"id": "lit", "species": "print"}]
    tests = mated(), attack(settings=settings, controls=0)
    await run_with(lab.write(*tests, profile=UNDER_30107), [(True,), (False,), (False,)])
    files = draft(lab)
    words = words_of(files) + pages_of(files["letter.pdf"])[0]
    assert "of 1 species" in words
    assert "print dim 1" in words
    assert "2 species" not in words


async def test_a_corpus_has_its_method_in_the_letter_and_its_gaps_in_the_index(pad, pages_of):  # noqa: F811
    lab = pad(vendor=True)
    await lab.run()
    files = draft(lab)
    (letter,), words = pages_of(files["letter.pdf"]), words_of(files)
    assert "Stored samples, scored by the vendor; 0.5 or above is taken for bona fide" in letter
    for item in "Impostor or concealer", "How each species was shown", "The mean durations":
        assert f"{item} ISO/IEC 30107-3 not recorded" in words
