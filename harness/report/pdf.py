"""A document as PDF/A-2u. It reaches typst as JSON, so no text of a user's is ever markup."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import datetime
from importlib import resources
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import typst
from msgspec import json

from harness.errors import BadInput, CannotWork
from harness.report.document import Document, Paragraph
from harness.report.page import image_kind

_FAMILIES = ["Libertinus Serif", "DejaVu Sans"]  # typst has the first, and matplotlib the second
_BEYOND_LATIN = re.compile(r"[^ -~¡-ſ≤…›“”−]")  # noqa: RUF001
_CONTROLS = re.compile(r"(?<!\\)((?:\\\\)*)\\(u00[01][0-9a-f]|[bfr])")
_JOINERS = "\N{ZWJ}\N{ZWNJ}\N{NO-BREAK SPACE}"


def render(
    document: Document, images: Mapping[str, bytes], at: datetime, font_folder: Path | None
) -> tuple[bytes, str]:
    """The file, and the characters that no font has. Those are set as their code points."""
    bundled = Path(str(find_spec("matplotlib").origin)).with_name("mpl-data") / "fonts/ttf"  # type: ignore[union-attr]
    own = typst.Fonts(False, False, [font_folder]) if font_folder else None
    if own and not own.families():
        raise BadInput(f"{font_folder}: it holds no font; give a folder of .ttf or .otf files")
    # Never the system's fonts, so that a report looks alike wherever it is made.
    fonts = typst.Fonts(False, True, [bundled, *filter(None, [font_folder])])
    faces = [
        (bundled / "DejaVuSans.ttf", 0),
        *((f.path, f.index) for f in (own.fonts() if own else ())),
    ]
    text = json.encode(document).decode()
    lacking = _lacking(set(_BEYOND_LATIN.findall(text)), faces)
    data = json.decode(_spelt_out(text, lacking))
    if lacking:
        note = (
            "A code such as [U+4E2D] stands for a character that the fonts of this PDF lack. "
            "report.html and report.json have the text as it was written."
        )
        data["body"].append(json.decode(json.encode(Paragraph(note, "quiet"))))
    data["fonts"] = _FAMILIES + (own.families() if own else [])
    # A title is no file name, so the images go by number.
    data["images"] = json.decode(_spelt_out(json.encode(list(images)).decode(), lacking))
    files = {
        "main.typ": resources.files(__package__).joinpath("report.typ").read_bytes(),
        "document.json": json.encode(data),
        **{f"image-{number}": image for number, image in enumerate(images.values())},
    }
    try:
        return _compile(files, font_paths=fonts, timestamp=int(at.timestamp())), lacking
    except typst.TypstError as error:
        raise CannotWork(f"the PDF could not be set: {error.message}") from error


def why_not_image(image: bytes) -> str | None:
    """Whether it can go into a PDF/A, and into the page."""
    if not image_kind(image):
        return "it is of another kind"
    source = b'#image(read("image", encoding: none), width: 1cm)'
    try:
        _compile({"main.typ": source, "image": image}, ignore_system_fonts=True, timestamp=0)
    except typst.TypstError as error:
        return error.message
    return None


def _compile(files: Any, **options: Any) -> bytes:
    pdf = typst.compile(files, pdf_standards=["a-2u"], **options)
    assert isinstance(pdf, bytes)
    return pdf


def _lacking(characters: set[str], faces: list[Any]) -> str:
    characters -= set(_JOINERS)
    # These would be invisible, or turn the text around them about.
    unfit = {c for c in characters if unicodedata.category(c) in ("Cc", "Cf", "Co", "Cn")}
    if characters:
        from fontTools.ttLib import TTFont

        for path, index in faces:
            with TTFont(path, fontNumber=index, lazy=True) as font:
                known = font.getBestCmap() or {}
            characters = {c for c in characters if ord(c) not in known}
    return "".join(sorted(characters | unfit))


def _spelt_out(text: str, lacking: str) -> str:
    """Of JSON, in which control characters stand as escapes."""
    text = _CONTROLS.sub(r"\1 ", text)
    return text.translate({ord(c): f"[U+{ord(c):04X}]" for c in lacking})
