"""Keeps the server's own paths out of what it tells its users. Its log has them whole."""

import logging
import re
from collections.abc import Iterable
from pathlib import Path

# The folders of an absolute path, on either kind of system. A URL's are left alone.
_FOLDERS = re.compile(r"""(?<![\w:/.\\-])(?:[A-Za-z]:)?(?:[/\\][^\s/\\:'"]+)+[/\\](?=[^\s/\\])""")


class PathHider:
    """Cuts paths in a message down to the names of their files."""

    def __init__(self, own: Iterable[Path]) -> None:
        # These are known whole, so they may have spaces in them.
        folders = {str(each.absolute()) for each in own if each.absolute().name}
        alternatives = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
        self._own = re.compile(rf"(?<![\w/])(?:{alternatives})(?:([/\\])|(?![\w-]))")

    def own(self, text: str) -> str:
        """Returns the text without the server's folders. Paths to the lab's other files stay."""
        return self._own.sub(lambda found: "" if found[1] else "the server's folder", text)

    def all(self, text: str) -> str:
        return _FOLDERS.sub("", self.own(text))

    def logging_the_whole(self, text: str) -> str:
        """Returns what `all` does, and logs the text if it had a path."""
        if (hidden := self.all(text)) != text:
            logging.getLogger("biorig").warning("%s", text)
        return hidden
