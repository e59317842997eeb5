"""Whose failure a matcher's is, and that none costs the run."""

import signal
import subprocess
import sys

import pytest

from biorig.errors import BadInput
from biorig.lab.setup.check import check
from biorig.plugin import Undecided, judging
from biorig.plugin.matcher import MatcherProcess
from tests.adapters.imaging.benches import stored, until
from tests.adapters.imaging.plugins import WaywardMatcher, WaywardOptions
from tests.support.lab import mated

pytestmark = pytest.mark.usefixtures("plugins")


def wayward(lab, words, trials=1, threshold=None, **options):
    script = lab.folder / "script"
    script.write_text(words)
    matcher = {"kind": "wayward", "script": str(script)}
    matcher |= {"threshold": threshold} if threshold else {}
    bench = {"adapter": "scanner", "matcher": matcher, "simulator": {}} | options
    return lab.write(mated(min_trials=trials, max_attempts=9), bench=bench)


def hanging(lab):
    file = lab.folder / "pid"
    return int(until(lambda: file.exists() and file.read_text()))


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] in (b"", b"Z")


async def test_its_own_failures_are_errors_and_the_benchs_are_void(lab):
    wayward(lab, "crash refuse nan killed 0.5 raise none 0.49", trials=2)
    assert (await lab.run()).state == "finished"
    assert [(a.outcome, a.reason) for a in lab.attempts("trial")] == [
        ("ERROR", f"the matcher crashed ({signal.strsignal(signal.SIGSEGV)})"),
        ("ERROR", "its own error"),
        ("ERROR", "the matcher's score is no number"),
        ("VOID", "the matcher was stopped from outside; is memory short?"),
        ("MATCH", None),
        ("VOID", "a plug-in raised KeyError"),
        ("VOID", "the matcher gave 0 scores for 1 pairs"),
        ("NON_MATCH", None),
    ]
    assert str(lab.folder).encode() not in stored(lab)


async def test_a_hang_with_the_gil_held_is_an_error_and_the_run_goes_on(lab, monkeypatch):
    monkeypatch.setattr(judging, "LAST_WAIT_S", 0.05)
    wayward(lab, "hang 1", timeout_s=1)
    await lab.run()
    assert [a.outcome for a in lab.attempts("trial")] == ["ERROR", "MATCH"]
    assert has_ended(hanging(lab))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_hung_matcher_does_not_outlive_the_program(lab, stop):
    with wayward(lab, "hang").start("run", lab.file) as run:
        child = hanging(lab)
        run.send_signal(stop)
        assert run.wait(60) == (3 if stop == signal.SIGINT else -stop)
    until(lambda: has_ended(child))
    assert "ERROR" not in [a.outcome for a in lab.attempts()]


def test_a_time_out_of_its_own(tmp_path):
    (tmp_path / "script").write_text("hang")
    process = MatcherProcess(WaywardMatcher(WaywardOptions(script=tmp_path / "script")), 0.2)
    process.open()
    assert process.compare(b"", [b""]) == Undecided("the matcher gave no answer in 0.2 s")
    assert process.has_failed


async def test_templates_outlive_a_restart_and_the_threshold_is_frozen(lab):
    await wayward(lab, "0.6", trials=2, threshold=0.7).run_until(2)
    with pytest.raises(BadInput, match=r"matcher > threshold was 0\.7 and is now 0\.6"):
        await wayward(lab, "", trials=2, threshold=0.6).run()
    assert (await wayward(lab, "0.7 0.7", trials=2, threshold=0.7).run()).state == "finished"
    assert len(lab.attempts("enrolment")) == 1
    assert [a.outcome for a in lab.attempts("trial")] == ["NON_MATCH", "MATCH"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("nbis", "matcher: should be a table"),
        ({}, "matcher > kind: is required"),
        ({"kind": "nbs"}, "did you mean nbis"),
        ({"kind": "nbis", "pi": 500}, "did you mean ppi"),
        ({"Kind": "NBIS", "PPI": 5}, "matcher > ppi: should be greater"),
        ({"kind": "dlib", "threshold": True}, "matcher > threshold: must be a number"),
        ({"kind": "mdtf", "url": "matcher:8080"}, "matcher > url: "),
    ],
)
def test_a_wrong_table(lab, table, message):
    lab.write(mated(), bench={"adapter": "camera", "source": 0, "matcher": table})
    with pytest.raises(BadInput, match=message):
        check(lab.file)


def test_checking_a_file_loads_no_heavy_library(lab):
    lab.write(mated(), bench={"adapter": "camera", "source": 0, "matcher": {"kind": "dlib"}})
    code = (
        "import sys; from biorig.lab.setup.check import check; check(sys.argv[1]); "
        "print({'cv2', 'dlib', 'httpx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, lab.file]).strip() == b"set()"
