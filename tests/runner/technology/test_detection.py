"""A technology TEST of attack detection, with a vendor's function or from a vendor's scores."""

import csv
import json
import shutil
import subprocess
import tomllib
from copy import deepcopy

import pytest
import tomli_w

from biorig import scores
from biorig.errors import BadInput
from biorig.lab.setup.check import check
from biorig.runner.technology.ledger import Ledger
from tests.runner.technology.test_recount import problem

# A file's first word is its score.
VENDOR = """
import os
def live(path):
    word = open(path).read().split()[0]
    if word == "crash":
        os._exit(3)
    return None if word == "none" else float(word)
def by_name(path):
    return float("live" in os.path.basename(path))
def yes(path):
    return True
def weighted(path):
    return live(path) if open("weights").read() == "good" else None
def licensed(path, calls=[]):
    calls.append(path)
    return live(path) if len(calls) < int(open("weights").read()) else 1 / 0
"""
USUAL = {"": "0.9 0.5 0.4 0.8", "print": "0.1 0.2", "screen": "0.3 0.1 0.2 0.4"}
APCER, BPCER = {"metric": "apcer", "at_most": 0}, {"metric": "bpcer", "at_most": 0.25}


@pytest.fixture
def pad(lab):
    """Gives a writer of an evaluation whose corpus has these scores for each species."""

    def write(given=None, *criteria, vendor=False, test=None, profile=None, **keys):
        rows = [
            (f"{species or 'live'}-{n}.txt", f"s{n // 2}", species, word)
            for species, words in (USUAL | (given or {})).items()
            for n, word in enumerate(words.split())
        ]
        for file, *_, word in rows:
            (lab.folder / file).write_text(f"{word} {file}")
        listed = "".join(f"{f},{s},{k},{'mf'[int(s[1:]) % 2]}\n" for f, s, k, _ in rows)
        (lab.folder / "m.csv").write_text(f"file,subject,species,sex\n{listed}")
        scored = (f"{f},{w.replace('none', '')}\n" for f, *_, w in rows if w != "dropped")
        (lab.folder / "s.csv").write_text("file,score\n" + "".join(scored))
        (lab.folder / "vendor.py").write_text(VENDOR)
        own = {"id": "t", "corpus": "c", "min_subjects": 1, "criteria": criteria or [APCER, BPCER]}
        whole = {"name": "PAD", "modality": "face", "technology_test": [own | (test or {})]}
        (lab.folder / "profile.toml").write_text(tomli_w.dumps(whole | (profile or {})))
        table = {"manifest": "m.csv"} | ({"scores": "s.csv", "threshold": 0.5} if vendor else {})
        evaluation = {"id": "e", "profile": "profile.toml", "level": "basic", "toe": {"name": "L"}}
        evaluation |= {"corpus": {"c": table}, "computing": {"workers": 1}}
        evaluation |= {} if vendor else {"detector": detector("live")}
        lab.file.write_text(tomli_w.dumps(evaluation | keys))
        return lab

    return write


def detector(function, **keys):
    return {"kind": "python", "function": f"vendor.py:{function}", "threshold": 0.5} | keys


def counts(status):
    rates = status.tests[0].rates
    return {(r.metric, r.setting or r.group): (r.count, r.total) for r in rates}


def points(status):
    return [point.kind for point in status.open_points]


