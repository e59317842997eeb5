"""Serves a simulated phone to the real adb: its shell, and the faults of the link."""

import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import ClassVar

from biorig.plugin import Cue
from biorig_simulators.android.adbd import Adbd, Stream
from biorig_simulators.android.phone import Phone
from biorig_simulators.android.service import PhoneOptions
from biorig_simulators.base import PopulatedSimulator, Touch
from biorig_simulators.references import Flash

LINK_FAULTS = frozenset({"noise", "cut", "stall", "unplug", "stale", "dead"})
UNPLUGGED_S = 0.02

# Gets a command's words, and gives its output; None if there is no such program.
Programs = Callable[[list[str]], str | None]


def commands(line: str) -> Iterator[tuple[str, list[str]]]:
    """Yields each command of a line, with the operator that joins it to the one before."""
    words = shlex.shlex(line, posix=True, punctuation_chars=";&|")
    words.whitespace_split = True
    joint, command = ";", list[str]()
    for word in [*words, ";"]:
        if word in (";", "&&", "|"):
            if command:
                yield joint, command[command[0] == "exec" :]
            joint, command = word, []
        else:
            command.append(word)


def run_line(line: str, programs: Programs) -> tuple[str, int]:
    """Returns a line's output and status, as a shell would. It runs nothing of this machine."""
    outputs, status = [""], 0
    for joint, words in commands(line):
        if joint == "&&" and status:
            outputs.append("")
        elif joint == "|" and words[0] == "grep":
            outputs[-1], status = _grep(outputs[-1], words[1:])
        elif words[0] == "echo":
            outputs.append(" ".join(words[1:]) + "\n")
        else:
            output = "" if words[0] in ("export", "sleep") else programs(words)
            missing = f"sh: {words[0]}: inaccessible or not found\n"
            outputs.append(missing if output is None else output)
            status = 127 if output is None else 0
    return "".join(outputs), status


def _grep(text: str, arguments: list[str]) -> tuple[str, int]:
    pattern = ".*".join(map(re.escape, arguments[-1].split(".*")))
    lines = [line for line in text.splitlines(keepends=True) if re.search(pattern, line)]
    return "" if "-q" in arguments else "".join(lines), int(not lines)


class AndroidSimulator(PopulatedSimulator[PhoneOptions]):
    schema = PhoneOptions
    address_option = "serial"
    model: ClassVar[type[Phone]] = Phone

    def __init__(self, options: PhoneOptions) -> None:
        super().__init__(options)
        self._injected: Touch | None = None  # with a fault that is on its way
        self._replies_left = 0
        self._last_reply = b""
        self._is_dead = False

    def start(self, memory: Path | None) -> None:
        self.phone = self.model(self.options, self.population, Flash(memory))
        self._adbd = Adbd(self._run, self.options.state, self.options.shell_v2)
        self.running.callback(self._adbd.unplug, 0)
        self._address = self.listen(self._adbd.serve)

    def present(self, cue: Cue) -> None:
        touch = self.touch(cue, self.options.faults)
        with self.phone.lock:
            self._injected = touch if touch.fault in LINK_FAULTS else None
            self._replies_left = touch.random.choice([1, 1, 2, 3])
            if touch.fault == "unplug":  # so that not even the log tells what the phone decided
                self._injected = None
                self._adbd.unplug(UNPLUGGED_S)
            self.phone.touch = None if touch.fault == "blind" else touch
            self.phone.advance()

    def lift(self) -> None:
        with self.phone.lock:
            self.phone.touch = self._injected = None

    def _run(self, command: str, stream: Stream) -> int:
        status = 0
        try:
            for line in stream.lines() if command in ("", "sh") else [command]:
                if self._is_dead:
                    stream.closed.wait()
                else:
                    status = self._run_line(line, stream)
        except (ValueError, IndexError):
            stream.write(b"sh: syntax error\n")
            return 1
        except OSError:  # this machine's full disk must pass for the bench's fault, not the TOE's
            stream.link.cut()
        return status

    def _run_line(self, line: str, stream: Stream) -> int:
        for _, words in commands(line):
            if words[0] == "logcat" and not {"-c", "-d"} & set(words):
                return self._follow_log(stream, replayed=1 if "-T" in words else 0)
        output, status = run_line(line, self.phone.run)
        with self.phone.lock:
            self.phone.save_files()
            self._replies_left -= 1
            injected = self._injected if not self._replies_left else None
        self._reply(stream, output.encode(), injected)
        return status

    def _follow_log(self, stream: Stream, replayed: int) -> int:
        with self.phone.log.follow(replayed) as lines:
            while not stream.closed.is_set():
                with suppress(Empty):
                    stream.write(lines.get(timeout=0.2).encode())
        return 0

    def _reply(self, stream: Stream, reply: bytes, injected: Touch | None) -> None:
        earlier, self._last_reply = self._last_reply, reply
        match injected:
            case Touch(fault="noise", random=random):
                at, junk = random.randrange(len(reply) + 1), b"\xff\0\xfe\n"
                self.phone.log.write_raw("\0\0\x1b[2J onAuthenticated(true)\n")
                stream.write(reply[:at] + junk + reply[at:])
            case Touch(fault="cut", random=random):
                stream.write(reply[: random.randrange(len(reply) + 1)])
                stream.link.cut()
            case Touch(fault="stall"):
                stream.closed.wait(self.options.faults.delay_s)
                stream.write(reply)
            case Touch(fault="stale"):
                self.phone.replay_an_old_accept()
                stream.write(earlier + reply)
            case Touch(fault="dead"):
                self._is_dead = True
            case _:
                stream.write(reply)
