"""pyserial reads bytes that these tests write to a pty."""

import asyncio
import select
from contextlib import asynccontextmanager

import pytest

from biorig.errors import BadInput
from biorig.lab.setup.bench import wire
from biorig.plugin import (
    BenchFault,
    Decision,
    Options,
    Pause,
    Presenter,
    ReferenceLost,
    Undecided,
    Unlocks,
)
from biorig.testing import Rig
from biorig.testing.staged_run import StagedRun, TimeUp
from biorig_adapters.robot import RobotPresenter
from tests.support.lab import mated

PATTERNS = {
    "accept": r"MATCH( #(?P<who>\d+))?",
    "reject": "NO MATCH|FAKE",
    "attack": "FAKE",
    "error": "E: (?P<reason>.+)",
    "score": r"score (?P<score>\S+)",
    "who": r"user (?P<who>\w+)",
    "alive": "OK",
    "absent": "NOBODY",
    "ignore": "dbg.*",
}
PING = {"commands": {"check": "AT"}}


class Hand(Presenter):
    def __init__(self, board, printed, key=None):
        super().__init__(Options(), None)
        self.board, self.printed, self.key = board, printed, key

    async def present(self, cue):
        self.board.print(self.printed)

    async def ask(self, question, choices):
        return self.key or await asyncio.Event().wait()


@asynccontextmanager
async def bench(board, printed=b"", key=None, **options):
    board.answers.setdefault(b"AT", b"OK\r\n")
    options = {"port": board.port, "patterns": PATTERNS, "settle_s": 0.02} | options
    sitting = StagedRun(
        Rig("serial-lines", options, presenter=lambda _: Hand(board, printed, key)), None
    )
    sitting.references[0] = "7"
    await sitting.open()
    try:
        yield sitting
    finally:
        await sitting.close()


async def verify(sitting, seconds=None):
    return await sitting.attempt(sitting.request(0, 0), seconds)


@pytest.mark.parametrize(
    ("printed", "result"),
    [
        (b"MATCH #7\r\n", Decision(True)),
        (b"MATCH #0007\n", Decision(True)),
        (b"MATCH #70\r", Decision(True, as_somebody_else=True)),
        (b"dbg 1\nuser 7\nscore 81,5\nMATCH\n", Decision(True, 81.5)),
        (b"MATCH\nuser 7\nscore n/a\n", Decision(True)),
        (b"MATCH #7\nMATCH #7\n", Decision(True)),
        (b"\xfe\x00\nMATCH #7\n", Decision(True)),
        (b"NO MATCH\nMATCH #7\n", Decision(True, note="accepted after reject")),
        (b"NO MATCH\nscore 3\n", Decision(False, 3)),
        (b"E: smudge\nNO MATCH\n", Decision(False)),
        (b"FAKE\n", Decision(False, attack_detected=True)),
        (b"FAKE\nNO MATCH\n", Decision(False, attack_detected=True)),
        (b"E: too dry\n", Undecided("too dry")),
    ],
)
async def test_results(board, printed, result):
    async with bench(board, printed) as sitting:
        assert await verify(sitting) == result


@pytest.mark.parametrize(
    ("printed", "cause"),
    [
        (b"MATCH #7\nNO MATCH\n", "got accept and reject"),
        (b"NO MATCH\nE: x\n", "got error and reject"),
        (b"MATCH #3\nMATCH #7\n", "did not name one"),
        (b"MATCH\n", "did not name one"),
        (b"MA\xd4CH #7\nNO MATCH\n", "garbled"),
        (b"MATCI #7\nNO MATCH\n", "fits no pattern"),
        (b"NO MATCH\nMAT", "broke off"),
    ],
)
async def test_a_result_in_doubt_is_void(board, printed, cause):
    async with bench(board, printed) as sitting:
        with pytest.raises(BenchFault, match=cause):
            await verify(sitting)


@pytest.mark.parametrize("options", [{}, PING | {"reply_timeout_s": 0.3}], ids=["mute", "check"])
@pytest.mark.parametrize(
    "printed", [b"MATCH #7", b"MA\xd4CH #7\n", b"MATCI #7\n", b"score 80\n", b"x" * 2000 + b"\n"]
)
async def test_a_time_out_after_something_unreadable_is_void(board, printed, options):
    async with bench(board, printed, **options) as sitting:
        with pytest.raises(BenchFault):
            await verify(sitting, 0.15)


async def test_only_a_health_check_makes_silence_the_toes_error(board):
    async with bench(board, b"dbg idle\n", **PING) as sitting:
        with pytest.raises(TimeUp):
            await verify(sitting, 0.05)
        await sitting.adapter.check()
    async with bench(board) as sitting:
        with pytest.raises(TimeUp):
            await verify(sitting, 0.05)
        with pytest.raises(BenchFault, match="no command check"):
            await sitting.adapter.check()


async def test_a_late_accept_stands_and_a_late_reject_does_not(board):
    for late, outcome in (b"MATCH #7\n", "accepted=True"), (b"NO MATCH\n", "only after"):
        board.answers[b"AT"] = b"OK\n"
        async with bench(board, **PING) as sitting:
            await sitting.adapter.arm(request := sitting.request(0, 0))
            board.answers[b"AT"] = late + b"OK\n"
            verifying = sitting.call(sitting.adapter.verify(request), 0.02)
            assert outcome in str(*await asyncio.gather(verifying, return_exceptions=True))


async def test_old_lines_are_no_result(board):
    async with bench(board, b"NO MATCH\n") as sitting:
        board.print(b"MATCH #7\n" * 3)
        assert await verify(sitting) == Decision(False)


