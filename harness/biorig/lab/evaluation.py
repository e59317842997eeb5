"""`biorig.Evaluation`: the handle by which one evaluation is run, read, changed and reported.

Each method imports its use case when it is called, so that a command loads only what it needs.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal, TypeVar

from biorig.errors import BadInput

if TYPE_CHECKING:
    from biorig.lab.change.reviews import Case
    from biorig.lab.change.submit import Change
    from biorig.lab.core.counted_attempt import CountedAttempt
    from biorig.lab.core.kept_artefact import KeptArtefact
    from biorig.lab.core.notes import KeptNote
    from biorig.lab.core.reasons import Why
    from biorig.lab.core.stored import StoredEvaluation
    from biorig.lab.privacy.erasure import Erasure
    from biorig.lab.read.crew import Overview
    from biorig.lab.read.illustrations import Album
    from biorig.lab.read.others import Other
    from biorig.lab.reports.excerpt import Excerpt
    from biorig.lab.reports.issue import Issue
    from biorig.lab.reports.verify import Audit
    from biorig.lab.run.sitting import Listener
    from biorig.method.job import Job
    from biorig.method.log import Entry
    from biorig.method.status import Status
    from biorig.method.verdict.stints import Stint
    from biorig.plugin.trace import TraceLine
    from biorig.report.data.rate_summary import Rates
    from biorig.runner.control import Control, SittingOptions
    from biorig.stats.comparisons import Comparisons

T = TypeVar("T")


class Evaluation:
    """One evaluation of a `Lab`, from `lab[id]`, `lab[file]` or `lab.create(file)`.

    It always tells how the evaluation stands now, whoever has worked on it meanwhile.
    `run`, `abort` and `erase` reach the bench, and so need a handle that came from a file.
    """

    def __init__(self, stored: StoredEvaluation, file: Path | None = None) -> None:
        self._stored = stored
        self.id = stored.id
        self.file = file

    def __repr__(self) -> str:
        return f"<Evaluation {self.id!r}>"

    # Running and changing

    async def run(
        self,
        options: SittingOptions | None = None,
        *,
        by: str | None = None,
        role: str = "tester",
        control: Control | None = None,
        listener: Listener | None = None,
    ) -> Status:
        """Runs a sitting, until the evaluation ends or pauses."""
        from biorig.lab.core.reasons import actor
        from biorig.lab.core.stored import Evaluations
        from biorig.lab.run.sitting import run
        from biorig.lab.setup.load import load

        setup, evaluations = load(self._own_file()), Evaluations(self._stored.store)
        return await run(evaluations, setup, actor(by, role), options, control, listener)

    async def submit(self, change: Change[T], why: Why) -> T:
        """Makes a change, such as `Skip` or `Rule`, and returns once it is on disk.

        A sitting that is running takes it when its ATTEMPT has ended.
        If this call is cancelled, the change may still be made; the log tells.
        """
        from biorig.lab.change.submit import submit

        return await submit(self._stored, change, why)

    def check(self, change: Change[T], why: Why) -> T:
        """Raises what `submit` would raise with no sitting running, and writes nothing."""
        from biorig.lab.change.submit import check

        return check(self._stored, change, why)

    async def abort(
        self, why: Why, *, forget_lost: bool = False, control: Control | None = None
    ) -> Status:
        """Ends the evaluation for good, and removes its references from the TOE."""
        from biorig.lab.run.sitting import abort

        return await abort(self._stored, self._own_file(), why, control, forget_lost)

    # Reading

    def status(self) -> Status:
        """Returns its progress, verdicts and open points."""
        from biorig.lab.core.status import status

        return status(self._stored)

    def attempts(self) -> Iterator[CountedAttempt]:
        """Yields every ATTEMPT in the order made, VOIDs and enrolments included."""
        from biorig.lab.read.attempts import attempts

        return attempts(self._stored)

    def attempt(self, seq: int | Literal["last"]) -> CountedAttempt:
        """Returns the ATTEMPT with that seq, or the last that somebody was asked to present for."""
        from biorig.lab.read.attempts import attempt, last_attempt

        return last_attempt(self._stored) if seq == "last" else attempt(self._stored, seq)

    def export_attempts(self, out: str | Path | BinaryIO, form: str) -> None:
        """Writes every ATTEMPT to a new file or a binary stream, as csv, xlsx, jsonl or text.

        The store remembers the export, so that an erasure can name it.
        """
        from biorig.lab.core.reasons import reader
        from biorig.lab.read.exports import export

        export(self._stored, out, form, reader())

    def outstanding(self, people: Sequence[str] | None = None) -> Overview:
        """Returns who and what is still due: for everybody, or only for those people."""
        from biorig.lab.read.crew import outstanding

        return outstanding(self._stored, people)

    def exploration(self) -> list[Stint]:
        """Returns each exploration at the bench, and each piece of work that was logged."""
        from biorig.lab.read.exploration import exploration

        return exploration(self._stored)

    def log(self) -> list[Entry]:
        """Returns each sitting, pause, measurement and amendment, with who and why."""
        from biorig.lab.read.log import log

        return log(self._stored)

    def queue(self) -> list[Case]:
        """Returns the cases that wait for an OPERATOR, shuffled."""
        from biorig.lab.change.reviews import queue

        return queue(self._stored)

    def rates(self) -> Rates:
        """Returns each rate with its interval, by group too, and the transaction times."""
        from biorig.lab.read.rates import rates

        return rates(self._stored)

    def trace(self, seq: int) -> list[TraceLine]:
        """Returns what passed between the host and the device in that ATTEMPT."""
        from biorig.lab.read.attachments import trace

        return trace(self._stored, seq)

    def export_pictures(self, seq: int, out: str | Path) -> list[Path]:
        """Writes that ATTEMPT's sample and witness picture into a folder, where they were kept."""
        from biorig.lab.read.attachments import pictures

        return pictures(self._stored, seq, out)

    def scores(self, test: str) -> Comparisons:
        """Returns a technology TEST's scores, for `biorig.scores`."""
        from biorig.lab.read.scores import comparisons

        return comparisons(self._stored, test)

    def export_scores(self, test: str, out: str | Path) -> int:
        """Writes a technology TEST's scores to a new file, by its suffix. Returns how many."""
        from biorig.lab.read.score_export import export_scores

        return export_scores(self._stored, test, out)

    def export_modality_scores(self, out: str | Path, test: str | None = None) -> list[Path]:
        """Writes each modality's scores into a folder, to fit a fusion on.

        They are those of a technology `test`, or else of the first fusion that it has.
        """
        from biorig.lab.read.multimodal import export_modality_scores

        return export_modality_scores(self._stored, out, test)

    # Reports

    def job(self) -> Job:
        """Returns its customer, order and declared rates. `SetJob` gives or corrects them."""
        from biorig.lab.core.descriptions import job_of

        with self._stored.journal() as journal:
            return job_of(journal)

    def mobile(self) -> dict[str, str]:
        """Returns the keys of `[mobile]` that the lab has given. `SetMobile` changes them."""
        from biorig.files.mobile import MOBILE
        from biorig.lab.core.descriptions import described

        with self._stored.journal() as journal:
            return described(journal, MOBILE)

    def others(self, *, lab_file: str | Path | None = None) -> list[Other]:
        """Returns every other evaluation of its TOE, whose it is, and if the report lists it."""
        from biorig.lab.read.others import others

        return others(self._stored, lab_file)

    def report(self, out: str | Path, *, lab_file: str | Path | None = None) -> Path:
        """Writes a draft report and its evidence into a folder. Returns the path of its page."""
        from biorig.lab.reports.draft import report

        return report(self._stored, out, lab_file)

    def artefacts(self) -> list[KeptArtefact]:
        """Returns the register of ARTEFACTs, with each one's cost, pictures and use."""
        from biorig.lab.read.artefacts import artefacts

        return artefacts(self._stored)

    def illustrations(self) -> Album:
        """Returns the lab's pictures of the TOE, the bench and the species, and each species."""
        from biorig.lab.read.illustrations import album

        return album(self._stored)

    def preview(self, pictures: Sequence[int | Excerpt], out: str | Path) -> list[Path]:
        """Writes pictures into a folder, as `authorise` would print them."""
        from biorig.lab.reports.preview import write_previews

        return write_previews(self._stored, pictures, out)

    def notes(self) -> list[KeptNote]:
        """Returns the notes, from which an evaluator chooses those that a report prints."""
        from biorig.lab.reports.issue import printable

        return printable(self._stored)

    def authorise(
        self,
        why: Why,
        *,
        lab_file: str | Path,
        pictures: Sequence[int | Excerpt] = (),
        notes: Sequence[int] = (),
        print_reason: bool = False,
        confirm: Sequence[str] = (),
    ) -> Issue:
        """Issues the report and keeps it, with the pictures and notes of those seqs.

        A PASS needs in `confirm` the id of each of `others` that did not pass and is not listed.
        """
        from biorig.lab.reports.issue import authorise

        return authorise(
            self._stored, why, lab_file, pictures, notes, print_reason, confirm=confirm
        )

    def issues(self) -> list[Issue]:
        """Returns the reports that were issued, the first one first."""
        from biorig.lab.reports.issue import issues

        return issues(self._stored)

    def export_issue(self, number: int, out: str | Path) -> list[Path]:
        """Writes an issued report and its evidence into a folder."""
        from biorig.lab.reports.issue import hand_out

        return hand_out(self._stored, number, out)

    def verify(self) -> Audit:
        """Checks the journal and all that is kept with it, and derives the verdicts again."""
        from biorig.lab.reports.verify import verify

        return verify(self._stored)

    # People's data

    def export_person(self, person: str, out: str | Path) -> list[Path]:
        """Writes all that the evaluation holds about one person into a folder."""
        from biorig.lab.privacy.personal_data import export

        return export(self._stored, person, out)

    async def erase(self, person: str, why: Why, *, control: Control | None = None) -> Erasure:
        """Erases a person, from the TOE too. Their results stay, under a pseudonym."""
        from biorig.lab.privacy.erasure import erase

        return await erase(self._stored, self._own_file(), person, why, control)

    def _own_file(self) -> Path:
        from biorig.files.evaluation import read_evaluation

        if not self.file:
            raise BadInput(f"this needs the bench of {self.id!r}; get it by its file: lab[file]")
        if (id_ := read_evaluation(self.file).id) != self.id:
            raise BadInput(f"{self.file}: it now defines {id_!r}, not {self.id!r}")
        return self.file
