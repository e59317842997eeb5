"""A device's template library. With a folder, it outlives the process."""

from contextlib import suppress
from pathlib import Path


class Flash:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        files = folder.glob("*.template") if folder else ()
        self.slots = {int(file.stem): file.read_bytes() for file in files}

    def write(self, slot: int, template: bytes) -> None:
        if self._folder:
            self._folder.mkdir(parents=True, exist_ok=True)
            partial = self._folder / "partial"  # so that a kill leaves no half of a template
            partial.write_bytes(template)
            partial.replace(self._folder / f"{slot}.template")
        self.slots[slot] = template

    def erase(self, slot: int) -> None:
        if self._folder:
            (self._folder / f"{slot}.template").unlink(missing_ok=True)
        self.slots.pop(slot, None)
        if self._folder and not self.slots:
            with suppress(OSError):
                self._folder.rmdir()
