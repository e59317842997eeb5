"""Writes evidence.zip: a journal and what was reported of it, under the lab's signature."""

from collections.abc import Mapping
from hashlib import sha256
from io import BufferedWriter, BytesIO
from itertools import islice
from typing import Any, Literal
from zipfile import ZIP_DEFLATED, ZipFile

from msgspec import Raw, Struct, json

from biorig.report.data.findings import Findings
from biorig.report.evidence import signing
from biorig.store.journal.journal import Journal

NAME = "evidence.zip"
MANIFEST, SIGNATURE, SIGNER = "manifest.json", "manifest.sig", "signer.pem"
JOURNAL, PROFILE, FINDINGS = "journal.jsonl", "profile.json", "findings.json"
MEMBERS = (MANIFEST, SIGNATURE, SIGNER, JOURNAL, PROFILE, FINDINGS)
MAX_MARKS = 2_000


class Manifest(Struct, forbid_unknown_fields=True, omit_defaults=True):
    format: Literal["biorig evidence 1", "biorig evidence 2"]
    evaluation: str
    report: str
    authorised: bool  # then the last event is the evaluator's `issued`
    version: str
    report_files: dict[str, str]  # the SHA-256 of each
    members: dict[str, str]
    # Hashes along the journal, by seq, to its last event. They show where a chain that was
    # altered and then hashed anew leaves the signed one.
    marks: dict[int, str]
    rules: int = 1  # those of its findings; format 1 has no others


class Line(Struct, forbid_unknown_fields=True):
    seq: int
    hash: str
    body: Raw  # the stored bytes, which are what was hashed


class _Reported(Struct):
    """What a bundle takes from report.json, which an earlier version may have written."""

    class Authorisation(Struct):
        by: str

    id: str
    version: str
    authorisation: Authorisation | None
    status: Findings
    profile: dict[str, Any]


def digests(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: sha256(data).hexdigest() for name, data in files.items()}


def bundle(journal: Journal, up_to: int, report: bytes, report_files: dict[str, str]) -> bytes:
    """Returns the zip file. `report` is report.json; the journal must be checked to `up_to`."""
    reported, key = json.decode(report, type=_Reported), signing.lab_key(journal.store)
    members = {PROFILE: pretty(reported.profile), FINDINGS: pretty(reported.status)}
    # The hashes are most of it, and no level of effort would shrink those.
    with ZipFile(packed := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        marks, step, encode = {}, -(-up_to // MAX_MARKS), json.Encoder().encode
        with BufferedWriter(archive.open(JOURNAL, "w", force_zip64=True), 1 << 20) as lines:
            for seq, body, hash_ in islice(journal.rows(), up_to):
                lines.write(encode(Line(seq, hash_.hex(), Raw(body))) + b"\n")
                if not seq % step or seq == up_to:
                    marks[seq] = hash_.hex()
        is_issued = reported.authorisation is not None
        # An issue keeps the bundle that it had, whichever version hands it out.
        rules = reported.status.rules or 1
        manifest = pretty(
            Manifest(
                "biorig evidence 1" if rules == 1 else "biorig evidence 2",
                journal.id,
                reported.id,
                is_issued,
                reported.version,
                report_files,
                digests(members),
                marks,
                rules,
            )
        )
        signed = {SIGNATURE: key.sign(manifest), SIGNER: signing.as_pem(key.public_key())}
        for name, data in {**members, MANIFEST: manifest, **signed}.items():
            with archive.open(name, "w") as member:  # with no date, so that each copy is the same
                member.write(data)
    return packed.getvalue()


def pretty(document: object) -> bytes:
    return json.format(json.encode(document), indent=1) + b"\n"
