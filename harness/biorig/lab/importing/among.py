"""Finds the species that each interleaved bona fide row of a lab's table stands among."""

from biorig.files.attempts.rows import AttemptRow
from biorig.method.profile.profile import Profile
from biorig.method.vocabulary import Role


def mark_among(rows: list[AttemptRow], profile: Profile) -> None:
    """Gives each the block of its SUBJECT's next attack or, after their last, of that one."""
    interleaves = {test.id: test.interleave.test for test in profile.attacks if test.interleave}
    if not interleaves:
        return
    trials = [row for row in rows if row.spot.role is Role.TRIAL]
    for in_order in (reversed(trials), trials):
        nearest: dict[tuple[str, str], tuple[str, str]] = {}
        for row in in_order:
            spot, subject = row.spot, row.subject.casefold()
            if bona_fide := interleaves.get(spot.test):
                nearest[bona_fide, subject] = spot.test, spot.setting
            else:
                row.among = row.among or nearest.get((spot.test, subject))
