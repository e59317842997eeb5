"""A large sample is sealed after its ATTEMPT's commit, and is otherwise as a small one."""

import asyncio
import multiprocessing
import os
import shutil
import signal
import tempfile
import tracemalloc
from types import SimpleNamespace

import pytest

import biorig
from biorig import Listener, Why
from biorig.errors import BadInput, BiorigError
from biorig.lab.read import bare_media, case_samples
from biorig.lab.read.attachments import kept_pictures
from biorig.lab.read.case_samples import Side
from biorig.method.vocabulary import Doubted
from biorig.plugin import Sample, SampleFile
from biorig.runner import large_sample
from biorig.runner.attempt import AttemptStep
from biorig.runner.technology import sources
from biorig.store import backup
from biorig.store.db.store_key import KeyMissing
from biorig.store.journal.pieces import PIECE_BYTES, Pieces
from biorig.store.store import Store
from biorig.store.vault import discarding_sample
from tests.store.databases import only_sqlite
from tests.support import videos
from tests.support.lab import EVALUATOR, LabFolder, attack, mated, open_lab
from tests.support.recordings import video
from tests.support.videos import SIZE, Videos, footage

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

OPERATOR = Why(by="desk", role="operator")


@pytest.fixture(autouse=True)
def _videos(install):
    install("videos", adapters=videos.ADAPTERS)


def write(lab, subjects=1, trials=2, words="match " * 9, **profile):
    test = mated(min_subjects=subjects, min_trials=trials)
    profile = profile or {"keep_samples": True}
    return lab.write(test, words=words, crew=subjects, bench=videos.BENCH, profile=profile)


def pieces(lab):
    """How many there are, in a store that must be sound."""
    assert lab.evaluation.verify().problem is None
    return lab.sql("SELECT count(*) FROM samples WHERE kind = 'piece'")[0][0]


def saved(lab, attempt):
    (file,) = lab.evaluation.export_pictures(attempt.seq, lab.folder / "saved")
    return file


def losses(lab):
    return [entry.what.partition(": ")[2] for entry in lab.evaluation.log() if entry.kind == "kept"]


def giving(monkeypatch, take):
    monkeypatch.setattr(Videos, "take", staticmethod(take))


def at_piece(monkeypatch, wanted, act):
    """Acts once, just before that piece is stored. It may return another commit for it."""
    sealing, acts = Pieces.sealing, [act]

    def watched(self, number, *arguments):
        commit, hash_ = sealing(self, number, *arguments)
        return (number == wanted and acts and acts.pop()(commit)) or commit, hash_

    monkeypatch.setattr(Pieces, "sealing", watched)


def back_up(lab):
    open_lab(lab.store).backup(lab.folder / "backup.db", keys=lab.folder / "keys")


def restored(lab):
    new = LabFolder(lab.folder / "new")
    open_lab(new.store).restore(lab.folder / "backup.db", keys=lab.folder / "keys", why=EVALUATOR)
    return new


async def test_it_follows_its_result_and_is_read_in_any_range(lab):
    stored_by_then = []
    counting = Listener(lambda _: stored_by_then.append(pieces(lab)))
    await write(lab).run(listener=counting)
    assert (stored_by_then, pieces(lab)) == ([0, 0, 3], 6)

    first, second = lab.attempts("trial")
    file, whole = saved(lab, second), footage("S1", 1)
    assert (file.name, file.read_bytes()) == (f"sample-{second.seq}.mp4", footage("S1", 2))
    assert not [row for (row,) in lab.sql("SELECT sealed FROM samples") if whole[:32] in row]
    with biorig.Lab(lab.store) as opened:
        kept = kept_pictures(opened["e"]._stored, first.seq)["sample"]
        edges = 0, 1, PIECE_BYTES - 1, PIECE_BYTES, 2 * PIECE_BYTES + 1, SIZE
        for start, stop in ((a, b) for a in edges for b in edges if a < b):
            assert b"".join(kept.read(start, stop)) == whole[start:stop]
    with lab.loaded() as loaded:
        source = sources.of_scenario("mated", loaded.evaluation, loaded.journal)
        assert source.samples[0].read() == Sample(whole, "video/mp4")


