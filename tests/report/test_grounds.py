"""What a PASS rests on: in `status`, on page one, and from a bundle."""

import json
from dataclasses import replace
from typing import get_args, get_type_hints

import pytest
from msgspec import json as msgspec_json

from biorig import Why
from biorig.lab.reports import issue as issuing
from biorig.lab.reports.verify import verify_bundle
from biorig.method.status import Act, Doubt, OpenPoint, OtherEvaluation, RuledPoint
from biorig.method.verdict.grounds import accepted, doubts_in_words, overlaps
from biorig.method.vocabulary import Cause, Doubted, Staff, State, Verdict
from biorig.report import render
from biorig.report.data.model import Report
from biorig.report.evidence import bundle
from biorig.report.sections.outline import compose
from tests.report.forging import Forgery
from tests.report.helpers import draft, issue, words_of
from tests.support.lab import EVALUATOR, attack, mated, non_mated, open_lab

ANN, BOB = (replace(EVALUATOR, by=name) for name in ("Ann Lee", "Bob"))


@pytest.fixture
async def point(lab):
    """A false accept was withdrawn, and made again."""
    await lab.write(non_mated(min_subjects=2), words="non_match match").run()
    await lab.withdraw(replace(ANN, cause="mistake"))
    (point,) = (await lab.say("non_match").run()).open_points
    return point


def ruled_by(name, *acts, kind="void_attack", id_="p"):
    acts = [Act(act, Staff.TESTER, True, Cause.BENCH) for act in acts]
    point = OpenPoint(id_, kind, "Is it so?", "mated", acts=acts)
    return RuledPoint(point, False, name, "assessment", Cause.ASSESSMENT, True, 1)


async def test_an_open_point_lists_its_doubtful_trials(lab, point):
    why = Doubted.WITHDRAWN.in_words
    assert f"SETTING k, SUBJECT S2, TRIAL 1: {why}" in lab.cli("status", "e").stdout
    words = words_of(draft(lab))
    assert f"event {point.seq} SETTING k, SUBJECT s-" in words
    assert f"TRIAL 1 {why}" in words


async def test_the_command_and_the_report_say_what_upholding_does(lab, point):
    said = "If it is upheld, the TEST takes its verdict at worst."
    assert said in lab.cli("status", "e").stdout
    assert said in words_of(draft(lab))
    told = lab.cli("rule", "e", point.id, "--uphold", "--reason", "x", "--role", "evaluator").stdout
    assert f"TEST {point.test} is now FAIL, because an evaluator upheld the point on the" in told
    assert "The product is now FAIL" in told
    assert point.id not in told + words_of(draft(lab))


def test_doubts_are_listed_by_block():
    doubts = [Doubt(Doubted.LEFT_OUT, 9, "t", "k", "S1", trial) for trial in (5, 1, 2, 3)]
    doubts.append(Doubt(Doubted.NO_SCORE, 9, "t", count=1200))
    doubts.append(Doubt(Doubted.LEFT_OUT, 9, "other", "k", "S1", 4))  # as under a RIAPAR
    lines = doubts_in_words(OpenPoint("p", "doubtful_trials", "?", "t", doubts=doubts))
    assert [line.place for line in lines] == [
        "SETTING k, SUBJECT S1, TRIALs 1 to 3, 5",
        "Scores: 1,200",
        "TEST other, SETTING k, SUBJECT S1, TRIAL 4",
    ]


async def test_each_view_names_who_acted_and_who_ruled(lab, point, pages_of):
    await lab.do("rule", replace(ANN, by="ann  lee"), point=point.id, upheld=False)
    await issue(lab, BOB)
    lab.evaluation.export_issue(1, out=lab.folder / "out")
    files = lab.evaluation.call(issuing.issued, number=1)
    for view in (
        lab.cli("status", "e").stdout,
        lab.cli("run", lab.file).stdout,
        lab.cli("verify", "out/evidence.zip").stdout,
        pages_of(files["report.pdf"])[0],
        words_of(files).partition("Contents")[0],
    ):
        for words in (
            "PASS",
            "Doubtful TRIALs",
            "Ann Lee (evaluator, role on trust, cause: mistake)",
            "lee (role on trust, cause: assessment)",
            "One person acted and ruled",
        ):
            assert words in view
        assert "role on trust)" in view.partition("by Bob (")[2][:30]

    await issue(lab, ANN)
    lab.evaluation.export_issue(2, out=lab.folder / "out")
    all_three = "One person acted, ruled and authorised the report"
    assert all_three in lab.cli("status", "e").stdout
    assert all_three in verify_bundle(lab.folder / "out/evidence.zip").rests_on[0]
    assert all_three in pages_of((lab.folder / "out/report.pdf").read_bytes())[0]


@pytest.mark.parametrize(
    ("actor", "ruler", "authoriser", "said"),
    [
        ("A", "B", "C", []),
        ("A", "B", "b", ["One person ruled and authorised the report"]),
        ("A", "B", "a.", ["One person acted and authorised the report"]),
    ],
)
def test_one_person_in_two_parts(actor, ruler, authoriser, said):
    assert overlaps(ruled_by(ruler, actor), Act(authoriser, Staff.EVALUATOR, False)) == said


