"""The pictures that a report prints: the lab's own, and those that an evaluator chose."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from biorig.errors import BadInput, CommandHint, NotAllowed
from biorig.files.formats.image import printable
from biorig.lab.core.illustrations import image_at
from biorig.lab.core.loaded import Loaded
from biorig.lab.read.attachments import pictures_of
from biorig.lab.reports.excerpt import Excerpt
from biorig.method.events import Attempt
from biorig.method.verdict.trial_results import TrialResults
from biorig.plugin import Sample
from biorig.plugin.sample import SIGNATURES
from biorig.report.data.illustrations import Illustration, Illustrations, species_of
from biorig.report.data.model import Picture
from biorig.report.images import as_svg
from biorig.runner.kept_sample import KeptSample
from biorig.store.journal.illustrations import read_captions

MAX_PICTURES = 50  # ATTEMPTs


class Chosen(NamedTuple):
    about: Picture | Illustration
    image: Sample


@dataclass(frozen=True)
class Printed:
    """What a report says of its pictures, and each as SVG by its name."""

    pictures: list[Picture]
    illustrations: Illustrations
    images: dict[str, bytes]


def printed(loaded: Loaded, choices: Sequence[int | Excerpt] = ()) -> Printed:
    """Returns the lab's pictures that show no crew member, and those that were chosen."""
    kept, found = loaded.evaluation.illustrations.pictures, chosen(loaded, choices)
    taken = {each.about.seq: each for each in found}
    own = [
        taken.get(seq) or _of_the_lab(loaded, Excerpt(seq))
        for seq, each in kept.items()
        if seq in taken or not each.person
    ]
    left = [each for seq, each in kept.items() if each.person and seq not in taken]
    withheld = Counter(each.species for each in left if not each.artefact)
    illustrations = Illustrations(
        [each.about for each in own if isinstance(each.about, Illustration)],
        [replace(each, withheld=withheld[each.name]) for each in species_of(loaded.evaluation)],
        withheld[None],
        dict(Counter(each.artefact for each in left if each.artefact)),
    )
    return Printed(
        [each.about for each in found if isinstance(each.about, Picture)],
        illustrations,
        {about.name: as_svg(image.data, image.media_type) for about, image in (*own, *found)},
    )


def chosen(loaded: Loaded, choices: Sequence[int | Excerpt]) -> list[Chosen]:
    """Returns those pictures as a report prints them, or raises BadInput."""
    excerpts = [each if isinstance(each, Excerpt) else Excerpt(each) for each in choices]
    the_labs = loaded.evaluation.illustrations.pictures
    if len({each.seq for each in excerpts if each.seq not in the_labs}) > MAX_PICTURES:
        raise BadInput(f"a report takes those of {MAX_PICTURES} ATTEMPTs at most", field="pictures")
    found: dict[str, Chosen] = {}
    for excerpt in excerpts:
        is_the_labs = excerpt.seq in the_labs
        for each in [_of_the_lab(loaded, excerpt)] if is_the_labs else _of_attempt(loaded, excerpt):
            # Or a picture that was masked once might be printed whole.
            if found.setdefault(name := each.about.name, each) != each:
                raise BadInput(f"{name} is chosen twice, in two ways; keep one", field="pictures")
    return [*found.values()]


def _of_the_lab(loaded: Loaded, excerpt: Excerpt) -> Chosen:
    seq, framing, roster = excerpt.seq, excerpt.framing, loaded.evaluation.roster
    added = loaded.evaluation.illustrations.pictures[seq]
    if excerpt.kind:
        raise BadInput(f"picture {seq} is the lab's own; give it no kind", field="pictures")
    if added.person and not roster.consents(roster.subjects[added.person][0]):
        raise NotAllowed(f"the person in picture {seq} no longer consents", field="pictures")
    caption = read_captions(loaded.journal, {seq: added})[seq]
    framings = [*filter(None, [*added.framings, framing])]
    whose = added.person, added.artefact
    about = Illustration(seq, added.of, added.species, caption, framings, *whose)
    return Chosen(about, image_at(loaded, seq, framing))


def _of_attempt(loaded: Loaded, excerpt: Excerpt) -> Iterator[Chosen]:
    seq, framing = excerpt.seq, excerpt.framing
    if not isinstance(attempt := loaded.journal.event(seq), Attempt):
        hint = CommandHint("; `biorig attempts` and `biorig illustrations` list them")
        raise BadInput(f"no ATTEMPT has seq {seq}, and no picture", hint, field="pictures")
    found = pictures_of(loaded.journal, seq)
    if excerpt.kind and found:
        kinds = " or ".join(kept.kind for kept in found)
        if not (found := [each for each in found if each.kind == excerpt.kind]):
            raise BadInput(f"ATTEMPT {seq} has no {excerpt.kind!r}; give {kinds}", field="pictures")
    if framing and len(found) > 1:
        cure = "say whether to crop or mask the sample or the witness"
        raise BadInput(f"ATTEMPT {seq} has two pictures; {cure}", field="pictures")
    if not found:
        raise BadInput(f"none of ATTEMPT {seq} is kept; choose another", field="pictures")
    result = TrialResults(loaded.evaluation).of(seq, attempt).trial_result
    for kept in found:
        try:
            image = Sample(*printable(sample_to_print(loaded, attempt, kept).data, framing))
        except ValueError as error:
            what = f"the {kept.kind} of ATTEMPT {seq}"
            raise BadInput(f"{what} cannot be printed: {error}", field="pictures") from None
        place, outcome = attempt.place, attempt.outcome
        yield Chosen(Picture(seq, kept.kind, kept.person, place, outcome, result, framing), image)


def sample_to_print(loaded: Loaded, attempt: Attempt, kept: KeptSample) -> Sample:
    """Returns one of an ATTEMPT's pictures, or raises BadInput if no report may print it."""
    if not loaded.evaluation.roster.consents(attempt.place.subject):
        raise NotAllowed(f"the person of ATTEMPT {kept.name} no longer consents", field="pictures")
    if kept.media_type not in SIGNATURES or not (sample := kept.whole()).is_printable:
        raise BadInput(
            f"the {kept.kind} of ATTEMPT {kept.name} ({kept.media_type}) is no PNG "
            "or JPEG picture, so a report cannot print it; choose another",
            field="pictures",
        )
    return sample
