"""A tester at the keyboard."""

import os
import select
import signal
import time

import pytest

from biorig.plugin import Progress
from biorig_adapters.terminal import Pace
from tests.support.lab import attack, ef01, mated, non_mated
from tests.support.liveness import bona_fide, spoofs

MANUAL = {"adapter": "manual"}
SCORES = MANUAL | {"mode": "detects", "asks_score": True, "threshold": 0.5}
SCORE = "nothing for none."
CHOOSE = "then Enter."
READY = "Press Enter when ready"


class Terminal:
    """The real command, on a real pty."""

    def __init__(self, lab):
        self.ours, theirs = os.openpty()
        self.process = lab.start("run", lab.file, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        self.unread = b""

    def wait_for(self, words):
        while words.encode() not in self.unread:
            assert select.select([self.ours], [], [], 30)[0], self.unread
            self.unread += os.read(self.ours, 4096)
        before, _, self.unread = self.unread.partition(words.encode())
        return before.decode()

    def answer(self, words, keys=""):
        shown = self.wait_for(words)
        time.sleep(0.1)
        os.write(self.ours, f"{keys}\n".encode())
        return shown


@pytest.fixture
def terminal(lab):
    opened = []

    def start():
        opened.append(Terminal(lab))
        return opened[-1]

    yield start
    for each in opened:
        each.process.kill()
        each.process.wait()
        os.close(each.ours)


@pytest.mark.parametrize(
    ("keys", "score", "reason"),
    [
        ([(CHOOSE, "b")], None, None),
        ([(CHOOSE, "b"), (SCORE, "0.1")], 0.1, "its score is on the other side of the threshold"),
    ],
    ids=["at the score", "at a contradiction"],
)
def test_a_kill_does_not_lose_an_accepted_attack(lab, terminal, keys, score, reason):
    lab.write(spoofs(), bench=SCORES)
    tester = terminal()
    for words, key in (READY, ""), *keys:
        tester.answer(words, key)
    tester.wait_for("Look at the TOE again" if score else SCORE)
    tester.process.kill()
    tester.process.wait()

    assert "Product: FAIL" in lab.cli("run", lab.file).stdout
    (made,) = lab.attempts()
    assert (made.outcome, made.score, made.reason) == ("MATCH", score, reason)


def test_bona_fide_presentations_stand_out_and_typing_is_in_no_duration(lab, terminal):
    attacks = spoofs(controls=1, interleave={"test": "live", "attacks": 1, "bona_fide": 1})
    lab.write(bona_fide(), attacks, bench=SCORES)
    tester = terminal()
    assert "BONA FIDE, no ARTEFACT: S1 presents" in tester.answer(READY)
    tester.answer(CHOOSE, "b")
    tester.answer(SCORE, "0.9")
    assert "BONA FIDE" not in tester.wait_for(READY)
    decided, ended = (e for e in lab.events() if e["event"] in ("decided", "attempt"))
    assert (ended["score"], ended["duration_ms"]) == (0.9, decided["attempt"]["duration_ms"])


def test_a_closed_toe_is_keyed_in(lab):
    lab.write(mated(min_trials=2), bench=MANUAL)
    keys = ["", "n", "n", "y", "", "?", "E", "f", "", "m", "n", "y"]
    done = lab.cli("run", lab.file, keys="\n".join(keys))
    assert [(a.role, a.trial, a.attempt, a.outcome) for a in lab.attempts()] == [
        ("enrolment", 1, 1, "ERROR"),
        ("enrolment", 1, 2, "MATCH"),
        ("trial", 1, 1, "ERROR"),
        ("trial", 1, 2, "VOID"),
        ("trial", 1, 2, "MATCH"),
        ("trial", 2, 1, "NON_MATCH"),
    ]
    assert done.stderr.count("Type one of m, n, e, f") == 5
    assert (done.returncode, lab.status().simulated, lab.status().enrolment.still_held) == (
        0,
        False,
        0,
    )


def test_a_toe_that_cannot_say_who_matched_holds_one_subject_at_a_time(lab, terminal):
    lab.write(non_mated(), bench=MANUAL)
    tester = terminal()
    for subject in ("S1", "S2"):
        if subject == "S2":
            tester.answer(CHOOSE, "y")
        assert f"{subject} enrols" in tester.answer(READY)
        tester.answer(CHOOSE, "y")
    assert "S1 presents their own fingerprint, claiming to be S2" in tester.answer(READY)
    tester.answer(CHOOSE, "n")
    tester.answer(CHOOSE, "y")
    tester.wait_for("Product: ")
    assert (tester.process.wait(), lab.status().enrolment.most_held) == (0, 1)


def test_a_key_pressed_early_answers_nothing(lab, terminal):
    lab.write(mated(), bench=MANUAL)
    tester = terminal()
    tester.answer(READY)
    tester.answer(CHOOSE, "y")
    tester.answer(READY, "\nm")
    tester.answer(CHOOSE, "n")
    tester.wait_for(CHOOSE)
    assert [a.outcome for a in lab.attempts("trial")] == ["NON_MATCH"]


def test_each_attack_waits_for_the_tester_and_a_pause_there_voids_nothing(lab, terminal):
    settings = [{"id": "gelatin", "instructions": "Warm the cast."}]
    lab.write(attack(settings=settings, min_trials=3), bench=ef01(presenter={"kind": "terminal"}))
    tester = terminal()
    assert "Warm the cast" not in tester.answer(READY) + tester.answer(READY)
    prompt = tester.answer(READY)
    for words in ("TRIAL 1 of 3, ATTEMPT 1 of 3", "gelatin ARTEFACT of S1", "Warm the cast."):
        assert words in prompt
    assert "1 of 3 TRIALs done" in tester.wait_for(READY)
    tester.process.send_signal(signal.SIGINT)
    tester.wait_for("the same command resumes")
    assert tester.process.wait() == 3

    assert lab.cli("run", lab.file, keys="\nm\npause\n\n").returncode == 3
    assert lab.events()[-1]["by"]["role"] == "tester"
    assert "standard input has ended" in lab.cli("run", lab.file).stderr
    assert lab.cli("run", lab.file, keys="\n\n").returncode == 0
    assert lab.status().tests[0].void == 0


async def test_an_empty_chair_uses_up_one_attempt_and_no_more(lab):
    await lab.write(mated(min_trials=5), bench=ef01(timeout_s=0.5)).run_until(1)
    bench = ef01(timeout_s=0.5, faults={"blind": 1}, presenter={"kind": "terminal"})
    assert (
        lab.write(mated(min_trials=5), bench=bench).cli("run", lab.file, keys="\n").returncode == 3
    )
    assert [a.outcome for a in lab.attempts("trial")] == ["ERROR"]


def test_time_left_follows_the_pace_and_not_the_lunch_break():
    pace = Pace()
    shown = [pace.in_words(Progress(500 + n, 1000), 10.0 * n) for n in range(101)]
    assert shown[1] == "501 of 1,000 TRIALs done"
    assert shown[100] == "600 of 1,000 TRIALs done, about 1 h 7 min left"
    assert pace.in_words(Progress(601, 1000), 5000).endswith("1 h 14 min left")


def test_no_counter_runs_into_the_prompts(lab, terminal):
    lab.write(mated(min_trials=3), bench=ef01(presenter={"kind": "terminal"}))
    tester = terminal()
    shown = tester.answer(READY) + tester.answer(READY) + tester.wait_for("Product: ")
    assert shown.count("MATCH. Lift off.") == 3
    assert "SIMULATED: 0 of 3" not in shown
    assert shown.index("A new evaluation") < shown.index("S1 enrols")
