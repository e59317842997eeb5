"""The job: for whom an evaluation is done, under which order, and what the supplier declared."""

import unicodedata
from dataclasses import dataclass, field

from biorig.method.vocabulary import Metric

JOB = "job"  # its table's name

# Without dots, slashes and spaces.
_FORMS = """
    ab ag aps as asa bhd bv co company corp corporation gmbh inc incorporated kft kg kk lda limited
    llc llp lp ltd ltda mbh nv oy oyj plc pte pty pvt sa sarl sas sau sdn se sl slu spa spzoo
    srl sro
"""
_LEGAL_FORMS = frozenset(_FORMS.split())
_MAX_PARTS = 5  # of a legal form, such as S.A.R.L.
_ACCENTS = dict.fromkeys(range(0x300, 0x370))  # the marks of other scripts tell words apart
_PLAIN = _ACCENTS | str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i"})


@dataclass(frozen=True)
class Section:
    """A section of a report, in the lab's own words."""

    title: str
    text: str


@dataclass(frozen=True)
class Job:
    """What was not stated is empty. No verdict rests on any of it."""

    customer: str = ""
    address: str = ""  # the customer's
    order: str = ""  # such as its number
    received: str = ""  # when the TOE came, and in what state
    place: str = ""  # where the TESTs were run
    experience: str = ""  # the ATTACKERs', and what they knew of the TOE
    declared: dict[Metric, float] = field(default_factory=dict)  # by the supplier
    section: tuple[Section, ...] = ()


def is_same_customer(one: str, other: str) -> bool:
    """Tells whether two names differ only in case, accents, spacing, punctuation or legal form."""
    ours, theirs = _words(one), _words(other)
    if not (ours and theirs):
        return one == other
    return "".join(ours) == "".join(theirs) or not _bare(ours).isdisjoint(_bare(theirs))


def _words(name: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", name).casefold().translate(_PLAIN)
    spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain)
    return [word for word in spaced.split() if word != "and"]  # which others write as &


def _bare(words: list[str]) -> set[str]:
    """Returns a name's letters and digits without each legal form at its end, if it has one."""
    ends = {len(words)}
    for at in range(len(words) - 1, 0, -1):
        later = ends.intersection(range(at + 1, at + 1 + _MAX_PARTS))
        if any("".join(words[at:end]) in _LEGAL_FORMS for end in later):
            ends.add(at)
    return {"".join(words[:end]) for end in ends - {len(words)} or ends}
