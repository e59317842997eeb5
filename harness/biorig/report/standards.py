"""The standards that a profile can name, and what a report takes from each."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from biorig.report import terms
from biorig.report.terms import Terms


@dataclass(frozen=True, eq=False)
class Standard:
    """A standard or a scheme. The first that a profile names gives the title and the terms."""

    brief: str  # its name in a table
    known_by: str  # a pattern that its full name fits, in any case
    title: str
    glossaries: tuple[Terms, ...] = (terms.CONSTANTS, terms.ISO)
    beyond_testing: str = ""  # what it also asks for, which no TEST at a bench shows


_KEEPS_TOE = {"TOE": "TOE", "target of evaluation (TOE)": "target of evaluation (TOE)"}

CEN = Standard(
    "CEN/TS 18212-3",
    "18212",
    "Evaluation technical report",
    (terms.OWN_KEYS,),
    "Phase 1, which CEN/TS 18212-2 defines",
)
FIDO = Standard(
    "FIDO",
    "fido",
    "Biometric component test report",
    (terms.CONSTANTS, {**terms.ISO, **_KEEPS_TOE}),
)
ANDROID = Standard(
    "Android",
    "android",
    "Biometric unlock test report",
    (
        terms.CONSTANTS,
        {
            **terms.ISO,
            **terms.nouns(TOE="device", ARTEFACT="spoof"),
            "target of evaluation (TOE)": "device",
            "IAPAR": "SAR",
            "IAPAR in SETTING": "SAR of species",
            "impostor attack presentation accept rate": "spoof acceptance rate",
        },
    ),
    "The requirements on the device's architecture, and the recommended latency",
)
COMMON_CRITERIA = Standard(
    "Common Criteria",
    "common.?criteria|biometric.?itc",
    "Biometric evaluation test report",
    (terms.CONSTANTS, {**terms.ISO, **_KEEPS_TOE, **terms.nouns(ARTEFACT="artefact")}),
    "The other evaluation activities of the Common Criteria",
)
PERFORMANCE = Standard("ISO/IEC 19795", "19795", "Biometric performance test report")
PAD = Standard("ISO/IEC 30107-3", "30107", "Presentation attack detection test report")
LABORATORIES = Standard("ISO/IEC 17025", "17025", "Test report")
MOBILES = Standard("ISO/IEC 19795-9", "19795.9", "Mobile biometric performance test report")
OTHER = Standard("", "", "Biometric test report")

_ALL = CEN, FIDO, ANDROID, COMMON_CRITERIA, MOBILES, PERFORMANCE, PAD, LABORATORIES, OTHER


def known_as(name: str) -> Standard:
    """Returns the standard of that name. One that is not known has the plain title and terms."""
    return next(each for each in _ALL if re.search(each.known_by, name, re.IGNORECASE))


def among(names: Iterable[str]) -> list[Standard]:
    """Returns the standards of those names in their order, each once."""
    return list(dict.fromkeys(map(known_as, names)))
