"""A fused reference names one for each modality, and its template holds theirs."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec import json, msgpack


def join(references: Mapping[str, str]) -> str:
    return json.encode(references).decode()


def split(reference: str) -> dict[str, str]:
    return json.decode(reference, type=dict[str, str])


def join_templates(templates: Mapping[str, bytes]) -> bytes | None:
    return msgpack.encode(templates) if templates else None


def split_templates(templates: Mapping[str, bytes]) -> dict[str, dict[str, bytes]]:
    """For each modality, its templates by its own references."""
    found: dict[str, dict[str, bytes]] = defaultdict(dict)
    for reference, joined in templates.items():
        own = split(reference)
        for modality, template in msgpack.decode(joined, type=dict[str, bytes]).items():
            found[modality][own[modality]] = template
    return found
