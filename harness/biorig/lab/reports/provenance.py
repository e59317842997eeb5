"""What this lab knows of evidence that is brought to it, beyond what a bundle can prove."""

from dataclasses import dataclass, field, replace
from hashlib import file_digest
from pathlib import Path
from typing import Literal

from biorig.lab.core.status import current
from biorig.lab.core.stored import Evaluations, StoredEvaluation
from biorig.method.events import Issued
from biorig.method.vocabulary import Verdict
from biorig.report.evidence import signing
from biorig.report.evidence.issued import issues_in
from biorig.store.db.chain import Head
from biorig.store.journal.journal import Journal
from biorig.store.store import Store

Key = Literal["this_lab", "replaced", "other"]


@dataclass(frozen=True)
class Provenance:
    """How a bundle stands to this lab's key and journal."""

    key: Key  # "replaced" is one that this lab signed with before
    key_was_given: bool  # then the signer has the fingerprint that the caller gave
    journal: Literal["same", "differs", "shorter", "absent"]  # here, against the bundle's
    # Where the journal is the same
    issue: int | None = None  # its number; None for a draft
    replaced_by: int | None = None  # the number of the next issue after it
    last_issue: int | None = None
    later_events: int = 0
    verdict_now: Verdict | None = None
    cautions: list[str] = field(default_factory=list)  # why not to rely on it as it stands


@dataclass(frozen=True)
class Signed:
    """What a bundle that is intact says of itself."""

    evaluation: str
    last: Head  # of its last event, which in an issue is the authorisation
    signer: str
    is_draft: bool
    verdict: Verdict


def provenance(evaluations: Evaluations, signed: Signed, key_was_given: bool) -> Provenance:
    found = Provenance(_whose(evaluations.store, signed.signer), key_was_given, "absent")
    if stored := evaluations.get(signed.evaluation):
        found = _against_journal(found, stored, signed)
    return replace(found, cautions=[text for text, is_so in _cautions(found, signed) if is_so])


def issue_with(store: Store, file: Path) -> tuple[str, int, str] | None:
    """Returns the evaluation, the issue's number and the file's own name, if this lab issued it."""
    with file.open("rb") as opened:
        wanted = file_digest(opened, "sha256").hexdigest()
    for journal in Journal.all_in(store):
        for number, (_, event) in enumerate(issues_in(journal), 1):
            for name, digest in event.files.items():
                if digest == wanted:
                    return journal.id, number, name
    return None


def _whose(store: Store, signer: str) -> Key:
    if signer == signing.fingerprint(signing.lab_key(store).public_key()):
        return "this_lab"
    return "replaced" if signer in signing.replaced_keys(store) else "other"


def _against_journal(found: Provenance, stored: StoredEvaluation, signed: Signed) -> Provenance:
    last = signed.last.seq
    with stored.folded() as fold:  # which has checked the chain, so one hash vouches for it all
        end, amendments = fold.evaluation.seq, fold.evaluation.acts.amendments
        issues = [seq for seq, event in amendments if isinstance(event, Issued)]
        hash_ = next((hash_ for _, _, hash_ in fold.journal.rows(last - 1)), None)
    if hash_ != signed.last.hash:
        return replace(found, journal="shorter" if end < last else "differs")
    before = sum(seq <= last for seq in issues)
    return replace(
        found,
        journal="same",
        issue=None if signed.is_draft else before,
        replaced_by=before + 1 if before < len(issues) else None,
        last_issue=len(issues) or None,
        later_events=end - last,
        verdict_now=current(stored).verdict,
    )


def _cautions(found: Provenance, signed: Signed) -> list[tuple[str, bool]]:
    whose = "It is the key that you gave." if found.key_was_given else "Anyone can sign a bundle."
    latest = f" The latest is issue {found.last_issue}." * (found.last_issue != found.replaced_by)
    return [
        (f"Not this lab's key. {whose}", found.key == "other"),
        (
            "Signed with a key that this lab has since replaced. Get a new copy from the lab.",
            found.key == "replaced",
        ),
        ("This lab's journal of that evaluation has other events.", found.journal == "differs"),
        (
            "This lab's journal of that evaluation has fewer events than the bundle.",
            found.journal == "shorter",
        ),
        (
            "That evaluation is not on this server, so a later issue would not be known here.",
            found.journal == "absent",
        ),
        ("This is a draft, which nobody has authorised.", signed.is_draft),
        (f"It was replaced by issue {found.replaced_by}.{latest}", bool(found.replaced_by)),
        (
            f"The verdict has changed since, and is now {found.verdict_now}.",
            found.verdict_now not in (None, signed.verdict),
        ),
    ]
