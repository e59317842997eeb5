"""`biorig.Lab` and `biorig.Evaluation`, as a program uses them."""

import asyncio
import inspect
import io
import json
import pickle
import subprocess
import sys

import pytest
import typer

import biorig
from biorig.cli.main import app
from biorig.errors import Argument
from tests.support.lab import EVALUATOR, ROOT, TESTER, ef01, mated

PUBLIC = """
AddPicture Amend AttemptRecord BadInput BiorigError CannotWork Control CorrectArtefact
CountedAttempt DescribeSpecies Evaluation Excerpt Explore ImportRulings Lab Listener LogWork
NeedsEvaluator NotAllowed NotFound Outcome Outdated Pause RegisterArtefact RemovePicture
ReplacePicture Review Rule SetJob SetMobile SittingOptions Skip Status Strike TakeBackWork TopUp
UnsoundJournal Verdict Why Withdraw WithdrawConsent
"""


def test_the_public_names_are_these_and_each_is_documented():
    assert biorig.__all__ == PUBLIC.split()
    for name in biorig.__all__:
        found = getattr(biorig, name)
        assert found.__name__ == name
        assert not found.__doc__.startswith(f"{name}("), name  # which a dataclass makes up
    for handle in (biorig.Lab, biorig.Evaluation):
        for name, member in inspect.getmembers(handle):
            assert name.startswith("_") or member.__doc__, name
    with pytest.raises(AttributeError, match="no attribute 'Store'"):
        biorig.Store  # noqa: B018


def test_importing_it_loads_no_dependency():
    code = "import sys, biorig; biorig.Lab; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pydantic", "sqlalchemy", "numpy", "msgspec", "typer"} & set(loaded)


def test_the_manual_gives_python_for_every_command():
    page = (ROOT / "docs/python.md").read_text("utf-8")
    assert [name for name in typer.main.get_command(app).commands if f"`{name}" not in page] == []


async def test_one_is_created_found_and_run(lab):
    lab.write(mated(min_trials=2), words="match match")
    with biorig.Lab(lab.store) as opened:
        assert (list(opened), "e" in opened, lab.store.exists()) == ([], False, False)
        with pytest.raises(biorig.NotFound, match="no evaluation in"):
            opened["e"]
        created, by_id = opened.create(lab.file, by="Ann"), opened["e"]
        assert (list(opened), by_id.status().state, by_id.log()[0].by) == (["e"], "ready", "Ann")
        with pytest.raises(biorig.NotAllowed, match="there is already an evaluation 'e'"):
            opened.create(lab.file)
        with pytest.raises(biorig.BadInput, match=r"lab\[file\]"):
            await by_id.run()

        assert await created.run() == by_id.status()
        assert by_id.status().verdict is biorig.Verdict.PASS
        assert opened[str(lab.file)].file == lab.file


async def test_a_handle_never_works_on_another_evaluation_that_its_file_now_names(lab):
    with biorig.Lab(lab.store) as opened:
        evaluation = opened.create(lab.write(mated(), words="match").file)
        lab.write(mated(), crew=4, words="match", id="other")
        for work in (evaluation.run(), evaluation.submit(biorig.Amend(lab.file), EVALUATOR)):
            with pytest.raises(biorig.BadInput, match="defines 'other', not 'e'"):
                await work
        assert (list(opened), len(evaluation.log())) == (["e"], 1)


async def test_a_created_evaluation_does_not_begin_on_a_toe_without_room(lab):
    lab.write(mated(min_subjects=3), bench=ef01(simulator={"capacity": 2}))
    with biorig.Lab(lab.store) as opened:
        with pytest.raises(biorig.CannotWork, match="room for 2 more"):
            await opened.create(lab.file).run()
        assert opened["e"].status().state == "ready"


async def test_a_check_refuses_as_a_change_does_and_leaves_nothing(lab):
    await lab.write(mated(min_trials=2), words="match non_match").run()
    with biorig.Lab(lab.store) as opened:
        evaluation, events = opened["e"], lab.events()
        withdrawal = biorig.Withdraw(evaluation.attempt("last").seq)
        with pytest.raises(biorig.NeedsEvaluator):
            evaluation.check(withdrawal, TESTER)
        evaluation.check(withdrawal, EVALUATOR)
        assert (lab.events(), evaluation.attempt("last").withdrawn) == (events, None)

        await evaluation.submit(withdrawal, EVALUATOR)
        assert evaluation.attempt(withdrawal.seq).withdrawn == "NON_MATCH"


async def test_a_refusal_by_a_running_sitting_keeps_its_type(lab):
    lab.write(mated(min_trials=100_000), words="non_match " * 100_000)
    control, began = biorig.Control(), asyncio.Event()
    listener = biorig.Listener(lambda attempt: attempt.role == "trial" and began.set())
    with biorig.Lab(lab.store) as opened:
        evaluation = opened.create(lab.file)
        running = asyncio.create_task(evaluation.run(control=control, listener=listener))
        await began.wait()
        with pytest.raises(biorig.NeedsEvaluator, match="went against the TOE"):
            await evaluation.submit(biorig.Withdraw(evaluation.attempt("last").seq), TESTER)
        await evaluation.submit(biorig.Pause(), TESTER)
        assert (await running).state == "paused"


