"""Text that is fit for a terminal."""

_JOINERS = "\N{ZWJ}\N{ZWNJ}"  # they are part of a word's spelling


def plain(line: str) -> str:
    """A device's own words, or names from a file, must not steer the terminal."""
    spaced = (" " if c.isspace() else c for c in line)
    return "".join(c for c in spaced if c.isprintable() or c in _JOINERS)
