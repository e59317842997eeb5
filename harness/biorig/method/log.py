"""What people did in an evaluation, in words. SUBJECTs appear as pseudonyms."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, assert_never

from biorig.method import events
from biorig.method.profile.revision import differences
from biorig.method.status import Source
from biorig.method.verdict.point_names import point_in_words
from biorig.method.vocabulary import Cause, counted

PROGRAM = "program"  # the role of an entry that no person is behind

_KEYS = {"declared": "declared rates", "received": "receipt", "section": "sections"}  # of a job


@dataclass(frozen=True)
class Entry:
    """One line of the log."""

    seq: int
    at: datetime
    kind: str  # the event's tag
    by: str
    role: str
    what: str
    reason: str  # what the journal says; the lab's own views put the note in its place
    is_amendment: bool
    cause: Cause | None = None  # None where it gives no reason, or one in words
    on_trust: bool = True  # no server checked the name or the role


def depicted(of: events.Depicted, species: str | None, artefact: str | None) -> str:
    """Returns what one of the lab's pictures is of, in words."""
    others = {"toe": "the TOE", "bench": "the bench", "artefact": f"ARTEFACT {artefact}"}
    return others.get(of, f"species {species}")


def _priced(artefacts: tuple[events.Artefact, ...]) -> str:
    return ", ".join(each.with_cost for each in artefacts)


def _work_in_words(work: events.WorkAmendment) -> str:
    if isinstance(work, events.WorkTakenBack):
        return f"took back the work that event {work.seq} logged"
    where = " > ".join(filter(None, [work.test, work.setting, work.subject]))
    successes = counted(work.successes, "success", "successes")
    tried = f", with {counted(work.presentations, 'presentation')} and {successes}"
    return f"logged {work.minutes:,g} min of work on {where}{tried * bool(work.presentations)}"


def _loss(kept: events.Kept) -> str | None:
    what = "witness picture" if kept.kind == "witness" else "sample"
    return kept.failure and f"could not keep the {what} of event {kept.attempt}: {kept.failure}"


