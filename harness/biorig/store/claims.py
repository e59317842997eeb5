"""Claims: locks that give an evaluation, or a device, to one process at a time.

On one computer a claim is a lock on a file, so it ends with its process, however that dies.
"""

import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout

from biorig.errors import CannotWork

PATIENCE_S = 0.3  # enough to outlast another process's `is_claimed`


def file_name(name: str) -> str:
    """Returns a name for any id or address that every file system takes."""
    return sha256(name.encode(errors="replace")).hexdigest()[:32]


def of_evaluation(id_: str) -> str:
    """Returns the name of an evaluation's claim."""
    return f"evaluation {id_!r}"


def device_lock(device: str) -> Path:
    """Returns a device's lock file. It is outside any store, as two can name one device."""
    return Path(tempfile.gettempdir()) / f"biorig-device-{file_name(device)}.lock"


def busy(what: str) -> CannotWork:
    return CannotWork(
        f"{what} is busy: another biorig is using it; pause that one with Ctrl-C, or wait"
    )


@contextmanager
def claim(file: Path, what: str) -> Iterator[None]:
    """Holds the lock on a file. Raises CannotWork, which names `what`, if another has it."""
    lock = FileLock(file, timeout=PATIENCE_S, mode=0o666, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise busy(what) from None
    except OSError as error:
        raise CannotWork(
            f"cannot lock {what}: {file}: {error.strerror}; check the permissions and free space"
        ) from error
    try:
        yield
    finally:
        lock.release()


def claim_device(device: str) -> AbstractContextManager[None]:
    return claim(device_lock(device), f"the device {device}")


def is_claimed(file: Path) -> bool:
    if not file.exists():
        return False
    try:
        with FileLock(file, timeout=0, mode=0o666):
            return False
    except Timeout:
        return True
    except OSError:
        return False  # a store that cannot be written has no run
