"""Whether multimodal results repeat each other (ISO/IEC 19795-2 Amd 1, F.2). Plain Python."""

import json
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import asdict, dataclass
from hashlib import sha256
from typing import Any, Literal, TypeVar

from biorig.errors import BadInput
from biorig.stats.bounds import Count

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Setup:
    """All that must be the same in two repeats. Its values are those of JSON."""

    level: Literal["decision", "score", "feature", "sample"]
    function: dict[str, Any]
    subsystems: list[dict[str, Any]]  # the configuration of each, in the function's order
    pairing: dict[str, Any]  # of samples and of templates

    def digest(self) -> str:
        return sha256(json.dumps(dict(_leaves(asdict(self))), sort_keys=True).encode()).hexdigest()

    def differences(self, other: "Setup") -> list[str]:
        ours, theirs = (dict(_leaves(asdict(setup))) for setup in (self, other))
        return [
            f"{place} is {ours.get(place, 'absent')} against {theirs.get(place, 'absent')}"
            for place in ours | theirs
            if ours.get(place) != theirs.get(place)
        ]


def _leaves(value: Any, place: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, list | tuple):
        value = dict(enumerate(value, 1))
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{place}.{key}" if place else key)
    else:  # a weight of 1 and one of 1.0 are the same
        whole = isinstance(value, float) and value.is_integer()
        yield place, json.dumps(int(value) if whole else value)


def pool(results: Mapping[str, tuple[Setup, Mapping[Key, Count]]]) -> dict[Key, Count]:
    """Adds up named results' counts for each person or pair, if they are repeats of each other."""
    pooled: dict[Key, Count] = {}
    for name, (setup, counts) in results.items():
        first = next(iter(results))
        if differences := results[first][0].differences(setup):
            raise BadInput(
                f"{first} and {name} are not repeats of each other: {'; '.join(differences)}. "
                "Report them apart"
            )
        for key, (errors, tries) in counts.items():
            earlier_errors, earlier_tries = pooled.get(key, (0, 0))
            pooled[key] = earlier_errors + errors, earlier_tries + tries
    return pooled
