"""What a report says of a mobile TOE (5.3): each item, from each source that gives it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MobileItem:
    phone: list[str]  # more than one if there were two phones, or it changed between sittings
    lab: str
    observed: list[str]  # in the journal
    differs: bool  # the lab's word is not the phone's

    @property
    def value(self) -> str:
        """The phone's word, or else the lab's, or else what was observed. Empty if none is."""
        return "; ".join(self.phone) or self.lab or " ".join(self.observed)


@dataclass(frozen=True)
class Mobile:
    items: dict[str, MobileItem]  # by the keys of `[mobile]`
    missing: list[str]  # the keys of those that no source gives