async def test_a_detector_s_rates_are_for_each_species_and_leave_out_non_responses(pad):
    lab = pad({"": "0.9 0.5 0.4 0.8 none 0.7", "screen": "0.3 crash 0.2 0.4"}, level="substantial")
    (corpus,) = check(lab.file).corpora
    assert (corpus.bona_fide, corpus.species) == (6, {"print": 2, "screen": 4})
    status = await lab.run()
    assert (status.verdict, status.not_tested) == ("PASS", [])
    people, attacks = status.tests[0].cautions  # whose errors the non-responses may hide
    assert "1 of 6 bona fide presentations, which no criterion limits" in people
    assert "1 of 4 attacks of screen" in attacks
    assert counts(status) == {
        ("apcer", "print"): (0, 2),
        ("apcer", "screen"): (0, 3),
        ("bpcer", None): (1, 5),
        ("apnrr", "print"): (0, 2),
        ("apnrr", "screen"): (1, 4),
        ("bpnrr", None): (1, 6),
    }
    found = status.tests[0].technology.detection
    assert (found.attacks.files, found.attacks.subjects, found.bona_fide.subjects) == (6, 2, 3)
    assert found.bona_fide.mean_duration_s > 0
    assert lab.evaluation.verify().sound
    honest = lab.events()
    assert "species print" in problem(lab, honest, lambda c: c["figures"][0].update(total=9))
    assert "attacks" in problem(
        lab, deepcopy(honest), lambda c: c["detected"]["attacks"].update(errors=1)
    )


@pytest.mark.parametrize(
    ("given", "criteria", "keys", "verdict", "rule"),
    [
        ({"print": "0.5 0.1"}, [APCER | {"at_most": 0.2}], {}, "FAIL", "criterion"),  # not pooled
        ({"print": ""} | {"screen": ""}, [], {}, "INCONCLUSIVE", "not_measured"),
        ({"": ""}, [], {}, "INCONCLUSIVE", "not_measured"),
        ({"": "", "print": "0.9"}, [], {}, "FAIL", "criterion"),
        ({}, [], {"min_subjects": 3}, "INCONCLUSIVE", "formula_1"),
        ({}, [], {"min_subjects": 2, "min_trials": 2, "min_people": 2}, "PASS", "within_limits"),
        ({}, [], {"species": ["Print", "mask"]}, "INCONCLUSIVE", "min_attacks"),
        (
            {"print": "0.9"},
            [APCER | {"at_most": 0.25}],
            {"min_attacks": 4},
            "INCONCLUSIVE",
            "min_attacks",
        ),
        (
            {},
            [APCER | {"at_most": 0.5, "confidence": 0.9}],
            {},
            "INCONCLUSIVE",
            "too_few_for_bound",
        ),
        (
            {},
            [APCER | {"at_most": 0.7, "confidence": 0.9, "method": "exact"}],
            {},
            "PASS",
            "within_limits",
        ),
        ({"print": "none 0.1"}, [{"metric": "apnrr", "at_most": 0.4}], {}, "FAIL", "criterion"),
    ],
)
async def test_the_verdict(pad, given, criteria, keys, verdict, rule):
    lab = pad(given, *criteria, vendor=True, test=keys)
    is_foreseen = any("cannot pass" in each for each in check(lab.file).cautions)
    (test,) = (await lab.run()).tests
    assert (test.verdict, test.rule.name) == (verdict, rule)
    assert is_foreseen or rule not in ("not_measured", "formula_1", "min_attacks")


async def test_one_accepted_attack_fails_the_product_at_level_high(pad):
    criteria = APCER | {"at_most": 0.5}, BPCER
    status = await pad({"print": "0.6 0.1"}, *criteria, vendor=True, level="high").run()
    assert (status.tests[0].verdict, status.rule.name) == ("PASS", "success_at_high")


@pytest.mark.parametrize(("word", "kind"), [("none", "empty_score"), ("dropped", "no_score")])
@pytest.mark.parametrize("species", ["", "screen"])
async def test_a_vendor_gains_nothing_unseen_by_leaving_out_a_score(pad, word, kind, species):
    lab = pad({species: f"{USUAL[species]} {word}"}, vendor=True)
    status = await lab.run()
    (point,) = status.open_points
    assert (status.verdict, [each.kind for each in point.doubts]) == ("INCONCLUSIVE", [kind])
    await lab.do("rule", point=point.id, upheld=True)
    assert lab.status().verdict == "FAIL"
    assert lab.evaluation.verify().sound