@pytest.mark.parametrize(
    ("alter", "problem"),
    [
        (lambda f: f["ruled_points"].clear(), "the number of ruled_points"),
        (lambda f: f["ruled_points"][0].update(on_trust=False), "on_trust"),
        (lambda f: f["ruled_points"][0].update(cause="bench"), "cause"),
        (lambda f: f["ruled_points"][0].pop("cause"), "cause"),
        (lambda f: f["ruled_points"][0]["point"]["acts"][0].update(name="X"), "acts > Ann Lee"),
        (lambda f: f["ruled_points"][0]["point"]["doubts"].clear(), "doubts"),
        (lambda f: f["authorised_by"].update(on_trust=False), "authorised_by on_trust"),
        (lambda f: f.pop("restorings"), "restorings"),
        (lambda f: f.pop("other_evaluations"), "other_evaluations"),
    ],
)
async def test_all_of_it_is_derived_again(lab, point, alter, problem):
    await lab.do("rule", point=point.id, upheld=False)
    await issue(lab)
    forgery = Forgery(lab.evaluation.call(issuing.issued, number=1), lab.folder)
    alter(findings := json.loads(forgery.members["findings.json"]))
    members = {"findings.json": json.dumps(findings).encode()}
    digests = bundle.digests(forgery.members | members)
    assert (
        problem
        in forgery.audit(**members, **forgery.signed_anew(forgery.lines, members=digests)).problem
    )


async def test_a_restoring_is_named(lab, pages_of):
    await lab.write(mated(), words="match").run()
    open_lab(lab.store).backup((backup := lab.folder / "backup"), keys=lab.folder / "keys")
    open_lab(lab.folder / "new").restore(backup, BOB, keys=lab.folder / "keys")
    lab.cli("report", "e", "--out", "out", "--store", "new")
    for view in (
        lab.cli("status", "e", "--store", "new").stdout,
        lab.cli("verify", "out/evidence.zip").stdout,
        pages_of((lab.folder / "out/report.pdf").read_bytes())[0],
    ):
        assert "restored from a backup, by Bob (evaluator, role on trust, cause: " in view


async def test_starting_again_names_the_evaluations_that_did_not_pass(lab, pages_of):
    async def evaluate(id_, words, toe="Door Lock"):
        test = mated(min_trials=2, max_attempts=1, max_test_non_matches=1)
        return await lab.write(test, words=words, id=id_, toe={"name": toe}).run()

    await evaluate("paused", "match")
    await evaluate("failed", "match non_match", "door-lock")
    await evaluate("short", "match error")
    await evaluate("passed", "match match")
    await evaluate("another product", "match non_match", "Safe")
    await evaluate("given up", "match")
    await lab.with_file.abort(Why("enough", role="evaluator"))
    status = await evaluate("e", "match match")
    assert status.other_evaluations == [
        OtherEvaluation("paused", State.PAUSED, Verdict.INCONCLUSIVE),
        OtherEvaluation("failed", State.FINISHED, Verdict.FAIL),
        OtherEvaluation("short", State.FINISHED, Verdict.INCONCLUSIVE),
        OtherEvaluation("given up", State.ABORTED, Verdict.INCONCLUSIVE),
    ]
    assert lab.status() == status
    assert lab.cli("run", lab.file, "--json").stdout == lab.cli("status", "e", "--json").stdout
    assert all(
        b'"other_evaluations":[]' in row for (row,) in lab.sql("SELECT summary FROM evaluations")
    )

    named = "did not pass: failed (FAIL); paused (unfinished); short (INCONCLUSIVE); "
    assert f"{named}given up (aborted)." in lab.cli("status", "e").stdout
    forgery = Forgery(files := draft(lab), lab.folder)
    assert f"{named}and 1 more." in pages_of(files["report.pdf"])[0]
    assert forgery.audit().other_evaluations == status.other_evaluations
    assert f"{named}given up (aborted)." in lab.cli("verify", forgery.path).stdout
    hushed = json.loads(forgery.members["findings.json"]) | {"other_evaluations": []}
    assert "not the file that was signed" in forgery.audit(findings_json=json.dumps(hushed)).problem

    # A journal that is damaged may be the FAIL.
    lab.sql("UPDATE evaluations SET summary = x'' WHERE id = 'failed'")
    lab.sql("UPDATE events SET body = x'00' WHERE evaluation = 2 AND seq = 5")
    assert OtherEvaluation("failed", None, None) in lab.evaluation.status().other_evaluations


async def test_page_one_holds_many_points_of_every_kind(lab, pages_of):
    await lab.write(mated(), non_mated(min_subjects=2), attack(), words="match").run()
    report = msgspec_json.decode(draft(lab)["report.json"], type=Report)
    kinds = get_args(get_type_hints(OpenPoint)["kind"])
    names = [f"Firstname Lastname-Longer {n}" for n in range(30)]
    status = replace(
        report.status,
        ruled_points=[
            ruled_by(name, name, "x", kind=kind, id_=kind + name)
            for kind in kinds
            for name in names
        ],
        restorings=[Act(name, Staff.EVALUATOR, True, Cause.BENCH) for name in names],
        other_evaluations=[OtherEvaluation(n, State.FINISHED, Verdict.FAIL) for n in names],
    )
    printed, _ = render.as_pdf(
        compose(replace(report, status=status), {}, {}), {}, report.made_at, None
    )
    first, second, *_ = pages_of(printed)
    for kind in kinds:
        assert accepted([ruled_by("x", kind=kind)], status).what in first
    assert f"acted and ruled ({30 * (len(kinds) - 3)})" in first
    for words in "backup 30 times", "and 27 more", "Headline rates", "This is a draft":
        assert words in first
    assert "Contents" in second
    (lab.folder / "many.pdf").write_bytes(printed)
