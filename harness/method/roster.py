"""The crew as it stands: who is in it, who may be presented, and who has begun."""

from collections import defaultdict
from collections.abc import Iterable

from harness.method.events import Member
from harness.method.words import Consent


class Roster:
    def __init__(self, crew: Iterable[Member]) -> None:
        self.members: dict[str, Member] = {}
        self.person: dict[str, str] = {}  # of each SUBJECT
        self.subjects: dict[str, list[str]] = defaultdict(list)  # of each person
        self.rank: dict[str, int] = {}  # of each person, in crew order
        self.consent: dict[str, Consent] = {}  # of each person
        self.erased: set[str] = set()
        # People who were ever asked to present. Only the others can be swapped blindly.
        self.begun: set[str] = set()
        self.add(crew)

    def add(self, crew: Iterable[Member]) -> None:
        for member in crew:
            self.members[member.subject] = member
            self.person[member.subject] = member.person
            self.subjects[member.person].append(member.subject)
            self.rank.setdefault(member.person, len(self.rank))
            self.consent.setdefault(member.person, member.consent)

    def consents(self, subject: str) -> bool:
        return self.consent[self.person[subject]] is Consent.GIVEN

    def has_left(self, subject: str) -> bool:
        return self.consent[self.person[subject]] is Consent.WITHDRAWN

    def has_begun(self, subject: str) -> bool:
        return self.person[subject] in self.begun
