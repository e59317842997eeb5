"""Makes a picture fit to print: upright, cropped, masked, small, and without its metadata."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from math import ceil, floor
from typing import TYPE_CHECKING, NamedTuple

from biorig.method.framing import WHOLE, Area, Framing
from biorig.pixels import add_plug_in, in_srgb, on_white

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_JPEG_PIXELS = 80_000_000  # it can be decoded at a smaller scale
MAX_PIXELS = 25_000_000
LONGEST_SIDE = 1_200  # about 380 dpi at half a page's width
MAX_LOSSLESS_BYTES = 150_000
JPEG_QUALITY = 80

# Not all that Pillow reads: some formats, such as EPS, start another program.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF", "HEIF")
_JPEG = ("JPEG", "MPO")


class Printable(NamedTuple):
    """The file of a picture that holds nothing but its pixels."""

    data: bytes
    media_type: str


def printable(data: bytes, framing: Framing = WHOLE, longest: int = LONGEST_SIDE) -> Printable:
    """Returns a picture as JPEG, or as PNG where it was lossless and stays small.

    Raises ValueError, with the cause, unless it is a whole picture.
    """
    from PIL import Image, ImageOps

    with _opened(data) as opened:
        is_lossy, size = opened.format in _JPEG, opened.size
        side = ceil(longest * 100 / max(framing.crop[2:])) if framing.crop else longest
        opened.draft(None, (side, side))
        # A draft rounds the size up, which shifts its pixels by less than one, and blends them.
        margin = 0 if opened.size == size else 2
        image = on_white(ImageOps.exif_transpose(opened))
    # Masks come before the scaling, which would smear what they hide beyond their edges.
    for mask in framing.masks:
        left, top, right, bottom = _in_pixels(mask, image.size)
        image.paste("black", (left - margin, top - margin, right + margin, bottom + margin))
    if framing.crop:
        image = image.crop(_in_pixels(framing.crop, image.size))
    image.thumbnail((longest, longest), Image.Resampling.LANCZOS)
    image = in_srgb(image)
    image.info.clear()
    if not is_lossy and len(png := _saved(image, "PNG")) <= MAX_LOSSLESS_BYTES:
        return Printable(png, "image/png")
    return Printable(_saved(image, "JPEG", quality=JPEG_QUALITY), "image/jpeg")


def size_of(data: bytes) -> tuple[int, int]:
    """Returns a picture's width and height, from its header. Raises ValueError as `printable`."""
    with _opened(data) as image:
        return image.size


@contextmanager
def _opened(data: bytes) -> Iterator["Image"]:
    """Gives a picture whose pixels are yet to be read, and words what goes wrong with it."""
    from PIL import Image, UnidentifiedImageError

    Image.init()
    add_plug_in("HEIF")
    formats = [each for each in _FORMATS if each in Image.OPEN]
    try:
        with Image.open(BytesIO(data), formats=formats) as image:
            if image.width * image.height > (
                MAX_JPEG_PIXELS if image.format in _JPEG else MAX_PIXELS
            ):
                raise Image.DecompressionBombError
            yield image
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        limits = f"{MAX_JPEG_PIXELS // 10**6} megapixels for a JPEG, or {MAX_PIXELS // 10**6}"
        raise ValueError(f"it is over the limit of {limits} for another format") from None
    except UnidentifiedImageError:
        cure = "export another format as JPEG"
        raise ValueError(f"it is no JPEG, PNG, WebP, TIFF, BMP or HEIC picture; {cure}") from None
    except (
        OSError,
        EOFError,
        RuntimeError,
        SyntaxError,
        TypeError,
        ValueError,
        struct.error,
    ) as error:
        raise ValueError("the picture is damaged or cut short") from error


def _in_pixels(area: Area, size: tuple[int, int]) -> tuple[int, int, int, int]:
    """Returns the box of every pixel that the area touches."""
    (left, top, width, height), (across, down) = area, size
    right, bottom = min(left + width, 100), min(top + height, 100)
    start = floor(left * across / 100), floor(top * down / 100)
    return *start, ceil(right * across / 100), ceil(bottom * down / 100)


def _saved(image: "Image", form: str, **options: int) -> bytes:
    image.save(file := BytesIO(), form, **options)
    return file.getvalue()
