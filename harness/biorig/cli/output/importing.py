"""Says how a table of ATTEMPTs was read."""

import sys
from typing import TYPE_CHECKING

from biorig.cli.output import json
from biorig.lab.core.output import plain
from biorig.method.verdict import provenance

if TYPE_CHECKING:
    from biorig.lab.importing.table import Reading


def _lines(reading: "Reading") -> list[str]:
    return [f"{name}: {text}" for name, text in provenance.how_it_was_read(reading.source)]


def how_it_was_read(reading: "Reading") -> None:
    print(*map(plain, _lines(reading)), "", sep="\n", file=sys.stderr)


def dry_run(reading: "Reading", as_json: bool) -> None:
    if as_json:
        return json.print_json(reading)
    lines = _lines(reading)
    if reading.missing:
        lines.append(f"Missing: {provenance.missing_in_words(reading.missing)}")
    ending = "It would be refused, because of:" if reading.refusals else "It can be imported."
    return print(
        *map(plain, [*lines, ending]), *(f"  {plain(r)}" for r in reading.refusals), sep="\n"
    )
