"""Reading an evaluation's notes."""

from harness.store import notes
from harness.store.journal import Journal


def notes_of(journal: Journal) -> dict[int, str]:
    """Returns each note as it was typed, by its event's seq. Those struck out are not there."""
    return {seq: note.text for seq, note in notes.read(journal).items() if note.text}
