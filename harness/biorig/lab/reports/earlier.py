"""What an evaluation's earlier issues said, so that a new one cannot drop a FAIL unseen."""

from collections.abc import Iterator

from msgspec import DecodeError, Struct, json

from biorig.errors import UnsoundJournal
from biorig.lab.reports.basis import Sources
from biorig.method.job import is_same_customer
from biorig.method.vocabulary import Verdict
from biorig.report.data.model import EarlierIssue
from biorig.report.evidence.issued import issues_in, stored_json
from biorig.store.journal.journal import Journal


class _Report(Struct):
    class Status(Struct):
        verdict: Verdict

    class Other(Struct):
        id: str
        verdict: Verdict

    class Lab(Struct):
        customer: str

    status: Status
    others: list[Other]
    lab: Lab


def earlier_issues(journal: Journal, sources: Sources) -> Iterator[EarlierIssue]:
    """Yields each, the first one first."""
    for seq, event in issues_in(journal):
        try:
            said = json.decode(stored_json(journal, seq, event), type=_Report)
        except (UnsoundJournal, DecodeError):  # a new issue is the cure for that
            yield EarlierIssue(event.report, None, 0)
            continue
        # Of an issue that went to somebody else, even a count would tell of their work.
        listed = said.others if is_same_customer(said.lab.customer, sources.job.customer) else []
        gone = [o for o in listed if o.verdict is not Verdict.PASS and o.id not in sources.others]
        yield EarlierIssue(event.report, said.status.verdict, len(gone))
