import cv2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biorig.errors import BadInput
from biorig.lab.setup.check import check
from biorig.plugin import Options, Role, Sample
from biorig_simulators.matcher import SimulatedMatcher
from biorig_simulators.pictures import ImageFolder, PatternData, pattern, read_pattern
from tests.adapters.imaging.benches import camera, cue
from tests.support.lab import attack, mated

sides, shares = st.integers(96, 400), st.floats(0, 1)
carrieds = st.builds(
    PatternData,
    st.binary(min_size=40, max_size=40),
    st.integers(-(2**63), 2**63 - 1),
    shares,
    shares,
)


@settings(max_examples=40)
@given(carrieds, sides, sides, st.integers(50, 100))
def test_a_pattern_survives_jpeg(carried, width, height, quality):
    pixels = pattern(carried, width, height)
    _, file = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])
    assert read_pattern(Sample(file.tobytes(), "image/jpeg")) == carried
    pixels[-height // 4 :] ^= 0xFF
    assert read_pattern(Sample.of_pixels(pixels)) is None


def test_the_simulated_matcher_gives_the_populations_scores(serving):
    simulator, matcher = serving(seed=7, fnmr=0.3, fmr=0.2), SimulatedMatcher(Options())
    cues = [cue("A", Role.ENROLMENT), cue("A"), cue("B")]
    samples = [simulator.population.sample(each, 1) for each in cues]
    pictures = [simulator.picture(*each, 144, 384) for each in zip(cues, samples, strict=True)]
    templates = [matcher.template(Sample.of_pixels(p)).data for p in pictures]
    expected = [simulator.population.compare(samples[1], other)[1] for other in samples]
    assert matcher.compare(templates[1], templates) == expected


def album(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    return ImageFolder(folder)


def test_images_go_by_place_and_the_enrolled_one_is_never_a_probe(tmp_path):
    names = "A_1.png", "A_2.png", "A_3.PNG", "A_B_1.png", "B/1.jpg", "B/2.jpg", "mask/A_1.png"
    images = album(tmp_path, *names, "A_notes.txt", "B/._1.jpg")
    cues = [cue("A", Role.ENROLMENT), *(cue("A", trial=n) for n in (1, 2, 3)), cue("A", attempt=2)]
    cues += cue("B"), cue("A", species="mask")
    assert [images.file(each).read_text() for each in cues] == [
        *("A_1.png", "A_2.png", "A_3.PNG", "A_2.png", "A_3.PNG", "B/2.jpg", "mask/A_1.png")
    ]
    before = images.digest()
    (tmp_path / "A_2.png").write_text("another")
    assert images.digest() != before


@pytest.mark.parametrize(
    ("simulator", "message"),
    [
        ({"threshold": 3}, r"move it to \[bench.matcher\]"),
        ({"scores": "a.csv"}, "use images"),
        ({"images": "faces", "fnmr": 0.1}, "fnmr is up to the matcher"),
        ({"images": "none"}, "no such folder"),
        ({"images": "faces/empty"}, "'S1' needs two or more"),
        ({"images": "faces"}, r"add k/S1_1\.png"),
    ],
)
def test_wrong_options(lab, simulator, message):
    album(lab.folder / "faces", "S1_1.png", "S1_2.png", "empty/notes.txt")
    lab.write(mated(), attack(), crew=1, bench=camera() | {"simulator": simulator})
    with pytest.raises(BadInput, match=message):
        check(lab.file)
