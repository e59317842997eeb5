"""Renders a document as PDF/A-2u and as HTML. In neither is a user's text ever markup."""

import unicodedata
from base64 import b64encode
from collections.abc import Mapping
from datetime import datetime
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import typst
from jinja2 import Environment, PackageLoader, StrictUndefined
from msgspec import json, to_builtins

from biorig.errors import BadInput, CannotWork
from biorig.report.blocks import Document, Paragraph, as_codes, reworded, texts_in

_SERIF, _SANS = "Libertinus Serif", "DejaVu Sans"  # typst brings the first, matplotlib the second
_HARMLESS = "\n\t\N{ZWJ}\N{ZWNJ}\N{SOFT HYPHEN}"
_SURELY_THERE = {*map(chr, [*range(0x20, 0x7F), *range(0xA0, 0x180)]), *"≤…“”\N{MINUS SIGN}"}

_CODES = Paragraph(
    "A code such as [U+4E2D] stands for a character that the fonts of this PDF lack. "
    "report.json has the text as it was written.",
    "quiet",
)

# In a name, these would turn the report's own words after it about.
_SPELT_OUT = as_codes(map(chr, [*range(0x202A, 0x202F), *range(0x2066, 0x206A)]))


class Fonts:
    """The bundled fonts, and the lab's own from a folder, for further scripts."""

    def __init__(self, folder: Path | None) -> None:
        bundled = metadata.distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")
        own = typst.Fonts(False, False, [folder]).families() if folder else []
        if folder and not own:
            raise BadInput(f"{folder}: it holds no font; give a folder of .ttf or .otf files")
        self.families = [_SERIF, _SANS, *own]
        self.loaded = typst.Fonts(False, True, [str(bundled), *([str(folder)] if folder else [])])

    def lacking(self, characters: set[str]) -> set[str]:
        """Returns the characters that no font has, or that are unseen or reverse the text."""
        characters = characters - _SURELY_THERE - set(_HARMLESS)
        unfit = {c for c in characters if unicodedata.category(c) in ("Cc", "Cf", "Co", "Cn")}
        for family in self.families[1:]:
            if characters:
                known = self._in_every_weight(family)
                characters = {c for c in characters if ord(c) not in known}
        return characters | unfit

    def _in_every_weight(self, family: str) -> set[int]:
        from fontTools.ttLib import TTFont

        known = []
        faces = [face for face in self.loaded.fonts() if face.family == family and face.path]
        for face in [face for face in faces if face.style == "normal"] or faces:
            with TTFont(face.path, fontNumber=face.index, lazy=True) as font:
                known.append(set(font.getBestCmap() or ()))
        return set.intersection(*known)


def as_pdf(
    document: Document, images: Mapping[str, bytes], at: datetime, font_folder: Path | None
) -> tuple[bytes, str]:
    """Returns the PDF, and the characters that no font has, which it sets as code points."""
    fonts = Fonts(font_folder)
    if lacking := fonts.lacking(set("".join(texts_in(document)))):
        codes = as_codes(lacking)
        document = reworded(document, lambda text: text.translate(codes))
        (document.body or document.front).append(_CODES)
    data = to_builtins(document) | {"images": list(images)}
    files = {
        "main.typ": resources.files(__package__).joinpath("templates/report.typ").read_bytes(),
        "document.json": json.encode(data | {"fonts": fonts.families}),
        # A title is no file name, so the images go by number.
        **{f"image-{number}": image for number, image in enumerate(images.values())},
    }
    try:
        pdf = _compile(files, font_paths=fonts.loaded, timestamp=int(at.timestamp()))
    except typst.TypstError as error:
        raise CannotWork(f"the PDF could not be set: {error.message}") from error
    return pdf, "".join(sorted(lacking))


def check_image(svg: bytes) -> None:
    """Raises ValueError unless the image can go into a PDF/A."""
    source = b'#image(read("image", encoding: none), width: 1cm)'
    try:
        _compile({"main.typ": source, "image": svg}, ignore_system_fonts=True, timestamp=0)
    except typst.TypstError as error:
        raise ValueError(error.message) from error


def _compile(files: Any, **options: Any) -> bytes:
    pdf = typst.compile(files, pdf_standards=["a-2u"], **options)
    assert isinstance(pdf, bytes)
    return pdf


def as_html(document: Document, images: Mapping[str, bytes]) -> bytes:
    """Returns one page, which runs no script and loads nothing."""
    templates = Environment(
        loader=PackageLoader(__package__),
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
