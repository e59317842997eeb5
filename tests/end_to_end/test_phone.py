"""A phone that locks out, against FIDO BioLevel 2: driven over REST, watched in the console."""

import json
import shutil
import subprocess
import tomllib
from contextlib import ExitStack, contextmanager
from itertools import product

import httpx
import pytest
import tomli_w
from playwright.sync_api import expect, sync_playwright

from tests.end_to_end.user import User
from tests.support.lab import BIORIG

PATIENCE_S = 120
PEOPLE = [f"S{number:02}" for number in range(25)]


@pytest.fixture
def user(tmp_path, lacking):
    for program in ("adb", "chromium"):
        shutil.which(program) or lacking(program)
    rows = (
        f"{person},{(25, 40, 60)[n % 3]},{('female', 'male')[n % 2]},"
        f"{('light', 'medium', 'dark')[n // 3 % 3]}"
        for n, person in enumerate(PEOPLE)
    )
    scores = [f"{a},{b},{80 if a == b else 20}" for a, b in product(PEOPLE, PEOPLE)] * 10
    (tmp_path / "crew.csv").write_text("\n".join(["id,age,gender,skin_tone", *rows]))
    (tmp_path / "scores.csv").write_text("\n".join(["reference,probe,score", *scores]))
    return User(tmp_path, "phone")


@contextmanager
def serving(user):
    command = [BIORIG, "serve", "--config", "server.toml", "--port", "0"]
    with subprocess.Popen(command, cwd=user.folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def client(url, token):
    def insist(response):
        assert response.is_success, response.read()

    return httpx.Client(
        base_url=f"{url}/api/v1",
        headers={"Authorization": f"Bearer {token}"},
        event_hooks={"response": [insist]},
        timeout=PATIENCE_S,
        trust_env=False,
    )


@contextmanager
def console(url, token):
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        (page := browser.new_page()).goto(url)
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        yield page


def shortened(text):
    """Its criteria and tries stay, and so do the 23 people without whom FRR cannot be shown."""
    profile = tomllib.loads(text)
    mated, *attacks = profile["test"]
    mated |= {"MIN_SUBJECTS": 23, "MIN_TRIALS": 1}
    for test in attacks:
        test |= {"settings": test["settings"][:1], "MIN_SUBJECTS": 1, "min_people": 1}
        test["MIN_TRIALS"] = 2
    return tomli_w.dumps(profile)


def follow(api):
    """Returns the ATTEMPTs that were streamed, and the status in which the run ended."""
    attempts, kind = [], None
    with api.stream("GET", "/evaluations/phone/events") as events:
        for field, _, value in (line.partition(": ") for line in events.iter_lines()):
            if field == "event":
                kind = value
            elif field == "data" and kind == "attempt":
                attempts.append(json.loads(value))
            elif field == "data" and kind == "status":
                status = json.loads(value)
                if status["state"] not in ("ready", "running"):
                    return attempts, status
    raise AssertionError("the stream broke off")


def test_from_upload_to_evidence(user):
    roles = "tester", "evaluator", "viewer"
    tokens = {role: user.biorig("token create", role, "--role", role).split()[0] for role in roles}
    with ExitStack() as stack:
        url = stack.enter_context(serving(user))
        tester, evaluator = (stack.enter_context(client(url, tokens[role])) for role in roles[:2])
        profile = shortened(tester.get("/profiles/fido-biolevel-2").json()["text"])
        evaluator.put("/profiles/short", json={"text": profile})
        evaluation = {"id": "phone", "bench": "phone", "level": "basic", "profile": "short"}
        crew = {"text": (user.folder / "crew.csv").read_text()}
        tester.post("/evaluations", json=evaluation | {"toe": {"name": "Phone"}, "crew": crew})

        page = stack.enter_context(console(url, tokens["viewer"]))
        page.get_by_role("link", name="phone", exact=True).first.click()
        shown = expect(page.get_by_role("main"))
        shown.to_contain_text("level-b-attacks", timeout=1000 * PATIENCE_S)

        tester.post("/evaluations/phone/start")
        attempts, status = follow(tester)
        assert (status["state"], status["verdict"]) == ("finished", "PASS")
        shown.to_contain_text("none fails the product", timeout=1000 * PATIENCE_S)  # unreloaded
        shown.to_contain_text("Resisted")
        shown.not_to_contain_text(PEOPLE[1])  # a viewer sees pseudonyms

        evaluator.post("/evaluations/phone/issues", json={"reason": "First issue"})
        bundle = tester.get("/evaluations/phone/issues/1/evidence.zip")
        (user.folder / "evidence.zip").write_bytes(bundle.content)

    audit = user.json("verify evidence.zip")
    assert (audit["verdict"], audit["authorised_by"], audit["simulated"]) == (
        "PASS",
        "evaluator",
        True,
    )
    # A locked phone rejects everything, so no try that was made during a lockout may be counted.
    attacks = [each for each in attempts if each["role"] == "trial" and each["attacker"]]
    assert [each["outcome"] for each in attacks] == ["NON_MATCH"] * 20
    assert [each["reason"] for each in attacks[:10]] == [None, None, "it began a lockout"] * 3 + [
        None
    ]
    assert {each["outcome"] for each in attempts if each["role"] == "control"} == {"MATCH"}
