"""Whole evaluations give what the libraries give when they are called directly.

`WHOLE_SETS=1` takes every image of both sets, and not a few.
"""

import os
import sys
from collections import Counter
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest

from biorig.plugin import BenchFault, Options, Sample, Undecided
from biorig.plugin.matcher import MatcherProcess
from biorig_adapters.matchers.dlib import DlibMatcher
from biorig_adapters.matchers.nbis import NbisMatcher, NbisOptions
from biorig_simulators.camera import jpeg
from biorig_simulators.pictures import blank
from tests.adapters.imaging.benches import camera
from tests.support.lab import mated, non_mated

WHOLE = bool(os.environ.get("WHOLE_SETS"))


@pytest.fixture
def nbis(lacking):
    return __import__("nbis") if find_spec("nbis") else lacking("the nbis extra")


@pytest.fixture
def dlib(lacking):
    return __import__("dlib") if find_spec("dlib") else lacking("the dlib extra")


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


async def agree(lab, bench, folder, ids, trials, template, decide):
    """`template` makes one of a file, or None; `decide` gives an accept and a score."""
    files = {id_: sorted(folder.glob(f"{id_}_*.png")) for id_ in ids}
    templates = {id_: [template(file) for file in files[id_][: trials + 1]] for id_ in ids}
    enrolled = [id_ for id_ in ids if templates[id_][0] is not None]
    each = {"min_subjects": len(enrolled), "min_trials": trials, "max_attempts": 1}
    lab.write(mated(**each), non_mated(**each), crew="\n".join(["id", *ids]), bench=bench)
    assert (await lab.run()).state == "finished"

    assert {a.subject for a in lab.attempts("enrolment") if a.outcome == "MATCH"} == set(enrolled)
    attempts = lab.attempts("trial")
    assert len(attempts) == 2 * len(enrolled) * trials
    for a in attempts:
        reference, probes = templates[a.claim or a.subject][0], templates[a.subject][1:]
        if (probe := probes[(a.trial - 1) % len(probes)]) is None:
            assert (a.outcome, a.score) == ("ERROR", None)
        else:
            accepted, score = decide(probe, reference)
            assert a.outcome == ("MATCH" if accepted else "NON_MATCH")
            assert a.score == pytest.approx(score, abs=1e-12)
    outcomes = Counter((a.test, str(a.outcome)) for a in attempts)
    print(f"{len(enrolled)} of {len(ids)} enrolled; {dict(outcomes)}")
    assert outcomes["mated", "MATCH"]
    assert outcomes["others", "NON_MATCH"]


async def test_a_camera_with_dlib_over_orl(lab, shared, dlib):
    models = Path(find_spec("face_recognition_models").origin).with_name("models")
    detect = dlib.get_frontal_face_detector()
    landmarks = dlib.shape_predictor(str(models / "shape_predictor_5_face_landmarks.dat"))
    net = dlib.face_recognition_model_v1(str(models / "dlib_face_recognition_resnet_model_v1.dat"))

    def template(file):
        scene = blank(192, 208, colour=True)
        scene[48:160, 50:142] = cv2.imread(str(file))
        sent = cv2.imdecode(np.frombuffer(jpeg(scene, 0), np.uint8), cv2.IMREAD_COLOR)
        pixels = np.ascontiguousarray(sent[..., ::-1])
        if not (faces := detect(pixels, 1)):
            return None
        (face,) = faces
        return np.array(net.compute_face_descriptor(pixels, landmarks(pixels, face)))

    def decide(probe, reference):
        distance = np.linalg.norm(probe - reference)
        return distance <= 0.6, distance

    folder = shared / "data/images/orl"
    simulator = {"images": str(folder), "resolution": [192, 208]}
    simulator |= dict.fromkeys(["fta", "fnmr", "fmr"])
    bench = camera(simulator=simulator, matcher={"kind": "dlib"})
    ids = [f"s{n:02}" for n in range(1, 41 if WHOLE else 3)]
    await agree(lab, bench, folder, ids, 9 if WHOLE else 2, template, decide)


@pytest.mark.usefixtures("plugins")
async def test_an_imager_with_nbis_over_fvc2002(lab, shared, nbis):
    settings = {"get_center": False, "check_fingerprint": False, "compute_nfiq2": False}
    extractor = nbis.new_nbis_extractor(
        nbis.NbisExtractorSettings(min_quality=0, ppi=500, **settings)
    )

    def template(file):
        return extractor.extract_minutiae(file.read_bytes())

    def decide(probe, reference):
        return probe.compare(reference) >= 40, probe.compare(reference)

    folder = shared / "data/images/fvc2002-setB"
    matcher = {"kind": "nbis", "quality": WHOLE}
    bench = {"adapter": "scanner", "matcher": matcher, "simulator": {"images": str(folder)}}
    ids = [str(n) for n in range(101, 111 if WHOLE else 104)]
    await agree(lab, bench, folder, ids, 7 if WHOLE else 2, template, decide)


@pytest.mark.usefixtures("nbis")
def test_nfiq_2_gives_nists_published_scores(shared):
    matcher = NbisMatcher(NbisOptions())
    matcher.open()
    files = sorted((shared / "data/images/nist-sfinge").glob("*.png"))
    samples = [Sample.of_file(file, file.read_bytes()) for file in files]
    assert [matcher.template(sample).quality for sample in samples] == [54, 45, 53, 52, 57]


@pytest.mark.usefixtures("nbis")
@pytest.mark.parametrize("ppi", [250, 1000])
def test_a_print_at_another_resolution_matches_itself_at_500(shared, ppi):
    pixels = cv2.imread(str(min((shared / "data/images/nist-sfinge").glob("*.png"))), 0)
    templates = []
    for each in ppi, 500:
        (matcher := NbisMatcher(NbisOptions(ppi=each, quality=False))).open()
        scaled = cv2.resize(pixels, None, fx=each / 500, fy=each / 500)
        templates.append(matcher.template(Sample.of_pixels(scaled)).data)
    assert matcher.compare(templates[0], templates[1:])[0] > 100


@pytest.mark.usefixtures("nbis")
def test_an_image_that_crashes_nbis_gives_no_template():
    speck = np.random.default_rng(0).integers(0, 255, (8, 8), np.uint8)
    with closing(MatcherProcess(NbisMatcher(NbisOptions()), 60)) as process:
        process.open()
        assert isinstance(process.template(Sample.of_pixels(speck)), Undecided)


@pytest.mark.usefixtures("nbis", "dlib")
@pytest.mark.parametrize("matcher", [NbisMatcher(NbisOptions()), DlibMatcher(Options())])
def test_an_image_of_no_use_gives_no_template(matcher):
    matcher.open()
    assert isinstance(matcher.template(Sample(png(blank(200, 200)), "image/png")), Undecided)
    for image in b"", b"no image", png(blank(200, 200))[:60]:
        with pytest.raises(BenchFault, match="cannot be decoded"):
            matcher.template(Sample(image, "image/png"))


@pytest.mark.parametrize(
    ("extra", "matcher"), [("nbis", NbisMatcher(NbisOptions())), ("dlib", DlibMatcher(Options()))]
)
def test_a_missing_extra_has_a_cure(monkeypatch, extra, matcher):
    monkeypatch.setitem(sys.modules, extra, None)
    with pytest.raises(BenchFault, match=rf"pip install '\.\[{extra}\]'"):
        matcher.open()