@pytest.mark.parametrize(
    ("ceiling", "keys", "verdict", "doubts"),
    [
        (0.3, {}, "INCONCLUSIVE", [("copied", 2)]),
        (0.5, {}, "PASS", []),
        (0.5, {"min_attacks": 4}, "INCONCLUSIVE", []),
    ],
)
@pytest.mark.parametrize("vendor", [False, True])
async def test_copies_of_an_easy_attack_earn_nothing(pad, vendor, ceiling, keys, verdict, doubts):
    lab = pad({"print": "0.9 0.1 0.1 0.1"}, APCER | {"at_most": ceiling}, BPCER, test=keys)
    for number in 2, 3:
        shutil.copy(lab.folder / "print-1.txt", lab.folder / f"print-{number}.txt")
    if vendor:
        rows = "a,s,,1\nb,s,print,0.9\n" + "c,s,print,0.1\n" * 3
        (lab.folder / "s.csv").write_text(f"file,subject,species,score\n{rows}")
        evaluation = tomllib.loads(lab.file.read_text())
        evaluation["corpus"]["c"] = {"scores": "s.csv", "threshold": 0.5}
        lab.file.write_text(tomli_w.dumps(evaluation))
    assert any("2 different attacks" in each for each in check(lab.file).cautions) == bool(keys)
    status = await lab.run()
    assert (status.verdict, counts(status)["apcer", "print"]) == (verdict, (1, 4))
    assert [(d.kind, d.count) for point in status.open_points for d in point.doubts] == doubts
    assert lab.evaluation.verify().sound


def test_attacks_and_people_are_judged_at_one_threshold(pad):
    def written(*criteria):
        tests = [
            {"id": name, "corpus": name, "min_subjects": 1, "criteria": [own, *criteria]}
            for name, own in (("a", APCER), ("b", BPCER))
        ]
        table = {"manifest": "m.csv", "scores": "s.csv"}
        corpus = {"a": table | {"threshold": 0.9}, "b": table | {"threshold": 0.1}}
        return pad(vendor=True, profile={"technology_test": tests}, corpus=corpus).file

    with pytest.raises(BadInput, match="'a' has another threshold"):
        check(written())
    assert len(check(written(APCER, BPCER)).corpora) == 2


async def test_a_detector_that_stops_answering_midway_pauses_the_run(pad):
    lab = pad(detector=detector("licensed"))
    (lab.folder / "weights").write_text("8")
    assert "no longer scores a file" in (await lab.run()).state_reason
    (lab.folder / "weights").write_text("99")
    assert (await lab.run()).tests[0].technology.failures == 0


async def test_a_detector_that_answers_only_bona_fide_files_needs_a_ruling(pad):
    lab = pad({"print": "none none"}, APCER, BPCER, {"metric": "apnrr", "at_most": 1})
    status = await lab.run()
    assert (status.tests[0].verdict, points(status)) == ("PASS", ["non_responses"])
    await lab.do("rule", point=status.open_points[0].id, upheld=True)
    assert lab.status().verdict == "FAIL"


async def test_rejecting_everyone_needs_a_ruling_where_no_criterion_limits_it(pad):
    status = await pad({"": "0.1 0.2"}, APCER, vendor=True).run()
    assert (points(status), status.not_tested) == (["threshold"], ["false_rejects"])


async def test_it_does_not_stand_in_for_the_attacks_on_a_matcher(pad):
    fnmr = {"id": "m", "corpus": "d", "min_subjects": 2, "criteria": [BPCER | {"metric": "fnmr"}]}
    own = {"id": "t", "corpus": "c", "min_subjects": 1, "criteria": [APCER, BPCER]}
    corpora = {name: {"simulator": {}} for name in "cd"}
    status = await pad(profile={"technology_test": [fnmr, own]}, corpus=corpora).run()
    assert (status.not_tested, status.simulated) == (["false_accepts", "attacks"], True)
    assert [test.verdict for test in status.tests] == ["PASS", "PASS"]


