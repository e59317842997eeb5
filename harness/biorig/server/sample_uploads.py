"""Takes the sample that tooling has announced with an outcome."""

from asyncio import to_thread
from collections.abc import AsyncIterable

from biorig.errors import BadInput, CannotWork, NotAllowed
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read.attachments import not_kept
from biorig.plugin.sample import MAX_SAMPLE_BYTES
from biorig.plugin.spool import Spool
from biorig.runner.large_sample import EMPTY, TOO_LARGE, NotKept
from biorig.server import prompts
from biorig.server.auth import Caller
from biorig.server.benches.awaited_sample import AwaitedSample
from biorig.server.server import Server
from biorig.store.vault import FOR_REVIEW


async def take(
    server: Server,
    stored: StoredEvaluation,
    caller: Caller,
    seq: int,
    content: AsyncIterable[bytes],
    size: int,
) -> None:
    """Returns once the sample is on disk. `size` is what the caller says, or 0.

    An upload that breaks off never reaches the sitting, and can be made again.
    """
    awaited = await _awaited(server, stored, caller, seq)
    try:
        with Spool() as file:
            fits = size <= MAX_SAMPLE_BYTES and await _receive(content, file, awaited)
            awaited = await _awaited(server, stored, caller, seq)
            await awaited.deliver(file if fits else NotKept(TOO_LARGE))
    except OSError as error:
        raise CannotWork(
            f"the server's temporary folder cannot take the file ({error.strerror}); make room "
            "there, and send it again"
        ) from error
    if why := await _why_not_kept(stored, seq):
        refusal = BadInput if why in (EMPTY, TOO_LARGE) else CannotWork
        raise refusal(f"ATTEMPT {seq} stands, but its sample was not kept: {why}")


async def _awaited(
    server: Server, stored: StoredEvaluation, caller: Caller, seq: int
) -> AwaitedSample:
    sitting = server.benches.sittings.get(stored.id)
    if sitting and (awaited := sitting.awaited_for(seq)):
        prompts.refuse_others(sitting, caller)
        return awaited
    why = await _why_not_kept(stored, seq) or "send one once, after an answer with `wants_sample`"
    raise NotAllowed(f"no sample of event {seq} is awaited: {why}")


async def _receive(content: AsyncIterable[bytes], file: Spool, awaited: AwaitedSample) -> bool:
    """Fills the file, and returns whether all of it fitted."""
    async for chunk in content:
        if file.tell() + len(chunk) > MAX_SAMPLE_BYTES or not awaited.is_wanted:
            return False
        await to_thread(file.write, chunk)
    return True


async def _why_not_kept(stored: StoredEvaluation, seq: int) -> str | None:
    reasons = await to_thread(not_kept, stored, seq, ("sample", FOR_REVIEW))
    return next(iter(reasons.values()), None)