async def test_an_accept_between_attempts_is_told_unless_it_repeats_one(board):
    async with bench(board, b"NO MATCH\n", **PING) as sitting:
        adapter = sitting.adapter
        await verify(sitting)
        assert not await adapter.has_accepted(False)
        for repeats in True, False:
            board.answers[b"AT"] = b"MATCH #7\nMATCH #7\nOK\n"
            await adapter.arm(sitting.request(0, 0))
            assert await adapter.has_accepted(beyond_one=repeats) != repeats
        assert not await adapter.has_accepted(False)
        board.print(b"MATCH #7\n")
        assert select.select([board.host], [], [], 60)[0]
        assert await adapter.has_accepted(False)


async def test_an_accept_with_the_token_stands_whatever_follows(board):
    patterns = {"accept": r"YES (?P<token>\d+)", "reject": "NO"}
    async with bench(board, patterns=patterns, commands={"arm": "{token}"}) as sitting:
        await sitting.adapter.arm(request := sitting.request(0, 0))
        board.print(f"YES {sitting.adapter._line.token}\nNO\n".encode())
        decision = await sitting.adapter.verify(request)
        assert decision == Decision(True, note="accepted before reject")


async def test_the_rest_of_an_old_line_is_no_result(board):
    async with bench(board, b"MATCH #7\nNO MATCH\n") as sitting:
        board.print(b"NO ")
        with pytest.raises(BenchFault, match="garbled"):
            await verify(sitting)


async def test_a_console_with_an_echo_and_a_prompt(board):
    board.answers = {b"AT": b"AT\r\nOK\r\n$ ", b"v 7": b"v 7\r\n"}
    commands = {"check": "AT", "arm": "v {id}"}
    async with bench(board, b"NO MATCH\r\n$ ", commands=commands, prompt="$") as sitting:
        assert await verify(sitting) == Decision(False)
        assert board.got == [b"AT", b"AT", b"v 7"]


async def test_a_wiped_toe_and_patterns_that_overlap_pause_the_run(board):
    async with bench(board, b"NOBODY\n") as sitting:
        with pytest.raises(ReferenceLost):
            await verify(sitting)
    patterns = {"accept": ".*MATCH", "reject": "NO MATCH"}
    async with bench(board, b"NO MATCH\n", patterns=patterns) as sitting:
        with pytest.raises(Pause, match="fits both accept and reject"):
            await verify(sitting)


@pytest.mark.parametrize(
    ("printed", "key", "accepted"),
    [(b"\x02OPEN\x03", None, True), (b"", "n", False), (b"OPEN\n", "n", True)],
)
async def test_the_tester_speaks_for_a_relay_that_rejects_in_silence(board, printed, key, accepted):
    async with bench(board, printed, key, patterns={"accept": "OPEN"}) as sitting:
        assert sitting.adapter.can(Unlocks)
        assert (await verify(sitting)).accepted == accepted


async def test_the_trace_holds_none_of_the_toes_text(board):
    async with bench(board, b"Welcome, Ada\nMATCH #7\n", **PING) as sitting:
        await verify(sitting)
        assert sitting.journalled[-3:-1] == ["< a line that fits no pattern", "< accept"]


async def test_a_slow_tester_is_not_the_error_of_a_healthy_toe(board, lab, monkeypatch):
    async def ask(self, question, choices):
        await asyncio.sleep(0.5)  # longer than the time-out
        return "n" if "did not accept" in question else "y"

    monkeypatch.setattr(RobotPresenter, "ask", ask)
    board.answers[b"AT"] = b"OK\n"
    bench = {"adapter": "serial-lines", "port": board.port, "timeout_s": 0.4, "settle_s": 0.01}
    bench |= {"patterns": {"accept": "OPEN", "alive": "OK"}, **PING}
    robot = {"kind": "robot", "command": ["true"]}
    await lab.write(mated(), bench=bench | {"presenter": robot}).run()
    assert [outcome for *_, outcome in lab.counted()] == ["MATCH", "NON_MATCH"]


def test_the_tester_enrols_and_removes_at_the_prompt(board, lab):
    board.answers[b"GO"] = b"READY\nMATCH #40\n"
    patterns = {"accept": PATTERNS["accept"], "reject": "NO MATCH", "armed": "READY"}
    bench = {"adapter": "serial-lines", "port": board.port, "numbers": [40, 49], "settle_s": 0.02}
    lab.write(mated(), bench=bench | {"patterns": patterns, "commands": {"arm": "GO"}})
    done = lab.cli("run", lab.file, keys="\ny\n\ny\n")
    assert done.returncode == 0, done.stderr
    assert "Enrol them on the TOE as 40." in done.stderr
    assert "Delete the enrolment 40 " in done.stderr
    assert not lab.status().simulated


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"patterns": {"accept": "OK ("}}, "patterns > accept: is not a regular expression"),
        ({"patterns": {"accept": "(?P<id>.)"}}, "the group 'id' means nothing"),
        ({"patterns": {"accept": "A", "score": "S (.*)"}}, "mark the value with a group"),
        ({"commands": {"arm": "V {name}"}}, "{name} stands for nothing here; use {id} or {token}"),
        ({"commands": {"enrol": "E {id}"}}, "add enrolled to patterns"),
        ({"commands": {"arm": "V {token}"}}, "give both or neither"),
        ({"numbers": [9, 1]}, "the first, then the last"),
    ],
)
def test_refusals(tmp_path, keys, complaint):
    with pytest.raises(BadInput, match=complaint):
        wire({"adapter": "serial-lines", "port": "COM3", "patterns": PATTERNS} | keys, tmp_path)
