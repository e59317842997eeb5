"""The OpenAPI document: FastAPI's for the requests, and msgspec's for the results."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Response
from fastapi.openapi.utils import get_openapi
from msgspec import json

from biorig.api import problems
from biorig.api.middleware.idempotency import HEADER, MAX_KEY_LENGTH, takes_a_key

_KEY = {
    "name": HEADER,
    "in": "header",
    "description": "With it, a call that is sent again gets the first answer, and does not act.",
    "schema": {"type": "string", "maxLength": MAX_KEY_LENGTH},
}


def describe(app: FastAPI, results: Mapping[str, Any], also: list[Any]) -> dict[str, Any]:
    """`also` are types that no operation returns as a whole, such as a stream's events."""
    document = get_openapi(title=app.title, version=app.version, routes=app.routes)
    typed = {n: t for n, t in results.items() if not isinstance(t, tuple) and t is not Response}
    schemas, components = json.schema_components(
        [problems.Problem, *typed.values(), *also], ref_template="#/components/schemas/{name}"
    )
    by_operation = dict(zip(typed, schemas[1:], strict=False))
    failure = {"description": "A problem", "content": {problems.MEDIA_TYPE: {"schema": schemas[0]}}}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            name, responses = operation["operationId"], operation["responses"]
            responses.pop("422", None)
            success = next(iter(responses.values()))
            if name in typed:
                success["content"] = {"application/json": {"schema": by_operation[name]}}
            elif isinstance(results[name], tuple):
                success["content"] = {kind: {} for kind in results[name]}
            responses["4XX"] = responses["5XX"] = failure
            if takes_a_key(method.upper(), path):
                operation.setdefault("parameters", []).append(_KEY)
    requests = document["components"]["schemas"]
    del requests["HTTPValidationError"], requests["ValidationError"]
    document["components"] = {
        "schemas": requests | components,
        "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
    }
    return document | {"security": [{"token": []}]}