@only_sqlite
@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM samples WHERE name = 'sample {a} 2'",
        "DELETE FROM samples WHERE name = '{a}'",
        "UPDATE samples SET sealed = substr(sealed, 2) WHERE name = 'sample {a} 1'",
        "UPDATE samples SET sealed = (SELECT sealed FROM samples WHERE name = 'sample {a} 0')"
        " WHERE name = 'sample {a} 1'",
        "UPDATE samples SET sealed = (SELECT sealed FROM samples WHERE name = 'sample {b} 1')"
        " WHERE name = 'sample {a} 1'",
    ],
)
async def test_damage_is_found_and_never_exported(lab, damage):
    await write(lab).run()
    first, second = lab.attempts("trial")
    lab.sql(damage.format(a=first.seq, b=second.seq))
    assert f"event {first.seq} is missing or altered" in lab.evaluation.verify().problem
    with pytest.raises(BiorigError):
        saved(lab, first)
    assert not list(lab.folder.glob("saved/*"))


async def test_erasure_reaches_the_store_the_exports_and_the_backups(lab, monkeypatch):
    monkeypatch.setattr(backup, "_BATCHES_A_COMMIT", 2)
    await write(lab, subjects=2, trials=1).run()
    exported = lab.evaluation.export_person("S1", lab.folder / "export")
    assert [f.read_bytes() for f in exported if f.suffix == ".mp4"] == [footage("S1", 1)]
    back_up(lab)

    assert (await lab.with_file.erase("S1", EVALUATOR)).failed == []
    assert (pieces(lab), [file for file in exported if file.exists()]) == (3, [])
    new = restored(lab)
    erased, other = new.attempts("trial")
    assert (pieces(new), saved(new, other).read_bytes()) == (3, footage("S2", 1))
    with pytest.raises(BadInput, match="no picture"):
        saved(new, erased)


async def test_a_backup_in_the_midst_of_one_restores_its_attempt(lab, monkeypatch):
    at_piece(monkeypatch, 2, lambda _: back_up(lab))
    await write(lab).run()
    new = restored(lab)
    assert [attempt.outcome for attempt in new.attempts("trial")] == ["MATCH"]
    assert (pieces(new), losses(new), losses(lab)) == (0, ["the program was interrupted"], [])


@only_sqlite
async def test_a_backup_takes_one_that_came_while_it_copied_others(lab, monkeypatch):
    await write(lab, words="match").run()
    row_of, later = backup._row_of, [lambda: asyncio.run(lab.say("match").run())]
    monkeypatch.setattr(backup, "_row_of", lambda *p: (later and later.pop()(), row_of(*p))[1])
    await asyncio.to_thread(back_up, lab)
    assert pieces(restored(lab)) == 6


def die(*_, **__):
    os.kill(os.getpid(), signal.SIGKILL)


def in_a_process_that_dies(*steps):
    fork = multiprocessing.get_context("fork")
    (process := fork.Process(target=lambda: [step() for step in steps])).start()
    process.join()
    assert process.exitcode == -signal.SIGKILL


@only_sqlite
def test_erasure_reaches_what_a_killed_export_left(lab, monkeypatch):
    def die_at_the_second_reading(self, number, read=Pieces._piece, numbers=[]):  # noqa: B006
        numbers.append(number)
        return die() if numbers.count(1) == 2 else read(self, number)

    asyncio.run(write(lab, trials=1).run())
    (attempt,) = lab.attempts("trial")
    in_a_process_that_dies(
        lambda: monkeypatch.setattr(Pieces, "_piece", die_at_the_second_reading),
        lambda: saved(lab, attempt),
    )
    assert [file.stat().st_size for file in lab.folder.glob("saved/*")] == [PIECE_BYTES]
    assert asyncio.run(lab.with_file.erase("S1", EVALUATOR)).failed == []
    assert not list(lab.folder.glob("saved/*"))


