"""Puts a manifest's files together into presentations, each with one file of every modality."""

from collections import Counter
from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError

from biorig.errors import BadInput
from biorig.files.corpus import CorpusImage, CorpusTable
from biorig.files.corpus_folder import printable, some_of
from biorig.files.formats.toml import cause_of
from biorig.method.profile.fusion import MAX_MODALITIES, Modality
from biorig.method.vocabulary import counted


def refuse_several_modalities(table: CorpusTable, listed: Sequence[CorpusImage]) -> None:
    """Raises BadInput unless a matcher that fuses nothing can take all of these files."""
    if len(found := _found(listed)) > 1:
        raise BadInput(
            f"{table.manifest}: it has several modalities ({some_of(found)}), "
            "and the matcher takes one; "
            'give a matcher that fuses them, such as kind = "fused", or list one modality'
        )


def modalities_of(
    table: CorpusTable, listed: Sequence[CorpusImage], wanted: tuple[str, ...]
) -> tuple[str, ...]:
    """Returns the modalities that the TOE wants or, if it names none, the corpus's by name."""
    if not 2 <= len(found := _found(listed)) <= MAX_MODALITIES:
        has = f"has {some_of(found)}" if found else "names no modality"
        raise BadInput(
            f"{table.manifest or table.images}: the matcher fuses several modalities, "
            f"and the corpus {has}; give a manifest with 2 to {MAX_MODALITIES} "
            "in a column named modality"
        )
    for each in (each for each in listed if not each.modality):
        raise BadInput(f"{table.manifest}: {printable(each.name)} has no modality; fill it in")
    if wanted and found != sorted(name.lower() for name in wanted):
        raise BadInput(
            f"{table.manifest}: the matcher fuses {', '.join(wanted)}, and the corpus has "
            f"{some_of(found)}; give the same names in both"
        )
    try:
        return wanted or TypeAdapter(tuple[Modality, ...]).validate_python(found)
    except ValidationError as error:
        raise BadInput(f"{table.manifest}: modality: {cause_of(error.errors()[0])}") from None


def presentations_of(
    table: CorpusTable, listed: Sequence[CorpusImage], modalities: Sequence[str]
) -> list[list[CorpusImage]]:
    """Returns each presentation's files, in the order of the modalities.

    An incomplete one is refused: to keep it would charge the lab's gap to the TOE.
    """
    named = {each.subject for each in listed if each.presentation}
    given: Counter[tuple[str, str]] = Counter()
    found: dict[tuple[str, str], dict[str, CorpusImage]] = {}
    for each in listed:
        if each.subject in named and not each.presentation:
            raise BadInput(
                f"{table.manifest}: {printable(each.name)} has no sample, "
                "and other files of its SUBJECT have; fill it in"
            )
        modality = each.modality.lower()
        given[each.subject, modality] += 1
        sample = each.presentation or str(given[each.subject, modality])
        first = found.setdefault((each.subject, sample), {}).setdefault(modality, each)
        if first is not each:
            raise BadInput(
                f"{table.manifest}: {printable(first.name)} and {printable(each.name)} are both "
                f"the {modality} of sample {sample!r} of {each.subject!r}; "
                "give each its own sample, or its own modality"
            )
    order = [name.lower() for name in modalities]
    gaps = [
        f"{min(files.values()).name} has no {' or '.join(m for m in order if m not in files)}"
        for files in found.values()
        if len(files) < len(order)
    ]
    if gaps:
        raise BadInput(
            f"{table.manifest}: a modality is missing in {counted(len(gaps), 'presentation')} of "
            f"{len(found):,} ({some_of(gaps)}). That is no failure of the TOE: add the files, "
            "or remove those rows. A column named sample says which files belong together"
        )
    return [[files[name] for name in order] for files in found.values()]


def _found(listed: Sequence[CorpusImage]) -> list[str]:
    return sorted({each.modality.lower() for each in listed} - {""})
