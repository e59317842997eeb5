"""A camera as a TOE, with a matcher, a detector of attacks, or both."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple, Self, TypeVar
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
    Request,
    Sample,
    Seconds,
    Trace,
    Undecided,
)
from biorig_adapters.clips import Encoder
from biorig_drivers.camera_source import CameraError, Kind, Source

if TYPE_CHECKING:
    from biorig_drivers.camera_feed import Feed, Frame

T = TypeVar("T")

SIMULATOR_PATH = "/biorig-simulated.mjpg"  # the only one that biorig's simulator serves
MAX_INDEX = 99  # OpenCV takes the hundreds for the number of a backend
MAX_CLIP_S = 30
FIRST_CLIP_S = 0.01  # of one that is made at the opening, and thrown away
STILL_EVERY_S = 0.25  # of a clip, for a matcher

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


class Recording(NamedTuple):
    video: Sample
    stills: "list[Frame]"  # some of its frames, as the camera gave them
    encoding_s: float


class CameraImager(Imager[CameraImagerOptions]):
    schema = CameraImagerOptions
    media_type = "image/png"

    def __init__(self, options: CameraImagerOptions, trace: Trace) -> None:
        super().__init__(options, trace)
        self._source = Source.of(options.source)
        self._thread: OwnerThread | None = None
        self._feed: Feed | None = None
        self._encoder: Encoder | None = None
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
        thread, encoder, self._encoder = self._thread, self._encoder, None
        try:
            if encoder:  # first, since the thread may be waiting for it
                await asyncio.shield(asyncio.to_thread(encoder.close))
            await self.arm()
        finally:
            self._thread = None
            if thread:
                thread.stop()

    async def check(self) -> None:
        if self._owes_a_picture:  # so the time that ran out was not the TOE's
            raise BenchFault("the camera gave no picture in time")
        await _first(self.pictures(settle_s=0))

    async def arm(self) -> None:
        """Waits until the last feed has let go, since a device opens only once at a time."""
        if self._feed and self._thread:
            self._feed.stop()
            await self._thread.call(self._feed.join)
            self._feed = None

    async def capture(self) -> Sample:
        return await _first(self.pictures(self.options.settle_s))

    def pictures(self, settle_s: float) -> AsyncGenerator[Sample]:
        """Yields the newest picture, each time that one is asked for."""
        return self._taken(self._picture, settle_s)

    async def record(self, settle_s: float, seconds: float) -> Recording:
        self._encoder = self._encoder or Encoder()
        return await _first(self._taken(partial(self._clip, self._encoder, seconds), settle_s))

    async def _taken(
        self, take: "Callable[[Feed], T | None]", settle_s: float
    ) -> AsyncGenerator[T]:
        """Opens the camera, and yields what is taken from it until a recording ends."""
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
                taken = await self._thread.call(take, feed)
                self._owes_a_picture = False
                if taken is None:
                    return
                yield taken
        except CameraError as error:
            self.trace(f"camera: {error}")
            raise BenchFault(str(error)) from error
        finally:
            feed.stop()

    def _picture(self, feed: "Feed") -> Sample | None:
        if (pixels := feed.picture()) is None:
            return None
        self._refuse_other_size(pixels)
        self.trace(f"camera: a frame of {_shown(self._size)}")
        return Sample.of_pixels(pixels)

    def _clip(self, encoder: Encoder, seconds: float, feed: "Feed") -> Recording | None:
        clip = feed.clip(seconds)
        feed.stop()  # encoding takes a while
        if not clip:
            return None
        for pixels in clip.frames:
            self._refuse_other_size(pixels)
        self.trace(f"camera: a clip of {len(clip.frames)} frames, {clip.fps:.1f} a second")
        step = max(1, round(STILL_EVERY_S * clip.fps))
        began = monotonic()
        return Recording(encoder.video(clip), clip.frames[::step], monotonic() - began)

    def _refuse_other_size(self, pixels: "Frame") -> None:
        size = pixels.shape[1], pixels.shape[0]
        self._size = self._size or size
        if size != self._size:
            raise CameraError(
                f"the camera gives {_shown(size)} pixels, not {_shown(self._size)}; "
                "set the camera back, or correct resolution"
            )


async def _first(taken: AsyncGenerator[T]) -> T:
    async with aclosing(taken):
        async for each in taken:
            return each
    raise BenchFault("the recording has no frame; name another as source")


def _feed_class() -> "type[Feed]":
    from biorig_drivers.camera_feed import Feed

    return Feed


def _shown(size: tuple[int, int] | None) -> str:
    return "x".join(map(str, size or ()))


class CameraOptions(ImagingOptions, CameraImagerOptions):
    optional: ClassVar = ImagingOptions.optional | {"clip_s"}

    search_s: Wait = 5  # how long it then keeps looking for a picture that the TOE can use
    clip_s: Annotated[float, Field(gt=0, le=MAX_CLIP_S), NUMBER] | None = None  # in place of that

    @model_validator(mode="after")
    def _in_time(self) -> Self:
        if self.clip_s and not self.detector:
            raise ValueError("clip_s is for a detector; add one, or remove clip_s")
        key, seconds = ("clip_s", self.clip_s) if self.clip_s else ("search_s", self.search_s)
        if self.settle_s + seconds >= self.timeout_s:
            raise ValueError(
                f"settle_s and {key} take {self.settle_s + seconds:g} s, "
                "which leaves the TOE no time; lower them, or raise timeout_s"
            )
        return self


class CameraAdapter(ImagingAdapter[CameraOptions]):
    schema = CameraOptions
    imager_class = CameraImager
    imager: CameraImager
    _recording: Recording | None = None
    _request: Request

    async def open(self) -> Identity:
        identity = await super().open()
        if self.options.clip_s:  # so that an encoder which fails shows before anybody presents
            await self.imager.record(0, FIRST_CLIP_S)
        return identity

    async def arm(self, request: Request) -> None:
        self._request = request
        await super().arm(request)

    async def pictures(self) -> AsyncGenerator[Sample | Undecided]:
        """Yields one clip, or pictures for `search_s`: one with no face is not yet an ERROR."""
        if self.options.clip_s:
            self._recording = await self.imager.record(self.options.settle_s, self.options.clip_s)
            self._request.deduct(self._recording.encoding_s)
            try:
                yield self._recording.video
            finally:
                self._recording = None
            return
        deadline = None
        async with aclosing(self.imager.pictures(self.options.settle_s)) as pictures:
            async for picture in pictures:
                taken_at = monotonic()
                deadline = deadline or taken_at + self.options.search_s
                yield picture
                if taken_at >= deadline:  # so the camera was seen to work to the very end
                    return

    async def stills(self, sample: Sample) -> AsyncGenerator[Sample]:
        if not self._recording:
            yield sample
            return
        for pixels in self._recording.stills:
            yield await asyncio.to_thread(Sample.of_pixels, pixels)
