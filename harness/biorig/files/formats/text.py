"""Reads a user's file as bytes or as text, up to a size limit."""

from pathlib import Path

from ftfy import guess_bytes

from biorig.errors import BadInput

MIB = 1 << 20


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}; check the path") from error
    except ValueError as error:
        raise BadInput(f"{str(path)!r} is no name of a file; check the path") from error
    if len(data) > max_bytes:
        raise BadInput(
            f"{path}: larger than the limit of {max_bytes // MIB} MiB; is it the right file?"
        )
    return data


def read_text(path: Path, max_bytes: int) -> str:
    """Reads UTF-8, UTF-16 with its mark, or the Western code page of Windows or of old Macs."""
    try:
        return guess_bytes(read_bytes(path, max_bytes))[0].removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: this is not whole text; save it again, as UTF-8") from error
