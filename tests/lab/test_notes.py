"""People's words: kept as typed in the vault, and gone when they must go."""

import asyncio
import json
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from zipfile import ZipFile

import pytest

from biorig import Strike
from biorig.errors import BadInput, CannotWork, NotAllowed
from biorig.lab.core.notes import notes_of
from biorig.lab.privacy import erasure
from biorig.store import key_files
from biorig.store.journal.journal import Journal
from biorig.store.store import Store
from tests.lab.test_privacy import all_bytes, erase
from tests.support.lab import EVALUATOR, TESTER, attack, mated, non_mated, open_lab

CREW = "id,name,e-mail\nS1,Jörg Strauß,\nS2,Li Wu,wu@lab.example\nS3,Will May,"


def saying(words, **more):
    return replace(EVALUATOR, reason=words, **more)


def notes(lab, store=None):
    with Store(store or lab.store) as opened:
        return notes_of(Journal.named(opened, "e"))


def seq_of(lab, text):
    return next(seq for seq, note in notes(lab).items() if note == text)


@pytest.mark.parametrize(
    "reason", ["Jörg Strauß asked", "JO\u0308RG  left\nearly", "he will go in May", "(s1) wu@lab"]
)
async def test_a_note_is_kept_as_typed_and_nowhere_in_clear(lab, reason):
    await lab.write(mated(min_trials=2), crew=CREW, words="match").run()
    await lab.withdraw(replace(TESTER, reason=reason, cause="Mistake"))
    assert lab.evaluation.log()[-1].reason == reason
    assert lab.attempts("trial")[0].reason == f"withdrawn by the tester (tester): {reason}"
    assert reason[:6].encode() not in all_bytes(lab.store)
    given = lab.events()[-1]["reason"]
    assert (given.keys(), given["cause"]) == ({"cause", "note"}, "mistake")
    assert given["note"] != sha256(reason.encode()).hexdigest()
    assert lab.cli("log", "e").stdout.splitlines()[-1].endswith(" [mistake]")


async def test_the_same_words_have_another_digest_each_time(lab):
    await lab.write(mated(min_subjects=3), words="").run()
    await lab.do("skip", subjects=["S1"])
    await lab.do("skip", subjects=["S2"])
    first, second = (event["reason"]["note"] for event in lab.events()[-2:])
    assert first != second


@pytest.mark.parametrize(
    ("words", "cause", "complaint"),
    [
        (" \n", None, "say why"),
        ("x" * 2_001, None, "say why"),
        ("\x1b[2J", None, "say why"),
        ("fine", "mistaken", "no cause 'mistaken'.*mistake"),
    ],
)
async def test_a_bad_reason_is_refused(lab, words, cause, complaint):
    await lab.write(mated(min_trials=2), words="match").run()
    with pytest.raises(BadInput, match=complaint):
        await lab.withdraw(saying(words, cause=cause))
    assert lab.attempts("trial")[0].outcome == "MATCH"


async def test_a_refused_amendment_leaves_no_note(lab):
    await lab.write(mated(), words="match").run()
    with pytest.raises(NotAllowed):
        await lab.do("skip", test="mated")
    assert lab.sql("SELECT * FROM samples") == []


async def test_a_note_cannot_be_moved_to_another_event(lab):
    await lab.write(mated(min_subjects=3), words="").run()
    await lab.do("skip", subjects=["S1"])
    lab.sql("UPDATE samples SET name = name - 1")
    with pytest.raises(CannotWork, match="damaged"):
        notes(lab)


async def test_a_note_is_sealed_on_its_way_to_a_run(lab):
    presenter = {"kind": "terminal", "confirm_each": True}
    bench = {"adapter": "scripted", "outcomes": "outcomes.txt", "presenter": presenter}
    lab.write(mated(min_subjects=3), words="match " * 3, bench=bench)
    with lab.start("run", lab.file, "--follow") as process:
        process.stdin.write(b"\n")
        process.stdin.flush()
        await asyncio.to_thread(process.stdout.readline)
        lab.sql("CREATE TABLE seen (body)")
        for change in ("INSERT", "UPDATE"):
            copying = "BEGIN INSERT INTO seen VALUES (new.body); END"
            lab.sql(f"CREATE TRIGGER on_{change} AFTER {change} ON inbox {copying}")
        await lab.do("skip", saying("Zebedee is ill"), subjects=["S3"])
        with pytest.raises(NotAllowed):
            await lab.do("skip", saying("Zebedee again"), subjects=["S3"])
        await lab.do("pause", saying("Zebedee needs lunch", cause="schedule"))
        assert process.wait(60) == 3
        assert b"Zebedee needs lunch" in process.stderr.read()
    assert any(b"skipped" in body for (body,) in lab.sql("SELECT body FROM seen"))
    assert b"Zebedee" not in all_bytes(lab.store)
    assert list(notes(lab).values()) == ["Zebedee is ill", "Zebedee needs lunch"]
    assert lab.events()[-1]["reason"]["cause"] == "schedule"
    assert len(lab.sql("SELECT * FROM person_keys")) == 3 + 2  # the messages' keys have gone


