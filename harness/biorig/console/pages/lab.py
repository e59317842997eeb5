"""The lab at a glance: its benches and its evaluations."""

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from biorig.api.route import TheServer, Who
from biorig.api.routes.evaluations import list_evaluations
from biorig.console.rendering import is_found, paged, render
from biorig.console.routing import pages
from biorig.server import prompts
from biorig.server.auth import Right

router = pages(Right.SIGN_IN)


@router.get("/")
async def overview(
    request: Request, server: TheServer, caller: Who, find: str = "", page: int = 1
) -> Response:
    if not caller.may(Right.READ):
        return RedirectResponse("/review", 303)
    benches, listed = server.bench_states(), await list_evaluations(server)
    queued = {id_: bench.name for bench in benches for id_ in bench.queue}
    states = {each.id: "queued" if each.id in queued else each.state for each in listed}
    found = [e for e in listed if is_found(find, e.id, e.toe, e.profile, states[e.id])]
    return await render(
        request,
        "overview.html",
        benches=benches,
        sittings={b.name: prompts.view(server, b.holder, caller) for b in benches if b.holder},
        queued=queued,
        by_id={each.id: each for each in listed},
        evaluations=paged(found, page),
        find=find,
    )
