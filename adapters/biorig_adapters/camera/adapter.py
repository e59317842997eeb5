"""A camera and a matcher as a TOE."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from time import monotonic
from typing import Self

from pydantic import model_validator

from biorig.plugin import ImagingAdapter, ImagingOptions, Sample, Undecided
from biorig_adapters.camera.imager import CameraImager, CameraImagerOptions, Wait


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
