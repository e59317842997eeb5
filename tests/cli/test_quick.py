"""`scores` parses its options as typer would, and without pydantic."""

import subprocess
import sys

import pytest
import typer
from typer.core import TyperCommand

from biorig.cli.main import app


@pytest.mark.parametrize(
    "line",
    [
        "",
        "a.csv 1 --fmr 0.01 --fmr=1e-3 --threshold -2 --rank 3 --json --seed 1 --seed 2",
        "--mated m --non-mated n --key null --column score=3 --distance --bootstrap 0",
        "a b --fuse null --normalise none --weight .5 --weight 1 --missing skip --plots out",
    ],
)
def test_the_values_are_typers(line):
    command = typer.main.get_command(app).commands["scores"]
    quick, usual = typer.Context(command), typer.Context(command)
    command.parse_args(quick, line.split())
    TyperCommand.parse_args(command, usual, line.split())
    assert repr(sorted(quick.params.items())) == repr(sorted(usual.params.items()))


def test_pydantic_is_not_loaded(tmp_path):
    (file := tmp_path / "s.txt").write_text("1 0.9\n-1 0.1\n")
    code = "from biorig.cli.main import main; main()"
    line = [sys.executable, "-X", "importtime", "-c", code, "scores", file, "--fmr", "0.5"]
    imports = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    assert ("polars" in imports, "pydantic" in imports) == (True, False)
