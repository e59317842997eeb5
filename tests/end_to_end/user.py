"""A lab's engineer, who has commands and files and nothing else."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.support.lab import BIORIG


class User:
    def __init__(self, folder, job):
        self.folder, self.environment = folder, dict(os.environ)
        shutil.copytree(Path(__file__).with_name(job), folder, dirs_exist_ok=True)

    def biorig(self, line, *more, status=0, cwd="."):
        """Returns all that it printed."""
        done = self._run([*line.split(), *more], status, cwd)
        return done.stdout + done.stderr

    def json(self, line, *more, status=0):
        return json.loads(self._run([*line.split(), *more, "--json"], status).stdout)

    def attempts(self, id_):
        return [json.loads(line) for line in self.biorig("attempts", id_).splitlines()]

    def edit(self, name, old, new):
        text = (self.folder / name).read_text("utf-8")
        assert old in text
        (self.folder / name).write_text(text.replace(old, new), "utf-8")

    def _run(self, arguments, status, cwd="."):
        done = subprocess.run(
            [BIORIG, *arguments],
            cwd=self.folder / cwd,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done
