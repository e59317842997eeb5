"""A run at a terminal: signals pause it, and its progress is shown."""

import asyncio
import os
import signal
import sys
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from threading import Timer
from types import FrameType
from typing import Literal, TypeVar

from biorig import AttemptRecord, Control, Listener, Status
from biorig.cli.exit_codes import CANNOT_WORK, give_up_stdout
from biorig.cli.output.json import json_line
from biorig.cli.output.status import scores_in_words

T = TypeVar("T")

PATIENCE_S = 10  # for the event loop to take a signal

_SIGNALS = {
    "SIGINT": "Ctrl-C",
    "SIGTERM": "the program was told to stop",
    "SIGHUP": "the terminal was closed",
}


def sit(work: Callable[[Control], Awaitable[T]]) -> T:
    """Runs work on a bench to its end. Ctrl-C, or a closed terminal, pauses it."""
    # Not asyncio.run, which on its way out would wait for ever for a plug-in that hangs.
    loop, control = asyncio.new_event_loop(), Control()

    signals, timers = count(), list[Timer]()

    def pause(number: int, frame: FrameType | None) -> None:
        # A reader of --follow that has stalled holds up the loop. A second signal gives it up.
        if next(signals) and frame and frame.f_code is _print_attempt.__code__:
            give_up_stdout()
        if not loop.is_closed():
            timers.append(timer := Timer(PATIENCE_S, _give_up))
            timer.daemon = True
            timer.start()
            loop.call_soon_threadsafe(timer.cancel)
            words = _SIGNALS[signal.Signals(number).name]
            by: Literal["tester"] | None = "tester" if number == signal.SIGINT else None
            loop.call_soon_threadsafe(control.halt, words, by)

    for name in _SIGNALS.keys() & signal.Signals.__members__.keys():
        is_nohup = name == "SIGHUP" and signal.getsignal(signal.Signals[name]) is signal.SIG_IGN
        if not is_nohup:
            signal.signal(signal.Signals[name], pause)
    try:
        return loop.run_until_complete(work(control))
    finally:
        loop.close()
        for timer in timers:
            timer.cancel()


def _give_up() -> None:
    """Exits as a kill would, which loses nothing that was shown."""
    with suppress(OSError):
        os.write(2, b"biorig: a plug-in or a pipe blocks the run; give the command again\n")
    os._exit(CANNOT_WORK)


@contextmanager
def listening(
    follow: bool = False, prompting: bool = False, notices: Iterable[str] = ()
) -> Iterator[Listener]:
    """Gives a listener that shows progress, and `notices` once the sitting is on disk.

    While `prompting` it counts no TRIALs, since a counter would run into the prompts' lines.
    """
    counting, untold = sys.stderr.isatty() and not follow, iter(notices)

    def on_status(status: Status) -> None:
        for line in untold:
            print(line, file=sys.stderr)
        if counting:
            _count(status, with_trials=not prompting)

    try:
        yield Listener(
            on_attempt=_print_attempt if follow else None,
            on_status=on_status,
            on_caution=lambda caution: print(caution, file=sys.stderr),
        )
    finally:
        if counting:
            print("\r\x1b[K", end="", file=sys.stderr)


def _print_attempt(record: AttemptRecord) -> None:
    sys.stdout.buffer.write(json_line(record))
    sys.stdout.buffer.flush()


def _count(status: Status, with_trials: bool) -> None:
    line = f"{status.trials_done:,} of {status.trials_planned:,} TRIALs" if with_trials else ""
    for test in status.tests:
        if (test.technology or test.extracting) and not test.finished:
            line = f"{test.id}: {scores_in_words(test)}"
    if line:
        mark = "SIMULATED: " if status.simulated else ""
        print(f"\r\x1b[K{mark}{line}", end="", file=sys.stderr, flush=True)
