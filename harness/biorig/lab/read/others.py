"""The TOE's other evaluations: whose each is, and which of them a report lists."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from msgspec import DecodeError, Struct, json

from biorig.lab.core.descriptions import job_in, job_of
from biorig.lab.core.status import others_of
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.job import JOB, Job, is_same_customer
from biorig.method.vocabulary import State, Verdict
from biorig.store.journal import annexes, blobs
from biorig.store.journal.journal import Journal
from biorig.store.journal.summaries import Brief


@dataclass(frozen=True)
class Other:
    """Another evaluation of the TOE, as the evaluator is shown it. It is never for a customer."""

    id: str
    state: State | None  # both are None where its journal cannot be read
    verdict: Verdict | None
    simulated: bool
    customer: str | None  # empty if it has none, and None if that cannot be read
    earlier_customers: list[str]  # that an amendment has replaced
    is_listed: bool  # by this evaluation's report

    def __str__(self) -> str:
        return f"{self.id!r} ({self.standing}; {self.whose})"

    @property
    def has_passed(self) -> bool:
        return self.state is State.FINISHED and self.verdict is Verdict.PASS

    @property
    def standing(self) -> str:
        """Its verdict and state, in words."""
        return f"{self.verdict}, {self.state}" if self.verdict else "cannot be read"

    @property
    def whose(self) -> str:
        """Its customer, in words."""
        now = "cannot be read" if self.customer is None else self.customer or "no customer"
        return now + "".join(f"; earlier {name}" for name in self.earlier_customers)


def others(stored: StoredEvaluation, lab_file: str | Path | None = None) -> list[Other]:
    """Returns every other evaluation of its TOE, as it stands to a report with that lab's file."""
    if not (briefs := others_of(stored)):
        return []
    with stored.journal() as journal:
        job, named = job_of(journal), ""
    if lab_file:
        from biorig.files.lab_file import read_lab_file  # with its schema, which a status spares

        named = read_lab_file(Path(lab_file)).customer
    return whose(stored, briefs, job, named)


def whose(
    stored: StoredEvaluation, briefs: Mapping[str, Brief | None], job: Job, named: str
) -> list[Other]:
    """Returns those evaluations with their customers, and whether this one's report lists each.

    `job` is this one's own. Only if it has none is it for the customer `named` by the lab's file.
    """
    store, keys, found = stored.store, stored.store.keys(), []
    ours = _first_line(named) if job == Job() else job.customer
    jobs = annexes.read(store, JOB, [keys[id_] for id_ in briefs])
    for id_, brief in briefs.items():
        names = [job_in(each).customer if each else None for each in jobs[keys[id_]].values()]
        *earlier, theirs = names or [""]
        if not job.customer and theirs == "":
            # Neither has a job to go by, so only a report to somebody else tells them apart.
            theirs = _issued_to(Journal(store, keys[id_], id_))
            is_listed = not theirs or is_same_customer(ours, theirs)
        else:
            is_listed = theirs is not None and is_same_customer(ours, theirs)
        replaced = [name for name in dict.fromkeys(earlier) if name and name != theirs]
        state, verdict = (brief.state, brief.verdict) if brief else (None, None)
        simulated = bool(brief and brief.simulated)
        found.append(Other(id_, state, verdict, simulated, theirs, replaced, is_listed))
    return found


class _Report(Struct):
    class Lab(Struct):
        customer: str

    lab: Lab


def _issued_to(journal: Journal) -> str:
    """Returns the customer that the lab's file gave its last issue, if there is one."""
    from biorig.report.evidence.bundle import JSON

    report = blobs.read_report(journal, max(blobs.report_names(journal), default=0), JSON)
    try:
        return _first_line(json.decode(report or b"", type=_Report).lab.customer)
    except DecodeError:
        return ""


def _first_line(customer: str) -> str:
    return customer.partition("\n")[0]  # a lab's file may go on with the address