async def test_each_group_s_bpcer_is_judged_and_the_scores_are_exported(pad):
    given = {"": "0.9 0.9 0.1 0.9 " * 5, "print": "0.1 " * 30 + "0.15", "screen": "0.2 " * 30}
    quota = {"quota": [{"column": "sex", "groups": ["f", "m"]}]}
    lab = pad(given, BPCER | {"each": "sex"}, vendor=True, profile=quota)
    status = await lab.run()
    assert status.verdict == "FAIL"
    assert counts(status).items() >= {("bpcer", "f"): (5, 10), ("bpcer", "m"): (0, 10)}.items()
    done = status.tests[0].technology
    assert [(r.at_apcer, r.count) for r in done.detection.operating_points] == [(0.1, 5)]
    assert {(r.metric, r.group) for r in done.groups} >= {("bpcer", "f"), ("bpnrr", "m")}
    out = lab.folder / "out.csv"
    assert lab.evaluation.export_scores("t", out) == 81
    rows = list(csv.DictReader(out.read_text().splitlines()))
    assert [row["sex"] for row in rows[1:3] + rows[-1:]] == ["m", "f", ""]
    again, stored = scores.read([out])["out.csv"], lab.evaluation.scores("t")
    assert scores.measure(again).eer == scores.measure(stored).eer > 0


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("u1 - bonafide 2\nu2 - bonafide 0.4\nu3 A01 spoof -1\nu4 A01 spoof 0.5\n", {}),
        ("file,subject,species,score\na,s,,2\nb,s,Live,0.4\nc,,A01,-1\nd,s,a 01,0.5\n", {}),
        ("label,attack_type,score\n1,,0\n1,,0.6\n0,A01,1\n0,A01,0.5\n", {"higher": "attack"}),
    ],
)
async def test_a_vendor_s_own_labels(pad, text, keys):
    lab = pad(vendor=True, corpus={"c": {"scores": "s.csv", "threshold": 0.5} | keys})
    (lab.folder / "s.csv").write_text(text)
    status = await lab.run()
    assert counts(status).items() >= {("apcer", "A01"): (1, 2), ("bpcer", None): (1, 2)}.items()
    assert any("no manifest" in each for each in status.tests[0].cautions)


@pytest.mark.parametrize("top", ["", "/mnt/corpus/", "D:\\corpus\\"])
async def test_a_vendor_may_name_files_by_paths_of_its_own(pad, top):
    lab, slash = pad(vendor=True), top[-1:] or "/"
    (lab.folder / "m.csv").write_text("file,subject,species\nlive/1.mov,s,\nprint/1.mov,s,print\n")
    rows = f"{top}print{slash}1.mov,0.1,7\n{top}live{slash}1.mov,0.9,8\n"
    (lab.folder / "s.csv").write_text(f"video,score,ms\n{rows}")
    assert (await lab.run()).verdict == "PASS"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"detector": None}, "needs a detector"),
        ({"corpus": {"c": {"images": "."}}}, "which files are attacks"),
        ({"corpus": {"c": {"scores": "s.csv"}}}, "a threshold"),
        ({"corpus": {"c": {"scores": "pairs.csv", "threshold": 1}}}, "do not seem"),
        ({"corpus": {"c": {"scores": "both.csv", "threshold": 1}}}, "labelled bona fide"),
        ({"corpus": {"c": {"scores": "odd.csv", "threshold": 1}}}, "species must be one line"),
        ({"test": {"criteria": [APCER, APCER | {"metric": "fmr"}]}}, "split it in two"),
        ({"test": {"ranks": [1]}}, "ranks is for a matcher"),
    ],
)
def test_what_does_not_fit_is_refused(pad, keys, words):
    lab = pad(**{key: value for key, value in keys.items() if value})
    if "detector" in keys:
        lab.file.write_text(lab.file.read_text().split("[detector]")[0])
    (lab.folder / "pairs.csv").write_text("reference,probe,score\na,a,1\na,b,0\n")
    (lab.folder / "both.csv").write_text("label,species,score\nlive,print,1\nspoof,print,0\n")
    (lab.folder / "odd.csv").write_text("species,score\n,1\n\x1b[2Kprint,0\n")
    with pytest.raises(BadInput, match=words):
        check(lab.file)


