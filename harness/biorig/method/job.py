"""The job: for whom an evaluation is done, under which order, and what the supplier declared."""

from msgspec import Struct, field

from biorig.method.vocabulary import Metric


class Section(Struct, frozen=True):
    """A section of a report, in the lab's own words."""

    title: str
    text: str


class Job(Struct, frozen=True):
    """What was not stated is empty. No verdict rests on any of it."""

    customer: str = ""
    address: str = ""  # the customer's
    order: str = ""  # such as its number
    received: str = ""  # when the TOE came, and in what state
    place: str = ""  # where the TESTs were run
    experience: str = ""  # the ATTACKERs', and what they knew of the TOE
    declared: dict[Metric, float] = field(default_factory=dict)  # by the supplier
    section: tuple[Section, ...] = ()
