"""A fingerprint lock at level high, over three days on which all sorts of things go wrong."""

from tests.end_to_end.user import User

EVALUATOR = "--role", "evaluator", "--by", "Evaluator"
AUTHORISE = "authorise lock --lab lab.toml --out"


def test_three_days(tmp_path):
    user = User(tmp_path, "lock")
    first_day(user)
    second_day(user)
    third_day(user)


def first_day(user):
    """People come out of order. One cannot enrol, and one has not signed yet."""
    said = user.biorig("run evaluation.toml --present S5,S2,S6,S3", status=3)
    for words in ("A new evaluation", "Could not enrol: S2", "by the crew table: S6"):
        assert words in said
    assert "attacks (Phase 3, impostor): not begun" in said

    # It comes out that S5 used the wrong finger once.
    listed = user.biorig("attempts evaluation.toml --format text").splitlines()
    (line,) = (line for line in listed if "S5  normal-use > damp  trial 2.1  MATCH" in line)
    said = user.biorig("withdraw lock", line.split()[0], "--reason", "the wrong finger")
    assert "the MATCH of S5" in said
    assert "normal-use > damp: 1\n" in user.biorig("outstanding lock S5")


def second_day(user):
    """Another tester begins in another folder, the cable is pulled, and S5 leaves for good."""
    (user.folder / "notes").mkdir()
    assert "--store" in user.biorig("run ../evaluation.toml --present S1", status=2, cwd="notes")
    assert not any((user.folder / "notes").iterdir())

    user.edit("evaluation.toml", "unplug = 0", "unplug = 1")
    assert "is it unplugged?" in user.biorig("run evaluation.toml --present S1", status=3)
    user.edit("evaluation.toml", "unplug = 1", "unplug = 0")
    user.biorig("withdraw-consent lock S5 --reason", "Fifth Volunteer rang")
    user.edit("crew.csv", "Sixth Volunteer,", "Sixth Volunteer,2026-01-05")
    user.biorig("run evaluation.toml --present S1,S6", status=3)


def third_day(user):
    """What S5 left undone is topped up, and the report is issued twice."""
    said = user.biorig("run evaluation.toml", status=3)
    assert "SETTING damp has 7 of the 8" in said
    assert "biorig top-up" in said
    for test in ("normal-use", "strangers", "attacks"):
        user.biorig("top-up lock", test, "--reason", "S5 has left", *EVALUATOR)
    status = user.json("run evaluation.toml", status=3)
    assert (status["state"], status["rule"]["name"]) == ("finished", "open_points")
    # S5 left before S5 and S1 had claimed each other, when S1 had just had VOIDs.
    doubts = [
        (p["test"], d["kind"], d["subject"]) for p in status["open_points"] for d in p["doubts"]
    ]
    assert sorted(doubts) == [("strangers", "left_out", each) for each in ("S1", "S5")]
    kinds = {point["kind"] for point in status["open_points"]}
    assert kinds == {"failure_to_enrol", "top_up", "doubtful_trials"}
    user.biorig(AUTHORISE, "first", "--reason", "the customer cannot wait", *EVALUATOR)

    for point in status["open_points"]:
        said = user.biorig("rule lock", point["id"], "--accept", "--reason", "harmless", *EVALUATOR)
    assert "Product: PASS" in said
    user.biorig(AUTHORISE, "second", "--reason", "the points are settled", *EVALUATOR)
    audits = [user.json(f"verify {folder}/evidence.zip") for folder in ("first", "second")]
    assert [audit["verdict"] for audit in audits] == ["INCONCLUSIVE", "PASS"]

    page = (user.folder / "second/report.html").read_text("utf-8")
    for words in (audits[0]["report"], "withdrew the MATCH", "is it unplugged?", "SIMULATED"):
        assert words in page
    assert "Volunteer " not in page

    attempts = user.attempts("lock")
    assert [each["subject"] for each in attempts if each["outcome"] == "VOID"] == [
        "S5",
        *["S1"] * 3,
    ]
    since_leaving = attempts[[each["subject"] for each in attempts].index("S1") :]
    assert not any("S5" in (each["subject"], each["claim"]) for each in since_leaving)
    assert [test["conclusive"] for test in status["tests"]] == [16, 6, 4]
    assert status["enrolment"]["still_held"] == 0
