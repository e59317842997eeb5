"""Serves the simulated board on a serial line. A fault strikes the line with a result."""

from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Annotated

from pydantic import Field

from biorig.method.profile.fields import Share
from biorig.plugin import WIRING, Cue
from biorig_simulators.base import Faults, Touch
from biorig_simulators.population import SimulatedSample
from biorig_simulators.references import MatchingOptions, References
from biorig_simulators.serial_line import SerialOptions, SerialSimulator

MARK = "biorig-simulator"
TICK_S = 0.003


class LineFaults(Faults):
    corrupt: Share = 0  # a byte of it is no text
    noise: Share = 0  # stray bytes come before it
    cut: Share = 0  # it breaks off
    gap: Share = 0  # it stops in the middle for `delay_s`
    late: Share = 0  # it comes after `delay_s`
    stale: Share = 0  # an old accept comes before it
    unplug: Share = 0  # it breaks off, and the port goes
    restart: Share = 0  # the board boots instead
    blind: Share = 0  # the sensor sees nothing, though the board answers
    dead: Share = 0  # the board never answers again


class SerialLinesSimulatorOptions(MatchingOptions, SerialOptions):
    faults: Annotated[LineFaults, Field(default_factory=LineFaults), WIRING]


class SerialLinesSimulator(SerialSimulator[SerialLinesSimulatorOptions]):
    schema = SerialLinesSimulatorOptions

    def start(self, memory: Path | None) -> None:
        self._references = References(self.options, self.population, memory)
        self._touches_due: list[Touch] = []
        self._task: list[str] = []  # the command that waits for a finger
        self._has_first_touch = False
        self._deaf_until = monotonic() + self.options.boot_s
        super().start(memory)

    def present(self, cue: Cue) -> None:
        self._touches_due.append(self.touch(cue, self.options.faults))

    def lift(self) -> None:
        """Does nothing: the board acts on a touch, and takes no notice of its end."""

    def serve(self) -> None:
        typed = b""
        while not self.stopping.is_set():
            due = len(self._touches_due)  # what was typed before these is on the line by now
            data = self.line.read(TICK_S)
            if monotonic() < self._deaf_until:
                self._touches_due.clear()
                continue
            *commands, typed = (typed + data).split(b"\n")
            typed = typed[-256:]
            # This machine's full disk must pass for the bench's fault, not the TOE's.
            with suppress(OSError):
                for command in commands:
                    self._obey(command.decode(errors="replace").split())
                self._feel_first(due)

    def _feel_first(self, count: int) -> None:
        for _ in range(min(count, len(self._touches_due))):
            self._feel(self._touches_due.pop(0))

    def _obey(self, words: list[str]) -> None:
        match words:
            case ["PING"]:
                self._feel_first(len(self._touches_due))  # a board does one thing after another
                self._print(f"PONG {MARK} firmware=1.0 threshold={self.options.threshold:g}")
            case ["ENROL", _] | ["VERIFY", _] | ["VERIFY", _, _]:
                self._task, self._has_first_touch = words, False
                self._print("READY")
            case ["DELETE", name]:
                self._print("DELETED" if self._references.delete(name) else "UNKNOWN")
            case [_, *_]:
                self._print("WHAT?")

    def _feel(self, touch: Touch) -> None:
        if touch.fault == "dead":
            self._deaf_until = float("inf")
        if touch.fault in ("dead", "blind"):
            return
        task, self._task = self._task, []
        if not touch.sample:
            answer = "ERROR bad sample"
        elif task[:1] != ["ENROL"]:
            answer = self._verify(touch.sample, *task[1:])
        elif self._has_first_touch:
            self._references.store(task[1], touch.sample)
            answer = f"ENROLLED {task[1]}"
        else:
            self._task, self._has_first_touch = task, True
            answer = "LIFT\r\nAGAIN"
        self._print(MARK)
        if not touch.fault:
            self._print(answer)
            return
        old = f"ACCEPT id={task[1] if task else 1} score=99{' token=0' if task[2:] else ''}\r\n"
        line = f"{answer}\r\n".encode()
        at = touch.random.randrange(1, len(line.rstrip()))
        spoiled = self.options.faults.spoil(
            touch,
            line,
            at,
            corrupt=[line[:at] + bytes([line[at] | 0x80]) + line[at + 1 :]],
            stale=[old.encode() + line],
            unplug=[line[:at]],
            restart=[b"ERROR restarted\r\n"],
        )
        self.send(spoiled, self.line.write)
        if touch.fault == "unplug":
            self.line.replug()

    def _verify(
        self, sample: SimulatedSample, claim: str | None = None, token: str | None = None
    ) -> str:
        if claim and claim not in self._references:
            return "UNKNOWN"
        word, who, score = self._references.decide(sample, claim)
        answers = {
            "accept": f"ACCEPT id={who} score={score}",
            "reject": f"REJECT score={score or 0}",
            "attack": "SPOOF",
        }
        return answers[word] + (f" token={token}" if token else "")

    def _print(self, text: str) -> None:
        self.line.write(f"{text}\r\n".encode())
