"""Tokens, roles, cookies, other sites, and limits."""

import asyncio
import re
import threading
from contextlib import AsyncExitStack, suppress

import pytest

from biorig.api import middleware
from biorig.api.routes import events
from biorig.errors import BadInput
from biorig.server import auth, roles
from biorig.store import tokens
from biorig.store.tokens import Access
from tests.api.served import documents
from tests.support.lab import attack, ef01, mated, open_lab

E = "/evaluations/e"

ANYBODY = {"viewer", "tester", "operator", "evaluator", "admin"}
READERS, TESTERS = ANYBODY - {"operator"}, {"tester", "evaluator", "admin"}
# Written out, so that a new route or a changed right is a decision, and not an accident.
ALLOWED = [
    (ANYBODY, "get_identity sign_out"),
    (
        READERS,
        "list_benches list_corpora list_profiles get_profile list_evaluations get_status get_grids "
        "get_log list_attempts get_attempt get_trace get_sitting stream_events get_metrics "
        "get_plots get_baseline get_draft list_issues get_issued verify verify_bundle "
        "verify_file get_signing_key get_profile_file list_illustrations preview_picture "
        "get_job get_mobile get_exploration list_artefacts",
    ),
    (
        TESTERS,
        "quote_profile quote_evaluation blank_sheet read_table import_table "
        "check_evaluation create_evaluation get_crew get_outstanding start resume pause answer "
        "add_picture upright_picture replace_picture remove_picture describe_species "
        "next_task post_outcome withdraw skip amend withdraw_consent list_notes get_attempts_table "
        "put_sample get_scores explore log_work register_artefact correct_artefact",
    ),
    (
        {"operator", "evaluator", "admin"},
        "list_queues get_queue take_case leave_case list_case_samples get_case_sample review "
        "import_rulings",
    ),
    (
        {"evaluator", "admin"},
        "put_profile list_pictures get_picture abort top_up rule erase strike "
        "export_person authorise check_profile delete_profile set_job set_mobile list_others "
        "take_back_work",
    ),
    ({"admin"}, "list_tokens create_token change_role revoke_token revoke_tokens"),
]


async def test_every_route_with_no_token_and_with_each_role(serve):
    served = await serve()
    rights = {name: allowed for allowed, names in ALLOWED for name in names.split()}
    revoked = open_lab(served.files.store).tokens.create("gone", "admin")
    await served.admin.delete("/tokens/gone")
    strangers = [served.client(), served.client("biorig_guess"), served.client(revoked)]

    walked = set()
    for path, operations in served.app.openapi()["paths"].items():
        url = served.url + re.sub(
            "{.*?}", "1", path
        )  # there is no evaluation 1, so nothing is done
        for method, operation in operations.items():
            if (name := operation["operationId"]) in ("get_health", "sign_in"):
                continue
            walked.add(name)
            assert set(operation["x-roles"]) == rights[name], name
            for stranger in strangers:
                refused = await stranger.request(method, url)
                assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
            for role in Access:
                status = (await getattr(served, role).request(method, url)).status_code
                assert status in ((200, 204, 404, 422) if role in rights[name] else (403,)), name
    keyed = await strangers[0].post(f"{served.url}/api/v1x", headers={"Idempotency-Key": "k"})
    assert keyed.status_code == 404
    assert walked == rights.keys()
    assert (await strangers[0].get(f"{served.url}/health")).json() == {"status": "ok"}


async def test_a_viewer_gets_pseudonyms_and_a_tester_no_details(serve):
    served = await serve(
        {"b": ef01(simulator={"cannot_enrol": ["Ada"]}), "m": {"adapter": "manual"}}
    )
    await served.tester.begin(mated(min_subjects=2), bench="b")
    assert (await served.tester.ended())["open_points"][0]["subject"] == "Ada"
    seq = (await served.tester.attempts(role="trial"))[0]["seq"]
    await served.tester.do(f"{E}/attempts/{seq}/withdraw", reason="Ben Okri used his thumb")
    await served.tester.begin(id="m", bench="m")
    await served.tester.prompt("m")

    paths = ["", "/grid", "/log", "/attempts", f"/attempts/{seq}", "/events?follow=false"]
    for path in [*(E + path for path in paths), "/evaluations/m/sitting"]:
        assert re.search("Ada|Ben", (await served.tester.get(path)).text), path
        seen = await served.viewer.get(path)
        assert (seen.status_code, re.search("Ada|Ben|Cai", seen.text)) == (200, None), path
    assert await served.viewer.attempts(subject="Ben") == []
    assert (await served.tester.read(f"{E}/crew"))[0]["details"] is None
    assert (await served.evaluator.read(f"{E}/crew"))[0]["details"] == {"name": "Ada Lovelace"}