@only_sqlite
def test_a_killed_restore_leaves_no_key(lab, monkeypatch):
    asyncio.run(write(lab, trials=1).run())
    back_up(lab)
    (temporary := lab.folder / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    monkeypatch.setattr(backup, "_records", die)
    in_a_process_that_dies(lambda: restored(lab))
    with pytest.raises(KeyMissing), Store(*temporary.iterdir()) as left:
        left.key.require()


@only_sqlite
def test_an_operators_video_is_in_no_file_and_is_never_shown_in_part(lab, monkeypatch):
    def watched(*arguments):
        for frame in frames(*arguments):
            files.append([file for file in temporary.rglob("*") if file.is_file()])
            yield frame

    clip, frames, files = video(lab.folder), bare_media._frames, []
    index = clip.data.index(b"moov") - 4  # which comes last, and here in a later piece
    data = clip.data[:index] + SIZE.to_bytes(4) + b"free".ljust(SIZE - 4) + clip.data[index:]
    giving(monkeypatch, lambda _: Sample(data, clip.media_type))
    asyncio.run(write(lab, trials=1, operator=True).run())
    (temporary := lab.folder / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    monkeypatch.setattr(bare_media, "_frames", watched)
    case = lab.attempts("trial")[0].ticket, Side.ACQUIRED, 1
    assert lab.evaluation.call(case_samples.shown, *case).media_type == "video/webm"
    assert (len(files) > 20, any(files)) == (True, False)
    lab.sql("DELETE FROM samples WHERE kind = 'piece' AND name LIKE '% 2'")
    with pytest.raises(BiorigError, match="missing"):
        lab.evaluation.call(case_samples.shown, *case)


def test_a_kill_keeps_the_result_and_leaves_no_piece(lab, monkeypatch):
    write(lab)
    in_a_process_that_dies(lambda: at_piece(monkeypatch, 2, die), lambda: asyncio.run(lab.run()))
    (first,) = lab.attempts("trial")
    assert (first.outcome, pieces(lab)) == ("MATCH", 2)
    with pytest.raises(BadInput, match="interrupted"):
        saved(lab, first)
    assert asyncio.run(lab.run()).verdict == "PASS"
    assert (pieces(lab), losses(lab)) == (3, ["the program was interrupted"])
    with lab.loaded() as loaded:
        assert len(sources.of_scenario("mated", loaded.evaluation, loaded.journal).samples) == 1


async def test_a_failed_write_keeps_the_result_and_pauses(lab, monkeypatch):
    at_piece(monkeypatch, 1, lambda commit: commit._replace(writes=[("DELETE FROM no", [()])]))
    status = await write(lab).run()
    assert (status.state, status.trials_done, pieces(lab)) == ("paused", 1, 0)
    assert "was not kept: the store could not write it" in status.state_reason
    assert ((await lab.run()).verdict, pieces(lab)) == ("PASS", 3)


@only_sqlite
async def test_it_does_not_take_the_room_that_results_need(lab, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=20 << 20))
    status = await write(lab).run()
    assert (status.state, status.trials_done, pieces(lab)) == ("paused", 1, 0)
    assert losses(lab) == [large_sample.NO_ROOM]


async def test_an_operators_goes_with_the_ruling_or_the_consent(lab):
    await write(lab, operator=True).run()
    assert pieces(lab) == 6
    await lab.evaluation.submit(biorig.Review(lab.attempts("trial")[0].ticket, "accept"), OPERATOR)
    assert pieces(lab) == 3
    await lab.do("withdraw_consent", person="S1")
    assert pieces(lab) == 0


@only_sqlite
async def test_losing_one_does_not_get_an_error_overruled_unseen(lab, monkeypatch):
    giving(monkeypatch, lambda _: SampleFile(lab.folder / "gone.mp4"))
    profile = {"operator": True}
    await lab.write(attack(controls=0), words="match", bench=videos.BENCH, profile=profile).run()
    await lab.evaluation.submit(biorig.Review(lab.attempts("trial")[0].ticket, "attack"), OPERATOR)
    doubts = [doubt.kind for point in lab.status().open_points for doubt in point.doubts]
    assert (lab.status().verdict, doubts) == ("INCONCLUSIVE", [Doubted.WITHOUT_SAMPLES])
    assert pieces(lab) == 0


@only_sqlite
async def test_losing_one_does_not_pass_a_technology_test_unseen(lab, monkeypatch):
    """The sample that is lost might have been the one that does not match."""
    keep = AttemptStep.keep

    def losing(step, sample):
        place = step.cue.place
        is_lost = (place.subject, place.role, place.trial) == ("S1", "trial", 2)
        keep(step, SampleFile(lab.folder / "gone.png") if is_lost else sample)

    monkeypatch.setattr(AttemptStep, "keep", losing)
    bench = {"adapter": "camera", "settle_s": 0, "matcher": {"kind": "simulated"}}
    bench["simulator"] = {"fta": 0, "fnmr": 0, "fmr": 0}
    cross = {"id": "x", "samples_of": "mated", "min_subjects": 2}
    cross["criteria"] = [{"metric": "fnmr", "at_most": 0.01}]
    profile = {"keep_samples": True, "technology_test": [cross]}
    lab.write(mated(min_subjects=2, min_trials=2), crew=2, bench=bench, profile=profile)
    status = await lab.run()
    doubts = [doubt.kind for point in status.open_points for doubt in point.doubts]
    assert (status.verdict, doubts) == ("INCONCLUSIVE", [Doubted.SAMPLE_LOST])


async def test_a_piece_that_fails_takes_no_result_with_it(lab):
    await write(lab).run()
    with lab.loaded(claimed=True) as loaded:
        journal, writer = loaded.journal, loaded.journal.store.writer
        good = journal.in_bulk(discarding_sample(journal.key, "none", "1"))
        bad, result = good._replace(writes=[("DELETE FROM no", [()])]), good._replace(is_bulk=False)
        commits = map(writer.commit, [bad, result] * 10)
        outcomes = await asyncio.gather(*commits, return_exceptions=True)
    assert [outcome is None for outcome in outcomes] == [False, True] * 10


@only_sqlite
async def test_no_result_waits_for_a_checkpoint_of_many_pieces(lab, monkeypatch):
    sizes = []
    giving(monkeypatch, lambda _: Sample(bytes(12 * PIECE_BYTES), "video/mp4"))
    at_piece(monkeypatch, 11, lambda _: sizes.append((lab.store / "biorig.db-wal").stat().st_size))
    await asyncio.gather(write(lab, trials=1).run())  # in a task of its own, as on a server
    assert sizes[0] < 4 * PIECE_BYTES


@only_sqlite
async def test_a_file_may_go_at_once_and_is_never_whole_in_memory(lab, monkeypatch):
    size = 40 * PIECE_BYTES

    def take(_):
        with (file := lab.folder / "clip.MOV").open("wb") as written:
            written.truncate(size)
        sample = SampleFile(file)
        file.unlink()
        tracemalloc.start()
        return sample

    giving(monkeypatch, take)
    try:
        await write(lab, trials=1).run()
        file = saved(lab, *lab.attempts("trial"))
        assert pieces(lab) == 40
        assert tracemalloc.get_traced_memory()[1] < size / 3
    finally:
        tracemalloc.stop()
    assert (file.suffix, file.stat().st_size) == (".mov", size)


@only_sqlite
async def test_a_bad_file_costs_only_the_sample(lab, monkeypatch):
    def take(place):
        file = lab.folder / f"{place.trial}.mp4"
        if place.trial > 1:
            with file.open("wb") as written:
                written.truncate({2: 0, 3: large_sample.MAX_SAMPLE_BYTES + 1, 4: SIZE}[place.trial])
        return SampleFile(file)

    giving(monkeypatch, take)
    at_piece(monkeypatch, 1, lambda _: os.truncate(lab.folder / "4.mp4", 5))
    assert (await write(lab, trials=4).run()).verdict == "PASS"
    why = "UNREADABLE", "EMPTY", "TOO_LARGE", "CHANGED"
    assert (losses(lab), pieces(lab)) == ([getattr(large_sample, each) for each in why], 0)
