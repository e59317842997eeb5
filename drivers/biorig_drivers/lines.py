"""Lines of text over a serial port. A line counts only if it is whole, clean and new."""

import re
from collections import deque
from typing import NamedTuple

from biorig_drivers.serial_port import SerialPort

MAX_LINE_BYTES = 1024

_ENDING = re.compile(rb"[\r\n\x03]")  # card and Wiegand converters frame a line in STX and ETX
_DECORATION = re.compile(r"^\x02|\x1b\[[0-9;]*m")  # that STX, and a firmware log's colours


class Line(NamedTuple):
    text: str
    is_sound: bool  # not garbled, too long, or begun before `disown`


class Splitter:
    """Cuts a stream of bytes into lines."""

    def __init__(self, prompt: str = "") -> None:
        self._prompt = prompt.strip()
        self._begun = b""
        self._is_spoilt = False

    @property
    def is_mid_line(self) -> bool:
        return bool(self._text(self._begun))

    def disown(self) -> None:
        """Spoils the line that has begun, whose rest must not pass for one: NO, and then MATCH."""
        self._is_spoilt |= self.is_mid_line

    def feed(self, data: bytes) -> list[Line]:
        *ended, self._begun = _ENDING.split(self._begun + data)
        lines = []
        for raw in ended:
            text = self._text(raw)
            is_clean = text.replace("\t", " ").isprintable() and "\ufffd" not in text
            is_sound = is_clean and len(raw) <= MAX_LINE_BYTES and not self._is_spoilt
            if text or not is_sound:
                lines.append(Line(text[:MAX_LINE_BYTES], is_sound))
            self._is_spoilt = False
        self._begun = self._begun[: MAX_LINE_BYTES + 1]
        return lines

    def _text(self, raw: bytes) -> str:
        text = _DECORATION.sub("", raw.decode(errors="replace")).strip(" \t")
        return text.removeprefix(self._prompt).lstrip(" \t")


class LinePort:
    """Sends and reads lines, and blocks.

    They wait in `lines`, so a caller who gives up loses none.
    """

    def __init__(self, port: SerialPort, ending: str, prompt: str) -> None:
        self.lines: deque[Line] = deque()
        self.splitter = Splitter(prompt)
        self._port = port
        self._ending = ending
        self._echo: str | None = None

    def send(self, command: str) -> None:
        self._echo = command.strip()
        self._port.write((command + self._ending).encode())

    def listen(self) -> None:
        """Takes in what has arrived, and does not wait."""
        for line in self.splitter.feed(self._port.unread()):
            if line.text == self._echo:
                self._echo = None
            else:
                self.lines.append(line)
