"""Reading a saved capture from a phone, as the adapter would."""

from pathlib import Path
from typing import Any, cast

from harness.errors import BadInput
from harness.files.text import MIB, read_bytes
from harness.ports import Adapter
from harness.ports.capture_reader import CaptureReader
from harness.ports.plugin import find

MAX_CAPTURE_BYTES = 128 * MIB


def read_capture(file: str | Path, user: int = 0) -> dict[str, Any]:
    """`user` is the Android user whose counters are read."""
    data = read_bytes(Path(file), MAX_CAPTURE_BYTES)
    reader = cast(CaptureReader, find(Adapter, "android"))
    try:
        return reader.read_capture(data.decode(errors="replace"), user)  # a log holds any bytes
    except ValueError as error:
        raise BadInput(f"{file}: {error}") from None
