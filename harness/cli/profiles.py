"""The command for the bundled profiles."""

import sys
from typing import Annotated

import typer

from harness.cli.options import Json
from harness.errors import BadInput

app = typer.Typer()


@app.command()
def profiles(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Print this one, to start from.")
    ] = None,
    schema: Annotated[
        bool, typer.Option("--schema", help="Print the JSON Schema of a profile, for editors.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the bundled profiles, or print one."""
    from harness.cli import export
    from harness.lab import profiles as lab

    if name and (schema or as_json):
        raise BadInput("a profile is printed as TOML; leave out NAME, or --schema and --json")
    if name:
        sys.stdout.buffer.write(lab.file_of(name).read_bytes())
    elif schema or as_json:
        export.as_json(lab.json_schema() if schema else lab.profiles())
    else:
        print(f"{'Profile':28} {'Level':12} {'SUBJECTs':>8} {'TRIALs':>7}  Is")
        for each in lab.profiles():
            sizes = f"{each.subjects:>8,} {each.trials:>7,}"
            needs = "; needs a corpus" if each.corpora else ""
            print(f"{each.id:28} {each.level:12} {sizes}  {each.name}{needs}")
        print("None is a scheme's own. To start from one: biorig init --profile NAME")
