"""An evaluation's notes: reading them, whom they are about, and striking them out."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from msgspec import json

from biorig.lab.core.loaded import Loaded
from biorig.method import events
from biorig.method.authority import admit
from biorig.method.verdict.product import judge
from biorig.runner.recorder import Recorder, now
from biorig.store.idempotency import forgetting
from biorig.store.journal import notes
from biorig.store.journal.journal import Journal

_PSEUDONYM = re.compile(r"\b[psa]-[0-9a-f]{16}\b")
_POINT_OF_AN_EVENT = re.compile(r"(?:void_attack|unasked\w+|top_up|success_set_aside):(\d+)")


@dataclass(frozen=True)
class KeptNote:
    seq: int  # of its event
    at: datetime
    kind: str  # the event's tag
    text: str


def notes_of(journal: Journal, seqs: Collection[int] | None = None) -> dict[int, str]:
    """Returns each note as it was typed, by its event's seq. Those struck out are not there."""
    return {seq: note.text for seq, note in notes.read(journal, seqs).items() if note.text}


def listed(journal: Journal, texts: Mapping[int, str] | None = None) -> list[KeptNote]:
    """Returns the notes that people typed. That of an erasure is the program's own list.

    With `texts`, which are notes at hand by their seqs, it returns only those.
    """
    texts = notes_of(journal) if texts is None else texts
    return [
        KeptNote(seq, event.at, str(event.__struct_config__.tag), texts[seq])
        for seq, event in notes.events_at(journal, texts)
        if not isinstance(event, events.Erased)
    ]


class Mentions:
    """Finds the people whom events name by their pseudonyms. It never looks into a note."""

    def __init__(self, loaded: Loaded) -> None:
        self._journal = loaded.journal
        evaluation, person = loaded.evaluation, loaded.evaluation.roster.person
        made = {a.id: person[a.source] for a in evaluation.register.artefacts.values() if a.source}
        self._person = {**person, **made, **{each: each for each in person.values()}}
        ruled = judge(evaluation).ruled_points if evaluation.rulings else []
        self._subject_of_point = {each.point.id: each.point.subject for each in ruled}

    def of_event(self, event: events.Event) -> set[str]:
        """Returns those whom it names itself, or through the events that it is about."""
        found: list[str | None] = [*_PSEUDONYM.findall(json.encode(event).decode())]
        if isinstance(event, events.Ruled):
            found.append(self._subject_of_point.get(event.point))
        people = {self._person[name] for name in found if name and name in self._person}
        earlier = notes.events_at(self._journal, set(_is_about(event)))
        return people.union(*(self.of_event(each) for _, each in earlier))

    def of_notes(self) -> dict[int, set[str]]:
        """Returns whom each note is about, by seq. The events of one command share a note."""
        by_digest: dict[str | None, set[str]] = defaultdict(set)
        found = {}
        for seq, event in notes.events_at(self._journal, notes.held(self._journal)):
            found[seq] = by_digest[events.note_of(event)]
            found[seq] |= self.of_event(event)
        return found


def _is_about(event: events.Event) -> Iterator[int]:
    match event:
        case events.Ruled():
            yield from (doubt.seq for doubt in event.covers)
            if found := _POINT_OF_AN_EVENT.fullmatch(event.point):
                yield int(found[1])
        case events.Reviewed() | events.WorkTakenBack():
            yield event.seq
        case events.Struck():
            yield from event.notes


def about(loaded: Loaded, people: Collection[str]) -> list[int]:
    """Returns the seqs of the notes that go when these people are erased. It needs no key."""
    found = Mentions(loaded).of_notes() if people else {}
    return [seq for seq, named in found.items() if not named.isdisjoint(people)]


def with_copies(journal: Journal, seqs: Iterable[int]) -> list[int]:
    """Returns those seqs, and those of the other events that share their notes."""
    held = notes.events_at(journal, notes.held(journal))
    digests = {seq: events.note_of(event) for seq, event in held}
    chosen = {digests[seq] for seq in seqs}
    return [seq for seq, digest in digests.items() if digest in chosen]


def strike_out(
    recorder: Recorder, seqs: Collection[int], by: events.Actor, reason: events.Reason
) -> None:
    """Deletes those events' notes and their keys with the next commit, and records that."""
    if not seqs:
        return
    journal = recorder.journal
    recorder.note(events.Struck(now(), by, reason, tuple(sorted(seqs))), admit)
    journal.attach(*notes.striking(journal.key, notes.owners(journal, seqs)))
    journal.attach(forgetting(journal.key))  # the server's stored answers may quote them
    for seq in seqs:
        recorder.notebook.kept.pop(seq, None)
