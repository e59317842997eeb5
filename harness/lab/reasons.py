"""Who acts, and why. The journal cannot forget, so a reason must not carry a crew member's name."""

import getpass
import re
import unicodedata
from collections.abc import Mapping

from harness.errors import BadInput
from harness.method.events import Actor
from harness.method.schema import clean_name, suggestion
from harness.method.words import Staff
from harness.store.vault import Particulars

MAX_REASON_LENGTH = 2_000

_PERSONAL_COLUMN = re.compile("name|mail|phone|address")
_WORD = re.compile(r"\w+")


def actor(name: str | None, role: str) -> Actor:
    if role.lower() not in list(Staff):
        raise BadInput(f"--role: there is no role {role!r}; {suggestion(role, Staff)}")
    try:
        return Actor(
            named("--by", getpass.getuser() if name is None else name), Staff(role.lower())
        )
    except (KeyError, OSError):
        raise BadInput("this account has no login name; say who you are with --by") from None


def named(option: str, text: str) -> str:
    try:
        return clean_name(text)
    except ValueError as error:
        raise BadInput(f"{option}: {error}") from None


def for_the_journal(reason: str, who: Mapping[str, Particulars]) -> str:
    """With a pseudonym in place of each id and name that the crew table has."""
    reason = " ".join(unicodedata.normalize("NFC", reason).split())
    if not (0 < len(reason) <= MAX_REASON_LENGTH and reason.isprintable()):
        raise BadInput(f"--reason: say why, in 1 to {MAX_REASON_LENGTH:,} printable characters")
    names: dict[str, str] = {}
    for pseudonym, particulars in who.items():
        for name in _names(particulars):
            names.setdefault(name, pseudonym)
    names |= {each.id: pseudonym for pseudonym, each in who.items() if each.id in names}
    folded = reason.casefold()
    found = sorted((name for name in names if name.casefold() in folded), key=len, reverse=True)
    if not found:
        return reason
    # A short name is also a word in some language, so it counts only as the table spells it.
    is_short = re.compile(r"[^\W\d]{2}").fullmatch
    spellings = (f"((?{'-' if is_short(name) else ''}i:{re.escape(name)}))" for name in found)
    pattern = rf"(?<!\w)(?:{'|'.join(spellings)})(?!\w)"
    return re.sub(pattern, lambda match: names[found[(match.lastindex or 1) - 1]], reason)


def is_named(particulars: Particulars, name: str) -> bool:
    return name.casefold() in map(str.casefold, _names(particulars))


def _names(particulars: Particulars) -> list[str]:
    """A bare number or letter names nobody, and is far more often just a number or a word."""
    cells = {
        column: unicodedata.normalize("NFC", cell)
        for column, cell in particulars.details.items()
        if _PERSONAL_COLUMN.search(column)
    }
    names = [particulars.person, *(cell for column, cell in cells.items() if "name" in column)]
    parts = [part for name in names if " " in name for part in _WORD.findall(name)]
    ids = [id_ for id_ in (particulars.id, particulars.person, *parts) if not id_.isdigit()]
    return [name for name in (*cells.values(), *ids) if len(name) > 1]
