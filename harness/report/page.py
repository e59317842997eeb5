"""A document as one HTML page, which runs no script and loads nothing."""

from base64 import b64encode
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined
from msgspec import to_builtins

from harness.report.document import Document


def render(document: Document, images: Mapping[str, bytes]) -> bytes:
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    sources = {name: _data_url(image) for name, image in images.items()}
    page = templates.get_template("report.html").render(to_builtins(document), images=sources)
    return page.encode()


def image_kind(image: bytes) -> str | None:
    raster = {b"\x89P": "png", b"\xff\xd8": "jpeg"}.get(image[:2])
    return raster or ("svg+xml" if b"<svg" in image else None)


def _data_url(image: bytes) -> str:
    return f"data:image/{image_kind(image)};base64,{b64encode(image).decode()}"