async def weeks(lab):
    """Leaves notes on each kind of event. Those that begin with S1 are about S1."""
    settings = [{"id": "k", "conditions": [{"name": "hand"}]}]
    tests = non_mated(min_subjects=2), attack(controls=0, min_trials=2, settings=settings)
    keys = {"order": {"overlap_phases": True, "justification": "one visit each"}}
    words = "non_match non_match non_match fault"
    await lab.write(*tests, words=words, **keys).run(conditions={"hand": "S1 has a plaster"})
    as_s1, as_s2 = (next(a for a in lab.attempts() if a.claim == s) for s in ("S1", "S2"))
    (point,) = (point for point in lab.status().open_points if point.kind == "void_attack")
    await lab.do("rule", saying("S1 saw that it stayed locked"), point=point.id, upheld=False)
    await lab.withdraw(saying("S1 was claimed"), seq=as_s1.seq)
    await lab.withdraw(saying("S1 presented"), seq=as_s2.seq)
    await lab.do("skip", saying("S1 went home"), test="attack", subjects=["S1"])
    await lab.do("top_up", saying("S3 steps in"), test="attack", subject="S3")
    await lab.write(*tests, words=words, crew=4, **keys).amend(saying("S4 is new"))


async def test_an_erasure_takes_the_notes_about_the_person_and_shows_the_others(lab):
    await weeks(lab)
    assert lab.status().ruled_points[0].reason == "S1 saw that it stayed locked"
    assert len({note for note in notes(lab).values() if "S1" in note}) == 5
    done = await erase(lab, "S1", saying("S1 asked"))
    left = ["one visit each", "S3 steps in", "S4 is new"]
    assert [note.text for note in done.notes] == list(notes(lab).values())[:-1] == left
    assert lab.status().ruled_points[0].reason == "assessment"
    assert len(lab.sql("SELECT * FROM person_keys")) == 3 + len(left) + 1  # the list for the lab
    assert [note.text for note in (await erase(lab, "S3")).notes] == [left[0], left[2]]
    assert [note.text for note in (await erase(lab, "S4")).notes] == [left[0]]
    assert lab.evaluation.verify().sound


@pytest.mark.parametrize(("person", "stays"), [("S1", False), ("S2", False), ("S3", True)])
async def test_a_ruling_is_about_the_people_of_the_trials_that_it_covers(lab, person, stays):
    await lab.write(non_mated(min_subjects=2), words="fault non_match non_match").run()
    (point,) = lab.status().open_points
    assert ([doubt.subject for doubt in point.doubts], point.subject) == (["S1"], None)
    await lab.do("rule", saying("a loose cable"), point=point.id, upheld=False)
    assert bool((await erase(lab, person)).notes) == stays
    assert lab.status().verdict == "PASS"


async def test_a_person_gets_the_notes_that_are_about_nobody_else(lab):
    await weeks(lab)
    file, *_ = lab.evaluation.export_person("S1", out=lab.folder / "out")
    given = {note["text"] for note in json.loads(file.read_text())["notes"]}
    assert given == {"hand = S1 has a plaster", "S1 saw that it stayed locked", "S1 went home"}
    assert "S2" not in file.read_text()


async def test_an_evaluator_strikes_a_note_out_and_the_log_says_so(lab):
    await lab.write(mated(min_subjects=2), words="match").run()
    crew = "id,age\nS1,30\nS2,\nS3,\nS4,"  # a recruit and a correction, which share the note
    await lab.write(mated(min_subjects=2), crew=crew, words="match").amend(saying("Zebedee's son"))
    first, second = notes(lab)
    with pytest.raises(NotAllowed, match="only an evaluator"):
        await lab.evaluation.submit(Strike(seqs=[first]), TESTER)
    with pytest.raises(BadInput, match="event 1 has no note"):
        await lab.evaluation.submit(Strike(seqs=[first, 1]), EVALUATOR)
    (sealed,), _ = lab.sql("SELECT sealed FROM samples")

    done = lab.cli("strike", "e", str(first), "--role", "evaluator", "--by", "Eve")
    assert (done.returncode, notes(lab)) == (0, {})
    assert "Left for the lab to do: the words in lists of ATTEMPTs" in done.stdout
    assert sealed not in all_bytes(lab.store)
    *_, corrected, struck = lab.evaluation.log()
    assert (corrected.reason, struck.by, struck.reason) == ("other", "Eve", "privacy")
    assert struck.what == f"struck out the notes of events {first}, {second}"


