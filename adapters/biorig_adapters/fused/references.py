"""A fused reference names one for each modality, and its template holds theirs."""

from collections.abc import Mapping

from msgspec import json, msgpack


def join(references: Mapping[str, str]) -> str:
    return json.encode(references).decode()


def split(reference: str) -> dict[str, str]:
    return json.decode(reference, type=dict[str, str])


def join_templates(templates: Mapping[str, bytes]) -> bytes | None:
    return msgpack.encode(templates) if templates else None


def split_templates(template: bytes | None) -> dict[str, bytes]:
    return msgpack.decode(template, type=dict[str, bytes]) if template else {}