async def test_a_broken_detector_is_not_frozen_and_one_that_reads_names_is_shown(pad):
    lab = pad(detector=detector("yes"))
    assert "gave bool" in (await lab.run()).state_reason
    (lab.folder / "vendor.py").write_text(VENDOR + "yes = by_name\n")
    (test,) = (await lab.run()).tests
    assert (test.verdict, test.technology.reads_names) == ("PASS", True)


async def test_workers_start_early_and_none_is_left_over(pad, monkeypatch):
    started, popen = [], subprocess.Popen

    def noting(*arguments, **options):
        started.append(popen(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", noting)
    lab = pad(computing={"workers": 2})
    (lab.folder / "print-0.txt").rename(lab.folder / "away")
    with pytest.raises(BadInput, match="no file"):
        await lab.run()
    early = len(started)
    (lab.folder / "away").rename(lab.folder / "print-0.txt")
    assert (await lab.run()).verdict == "PASS"
    assert len(started) == 2 * early > 0
    assert all(each.poll() is not None for each in started)


async def test_a_test_resumes_only_as_it_was(pad, monkeypatch):
    lab = pad({"screen": "0.3 0.1 0.2 0.9"}, detector=detector("weighted"))
    (lab.folder / "weights").write_text("good")
    store = Ledger.store_block

    async def until_the_fifth(self, number, block):
        if len(self._recorder.evaluation.technology["t"].scored) == 4:
            raise OSError
        await store(self, number, block)

    with monkeypatch.context() as patch:
        patch.setattr(Ledger, "store_block", until_the_fifth)
        assert (await lab.run()).state == "paused"
    for file, old, new, words in (
        ("screen-3.txt", "0.9", "0.1", "the corpus"),
        (
            "m.csv",
            "s1,screen,f\nscreen-3.txt,s1,screen",
            "s1,screen,f\nscreen-3.txt,s1,",
            "the corpus",
        ),
        ("vendor.py", "float(word)", "float(word) / 2", "the detector"),
        ("weights", "good", "mute", "no longer gives the scores"),
    ):
        was = (path := lab.folder / file).read_text()
        path.write_text(was.replace(old, new))
        assert words in (await lab.run()).state_reason
        path.write_text(was)
    lab.file.write_text((was := lab.file.read_text()).replace("0.5", "0.95"))
    with pytest.raises(BadInput, match="threshold"):
        await lab.run()
    lab.file.write_text(was)
    status = await lab.run()
    assert (status.verdict, counts(status)["apcer", "screen"]) == ("FAIL", (1, 4))
    assert sum(each["event"] == "scored" for each in lab.events()) == 10


@pytest.mark.parametrize(
    ("level", "chance"), [("basic", 0.99**20 + 20 * 0.01 * 0.99**19), ("high", 0.99**20)]
)
def test_a_plan_gives_the_chance_of_a_pass(pad, level, chance):
    test = {"species": ["print", "mask"], "min_attacks": 20}
    lab = pad(None, APCER | {"at_most": 0.05}, BPCER, test=test, level=level)
    quote = json.loads(lab.cli("plan", lab.file, "--true", "apcer:mask=1%", "--json").stdout)
    assert quote["pass_chance"] == pytest.approx(chance, abs=0.01)
    assert (quote["tests"][0]["comparisons"], quote["obstacles"]) == (41, [])
