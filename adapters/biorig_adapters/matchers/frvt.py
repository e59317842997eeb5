"""A matcher's calls in the format of NIST's FRVT 1:1 validation: `createTemplate` and `match`."""

import math
import time
from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import msgpack

from biorig.plugin import Sample, Undecided
from biorig.plugin.algorithm import as_sample
from biorig.plugin.isolation import EXIT_S
from biorig_adapters.matchers.vendors import score_in
from biorig_adapters.pictures import as_ppm
from biorig_adapters.vendor.frvt import AT_ONCE, LOOK_EVERY_S, Driver, folder_for_pictures

# A sample's templates for enrolment and for verification, which may differ.
_Roles = tuple[bytes | None, bytes | None]


class FrvtEngine:
    """The program gets numbered files, so it learns nothing from a name."""

    def __init__(self, driver: Driver, label: str) -> None:
        self._driver, self._label = driver, label

    def make(
        self, samples: Sequence[Sample | str], are_probes: bool
    ) -> Iterator[bytes | Undecided]:
        for start in range(0, len(samples), AT_ONCE):
            with folder_for_pictures() as folder:
                lines = []
                for number, sample in enumerate(samples[start : start + AT_ONCE]):
                    (file := Path(folder, f"{number}.ppm")).write_bytes(as_ppm(as_sample(sample)))
                    lines.append(f"{number} {file} {self._label}")
                # A reference is a probe too, where every two samples are compared.
                enrolled = repeat(None) if are_probes else self._create("enroll", lines, folder)
                verified = self._create("verif", lines, folder)
                for as_probe, as_reference in zip(verified, enrolled, strict=False):
                    if isinstance(needed := as_probe if are_probes else as_reference, Undecided):
                        yield needed
                    else:
                        usable = None if isinstance(as_probe, Undecided) else as_probe
                        yield msgpack.encode((as_reference, usable))

    def compare(self, probe: bytes, references: Sequence[bytes]) -> list[float]:
        own = msgpack.decode(probe, type=_Roles)[1]
        enrolled = [msgpack.decode(each, type=_Roles)[0] for each in references]
        if own is None or None in enrolled:  # a probe may be tried against itself, after a hang
            return [math.nan] * len(references)
        with TemporaryDirectory() as folder:
            Path(folder, "probe.template").write_bytes(own)
            for number, each in enumerate(enrolled):
                Path(folder, f"{number}.template").write_bytes(each or b"")
            lines = [f"{number}.template probe.template" for number in range(len(references))]
            rows = self._driver.rows(["match", "-j", folder], lines, "enrollTempl", "simScore")
            return [
                score_in(row if isinstance(row, Undecided) else row["simScore"]) for row in rows
            ]

    def _create(self, role: str, lines: Sequence[str], within: str) -> Iterator[bytes | Undecided]:
        (folder := Path(within, role)).mkdir()
        action = "createTemplate", "-x", role, "-j", str(folder)
        for row in self._driver.rows(action, lines, "id", "templateSizeBytes"):
            if isinstance(row, Undecided):
                yield row
            else:
                yield _whole(folder / f"{row['id']}.template", int(row["templateSizeBytes"]))


def _whole(file: Path, size: int) -> bytes | Undecided:
    """Reads a template. NIST's driver logs its row just before it closes its file."""
    deadline = time.monotonic() + EXIT_S
    while not (file.exists() and file.stat().st_size == size):
        if time.monotonic() > deadline:
            return Undecided.malfunction("the matcher's template is not of the size that it logged")
        time.sleep(LOOK_EVERY_S)
    return file.read_bytes()
