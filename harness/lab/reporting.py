"""Writing an evaluation's report."""

from pathlib import Path

from harness.lab import DEFAULT_STORE
from harness.lab.output import output_folder
from harness.lab.results import as_it_stands, journal_of, naming_the_journal
from harness.report.content import gather
from harness.report.page import render
from harness.store.store import Store, StoreLike


def report(id_: str, store: StoreLike = DEFAULT_STORE, *, out: str | Path) -> Path:
    """Derived from the whole journal, never from the cached status. Returns the page's path."""
    with Store(store) as opened:
        journal = journal_of(opened, id_)
        with naming_the_journal(journal):
            content = gather(journal)
        content.status = as_it_stands(content.status, journal)
    with output_folder(out) as folder:
        partial = folder / "report.partial"  # so that a full disk leaves no half of a report
        partial.write_text(render(content), "utf-8")
        return partial.replace(folder / "report.html")
