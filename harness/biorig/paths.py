"""A path in a lab's file, which is relative to that file."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context["folder"] if info.context else Path()
    try:
        path = folder / path.expanduser()
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        pass  # whoever needs it says so, or makes it
    except (OSError, ValueError, RuntimeError) as error:
        raise ValueError(f"{getattr(error, 'strerror', error)}; correct the path") from None
    return path


FilePath = Annotated[Path, AfterValidator(_beside_the_file)]
