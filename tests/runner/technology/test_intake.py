"""`check` and a run read a corpus alike, and a corpus cannot be changed under a TEST."""

import os
import tomllib
from itertools import product

import pytest
import tomli_w

from biorig import Lab, Listener
from biorig.errors import BadInput
from biorig.files import corpus_reading
from biorig.files.corpus import CorpusTable
from biorig.lab.setup.check import check
from biorig.runner.technology import intake
from biorig.runner.technology.sources import of_corpus
from biorig.runner.technology.vendor_scores import VendorScores
from tests.files.test_corpus import FORMATS, picture
from tests.runner.technology.toy import Toy, ToyOptions

IMAGES = {"a": "10 11 12", "b": "30 31", "c": "60 60"}
ONE = {"computing": {"workers": 1}}


@pytest.mark.parametrize("pairs", ["references", "all"])
async def test_check_foretells_a_run_which_reads_once(technology, monkeypatch, pairs):
    corpus = {"images": "images", "pattern": r"(?P<subject>(?P<person>\w)\d?)/"}
    lab = technology(images=IMAGES | {"a2": "80 81"}, corpus=corpus, test={"pairs": pairs}, **ONE)
    (lab.folder / "images/notes.txt").write_text("")
    plan = check(lab.file)
    reads, told, read = [], [], corpus_reading.read_contents
    monkeypatch.setattr(corpus_reading, "read_contents", lambda *a: reads.append(a) or read(*a))
    (test,) = (await lab.run(listener=Listener(on_caution=told.append))).tests
    assert plan.tests[0].mated == test.technology.mated
    assert plan.tests[0].non_mated == test.technology.non_mated
    assert (plan.corpora[0].subjects, plan.corpora[0].people) == (test.subjects, test.people)
    assert (len(reads), told) == (1, plan.cautions)
    assert f"Corpus c: {test.cautions[0]} (c/2.png = c/1.png)." in told
    assert "Corpus c: left aside, as no samples: notes.txt." in told
    assert "2.png" not in str(lab.events())


async def test_a_bad_corpus_is_refused_before_anything_is_stored(technology):
    lab = technology(images=IMAGES)
    (lab.folder / "images/b/2.png").write_text("")
    with pytest.raises(BadInput, match=r"b/2\.png is empty") as checked:
        check(lab.file)
    with pytest.raises(BadInput) as ran:
        await lab.run()
    assert str(ran.value) == str(checked.value)
    with Lab(lab.store) as stored:
        assert list(stored) == []


def test_check_tells_why_a_test_cannot_pass(technology):
    quota = {"column": "sex", "groups": ["f", "m"], "at_least": 0.4}
    corpus, test = {"images": "images", "people": "p.csv"}, {"min_trials": 2, "min_people": 4}
    lab = technology(images=IMAGES, corpus=corpus, test=test, profile={"quota": [quota]})
    (lab.folder / "p.csv").write_text("id,sex\na,f\nb,f\nc,m")
    cautions = " ".join(check(lab.file).cautions)
    assert "MIN_SUBJECTS is 2, and its corpus has 1 SUBJECT with 2 or more" in cautions
    assert "it needs 4 people, and its corpus has 3" in cautions
    assert "It has sex m: 1 of 3 people" in cautions


def test_check_reads_a_vendors_scores(technology):
    lab = technology(corpus={"scores": "v.csv", "threshold": 5})
    rows = ["reference,probe,score,species", "a,a,9,", "b,b,9,", "a,b,1,", "a,a,7,mask"]
    (lab.folder / "v.csv").write_text("\n".join(rows))
    plan = check(lab.file)
    assert (plan.corpora[0].people, plan.tests[0].mated, plan.tests[0].non_mated) == (2, 2, 1)
    assert "rows of attacks, which a matcher's rates leave out: 1" in " ".join(plan.cautions)
    (lab.folder / "v.csv").write_text("mated,score\n1,9\n0,1")
    with pytest.raises(BadInput, match="must name the person"):
        check(lab.file)


