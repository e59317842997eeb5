"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer


def _id_of(given: str) -> str:
    """Some commands need the evaluation file, so the others take it too."""
    if not (given.lower().endswith(".toml") and Path(given).is_file()):
        return given
    from biorig.lab.setup.bench import id_in

    return id_in(Path(given))


File = Annotated[Path, typer.Argument(metavar="FILE", help="The evaluation file.")]
Id = Annotated[
    str, typer.Argument(metavar="ID", help="The evaluation's id, or its file.", callback=_id_of)
]
Store = Annotated[
    str, typer.Option(metavar="DIR|URL", envvar="BIORIG_STORE", help="A folder, or a database URL.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
By = Annotated[str | None, typer.Option(metavar="NAME", help="Who acts. [default: login name]")]
ForgetLost = Annotated[
    bool, typer.Option("--forget-lost", help="Take references that the TOE lacks as gone for good.")
]
_REASON = typer.Option(metavar="TEXT", help="Why. It is kept as a note, outside the journal.")
Reason = Annotated[str, _REASON]
OptionalReason = Annotated[str | None, _REASON]
Cause = Annotated[
    str | None,
    typer.Option(
        "--cause",
        metavar="WORD",
        help="What the journal keeps of why: mistake, bench, absence, request, schedule, "
        "shortfall, assessment, privacy, table or other.",
    ),
]
Role = Annotated[
    str,
    typer.Option(
        "--role", metavar="ROLE", envvar="BIORIG_ROLE", help="tester, evaluator or operator."
    ),
]
