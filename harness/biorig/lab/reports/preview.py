"""Pictures as a report would print them, to be looked at before it is signed."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from biorig.errors import BadInput
from biorig.lab.core.output import write_whole
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read.attachments import write_out
from biorig.lab.reports.excerpt import Excerpt
from biorig.lab.reports.pictures import chosen
from biorig.plugin import Sample


def preview(stored: StoredEvaluation, excerpt: Excerpt) -> Sample:
    """Returns one picture. Nothing is written."""
    with stored.loaded() as loaded:
        first, *others = chosen(loaded, [excerpt])
    if others:
        raise BadInput("give sample or witness, since that ATTEMPT has both", field="kind")
    return first.image


def shows_nobody(stored: StoredEvaluation, seq: int) -> bool:
    """Whether that is one of the lab's pictures that every draft prints."""
    with stored.loaded() as loaded:
        added = loaded.evaluation.illustrations.pictures.get(seq)
        return added is not None and added.person is None


def write_previews(
    stored: StoredEvaluation, choices: Sequence[int | Excerpt], out: str | Path
) -> list[Path]:
    """Writes those pictures into a folder. An erasure deletes the files that show its person."""
    with stored.loaded() as loaded:
        found, files = chosen(loaded, choices), []
    for about, image in found:
        # With a digest, so that each try at a mask has a name of its own.
        name = f"{about.name.replace(' ', '-')}-{sha256(image.data).hexdigest()[:6]}{image.suffix}"
        files.append(file := Path(out, name))
        if about.person:
            write_out(stored.new_journal(), about.person, file, image.data)
        else:
            write_whole(file, image.data)
    return files
