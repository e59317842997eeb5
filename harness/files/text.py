"""A user's file as text."""

from pathlib import Path

from harness.errors import BadInput

MIB = 1 << 20


def read_text(path: Path, max_bytes: int) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}; check the path") from error
    if len(data) > max_bytes:
        raise BadInput(
            f"{path}: larger than the limit of {max_bytes // MIB} MiB; is it the right file?"
        )
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(
            f'{path}: line {line}: not UTF-8 text; save it as UTF-8 ("CSV UTF-8" in a spreadsheet)'
        ) from error
