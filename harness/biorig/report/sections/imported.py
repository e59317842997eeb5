"""Where the ATTEMPTs of an imported evaluation come from, and what their table lacks."""

from collections.abc import Iterator

from biorig.method.verdict import grounds, provenance
from biorig.report.blocks import Block, Cell, Heading, Paragraph, facts
from biorig.report.data.model import Report
from biorig.report.formatting import NOT_STATED, minute, sentence


def table_of_attempts(report: Report) -> Iterator[Block]:
    """Yields what stands in place of the bench."""
    status = report.status
    assert status.source
    assert status.imported_by
    yield Heading("The table of ATTEMPTs", 3)
    yield Paragraph(
        "The laboratory kept its results in a table, which was imported afterwards. The journal "
        "vouches for them from the import on, and says nothing of the bench."
    )
    at = next(entry.at for entry in report.log if entry.kind == "imported")
    missing = provenance.missing_in_words(status.missing)
    yield facts(
        [
            ("Place of testing", report.job.place or NOT_STATED),
            ("Imported", f"{minute(at)} UTC, by {grounds.actors([status.imported_by])}"),
            ("SHA-256 of the file", Cell(status.source.digest, mono=True)),
            ("Missing from it", Cell(sentence(missing), tone="open") if missing else None),
            *provenance.how_it_was_read(status.source),
        ]
    )
