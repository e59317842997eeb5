"""Taking one picture with an imaging device."""

from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any, Protocol, cast

from biorig.errors import BadInput, BiorigError, CannotWork
from biorig.files.formats.text import MIB, read_bytes
from biorig.files.formats.toml import parse_toml, validate
from biorig.lab.core.output import output_folder, write_whole
from biorig.lab.setup.bench import plugin
from biorig.plugin import Adapter, Identity, Imager, Sample, Trace, Undecided
from biorig.plugin.base import find
from biorig.plugin.sample import checked_sample
from biorig.runner.bench.bench import CLOSE_GRACE_S, describe
from biorig.runner.bench.watchdog import Interrupted, TimedOut, Watchdog
from biorig.runner.control import Control
from biorig.store import claims

MAX_CAPTURE_BYTES = 128 * MIB


class CaptureReader(Protocol):
    """The Android adapter, which can read what was saved from a phone's log and dumps."""

    @staticmethod
    def read_capture(text: str, user: int) -> dict[str, Any]:
        """Raises ValueError, with the cure, if the text holds nothing that it knows."""


def read_capture(file: str | Path, user: int = 0) -> dict[str, Any]:
    """`user` is the Android user whose counters are read."""
    data = read_bytes(Path(file), MAX_CAPTURE_BYTES)
    reader = cast(CaptureReader, find(Adapter, "android"))
    try:
        return reader.read_capture(data.decode(errors="replace"), user)  # a log holds any bytes
    except ValueError as error:
        raise BadInput(f"{file}: {error}") from None


DEVICE_TIMEOUT_S = 15
MAX_TIMEOUT_S = 86_400


async def capture(
    adapter: str,
    out: str | Path,
    options: Sequence[str] = (),
    *,
    timeout_s: float = 30,
    control: Control | None = None,
    on_ready: Callable[[], None] = lambda: None,
) -> Identity:
    """Writes one sample to a file. Each option is a key of [bench], such as `source=0`."""
    if not 0 < timeout_s <= MAX_TIMEOUT_S:
        raise BadInput(
            f"give a number of seconds above 0 and up to {MAX_TIMEOUT_S}", field="timeout_s"
        )
    imager_class = plugin(Imager, adapter, "ADAPTER")
    file = _sample_file(Path(out), imager_class.media_type)
    imager = imager_class(validate(imager_class.schema, _table(options), Path("options")), Trace())
    watchdog = Watchdog(control or Control(), DEVICE_TIMEOUT_S)

    async def close() -> None:
        with suppress(BiorigError):
            await watchdog.call(imager.close(), DEVICE_TIMEOUT_S, CLOSE_GRACE_S)

    async with AsyncExitStack() as stack:
        if device := imager.device:
            stack.enter_context(claims.claim(claims.device_lock(device), f"the device {device}"))
        stack.push_async_callback(close)
        silence = "the device did not answer in time; check its power and cable"
        try:
            identity = await watchdog.call(imager.open(), DEVICE_TIMEOUT_S, grace=0)
            await watchdog.call(imager.arm(), DEVICE_TIMEOUT_S, grace=0)
            on_ready()
            silence = f"no picture came in {timeout_s:g} s; present sooner, or allow more time"
            picture = await watchdog.call(imager.capture(), timeout_s, CLOSE_GRACE_S)
        except TimedOut:
            raise CannotWork(silence) from None
        except Interrupted as stop:
            raise CannotWork(f"no picture was taken: {stop}") from None
        if isinstance(picture, Undecided):
            raise CannotWork(f"no picture was taken: {describe(picture.reason)}; try again")
        write_whole(file, checked_sample(picture).data)
    return identity


def _sample_file(file: Path, media_type: str) -> Path:
    """Checked before anyone is asked to present."""
    suffix = Sample(b"", media_type).suffix
    if file.suffix.lower() != suffix or file.is_dir():
        raise BadInput(
            f"{file}: the sample is {media_type}; give a name that ends in {suffix}", field="out"
        )
    with output_folder(file.parent):
        return file


def _table(options: Sequence[str]) -> dict[str, Any]:
    """A value is TOML; or else it is text, since a shell takes the quotes off an address."""
    table = {}
    for option in options:
        key, equals, value = (part.strip() for part in option.partition("="))
        if not equals or not key.isidentifier():  # it is not shown, since it may be a secret
            raise BadInput("write KEY=VALUE, such as source=0", field="options")
        if key in table:
            raise BadInput(f"{key} is given twice; keep one", field="options")
        try:
            table[key] = parse_toml(f"value = {value}")["value"]
        except ValueError:
            table[key] = value
    return table