async def test_every_listing_gives_the_same_records(lab):
    await lab.write(mated(min_trials=3), words="match error non_match match").run()
    await lab.withdraw()
    with biorig.Lab(lab.store) as opened:
        streamed = list((evaluation := opened["e"]).attempts())
        assert [evaluation.attempt(each.seq) for each in streamed] == streamed
        evaluation.export_attempts(exported := io.BytesIO(), "jsonl")
    assert [json.loads(line)["seq"] for line in exported.getvalue().splitlines()] == [
        each.seq for each in streamed
    ]


def test_each_way_in_spells_an_argument_and_leaves_users_text_alone(lab):
    error = biorig.BadInput("'--x' needs ", Argument("forget_lost"), field="trials")
    for each in (error, pickle.loads(pickle.dumps(error))):
        assert (str(each), each.field) == ("trials: '--x' needs forget_lost", "trials")
        assert each.message(str.upper) == "TRIALS: '--x' needs FORGET_LOST"

    lab.write(mated(), words="match").cli("run", lab.file)
    refused = lab.cli("top-up", "e", "mated", "--trials", "0", "--reason", "short")
    assert refused.stderr.startswith("biorig: --trials: give a number from 1 up, and the --setting")


@pytest.mark.parametrize(
    ("field", "call"),
    [
        ("seq", lambda: biorig.Withdraw("last")),
        ("upheld", lambda: biorig.Rule("point", "no")),
        ("subjects", lambda: biorig.Skip(subjects="12")),  # not SUBJECTs 1 and 2
        ("trials", lambda: biorig.TopUp("mated", "k", trials=1.5)),
        ("add", lambda: biorig.Amend("evaluation.toml", add="S10")),  # which has S1 in it
        ("seqs", lambda: biorig.Strike(5)),
        ("present", lambda: biorig.SittingOptions(present="12")),
        ("forget_lost", lambda: biorig.SittingOptions(forget_lost="no")),
        ("role", lambda: biorig.Why("it was needed", role=None)),
        ("reason", lambda: biorig.Why("\x1b[2J")),  # also for an erasure, which keeps none
        ("by", lambda: biorig.Control().pause("lunch", by="Ann")),
        ("reason", lambda: biorig.Control().pause("\x1b[2J")),
    ],
)
def test_a_wrong_argument_is_refused_at_once_by_its_name(field, call):
    with pytest.raises(biorig.BadInput, match=f"^{field}: "):
        call()


async def test_a_reason_that_is_no_text_never_reaches_the_vault(lab):
    lab.write(mated(min_trials=3), words="match " * 3)
    status = await lab.run_until(1, lambda control: control.abort(EVALUATOR))
    assert (status.state, lab.evaluation.notes()) == ("paused", [])
    assert (await lab.run()).verdict == "PASS"


async def test_a_change_needs_a_reason_as_its_command_does(lab):
    await lab.write(mated(min_trials=3), words="match " * 3).run_until(2)
    events, unexplained = lab.events(), biorig.Why(role="evaluator")
    for work in (lab.withdraw(unexplained), lab.with_file.abort(unexplained)):
        with pytest.raises(biorig.BadInput, match="reason: is required"):
            await work
    assert lab.events() == events


async def test_the_first_sitting_of_a_created_evaluation_gives_its_cautions(lab):
    lab.write(mated(min_trials=2, criteria=[{"metric": "frr", "at_most": 0.01, "confidence": 0.8}]))
    cautions, told = biorig.Lab.check(lab.say("match match").file).cautions, []
    with biorig.Lab(lab.store) as opened:
        evaluation = opened.create(lab.file)
        for _ in range(2):
            await evaluation.run(listener=biorig.Listener(on_caution=told.append))
    assert told == cautions != []


async def test_a_lab_stays_with_its_store_when_the_program_changes_folder(lab, monkeypatch):
    await lab.write(mated(min_trials=2), words="match match").run()
    monkeypatch.chdir(lab.folder)
    with biorig.Lab() as opened, lab.loaded(claimed=True):
        evaluation = opened["e"]
        (elsewhere := lab.folder / "elsewhere").mkdir()
        monkeypatch.chdir(elsewhere)
        with pytest.raises(biorig.CannotWork, match="is busy"):
            await evaluation.submit(biorig.Strike([1]), EVALUATOR)
    assert list(elsewhere.iterdir()) == []


async def test_changes_of_one_program_take_turns(lab, monkeypatch):
    await lab.write(mated(min_trials=2), words="match match").run()
    monkeypatch.setattr("biorig.store.claims.PATIENCE_S", 0)
    seqs = [attempt.seq for attempt in lab.attempts("trial")]
    for seq in seqs:
        await lab.withdraw(seq=seq)
    with biorig.Lab(lab.store) as opened:
        evaluation = opened["e"]
        strikes = [biorig.Strike([note.seq]) for note in evaluation.notes()]
        await asyncio.gather(*(evaluation.submit(each, EVALUATOR) for each in strikes))
        assert [note.kind for note in evaluation.notes()] == ["struck", "struck"]


async def test_an_open_lab_forgets_whom_another_program_has_erased(lab):
    await lab.write(mated(min_trials=2), words="match match", crew="id\nAnna\nBen").run()
    await lab.withdraw(biorig.Why("she had a plaster", role="evaluator"))
    with biorig.Lab(lab.store) as opened:
        evaluation = opened["e"]

        def known():
            told = repr((evaluation.log(), evaluation.attempt("last"), evaluation.outstanding()))
            return "Anna" in told, "plaster" in told

        assert known() == (True, True)
        await lab.with_file.erase("Anna", EVALUATOR)
        assert known() == (False, False)
