"""The fonts of the PDF. Never the system's, so that a report looks alike wherever it is made."""

import unicodedata
from importlib import metadata
from pathlib import Path

import typst

from harness.errors import BadInput

_SERIF, _SANS = "Libertinus Serif", "DejaVu Sans"  # typst brings the first, matplotlib the second
_HARMLESS = "\n\t\N{ZWJ}\N{ZWNJ}\N{SOFT HYPHEN}"
_SURELY_THERE = {*map(chr, [*range(0x20, 0x7F), *range(0xA0, 0x180)]), *"≤…“”\N{MINUS SIGN}"}


class Fonts:
    def __init__(self, folder: Path | None) -> None:
        """`folder` has the lab's own, for further scripts."""
        bundled = metadata.distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")
        own = typst.Fonts(False, False, [folder]).families() if folder else []
        if folder and not own:
            raise BadInput(f"{folder}: it holds no font; give a folder of .ttf or .otf files")
        self.families = [_SERIF, _SANS, *own]
        self.loaded = typst.Fonts(False, True, [str(bundled), *([str(folder)] if folder else [])])

    def lacking(self, characters: set[str]) -> set[str]:
        """Also those that would be unseen, or would turn the text around them about."""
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
