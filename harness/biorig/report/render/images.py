"""Wraps logos and pictures in SVG: typst takes only text from memory, and none may touch a disk."""

from base64 import b64encode
from io import BytesIO

MAX_PIXELS = 50_000_000
LONGEST_SIDE = 1_600  # which is finer than a page prints


def as_svg(data: bytes) -> bytes:
    """Returns an image as SVG. Raises ValueError unless it is an SVG, a PNG or a JPEG."""
    if data.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<"):
        return data.decode("utf-8-sig").encode()
    from PIL import Image, ImageOps

    try:
        with Image.open(BytesIO(data), formats=["PNG", "JPEG"]) as opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise ValueError(f"it has more than {MAX_PIXELS:,} pixels")
            image = ImageOps.exif_transpose(opened)
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        image = image.convert("RGB") if image.mode == "CMYK" else image
        image.save(png := BytesIO(), "PNG", icc_profile=None)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError("it is no whole picture") from error
    size = f'width="{image.width}" height="{image.height}"'
    source = f"data:image/png;base64,{b64encode(png.getvalue()).decode()}"
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {image.width} {image.height}"'
    return f'{svg} {size}><image {size} href="{source}"/></svg>'.encode()
