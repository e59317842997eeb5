"""Leases on cases, their samples, and second rulings."""

import asyncio

import pytest

from biorig.server import leases
from tests.api.served import MANUAL
from tests.support import photographs
from tests.support.lab import attack, mated, open_lab
from tests.support.photographs import pictured

E = "/evaluations/e"
OPERATOR = {"operator": True}


def colleague(served):
    return served.client(open_lab(served.files.store).tokens.create("colleague", "operator"))


async def ticket_of(operator, **wanted):
    case = (await operator.do(f"{E}/lease", **wanted))["case"]
    return case and case["ticket"]


async def test_a_case_is_one_operators_until_it_is_left_or_its_time_is_up(serve, monkeypatch):
    served = await serve()
    await served.tester.begin(mated(min_trials=2), profile=OPERATOR)
    await served.tester.ended()
    one, other, third = served.operator, colleague(served), served.evaluator
    first, second = (case["ticket"] for case in await one.read(f"{E}/queue"))
    assert [await ticket_of(each) for each in (one, other, one, third)] == [
        first,
        second,
        first,
        None,
    ]
    assert (await third.do(f"{E}/lease", case=first))["is_taken"]
    assert len(await third.read(f"{E}/queue")) == 2

    assert await ticket_of(one, after=first) is None
    assert await ticket_of(third) == first
    await third.delete(f"{E}/lease")
    assert await ticket_of(one, case=first) == first
    later = leases.monotonic() + leases.LEASE_S
    monkeypatch.setattr(leases, "monotonic", lambda: later)
    assert await ticket_of(third) == first


async def test_of_two_rulings_through_a_sitting_one_is_recorded(serve):
    served = await serve({"manual": MANUAL})
    await served.tester.begin(mated(min_trials=2), bench="manual", profile=OPERATOR)
    await served.tester.key("", "y", "", "m")
    queue = await served.operator.read(f"{E}/queue")
    body = {"case": queue[0]["ticket"], "ruling": "accept"}
    operators = served.operator, colleague(served)
    answers = await asyncio.gather(*(each.post(f"{E}/review", json=body) for each in operators))
    (won, winner), (lost, _) = sorted(
        zip(answers, operators, strict=True), key=lambda each: each[0].status_code
    )
    assert (won.json()["ruled"], lost.status_code) == (1, 409)
    assert "already ruled" in lost.json()["detail"]
    assert (await winner.do(f"{E}/review", **body))["known"] == 1


@pytest.mark.parametrize("keep_samples", [False, True])
async def test_samples_are_alike_and_only_those_of_cases_that_wait(serve, install, keep_samples):
    install("photographs", adapters=photographs.ADAPTERS)
    served = await serve({"b": photographs.BENCH})
    profile, operator = OPERATOR | {"keep_samples": keep_samples}, served.operator
    await served.tester.begin(mated(), attack(controls=0), bench="b", profile=profile)
    await served.tester.ended()
    paths = [f"{E}/queue/{case['ticket']}" for case in await operator.read(f"{E}/queue")]
    assert await operator.read(paths[0]) == {"acquired": ["picture"], "reference": ["picture"]}
    for side, attempt in ("acquired", 1), ("reference", 0):
        one, other = [await operator.get(f"{path}/{side}/1") for path in paths]
        assert (pictured(one.content), one.content) == (("a", attempt), other.content)
        assert {**one.headers, "date": ""} == {**other.headers, "date": ""}
    assert (await operator.get(f"{paths[0]}/acquired/2")).status_code == 404

    await operator.do(f"{E}/review", case=paths[0].rpartition("/")[2], ruling="accept")
    for end in "", "/acquired/1", "/reference/1":
        assert (await operator.get(paths[0] + end)).status_code == 404