async def test_a_vendors_scores_take_a_key_and_columns(technology):
    corpus = {"scores": "v.csv", "key": "key.txt", "columns": {"score": "cos"}, "threshold": 5}
    lab = technology(corpus=corpus)
    (lab.folder / "v.csv").write_text("model,test,cos,ms\na,x,9,1\nb,y,4,1\na,y,1,1\nb,x,1,1\n")
    (key := lab.folder / "key.txt").write_text("1 a x\n1 b y\n0 a y\n0 b x\n")
    plan = check(lab.file)
    assert "cos: score, ms: not used" in plan.corpora[0].read[0]
    table = CorpusTable(**corpus | {"scores": lab.folder / "v.csv", "key": key})
    before = VendorScores(table, False).digest
    (test,) = (await lab.run()).tests
    assert (test.people, test.technology.mated, test.technology.non_mated) == (2, 2, 2)
    assert any("may be fewer: 2" in caution for caution in test.cautions)
    key.write_text("1 a x\n1 b y\n0 b x\n0 a y\n")
    assert VendorScores(table, False).digest != before


def test_embeddings_have_the_higher_limit_on_pairs(technology, monkeypatch):
    monkeypatch.setattr(intake, "MAX_SCORES", 11)
    lab = technology(images=IMAGES)
    with pytest.raises(BadInput, match="would give 12 scores, which is more than the limit of 11"):
        check(lab.file)
    monkeypatch.setattr(Toy, "metric", "cosine")
    assert check(lab.file).tests[0].non_mated == 8


def test_the_digest_of_a_corpus_stays_so_that_begun_tests_resume(technology):
    lab = technology(images=IMAGES | {"a10": "1", "a9": "2"})
    source = of_corpus(CorpusTable(images=lab.folder / "images"), Toy(ToyOptions()))
    assert source.digest == "f38c2a7346baebab6c5bad80b9d3ebef4ef79591a2aa7f97f62f71e76d559259"


@pytest.mark.parametrize("name", ["b/1.png", "b/2.png"], ids=["reference", "probe"])
async def test_a_file_that_is_swapped_during_a_run_is_not_counted(technology, name):
    lab = technology(images={"a": "10 11", "b": "30 50"}, **ONE)
    file = lab.folder / "images" / name
    was, before = file.read_text(), file.stat()

    def swap(_):
        file.write_text("40")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert (await lab.run(listener=Listener(on_caution=swap))).state == "paused"
    file.write_text(was)
    assert (await lab.run()).tests[0].rates[0].count == 1


async def test_a_later_test_gets_the_corpus_that_an_earlier_one_had(technology):
    lab = technology(images={"a": "10 11", "b": "30 31 50"}, **ONE)
    assert (await lab.run()).tests[0].verdict == "PASS"
    profile = tomllib.loads((file := lab.folder / "profile.toml").read_text())
    stricter = {"id": "u", "criteria": [{"metric": "fnmr", "at_most": 0.1}]}
    profile["technology_test"].append(profile["technology_test"][0] | stricter)
    file.write_text(tomli_w.dumps(profile))
    (lab.folder / "images/b/3.png").write_text("")  # which `amend` does not read
    await lab.amend()
    (lab.folder / "images/b/3.png").unlink()
    status = await lab.run()
    assert (status.state, "the corpus" in status.state_reason) == ("paused", True)


@pytest.mark.parametrize(
    "body",
    [
        "Image.open(path).convert('L').getextrema()",
        "(1, 2) if cv2.imread(path).any() and path.suffix == '.png' else None",
        "(1, 2) if path.suffix == '.png' else os.abort()",
    ],
    ids=["decodes", "raises", "crashes"],
)
async def test_wsq_and_heic_never_cost_a_vendors_function_a_sample(technology, body):
    matcher = {"kind": "python", "function": "v.py:embed", "metric": "cosine", "threshold": 0.5}
    lab = technology(matcher=matcher, **ONE)
    code = f"import cv2, os\nfrom PIL import Image\nembed = lambda path: {body}"
    (lab.folder / "v.py").write_text(code)
    (lab.folder / "images").mkdir()
    for name, form in product("ab", ["PNG", "WSQ", "HEIF"]):
        (lab.folder / f"images/{name}_{form}.{FORMATS[form]}").write_bytes(picture(form))
    (test,) = (await lab.run()).tests
    assert (test.technology.mated, test.technology.failures) == (4, 0)
    assert "given again as PNG if the TOE fails on them: 4" in test.cautions[-1]