async def test_an_older_backup_brings_no_note_back(lab):
    old, keys, new = lab.folder / "old.db", lab.folder / "keys", lab.folder / "new"
    await weeks(lab)
    open_lab(lab.store).backup(old, keys=keys)
    await lab.evaluation.submit(Strike(seqs=[seq_of(lab, "S3 steps in")]), saying(None))
    await erase(lab, "S1")
    assert len(key_files.read(keys).keys) == 3 + 2
    open_lab(new).restore(old, saying("the disk failed"), keys=keys)
    assert list(notes(lab, new).values()) == ["one visit each", "S4 is new", "the disk failed"]


async def test_nor_does_a_backup_whose_notes_the_erasing_store_never_had(lab):
    first, second, keys = (lab.folder / name for name in ("1.db", "2.db", "keys"))
    await lab.write(mated(min_subjects=2), words="match").run()
    open_lab(lab.store).backup(first, keys=keys)
    await lab.do("skip", saying("S2 is ill"), subjects=["S2"])
    open_lab(lab.store).backup(second, keys=keys)
    open_lab(lab.folder / "a").restore(first, EVALUATOR, keys=keys)
    await open_lab(lab.folder / "a")[lab.file].erase("S2", TESTER)
    open_lab(lab.folder / "b").restore(second, saying("again"), keys=keys)
    assert list(notes(lab, lab.folder / "b").values()) == ["again"]
    assert len(key_files.read(keys).keys) == 2


@pytest.mark.parametrize(
    ("attacker", "shown"),
    [("wu,  LI", "S2"), ("s3", "S3"), ("wu@lab.example", "S2"), ("Will", "Will"), ("S1 b", "S1 b")],
)
async def test_an_attacker_is_of_the_crew_only_by_a_whole_name(lab, attacker, shown):
    await lab.write(attack(controls=0), crew=CREW, words="non_match").run(attacker=attacker)
    assert lab.attempts("trial")[0].attacker == shown
    assert (attacker in str(lab.events())) == (shown == attacker)


async def test_only_numbers_and_listed_words_of_conditions_reach_the_journal(lab):
    conditions = [{"name": "heat", "unit": "C"}, {"name": "helper"}, {"name": "note"}]
    conditions.append({"name": "light", "one_of": ["day", "night"]})
    lab.write(mated(settings=[{"id": "k", "conditions": conditions}]), crew=CREW, words="match")
    given = {"heat": "21.5 C", "helper": "Li Wu", "note": "Wu coughs", "light": "Wu's torch"}
    assert "light is something else" in (await lab.run(conditions=given)).state_reason
    assert (await lab.run(conditions=given | {"light": "Day"})).verdict == "PASS"
    assert "Wu" not in str(lab.events())
    *_, values = (event["values"] for event in lab.events() if event["event"] == "measured")
    assert (values["heat"], values["light"]) == ("21.5 C", "day")
    assert "helper = S2, note = Wu coughs, light = day" in lab.cli("log", "e").stdout
    assert (await erase(lab, "S2")).notes == []


async def test_an_old_journal_shows_its_reasons_and_an_erasure_says_that_they_stay(lab):
    with ZipFile(Path(__file__).parents[1] / "stored_formats/0001/lab.zip") as archive:
        archive.extractall(lab.folder)
    (withdrawn,) = (each for each in lab.evaluation.log() if each.kind == "withdrawn")
    assert (withdrawn.reason, withdrawn.cause) == ("it was needed", None)
    with pytest.raises(BadInput, match="in the journal for good"):
        await lab.evaluation.submit(Strike(seqs=[withdrawn.seq]), EVALUATOR)
    done = await lab.evaluation.submit(erasure.Erase("A"), TESTER)
    (told,) = (line for line in done.beyond_reach if "an earlier version" in line)
    assert str(withdrawn.seq) in told


async def test_an_erasure_names_the_exports_that_hold_the_id(lab):
    await lab.write(mated(min_subjects=2), words="match match").run(present=["S1"])
    lab.cli("attempts", "e", "--format", "csv", "--out", "early.csv")
    await lab.run()
    lab.cli("attempts", "e", "--format", "xlsx", "--out", "late.xlsx")
    (lab.folder / "late.xlsx").unlink()
    with (lab.folder / "shell.txt").open("w") as file:
        lab.cli("attempts", "e", "--format", "text", capture_output=False, stdout=file)
    for _ in range(2):
        assert "S2" in lab.cli("attempts", "e").stdout
    assert b"early.csv" not in all_bytes(lab.store)

    async def told(person):
        return [each for each in (await erase(lab, person)).beyond_reach if "their id in" in each]

    assert await told("S3") == []
    late, shell, piped = await told("S2")
    assert f"{lab.folder}/late.xlsx" in late
    assert "if it was moved" in late
    assert f"{lab.folder}/shell.txt" in shell
    assert "took as jsonl at" in piped
    assert f"{lab.folder}/early.csv" in (await told("S1"))[0]
    assert (lab.folder / "early.csv").exists()  # it holds other people's results too
