"""schemathesis against the OpenAPI document: no 5xx, and no answer that differs from its schema."""

import asyncio
import os

import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from biorig.server import commands
from tests.api.served import documents
from tests.support.lab import attack, mated

EXAMPLES = int(os.environ.get("API_EXAMPLES", 2))  # of each operation, right and wrong each
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
# Made-up ids would get nothing but 404.
REAL = {"id": ["done", "manned"], "seq": [5, 7, 1], "key": ["fingerprint-example", "ours"]}


async def test_generated_requests(serve, monkeypatch):
    monkeypatch.setattr(commands, "PATIENCE_S", 0.5)  # nobody answers the question in hand
    served = await serve()
    admin = served.admin
    await admin.begin(mated(min_trials=3), attack(), id="done", profile={"operator": True})
    await admin.ended("done")
    await admin.do("/evaluations", **documents(id="manned", bench="manual"))
    await admin.do("/evaluations/manned/start")
    await admin.key("", "y", id_="manned")
    schema = schemathesis.openapi.from_dict(served.app.openapi())
    succeeded = set()

    def exercise(operation, mode):
        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(operation.as_strategy(generation_mode=mode), st.randoms(use_true_random=False))
        def check(case, random):
            if mode is GenerationMode.POSITIVE:
                for name in REAL.keys() & (case.path_parameters or {}).keys():
                    case.path_parameters[name] = random.choice(REAL[name])
            if operation.path.endswith("/events"):
                case.query = {**(case.query or {}), "follow": "false"}
            token = {"Authorization": f"Bearer {admin.token}"}
            response = case.call_and_validate(served.url, headers=token, checks=CHECKS, timeout=120)
            if response.status_code < 300:
                succeeded.add(operation.label)

        check()

    def walk():
        for operation in (result.ok() for result in schema.get_all_operations()):
            exercise(operation, GenerationMode.POSITIVE)
            if operation.body or operation.query:
                exercise(operation, GenerationMode.NEGATIVE)

    await asyncio.to_thread(walk)
    assert len(succeeded) > 25, succeeded
