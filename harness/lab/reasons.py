"""Who acts, and why. The journal cannot forget, so a reason must not carry a crew member's name."""

import getpass
import re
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
    reason = " ".join(reason.split())
    if not (0 < len(reason) <= MAX_REASON_LENGTH and reason.isprintable()):
        raise BadInput(f"--reason: say why, in 1 to {MAX_REASON_LENGTH:,} printable characters")
    folded = reason.casefold()
    names: dict[str, str] = {}
    for pseudonym, particulars in who.items():
        for name in _names(particulars):
            if name.casefold() in folded:
                names.setdefault(name.casefold(), pseudonym)
    names |= {
        p.id.casefold(): pseudonym for pseudonym, p in who.items() if p.id.casefold() in names
    }
    if not names:
        return reason
    either = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(
        rf"(?<!\w)({either})(?!\w)",
        lambda found: names.get(found[0].casefold(), found[0]),
        reason,
        flags=re.IGNORECASE,
    )


def _names(particulars: Particulars) -> list[str]:
    """A bare number or letter names nobody, and is far more often just a number or a word."""
    cells = {c: cell for c, cell in particulars.details.items() if _PERSONAL_COLUMN.search(c)}
    names = [particulars.person, *(cell for column, cell in cells.items() if "name" in column)]
    parts = [part for name in names if " " in name for part in _WORD.findall(name) if len(part) > 2]
    ids = [id_ for id_ in (particulars.id, particulars.person) if not id_.isdigit()]
    return [name for name in (*ids, *cells.values(), *parts) if len(name) > 1]
