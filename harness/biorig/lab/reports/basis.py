"""What a report is made from, so that only the one that was read is signed.

That is the journal up to an event, and its basis: the TOE's other evaluations and the lab's file.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Self

from msgspec import json

from biorig.errors import CannotWork, Outdated
from biorig.files.lab_file import LabFile
from biorig.files.mobile import MOBILE
from biorig.lab.core.descriptions import job_in, latest
from biorig.lab.core.news import news_since
from biorig.lab.core.status import others_of
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read.others import Other, whose
from biorig.lab.read.rates import baseline_of
from biorig.lab.reports.letterhead import LabSource, Letterhead
from biorig.method.job import JOB, Job
from biorig.method.state.evaluation import EvaluationState
from biorig.store.journal.notes import Note
from biorig.store.journal.summaries import Brief

_DIGITS = 16


@dataclass(frozen=True)
class Sources:
    """All that a report takes from outside its own journal, read once."""

    letterhead: Letterhead
    own_job: Note | None  # its annex
    mobile: Note | None  # that of its `[mobile]` table
    every_other: list[Other]  # for the evaluator alone
    others: dict[str, Brief | None]  # those that the report lists
    baseline: str | None

    @classmethod
    def read(cls, stored: StoredEvaluation, lab_file: LabSource | None) -> Self:
        letterhead, briefs = Letterhead.read(lab_file), others_of(stored)
        with stored.journal() as journal:
            annex, mobile = latest(journal, JOB), latest(journal, MOBILE)
        named = letterhead.lab.customer if letterhead.lab else ""
        every_other = whose(stored, briefs, job_in(annex), named)
        listed = {each.id: briefs[each.id] for each in every_other if each.is_listed}
        return cls(letterhead, annex, mobile, every_other, listed, baseline_of(stored))

    @property
    def job(self) -> Job:
        """The evaluation's own, or else that of the lab's file, which has the default place."""
        job, lab = job_in(self.own_job), self.letterhead.lab
        if not lab:
            return job
        return replace(lab.job if job == Job() else job, place=job.place or lab.place)

    @property
    def lab(self) -> LabFile | None:
        """The lab's file, with nothing of any other job."""
        return self.letterhead.lab and self.letterhead.lab.with_job(self.job)

    @property
    def has_foreign_baseline(self) -> bool:
        """Whether an amendment has left the baseline with another customer."""
        return self.baseline is not None and self.baseline not in self.others

    def cautions(self) -> Iterator[str]:
        """Yields what whoever makes the report should know, and the report does not say."""
        lab = self.letterhead.lab
        if lab and lab.keys_of_a_job and job_in(self.own_job) != Job():
            unused = ", ".join(lab.keys_of_a_job)
            yield f"The evaluation has a job, so these keys of the lab's file go unused: {unused}."
        if self.has_foreign_baseline:
            yield (
                f"The baseline {self.baseline!r} does not have this evaluation's customer. "
                "The report leaves it out, but evidence.zip names it."
            )

    def require_tables_of(self, evaluation: EvaluationState) -> None:
        """Raises CannotWork unless the journal vouches for the tables that were read."""
        read = ("job", JOB, self.own_job), ("description of the device", MOBILE, self.mobile)
        for what, name, annex in read:
            if (annex and annex.digest) != evaluation.described.get(name):
                raise CannotWork(
                    f"the stored {what} is not the journal's; try again if it was just amended, "
                    "or else verify the journal"
                )

    @property
    def basis(self) -> str:
        """Two digests. Another evaluation's progress counts only if its rates are compared."""
        compared = self.others.get(self.baseline or "")
        standings = self.every_other, compared and compared.seq
        of_others = sha256(json.encode(standings)).hexdigest()
        return f"{of_others[:_DIGITS]}-{self.letterhead.digest[:_DIGITS]}"


def refuse_if_changed(
    stored: StoredEvaluation, seq: int, sources: Sources, seen: int | None, basis: str | None
) -> None:
    """Raises Outdated, with what changed, unless a report made now is the one that was read.

    `seq` is the journal's last event. Any event after `seen` counts, the reader's own too.
    """
    changes = []
    if seen is not None and seen > seq:
        changes.append(f"the journal has no event {seen}")
    if seen is not None and seen < seq:
        news = "; ".join(news_since(stored, seen)) or f"it now has {seq:,} events"
        changes.append(f"the journal has changed since you looked: {news}")
    if basis is not None:
        (others, _, lab), now = basis.partition("-"), sources.basis.split("-")
        if others != now[0]:
            changes.append("another evaluation of this TOE has begun or changed")
        if lab != now[1]:
            changes.append("the lab's details for reports have changed")
    if changes:
        raise Outdated("; and ".join(changes))
