"""Keeps blocking or crashing code away from a sitting, on a thread or in a process of its own.

It uses no `multiprocessing`, which runs the main script again and is barred in a pool's workers.
"""

import asyncio
import io
import math
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from secrets import token_hex
from tempfile import gettempdir
from threading import TIMEOUT_MAX, Event, Lock, Thread
from typing import IO, Any, Self, TypeVar

from biorig.errors import BiorigError
from biorig.plugin.faults import BenchFault, logged

T = TypeVar("T")


class OwnerThread:
    """The one thread that touches a device, so that a cancelled read never eats the next reply.

    It is a daemon, unlike an executor's: a driver that hangs must not keep the program alive.
    """

    def __init__(self, name: str) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        Thread(target=self._serve, name=name, daemon=True).start()

    def call(self, function: Callable[..., T], *args: Any) -> asyncio.Future[T]:
        """Queues a call. Cancelling drops one that has not begun; any other runs to its end."""
        future: Future[T] = Future()
        self._calls.put((partial(function, *args), future))
        return asyncio.wrap_future(future)

    async def finish(self, function: Callable[..., T], *args: Any) -> T:
        """Makes a call that outlasts a cancellation, for the step in which the TOE decides."""
        result = self.call(function, *args)
        try:
            return await asyncio.shield(result)
        except asyncio.CancelledError:
            return await result

    async def close(self, let_go: Callable[[], object]) -> None:
        """Ends the thread with a last call, which is made even if nobody waits that long."""
        closed = self.call(let_go)
        self.stop()
        await asyncio.shield(closed)

    def stop(self) -> None:
        """Ends the thread after the calls that it already has."""
        self._calls.put(None)

    def _serve(self) -> None:
        for function, future in iter(self._calls.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function())
                except BaseException as error:
                    # The event loop would end at `sys.exit`, and lose a StopIteration.
                    is_fit = isinstance(error, Exception) and not isinstance(error, StopIteration)
                    future.set_exception(error if is_fit else RuntimeError(repr(error)))


EXIT_S = 2.0  # for a child that has stopped answering to tell how it ended
GATHER_S = 0.05  # for which small results may wait in the pipe

# The search path is given in arguments: in PYTHONPATH it would reach a vendor's own Python too.
_SERVE = f"""
import sys
sys.path[:] = sys.argv[1:]
del sys.argv[1:]
from {__name__} import serve
serve()
"""
# A child that hangs in native code cannot notice that its parent has gone, so another process
# waits for the end of a pipe that only the parent holds. It also ends what the child has started,
# and removes the child's temporary files, which may be samples.
_GUARD = """
import contextlib, os, shutil, sys
sys.stdin.read(1)
with contextlib.suppress(OSError):
    getattr(os, "killpg", os.kill)(int(sys.argv[1]), 9)
for folder in sys.argv[2:]:
    shutil.rmtree(folder, ignore_errors=True)
"""
# An administrator, or the kernel when memory runs out. The rest are a program's own doing.
_FROM_OUTSIDE = {-s for s in signal.Signals if s.name in {"SIGKILL", "SIGTERM", "SIGINT", "SIGHUP"}}


class Crashed(BenchFault):
    """The child ended in this call, by its own doing."""


class Killed(BenchFault):
    """The child was ended by a signal that seldom is its own doing."""


class Hung(BenchFault):
    """The child was ended, since this call outlasted its time-out."""


class _Watchdog:
    """Calls a function, once, when a deadline passes. Putting the deadline off wakes no thread."""

    def __init__(self, bark: Callable[[], None]) -> None:
        self.has_barked = False
        self._bark = bark
        self._deadline = self._waking_at = math.inf
        self._is_stopped = False
        self._woken = Event()
        Thread(target=self._watch, name="biorig-watchdog", daemon=True).start()

    def allow(self, seconds: float | None) -> None:
        """Sets the deadline from now, or takes it away."""
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds
        if self._deadline < self._waking_at:
            self._woken.set()

    def stop(self) -> None:
        self._is_stopped = True
        self._woken.set()

    def _watch(self) -> None:
        while not self._is_stopped:
            self._waking_at = math.inf  # so that a deadline set meanwhile is not slept through
            self._waking_at = deadline = self._deadline
            if (left := deadline - time.monotonic()) <= 0:
                self.has_barked = True
                return self._bark()
            self._woken.wait(min(left, TIMEOUT_MAX))
            self._woken.clear()
        return None


class _Replies(io.RawIOBase):
    """A child's pipe, in which replies can be left to gather before each read."""

    def __init__(self, pipe: IO[bytes] | None) -> None:
        assert isinstance(pipe, io.BufferedReader)
        self._pipe = pipe
        self.wait_s = 0.0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self.wait_s:
            time.sleep(self.wait_s)
        return self._pipe.readinto1(buffer)


