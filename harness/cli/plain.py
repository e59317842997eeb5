"""Text that is fit for a terminal."""


def plain(line: str) -> str:
    """A device's own words, or names from a file, must not steer the terminal."""
    return "".join(" " if c.isspace() else c for c in line if c.isprintable() or c.isspace())
