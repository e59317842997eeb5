"""Checks a file that was uploaded as evidence, and says what this lab knows of it."""

from asyncio import timeout, to_thread
from collections.abc import AsyncIterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from biorig.errors import BadInput, CannotWork
from biorig.files.formats.text import MIB
from biorig.lab.reports import issue, provenance, verify
from biorig.lab.reports.verify import Audit
from biorig.report.evidence import archive, bundle
from biorig.server.server import Server
from biorig.store.db.chain import Head

MAX_UPLOAD_BYTES = 256 * MIB  # a million ATTEMPTs make about 160 MB
MAX_UPLOAD_S = 600

_NOT_ISSUED = (
    "this lab has issued no such file, so it is a draft, another lab's, altered, or no report"
)


async def check(server: Server, content: AsyncIterable[bytes], fingerprint: str | None) -> Audit:
    """Checks a bundle, a zip with a report and its bundle, or one file of an issued report."""
    signer = verify.as_fingerprint(fingerprint) if fingerprint and fingerprint.strip() else None
    with TemporaryDirectory() as folder:  # for its owner only
        await _receive(content, file := Path(folder, bundle.NAME))
        if is_alone := not archive.is_zip(file):
            if not (found := await to_thread(provenance.issue_with, server.store, file)):
                return Audit.of_problem(file.name, archive.NoEvidence(_NOT_ISSUED))
            await _lay_beside_its_bundle(server, file, *found)
        audit = await server.workers.run(_verify, file, signer)
    if not (audit.signer and audit.verdict and audit.last_event and audit.last_hash):
        return replace(audit, id=file.name)
    last, is_draft = Head(audit.last_event, bytes.fromhex(audit.last_hash)), not audit.authorised_by
    signed = provenance.Signed(audit.id, last, audit.signer, is_draft, audit.verdict)
    known = await to_thread(provenance.provenance, server.evaluations, signed, bool(signer))
    return replace(audit, provenance=known, came_alone=is_alone)


async def _receive(content: AsyncIterable[bytes], file: Path) -> None:
    try:
        with file.open("wb") as written:
            async with timeout(MAX_UPLOAD_S):
                async for chunk in content:
                    if written.tell() + len(chunk) > MAX_UPLOAD_BYTES:
                        limit = f"{MAX_UPLOAD_BYTES // MIB:,} MiB"
                        raise BadInput(f"is above the limit of {limit}", field="bundle")
                    await to_thread(written.write, chunk)
    except TimeoutError:
        raise BadInput(f"did not arrive within {MAX_UPLOAD_S} s", field="bundle") from None
    except OSError as error:
        raise CannotWork(f"the server cannot take the file: {error.strerror}") from error


async def _lay_beside_its_bundle(
    server: Server, file: Path, id_: str, number: int, name: str
) -> None:
    files = await server.workers.run_on(issue.issued, await server.find(id_), number)
    await to_thread(file.rename, file.with_name(name))
    await to_thread(file.write_bytes, files[bundle.NAME])


def _verify(file: Path, signer: str | None) -> Audit:
    try:
        return verify.verify_bundle(file, signer)
    except (BadInput, CannotWork) as error:  # it is beyond the limits, or of later rules
        raise BadInput(*error.args, field="bundle") from None