async def test_an_operator_rules_blind(serve):
    served = await serve()
    tests = mated(min_trials=2), attack(min_trials=2, controls=0)
    await served.tester.begin(*tests, profile={"operator": True})
    await served.tester.ended()
    operator = served.operator
    assert await operator.read("/queues") == [{"evaluation": "e", "waiting": 4}]
    cases = await operator.read(f"{E}/queue")
    assert len({str(case | {"ticket": ""}) for case in cases}) == 1  # attacks look like the rest

    taken = await operator.do(f"{E}/review", case=cases[0]["ticket"], ruling="reject")
    assert taken == {"ruled": 1, "known": 0, "unknown": 0, "waiting": 3}
    shifted = f"ticket,ruling,operator\n{cases[1]['ticket']},accept,Olga"
    assert "another's ruling" in await operator.refusal(f"{E}/rulings", 403, text=shifted)
    table = "ticket;ruling\n" + "".join(f"{case['ticket']};reject\n" for case in cases)
    assert (await operator.do(f"{E}/rulings", text=table))["ruled"] == 3
    assert (await served.viewer.read(E))["operators"][0]["name"] == "operator"
    assert (await operator.get("/evaluations/f/queue")).json()["detail"].count("'") == 2


async def test_a_browser_holds_a_session_that_ends_with_its_token(serve, either_lab):
    served = await serve(on=either_lab)
    made = await served.admin.do("/tokens", name="Tess Ø", role="tester")
    first, second, late = served.client(), served.client(), served.client()
    await first.refusal("/session", 401, token="biorig_guess")
    cookie = (await first.post("/session", json={"token": made["token"]})).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert made["token"] not in cookie
    assert (await second.get(served.url + made["link"])).status_code == 303
    assert (await late.get(served.url + made["link"])).status_code == 401
    assert await second.read("/session") == {"name": "Tess Ø", "role": "tester"}

    kept = dict(first.cookies)
    await first.delete("/session")
    late.cookies.update(kept)
    assert (await late.get("/session")).status_code == 401
    stored = str(either_lab.sql("SELECT * FROM tokens") + either_lab.sql("SELECT * FROM sessions"))
    assert not any(secret in stored for secret in (made["token"], *second.cookies.values()))

    assert (await served.admin.delete("/tokens/Tess Ø")).status_code == 204
    assert (await second.get("/session")).status_code == 401
    assert (await served.admin.read("/tokens"))[-1]["revoked"]


async def test_a_link_is_no_session_and_both_lapse(serve, lab):
    served = await serve()
    browser = served.client()
    await browser.post("/session", json={"token": served.tester.token})
    link, other = open_lab(lab.store).tokens.link("tester"), served.client()
    other.cookies.update({name: link.split("/")[-1] for name in browser.cookies})
    assert (await other.get("/session")).status_code == 401
    lab.sql("UPDATE sessions SET expires = expires - 25 * 3600")
    assert (await browser.get("/session")).status_code == 401
    assert (await other.get(served.url + link)).status_code == 401


async def test_the_first_link_is_made_only_where_nobody_could_sign_in(serve, lab):
    store = (await serve()).server.store
    assert auth.first_link(store) is None
    lab.sql("UPDATE tokens SET revoked = 1")
    assert auth.follow(store, auth.first_link(store).split("/")[-1]).role == "admin"
    with pytest.raises(BadInput, match="did you mean tester"):
        open_lab(lab.store).tokens.create("Tess", "testr")


async def ids_of(served):
    return {t["name"]: t["id"] for t in await served.admin.read("/tokens") if not t["revoked"]}


async def test_a_token_that_nobody_was_shown_is_no_way_in(serve, lab):
    served = await serve()
    store, admin = served.server.store, served.admin
    tokens.create_without_secret(store, "first", Access.ADMIN)
    own = (await ids_of(served))["admin"]
    assert "no admin" in await admin.refusal("/tokens/revoke", 409, id=own)
    assert "no admin" in await admin.refusal("/tokens/role", 409, id=own, role="viewer")
    assert (await admin.delete("/tokens/admin")).status_code == 409

    assert open_lab(lab.store).tokens.revoke("admin") == 1  # a shell can make another
    assert auth.follow(store, auth.first_link(store).split("/")[-1]).role == "admin"


async def test_of_two_admins_who_end_each_other_at_once_one_stays(serve, either_lab, monkeypatch):
    served = await serve(on=either_lab)
    other = served.client((await served.admin.do("/tokens", name="Bo", role="admin"))["token"])
    ids, both, rule = await ids_of(served), threading.Barrier(2), roles.leaves_no_admin

    def once_both_have_looked(*given):
        with suppress(threading.BrokenBarrierError):  # as it must be: they look in turn
            both.wait(1)
        return rule(*given)

    monkeypatch.setattr(roles, "leaves_no_admin", once_both_have_looked)
    answers = await asyncio.gather(
        served.admin.post("/tokens/revoke", json={"id": ids["Bo"]}),
        other.post("/tokens/role", json={"id": ids["admin"], "role": "viewer"}),
    )
    assert sum(answer.is_success for answer in answers) == 1
    held = open_lab(either_lab.store).tokens.all()
    assert sum(token.role == "admin" and not token.revoked for token in held) == 1