class Log:
    """Turns events into entries. Give it every event, in order."""

    def __init__(self) -> None:
        self._seq = 0
        self._profile: dict[str, Any] = {}
        self._subject_of: dict[str, str] = {}  # a person is told by their first SUBJECT
        self._tester: events.Actor | None = None
        self._source: Source | None = None

    def entry(self, event: events.Event) -> Entry | None:
        """Returns the next event's entry, or None if the log leaves it out."""
        self._seq += 1
        if type(event) in (events.Intent, events.Attempt):  # nearly all are
            return None
        if isinstance(event, events.Created | events.Recruited):
            for member in event.crew:
                self._subject_of.setdefault(member.person, member.subject)
        if not (
            what := self._amendment(event)
            if isinstance(event, events.Amendment)
            else self._other(event)
        ):
            return None
        by, tag = getattr(event, "by", self._tester), str(event.__struct_config__.tag)
        if isinstance(event, events.Kept) or (
            isinstance(event, events.Started) and event.automatic
        ):
            by = None
        reason = getattr(event, "reason", "")
        return Entry(
            seq=self._seq,
            at=event.at,
            kind=tag,
            by=by.name if by else "biorig",
            role=by.role if by else PROGRAM,
            what=what,
            reason=events.words_of(reason),
            is_amendment=isinstance(event, events.Amendment),
            cause=reason.cause if isinstance(reason, events.Reason) else None,
            on_trust=bool(by and not by.checked),
        )

    def _other(self, event: events.Event) -> str | None:
        match event:
            case events.Created():
                self._profile = event.profile
                self._source, self._tester = event.source, event.by if event.source else None
                return "created the evaluation"
            case events.Imported() if self._source:
                return f"imported a table of {counted(self._source.rows, 'row')}"
            case events.Started(present=present):
                self._tester = event.by
                people = ", ".join(self._subject_of[person] for person in present or ())
                with_whom = "" if present is None else f" with {people or 'nobody'}"
                for_whom = f", for {event.by.name}" if event.automatic else ""
                return f"began a sitting{with_whom}{for_whom}"
            case events.Exploring(presentations=most):
                where = f"{event.test} > {event.setting} with {event.subject}"
                return f"began to explore {where}" + (f", {counted(most, 'time')}" if most else "")
            case events.Measured():
                values = ", ".join(f"{name} = {value}" for name, value in event.values.items())
                return f"measured for {event.subject} in {event.test} > {event.setting}: {values}"
            case events.ClockSet(seconds=seconds) if self._tester:
                way = "forward" if seconds > 0 else "back"
                return f"was testing when the clock jumped {way} by {abs(seconds):,.0f} s"
            case events.Paused():
                return "paused"
            case events.Aborted():
                return "aborted the evaluation"
            case events.PictureAdded() | events.PictureRemoved() | events.SpeciesDescribed():
                return self._illustrating(event)
        return _loss(event) if isinstance(event, events.Kept) else None

    def _illustrating(self, event: events.Illustrating) -> str:
        if isinstance(event, events.SpeciesDescribed):
            return f"described species {event.species}"
        if isinstance(event, events.PictureRemoved):
            return f"removed picture {event.seq}"
        what = depicted(event.of, event.species, event.artefact)
        whom = f", which shows {self._subject_of[event.person]}" if event.person else ""
        instead = f", in place of picture {event.replaces}" if event.replaces else ""
        return f"added picture {self._seq} of {what}{whom}{instead}"

    def _amendment(self, event: events.AnyAmendment) -> str:
        match event:
            case events.Withdrawn(attempt=attempt) if attempt.row:
                return f"took from row {attempt.row.number} that its ATTEMPT was withdrawn"
            case events.Withdrawn(attempt=attempt):
                p = attempt.place
                block = f"{p.test} > {p.setting} > {p.subject}"
                place = f"{block}, {p.role} {p.trial}, ATTEMPT {p.attempt}"
                return f"withdrew the {attempt.outcome} of event {event.seq} ({place})"
            case events.Skipped():
                where = " > ".join(filter(None, [event.test or "every TEST", event.setting]))
                return f"skipped the rest of {where} for {', '.join(event.subjects) or 'everybody'}"
            case events.ToppedUp():
                extra = "; ".join(f"{e.trials} for {e.subject} in {e.setting}" for e in event.extra)
                return f"topped up {event.test} with TRIALs: {extra}"
            case events.Ruled():
                return f"{'upheld' if event.upheld else 'accepted'} {point_in_words(event.point)}"
            case events.Reviewed(operator=who, ruling=ruling):
                what = "ruled" if who == event.by.name else f"recorded the ruling of {who}"
                return f"{what} on event {event.seq}: {ruling}"
            case events.WorkLogged() | events.WorkTakenBack():
                return _work_in_words(event)
            case events.Revised():
                was, self._profile = self._profile, event.profile
                return "; ".join(differences(was, event.profile, "profile"))
            case events.Reordered():
                overlap = ", with the phases overlapping" if event.overlap_phases else ""
                return f"set the order to {event.nesting}{overlap}"
        return self._of_the_record(event)

    def _of_the_record(self, event: events.RecordAmendment | events.CrewAmendment) -> str:
        match event:
            case events.Described():
                done = (
                    f"{verb} {', '.join(_KEYS.get(key, key.replace('_', ' ')) for key in keys)}"
                    for verb, keys in (("entered", event.added), ("changed", event.changed))
                    if keys
                )
                return f"{' and '.join(done) or 'entered nothing'} in the {event.table} details"
            case events.Struck(notes=seqs):
                which = "note of event" if len(seqs) == 1 else "notes of events"
                return f"struck out the {which} {', '.join(map(str, seqs))}"
            case events.Restored():
                return (
                    "restored the store from a backup; whatever was recorded after that is not here"
                )
            case events.Issued():
                instead = f", in place of {event.replaces}" if event.replaces else ""
                return f"authorised report {event.report}{instead}"
        return self._of_the_crew(event)

    def _of_the_crew(self, event: events.CrewAmendment) -> str:
        match event:
            case events.Recruited():
                return f"recruited {', '.join(member.subject for member in event.crew)}"
            case events.Corrected():
                return f"corrected the details of {', '.join(event.subjects)}"
            case events.Grouped(groups=groups):
                people = counted(len(set().union(*groups.values())), "person", "people")
                return f"recorded the groups of {people}, by {', '.join(groups)}"
            case events.Consented(person=person):
                return f"recorded the consent of {self._subject_of[person]} as {event.consent}"
            case events.Erased():
                return f"erased {self._subject_of[event.person]}"
            case events.Registered():
                done = {"registered": event.artefacts, "corrected": event.corrected}
                said = (f"{verb} ARTEFACTs: {_priced(each)}" for verb, each in done.items() if each)
                return "; ".join(said) or "registered ARTEFACTs: none yet"
        assert_never(event)
