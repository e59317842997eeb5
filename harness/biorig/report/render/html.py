"""Renders a document as one HTML page, which runs no script and loads nothing."""

from base64 import b64encode
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined
from msgspec import to_builtins

from biorig.report.blocks import Document, as_codes

# In a name, these would turn the report's own words after it about.
_SPELT_OUT = as_codes(map(chr, [*range(0x202A, 0x202F), *range(0x2066, 0x206A)]))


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
    return page.translate(_SPELT_OUT).encode()


def _data_url(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
