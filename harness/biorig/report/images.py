"""Wraps pictures as SVG, since Typst takes only text from memory and none may touch a disk."""

from base64 import b64encode

from biorig.files.formats.image import printable, size_of


def as_svg(data: bytes, media_type: str) -> bytes:
    """Returns an SVG that holds a picture's file as it is, so that a JPEG stays one."""
    width, height = size_of(data)
    size = f'width="{width}" height="{height}"'
    source = f"data:{media_type};base64,{b64encode(data).decode()}"
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" {size}>'
    return f'{svg}<image {size} href="{source}"/></svg>'.encode()


def logo_as_svg(data: bytes) -> bytes:
    """Returns a logo as SVG. Raises ValueError unless it is an SVG or a picture."""
    if data.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<"):
        return data.decode("utf-8-sig").encode()
    return as_svg(*printable(data))
