"""What people call an open point. Its id is for programs, and for `biorig rule`."""

import re
from typing import NamedTuple

from biorig.method.status import OpenPoint


class _Name(NamedTuple):
    title: str
    about: str  # with a place for each group of `id_end`
    id_end: str = "(.*)"  # what follows the kind in an id


_NAMES = {
    "extended_fail": _Name("An extended TEST is FAIL", "the FAIL of extended TEST {}"),
    "failure_to_enrol": _Name("A failure to enrol", "the failure to enrol of {}"),
    "top_up": _Name("A top-up", "the top-up of event {}"),
    "only_errors": _Name(
        "Attacks that gave only ERRORs",
        "the attacks that gave only ERRORs in TEST {}, SETTING {}",
        r"(.+?):(.+?)(?::\d+)?",
    ),
    "non_responses": _Name("Mostly no response", "the non-responses of TEST {}"),
    "not_interleaved": _Name("Attacks that were not interleaved", "the order of TEST {}"),
    "void_attack": _Name("A VOID attack", "the VOID attack of event {}"),
    "unasked_accept": _Name("An accept between attacks", "the unasked accept of event {}"),
    "unasked_false_accept": _Name(
        "An accept between non-mated TRIALs", "the unasked accept of event {}"
    ),
    "success_set_aside": _Name("A success that was set aside", "the success of event {}"),
    "doubtful_trials": _Name("Doubtful TRIALs", "the doubtful TRIALs of TEST {}", r"(.+):\w+"),
    "rated_beyond": _Name(
        "A successful attack was rated again", "the new rating of TEST {}", r"(.+):\d+"
    ),
    "restored": _Name("Work after a restoring", "the restoring of event {}"),
    "threshold": _Name(
        "A threshold that rejects too much", "the threshold of TEST {}", r"(.+):\d+"
    ),
    "no_controls": _Name("Attacks without controls", "the missing controls of TEST {}"),
    "no_times": _Name("Hours after enrolment not shown", "the missing times of TEST {}"),
    "carried": _Name("Doubts from before the import", "the earlier doubts about TEST {}"),
    "questioned_rows": _Name("Rows that may hide a result", "the questioned rows of TEST {}"),
}
KINDS = tuple(_NAMES)


def title(point: OpenPoint) -> str:
    return title_of(point.kind)


def title_of(kind: str) -> str:
    return _NAMES[kind].title


def point_in_words(id_: str) -> str:
    """Names a point in a sentence. It needs only the id, since a ruling can outlast its point."""
    kind, _, rest = id_.partition(":")
    if (name := _NAMES.get(kind)) and (parts := re.fullmatch(name.id_end, rest, re.DOTALL)):
        return f"the point on {name.about.format(*parts.groups())}"
    return f"the point {id_}"  # the fold takes any id
