"""The register of ARTEFACTs, with their costs and pictures."""

from asyncio import to_thread

from fastapi import Response

from biorig.console.rendering import is_found, paged
from biorig.console.routing import EVALUATION, Folded, pages
from biorig.lab.read.artefacts import artefacts
from biorig.lab.read.illustrations import album
from biorig.server.auth import Right

router = pages(Right.TEST, EVALUATION)


@router.get("/artefacts")
async def register(frame: Folded, find: str = "", page: int = 1) -> Response:
    kept, shown = await to_thread(artefacts, frame.stored), await to_thread(album, frame.stored)
    found = [a for a in kept if is_found(find, a.id, a.species, a.source or "", a.pseudonym)]
    return await frame.render(
        "artefacts.html",
        artefacts=paged(found, page),
        is_kept=bool(kept),
        pictures={picture.seq: picture for picture in shown.pictures},
        species=[each.name for each in shown.species],
        find=find,
    )
