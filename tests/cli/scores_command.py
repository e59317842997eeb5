import json

import pytest
from typer.testing import CliRunner

from biorig.cli.main import app


class Command:
    """`biorig scores`, in this process and in a folder of its own."""

    def run(self, *arguments, status=0, command="scores"):
        result = CliRunner().invoke(app, [command, *map(str, arguments)])
        assert result.exit_code == status, result.output
        return result

    def json(self, *arguments, bootstrap=0):
        """The figures. How the files were read is left in `read`."""
        found = json.loads(self.run(*arguments, "--bootstrap", bootstrap, "--json").stdout)
        self.read = found.pop("read")
        return found

    def refusal(self, *arguments):
        return self.run(*arguments, status=2).stderr


@pytest.fixture
def scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command()
