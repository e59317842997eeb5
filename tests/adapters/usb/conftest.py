import os
import shutil
import subprocess
from ctypes.util import find_library
from functools import cache

import pytest

is_installed = cache(find_library)


@pytest.fixture
def libfprint(lacking):
    if not is_installed("fprint-2"):
        lacking("libfprint")


@pytest.fixture
def kind(request):
    if request.param == "libfprint":
        request.getfixturevalue("libfprint")
    return request.param


@pytest.fixture
def umockdev(shared, lacking):
    """Runs a command with recorded readers attached. With `replay`, they answer as they did."""
    if not shutil.which("umockdev-run"):
        lacking("umockdev")

    def run(readers, *command, replay=True, status=0):
        options = []
        for folder in (shared / "data/usb" / reader for reader in readers):
            options += ["-d", folder / "device"]
            if replay:
                path = (folder / "device").read_text().split()[1]
                options += ["-p", f"/sys{path}={next(folder.glob('*.pcapng'))}"]
        done = subprocess.run(
            ["umockdev-run", *options, "--", *command],
            env=os.environ | {"FP_DEVICE_EMULATION": "1"},
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run
