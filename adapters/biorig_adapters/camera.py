"""A camera and a matcher as a TOE."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import Field, PlainValidator, TypeAdapter, ValidationInfo, model_validator

from biorig.method.profile.fields import NUMBER
from biorig.plugin import (
    WIRING,
    BenchFault,
    FilePath,
    Identity,
    Imager,
    ImagingAdapter,
    ImagingOptions,
    Options,
    OwnerThread,
    Sample,
    Seconds,
    Trace,
    Undecided,
)
from biorig_drivers.camera_source import CameraError, Kind, Source

if TYPE_CHECKING:
    from biorig_drivers.camera_feed import Feed

SIMULATOR_PATH = "/biorig-simulated.mjpg"  # the only one that biorig's simulator serves
MAX_INDEX = 99  # OpenCV takes the hundreds for the number of a backend

Wait = Annotated[float, Field(ge=0, le=600), NUMBER]
_Side = Annotated[int, Field(ge=1, le=16_384), NUMBER]


def _source(given: Any, info: ValidationInfo) -> int | str:
    if type(given) not in (int, str) or not (given := str(given).strip()):
        raise ValueError("should be a camera's number, or a URL or a file's name in quotes")
    source = Source.of(given)
    if isinstance(source.address, int) and source.address > MAX_INDEX:
        raise ValueError(f"a camera's number is {MAX_INDEX} at most; see `biorig devices`")
    if source.kind is Kind.RECORDING:
        # Absolute, or FFmpeg would take a name with a colon for a protocol.
        return str(TypeAdapter(FilePath).validate_python(given, context=info.context).absolute())
    return source.address


class CameraImagerOptions(Options):
    source: Annotated[int | str, PlainValidator(_source), Field(repr=False), WIRING]
    resolution: tuple[_Side, _Side] | None = None  # width and height
    settle_s: Wait = 1  # for the person to get in place, and the exposure to adapt
    stall_s: Annotated[Seconds, WIRING] = 5  # without a new picture, the camera has failed


class CameraImager(Imager[CameraImagerOptions]):
    schema = CameraImagerOptions
    media_type = "image/png"

    def __init__(self, options: CameraImagerOptions, trace: Trace) -> None:
        super().__init__(options, trace)
        self._source = Source.of(options.source)
        self._thread: OwnerThread | None = None
        self._feed: Feed | None = None
        self._size = options.resolution  # or else that of the first picture
        self._owes_a_picture = False

    @property
    def device(self) -> str | None:
        return None if self._source.kind is Kind.RECORDING else self._source.name

    async def open(self) -> Identity:
        self._thread = OwnerThread("biorig-camera")
        self._size, self._owes_a_picture = self.options.resolution, False
        await self.check()
        kind, address, _ = self._source
        is_simulator = kind is Kind.STREAM and urlsplit(str(address)).path == SIMULATOR_PATH
        facts = {"camera": str(kind), "resolution": _shown(self._size)}
        return Identity(facts, simulated=is_simulator or kind is Kind.RECORDING)

    async def close(self) -> None:
        thread = self._thread
        try:
            await self.arm()
        finally:
            self._thread = None
            if thread:
                thread.stop()

    async def check(self) -> None:
        if self._owes_a_picture:  # so the time that ran out was not the matcher's
            raise BenchFault("the camera gave no picture in time")
        await self._one(settle_s=0)

    async def arm(self) -> None:
        """Waits until the last feed has let go, since a device opens only once at a time."""
        if self._feed and self._thread:
            self._feed.stop()
            await self._thread.call(self._feed.join)
            self._feed = None

    async def capture(self) -> Sample:
        return await self._one(self.options.settle_s)

    async def pictures(self, settle_s: float) -> AsyncGenerator[Sample]:
        """Yields the newest picture, each time that one is asked for."""
        assert self._thread
        self._owes_a_picture = True
        await self.arm()
        # On the thread, since importing OpenCV takes a while.
        make_feed = await self._thread.call(_feed_class)
        options = self.options
        self._feed = feed = make_feed(self._source, options.resolution, settle_s, options.stall_s)
        self.trace(f"camera: opening, to settle for {settle_s:g} s")
        try:
            while True:
                self._owes_a_picture = True
                picture = await self._thread.call(self._next, feed)
                self._owes_a_picture = False
                if picture is None:
                    return
                yield picture
        except CameraError as error:
            self.trace(f"camera: {error}")
            raise BenchFault(str(error)) from error
        finally:
            feed.stop()

    async def _one(self, settle_s: float) -> Sample:
        async with aclosing(self.pictures(settle_s)) as pictures:
            async for picture in pictures:
                return picture
        raise BenchFault("the recording has no frame; name another as source")

    def _next(self, feed: "Feed") -> Sample | None:
        if (pixels := feed.picture()) is None:
            return None
        size = pixels.shape[1], pixels.shape[0]
        self._size = self._size or size
        if size != self._size:
            raise CameraError(
                f"the camera gives {_shown(size)} pixels, not {_shown(self._size)}; "
                "set the camera back, or correct resolution"
            )
        self.trace(f"camera: a frame of {_shown(size)}")
        return Sample.of_pixels(pixels)


def _feed_class() -> "type[Feed]":
    from biorig_drivers.camera_feed import Feed

    return Feed


def _shown(size: tuple[int, int] | None) -> str:
    return "x".join(map(str, size or ()))


class CameraOptions(ImagingOptions, CameraImagerOptions):
    search_s: Wait = 5  # how long it then keeps looking for a picture that the matcher can use

    @model_validator(mode="after")
    def _in_time(self) -> Self:
        if self.settle_s + self.search_s >= self.timeout_s:
            raise ValueError(
                f"settle_s and search_s take {self.settle_s + self.search_s:g} s, "
                "which leaves the matcher no time; lower them, or raise timeout_s"
            )
        return self


class CameraAdapter(ImagingAdapter[CameraOptions]):
    schema = CameraOptions
    imager_class = CameraImager
    imager: CameraImager

    async def pictures(self) -> AsyncGenerator[Sample | Undecided]:
        """Yields pictures for `search_s`: one with no face is not yet an ERROR."""
        deadline = None
        async with aclosing(self.imager.pictures(self.options.settle_s)) as pictures:
            async for picture in pictures:
                taken_at = monotonic()
                deadline = deadline or taken_at + self.options.search_s
                yield picture
                if taken_at >= deadline:  # so the camera was seen to work to the very end
                    return