class ChildProcess:
    """An object in another process. One thread calls it, and any may close it, for good."""

    def __init__(self, name: str, target: object, scratch: bool = False) -> None:
        """With `scratch`, it has a temporary folder of its own, which ends with it."""
        self.hosting(name, target)
        self._closing = Lock()
        self._is_closed = False
        folders = {"TMPDIR": str(Path(gettempdir(), f"biorig-{token_hex(8)}"))} if scratch else {}
        self._child = _python("-P", "-c", _SERVE, *map(os.path.abspath, sys.path), **folders)
        self._guard = _python("-I", "-S", "-c", _GUARD, str(self._child.pid), *folders.values())
        self._pipe = _Replies(self._child.stdout)
        self._replies = io.BufferedReader(self._pipe)
        self._watchdog = _Watchdog(self.close)
        try:
            for folder in folders.values():
                Path(folder).mkdir(0o700)  # only now that a guard will remove it
        except OSError as error:
            self.close()
            raise BenchFault(f"no temporary folder can be made ({error.strerror})") from None

    def hosting(self, name: str, target: object) -> Self:
        """Gives the process its object. That may be replaced until the first call."""
        self._name = name
        self._unsent = pickle.dumps(target)  # through the pipe, since it may hold a secret
        return self

    def call(self, method: str, *args: Any, timeout_s: float | None = None) -> Any:
        (result,) = self._results(method, args, None, timeout_s)
        return result

    def stream(
        self,
        method: str,
        *args: Any,
        count: int,
        timeout_s: float | None = None,
        are_small: bool = False,
    ) -> Iterator[Any]:
        """Yields the `count` results that a generator owes, as they come. The time-out is for each.

        They must be taken without delay, and to the end. If they `are_small`, quick ones are read
        several at a time, since waking for each can cost a tenth as much as making it.
        """
        results = self._results(method, args, count, timeout_s)
        return self._gathered(results, count, timeout_s) if are_small else results

    def _gathered(
        self, results: Iterator[Any], count: int, timeout_s: float | None
    ) -> Iterator[Any]:
        """Waits at most half of the time that seems to be left, so the last is not kept waiting."""
        began, most = time.monotonic(), min(GATHER_S, (timeout_s or math.inf) / 10)
        try:
            for done, result in enumerate(results, 1):
                left_s = (time.monotonic() - began) / done * (count - done)
                self._pipe.wait_s = min(most, left_s / 2)
                yield result
        finally:
            self._pipe.wait_s = 0

    def _results(
        self, method: str, args: tuple[Any, ...], count: int | None, timeout_s: float | None
    ) -> Iterator[Any]:
        requests, replies = self._child.stdin, self._replies
        assert requests
        if self._child.poll() is not None:
            raise BenchFault(f"{self._name} is no longer running")
        request, self._unsent = self._unsent + pickle.dumps((method, args, count)), b""
        try:
            self._watchdog.allow(timeout_s)
            requests.write(request)
            requests.flush()
            for _ in range(1 if count is None else count):
                result = pickle.load(replies)
                self._watchdog.allow(timeout_s)
                if isinstance(result, BiorigError):
                    raise result
                yield result
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            if self._watchdog.has_barked:
                raise Hung(f"{self._name} gave no answer in {timeout_s:g} s") from None
            raise ending(self._name, self._child) from None
        finally:
            self._watchdog.allow(None)

    def close(self) -> None:
        """Ends the process. A call that is under way raises BenchFault."""
        with self._closing:
            if self._is_closed:
                return
            self._is_closed = True
            self._watchdog.stop()
            self._guard.communicate(b".")  # not just the pipe's end, which a fork would hold off
            self._child.kill()
            self._child.wait()
            for pipe in filter(None, (self._child.stdin, self._child.stdout)):
                with suppress(OSError):
                    pipe.close()


def ending(name: str, process: "subprocess.Popen[bytes]") -> BenchFault:
    """Tells why a process has stopped answering: Crashed, if by its own doing."""
    with suppress(subprocess.TimeoutExpired):
        process.wait(EXIT_S)
    if (status := process.returncode) is None or status in _FROM_OUTSIDE:
        return Killed(f"{name} was stopped from outside; is memory short?")
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return Crashed(f"{name} crashed ({how})")


def _python(*arguments: str, **variables: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | variables,
        # Ctrl-C is for the parent, which may still want the answer.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def serve() -> None:
    """Answers the parent's calls, in the child, until the pipe closes."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a library reads or prints must stay out of the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr  # which keeps no line back, to be lost when the child is ended
    if hasattr(os, "register_at_fork"):  # a fork that kept the pipe would hide the child's end
        os.register_at_fork(after_in_child=partial(os.dup2, 2, replies.fileno()))
    with suppress(EOFError, BrokenPipeError):
        target = pickle.load(requests)
        while True:
            for reply in _answers(target, *pickle.load(requests)):
                replies.write(reply)
                replies.flush()  # at once, so that a crash is laid to the right call


def _answers(
    target: object, method: str, args: tuple[Any, ...], count: int | None
) -> Iterator[bytes]:
    try:
        result = getattr(target, method)(*args)
        yield from map(pickle.dumps, [result] if count is None else islice(result, count))
    except BiorigError as error:
        yield pickle.dumps(error)
    except Exception as error:
        yield pickle.dumps(BenchFault(f"a plug-in raised {logged(error)}"))
