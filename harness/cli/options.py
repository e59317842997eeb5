"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

File = Annotated[Path, typer.Argument(metavar="FILE", help="The evaluation file.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="The id from the evaluation file.")]
Store = Annotated[
    str, typer.Option(metavar="DIR|URL", help="The store: a folder, or a database URL.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
By = Annotated[str | None, typer.Option(metavar="NAME", help="Who acts. [default: login name]")]
ForgetLost = Annotated[
    bool, typer.Option("--forget-lost", help="Take references that the TOE lacks as gone for good.")
]
Reason = Annotated[
    str, typer.Option(metavar="TEXT", help="Why. It goes into the journal and the report.")
]
Role = Annotated[
    str,
    typer.Option(
        "--role", metavar="ROLE", envvar="BIORIG_ROLE", help="tester, evaluator or operator."
    ),
]
