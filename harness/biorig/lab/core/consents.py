"""Consent that is dated in the future. The vault keeps the day, since a server keeps no table."""

from collections.abc import Mapping

from biorig.files.formats import dates
from biorig.method.events import Actor, Consented, Reason
from biorig.method.state.crew import Roster
from biorig.method.vocabulary import Cause, Consent
from biorig.runner.recorder import now
from biorig.store.vault.particulars import Particulars


def consent_today(person: str, roster: Roster, who: Mapping[str, Particulars]) -> Consent:
    """Returns the recorded consent, or the one whose day has come since."""
    if (recorded := roster.consent[person]) is not Consent.MISSING:
        return recorded
    days = (who[s].consent_from if s in who else None for s in roster.subjects[person])
    return Consent.GIVEN if all(day and day <= dates.today() for day in days) else recorded


def come_due(roster: Roster, who: Mapping[str, Particulars], by: Actor) -> list[Consented]:
    """Returns the events that record the consents whose day has come."""
    return [
        Consented(now(), by, Reason(Cause.TABLE), person, Consent.GIVEN)
        for person, recorded in roster.consent.items()
        if consent_today(person, roster, who) is not recorded
    ]
