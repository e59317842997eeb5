"""Reads an image file, and checks its size in pixels before anything decodes it."""

import warnings
from io import BytesIO
from pathlib import Path

from biorig.errors import BadInput
from biorig.files.formats.text import read_bytes

MAX_PIXELS = 80_000_000


def read_image(path: Path, max_bytes: int) -> bytes:
    """Returns the file's bytes. A damaged one, or one such as WSQ, is for the caller to judge."""
    from PIL import Image

    data = read_bytes(path, max_bytes)
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(BytesIO(data)) as image:
            pixels = image.width * image.height
    except Image.DecompressionBombError:
        pixels = MAX_PIXELS + 1
    except Exception:  # whatever the reader of that format's header raises
        return data
    if pixels > MAX_PIXELS:
        raise BadInput(f"{path}: over the limit of {MAX_PIXELS:,} pixels; scale it down")
    return data