async def test_another_role_ends_an_open_stream_and_the_earlier_one_stays_listed(
    serve, monkeypatch
):
    monkeypatch.setattr(events, "CHECK_EVERY_S", 0)
    served = await serve()
    await served.admin.do("/evaluations", **documents())
    await anext(stream := served.tester.events())
    change = {"id": (await ids_of(served))["tester"], "role": "operator", "seen": "tester"}
    assert (await served.admin.post("/tokens/role", json=change)).status_code == 204
    await served.admin.do(f"{E}/start")
    assert "attempt" not in [kind async for kind, *_ in stream]
    assert (await served.tester.get(E)).status_code == 403
    held = [token for token in await served.admin.read("/tokens") if token["name"] == "tester"]
    assert [(t["role"], bool(t["revoked"])) for t in held] == [
        ("tester", True),
        ("operator", False),
    ]
    assert "to operator" in await served.admin.refusal("/tokens/role", 409, **change)


async def test_a_browser_goes_on_only_with_its_holders_own_token(serve):
    served = await serve()
    await served.admin.do("/tokens", name="Bo", role="admin")
    ids = await ids_of(served)
    await served.admin.refusal("/tokens/revoke", 409, id=ids["admin"], successor=ids["Bo"])
    assert await ids_of(served) == ids


async def test_a_page_of_another_site_cannot_act(serve):
    served = await serve()
    browser = served.client()
    await browser.post("/session", json={"token": served.tester.token})
    for headers, status in [
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": served.url}, 200),
        ({"Sec-Fetch-Site": "same-origin", "Origin": served.url}, 200),
    ]:
        response = await browser.post("/plans", json=documents(), headers=headers)
        assert response.status_code == status, headers
        assert "frame-ancestors 'none'" in response.headers["content-security-policy"]
        assert "access-control-allow-origin" not in response.headers


async def test_requests_past_the_limits_are_refused(serve, monkeypatch):
    served = await serve()
    monkeypatch.setattr(middleware, "MAX_BODY_BYTES", 300_000)

    async def unannounced():
        for _ in range(4):
            yield b" " * 100_000

    kind = {"Content-Type": "application/json"}
    for client, path, body, statuses in [
        (served.client(), "/session", b" " * 20_000, {413}),
        (served.tester, "/plans", b" " * 300_001, {413}),
        (served.tester, "/plans", unannounced(), {413}),
        (served.tester, "/plans", b"[" * 100_000, {400, 422}),
        (served.tester, "/plans", b'{"id": "\\ud800", "\\ud800": 1}', {422}),
    ]:
        response = await client.post(path, content=body, headers=kind)
        assert response.json()["status"] in statuses


async def test_too_many_calls_are_refused_and_lock_nobody_else_out(serve, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(middleware, "monotonic", lambda: clock[0])
    for name in ("CALLS", "ANONYMOUS", "SIGN_INS"):
        monkeypatch.setattr(middleware, name, middleware.Limit(name, 2, 4))
    served = await serve()
    nobody, guesser = served.client(), served.client("biorig_guess")

    async def statuses(count, call, *arguments, **options):
        return [(await call(*arguments, **options)).status_code for _ in range(count)]

    await served.viewer.read("/session")  # a token's first use is a sign-in
    assert await statuses(6, served.tester.get, "/session") == [200] * 5 + [429]
    assert await statuses(3, guesser.get, "/session") == [401, 401, 429]
    assert await statuses(1, nobody.post, "/session", json={"token": "guess"}) == [429]
    assert await statuses(1, nobody.get, f"{served.url}/sign-in/guess") == [429]
    assert await statuses(5, nobody.get, f"{served.url}/health") == [200] * 4 + [429]
    assert (await guesser.get("/session")).headers["retry-after"] == "1"
    await served.viewer.read("/session")
    clock[0] += 1
    assert await statuses(3, served.tester.get, "/session") == [200, 200, 429]


async def test_streams_past_the_limits_are_refused_however_they_crowd(serve, monkeypatch):
    monkeypatch.setattr(events, "MAX_STREAMS", 3)
    monkeypatch.setattr(events, "MAX_STREAMS_EACH", 2)
    served = await serve()
    await served.tester.do("/evaluations", **documents())
    async with AsyncExitStack() as stack:
        for client, due in (served.viewer, [200, 200, 429]), (served.tester, [200, 429, 429]):
            crowd = (stack.enter_async_context(client.stream("GET", f"{E}/events")) for _ in due)
            assert sorted(each.status_code for each in await asyncio.gather(*crowd)) == due
    while not (await served.viewer.get(f"{E}/events?follow=false")).is_success:
        pass  # until the server has seen them close
