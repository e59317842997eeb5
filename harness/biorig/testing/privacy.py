"""Checks what would be written in the clear."""

from biorig.testing.check import Check
from biorig.testing.sitting import Sitting, require


@Check
async def no_crew_id_is_journalled(sitting: Sitting) -> None:
    await sitting.open()
    sitting.journalled += (await sitting.enrol(0)).announced
    await sitting.verify(0, 0)
    await sitting.verify(1, 0)
    missed = sitting.request(0, 0)
    missed.nobody_comes = True
    await sitting.whatever_comes(missed)
    await sitting.remove(sitting.references[0])
    for text in sitting.journalled:
        require(
            not any(id_.casefold() in text.casefold() for id_ in sitting.rig.crew),
            f"a crew id may be a name, yet this would be journalled: {text!r}; "
            "use `request.pseudonym`",
        )
