"""Decodes a picture's file into pixels, by Pillow and its plug-ins."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 80_000_000

# By Pillow's names. Not all that it reads: some formats, such as EPS, start another program.
_SIGNATURES = re.compile(
    rb"""(?P<PNG>\x89PNG)
    | (?P<JPEG>\xff\xd8\xff)
    | (?P<JPEG2000>\0\0\0\x0cjP\x20\x20|\xff\x4f\xff\x51)
    | (?P<WSQ>\xff\xa0\xff)
    | (?P<BMP>BM)
    | (?P<TIFF>II[*+]\0|MM\0[*+])
    | (?P<PPM>P[1-6]\s)
    | (?P<WEBP>RIFF....WEBP)
    | (?P<GIF>GIF8[79]a)
    | (?P<AVIF>....ftyp(?:m[is]f1.{4,24})?avi[fs])
    | (?P<HEIF>....ftyp(?:he[iv][cxms]|m[is]f1))""",
    re.VERBOSE | re.DOTALL,
)
SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".jp2", ".j2k", ".j2c", ".jpf", ".jpx", ".wsq"}
    | {".bmp", ".tif", ".tiff", ".pbm", ".pgm", ".ppm", ".pnm", ".webp", ".gif", ".avif"}
    | {".heic", ".heif", ".hif"}
)
PLUG_INS = {".wsq": "WSQ", ".heic": "HEIF", ".heif": "HEIF", ".hif": "HEIF"}  # by suffix
RARE_FORMATS = frozenset({"WSQ", "HEIF", "JPEG2000", "AVIF"})  # which a vendor may not decode

SIGNATURE_BYTES = 64  # which tell a format

TOO_LARGE = f"over the limit of {MAX_PIXELS:,} pixels"
DAMAGED = "damaged or cut short"
NO_PICTURE = "no picture of a known format"


class Undecodable(Exception):
    """A file gives no pixels. The message says what the file is, such as DAMAGED."""


def format_of(data: bytes) -> str | None:
    """Returns the format that a file's first bytes announce, or None unless it is a picture's."""
    return found.lastgroup if (found := _SIGNATURES.match(data)) else None


def add_plug_in(form: str | None) -> None:
    """Teaches Pillow a format, if that takes a plug-in. Raises Undecodable if there is none."""
    if form == "HEIF":
        from pillow_heif import register_heif_opener

        register_heif_opener()
    elif form == "WSQ":
        try:
            import wsq  # noqa: F401 (it registers itself)
        except ImportError:
            raise Undecodable("WSQ, which needs the extra `wsq`: pip install '.[wsq]'") from None


@contextmanager
def opened(data: bytes) -> Iterator["Image"]:
    """Gives a picture whose pixels are yet to be read. Raises Undecodable, then too."""
    from PIL import Image

    if not (form := format_of(data)):
        raise Undecodable(NO_PICTURE)
    add_plug_in(form)
    try:
        with Image.open(BytesIO(data), formats=[form]) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise Undecodable(TOO_LARGE) from None
    except (Undecodable, MemoryError):
        raise
    except Exception as error:  # whatever that format's decoder raises
        raise Undecodable(DAMAGED) from error


def decoded(data: bytes) -> "Image":
    """Returns a file's first picture upright and opaque, as grey or RGB. Raises Undecodable."""
    from PIL import ImageOps

    with opened(data) as image:
        if image.mode == "F":
            raise Undecodable("of floating-point pixels, whose black and white are unknown")
        return on_white(ImageOps.exif_transpose(image))


def on_white(image: "Image") -> "Image":
    """Returns it opaque, with 8 bits to a channel: as grey or RGB."""
    from PIL import Image

    if image.mode.startswith("I"):  # `convert` alone would clip 16 bits to 8
        return image.convert("I").point(lambda value: value / 257).convert("L")
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        paper, layer = Image.new(mode, image.size, "white"), image.convert(f"{mode}A")
        paper.paste(layer, mask=layer)
        paper.info = image.info
        return paper
    if image.mode == "CMYK":
        return in_srgb(image)
    return image if image.mode == mode else image.convert(mode)


def in_srgb(image: "Image") -> "Image":
    """Applies its colour profile, which is then dropped. One that does not fit is ignored."""
    from PIL import ImageCms

    if image.mode != "L" and (profile := image.info.pop("icc_profile", None)):
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            image = (
                ImageCms.profileToProfile(image, BytesIO(profile), srgb, outputMode="RGB") or image
            )
    return image.convert("RGB") if image.mode == "CMYK" else image
