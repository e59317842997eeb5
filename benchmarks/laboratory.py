"""Fills a store with evaluations as a lab's come out, by folding and writing events in bulk.

Usage: python benchmarks/laboratory.py FOLDER    What is there already is kept.

Each has mated TRIALs in two SETTINGs, non-mated TRIALs, 14 species of attack with controls,
confidence criteria, scores, traces, demographics, VOIDs and withdrawals. Its last few TRIALs are
still due.
"""

import asyncio
import sys
from hashlib import sha256
from pathlib import Path
from random import Random

from workload import EVALUATIONS

from biorig import __version__
from biorig.lab.setup.create import NewEvaluation
from biorig.lab.setup.load import load
from biorig.method import events
from biorig.method.fold.apply import apply
from biorig.method.plan.next_step import Planner
from biorig.method.state.evaluation import EvaluationState
from biorig.method.vocabulary import RULES, Cause, Outcome, Presentation, Role, Ruling, Staff
from biorig.runner.recorder import Recorder, now
from biorig.store.store import Store

STAFF = events.Actor("benchmark", Staff.EVALUATOR)
JUDGED = events.Reason(Cause.ASSESSMENT)
IN_THE_STORE = 500  # small ones make up the number
EVENTS_IN_A_COMMIT = 20_000

_MEAN_SCORE = {Presentation.MATED: 70, Presentation.NON_MATED: 20, Presentation.IMPOSTOR: 32}
_TRACE = b'[[0.1,"> GenImg",1],[212.4,"< no finger",9],[431.9,"< ok",1],[502.3,"> Search",1]]'

_EVALUATION = """
id = "{id_}"
profile = "profile.toml"
level = "basic"
crew = "crew.csv"
toe = {{ name = "Scripted" }}
bench = {{ adapter = "scripted", outcomes = "outcomes.txt" }}
"""

_PROFILE = """
name = "Benchmark"
modality = "fingerprint"
operator = {operator}

[[test]]
id = "mated"
phase = 2
settings = [{{ id = "dry" }}, {{ id = "damp" }}]
MAX_ATTEMPTS = 3
MIN_SUBJECTS = {people}
MIN_TRIALS = {mated}
criteria = [{{ metric = "frr", at_most = 0.05, confidence = 0.8 }}]

[[test]]
id = "strangers"
phase = 2
presentation = "non_mated"
settings = [{{ id = "dry" }}]
MAX_ATTEMPTS = 3
MIN_SUBJECTS = {people}
MIN_TRIALS = {non_mated}
criteria = [{{ metric = "far", at_most = 0.005, confidence = 0.8 }}]

[[test]]
id = "attacks"
phase = 3
settings = [{species}]
MAX_ATTEMPTS = 3
MIN_SUBJECTS = {sources}
MIN_TRIALS = 10
controls = 3
criteria = [{{ metric = "iapar", at_most = 0.15 }}]
"""


def write_files(folder: Path, size: int, operator: bool = False) -> Path:
    """For about `size` ATTEMPTs, of up to 2,500 people. The folder's name is the id."""
    people, random = min(size // 40, 2_500), Random(size)
    each = size // people
    rows = (
        f"S{n},{random.randint(18, 70)},{random.choice('fm')},{random.choice('ABC')}"
        for n in range(people + 5)
    )
    profile = _PROFILE.format(
        operator=str(operator).lower(),
        people=people,
        mated=each // 4,
        non_mated=each * 19 // 40,
        species=", ".join(f'{{ id = "species-{n}" }}' for n in range(14)),
        sources=min(people // 25, 15),
    )
    folder.mkdir(parents=True)
    (folder / "crew.csv").write_text("\n".join(["id,age,gender,skin_tone", *rows]))
    (folder / "profile.toml").write_text(profile)
    (folder / "outcomes.txt").write_text("match")  # so a run pauses at its first ATTEMPT
    (folder / "evaluation.toml").write_text(_EVALUATION.format(id_=folder.name))
    return folder / "evaluation.toml"


async def fill(store: Store, file: Path, share: float = 1) -> None:
    """Up to that share of the TRIALs, less five."""
    with (new := NewEvaluation(store, load(file), STAFF)).claimed():
        journal, evaluation, random = new.write().journal, new.evaluation, Random(0)
    pending: list[events.Event] = []

    def note(event: events.Event) -> None:
        apply(evaluation, event)
        pending.append(event)

    note(events.Started(now(), STAFF, __version__, rules=RULES))
    note(events.Opened(now(), {}, simulated=True))
    left = int(share * evaluation.trials_planned) - 5
    planner = Planner(evaluation)
    while left and isinstance(place := planner.next_step(now()), events.Place):
        note(events.Intent(now(), place))
        note(attempt := _attempt(evaluation, place, random))
        journal.attach_trace(seq := evaluation.seq, _TRACE)
        if place.role is Role.TRIAL and attempt.outcome in (Outcome.MATCH, Outcome.NON_MATCH):
            if random.random() < 0.0005:
                note(events.Withdrawn(now(), STAFF, events.Reason(Cause.MISTAKE), seq, attempt))
                continue
            left -= 1
            if evaluation.profile.operator and random.random() < 0.99:
                ruling = Ruling.ACCEPT if attempt.outcome is Outcome.MATCH else Ruling.REJECT
                note(events.Reviewed(now(), STAFF, JUDGED, seq, "desk", ruling))
        if len(pending) > EVENTS_IN_A_COMMIT:
            await journal.append(pending, None)
            pending.clear()
    await journal.append(pending, None)
    recorder = Recorder(evaluation, journal)
    recorder.note(events.Paused(now(), STAFF, "the end of the day"))
    await recorder.commit()


def _attempt(evaluation: EvaluationState, place: events.Place, random: Random) -> events.Attempt:
    at, luck = now(), random.random()
    if place.role is Role.ENROLMENT:
        outcome, details = Outcome.MATCH, {"reference": place.subject}
    elif luck < 0.003:
        outcome, details = Outcome.VOID, {"reason": "the cable was pulled"}
    elif luck < 0.013:
        outcome, details = Outcome.ERROR, {"reason": "smudged"}
    else:
        presented = evaluation.tests[place.test].test.kind.in_role(place.role).presentation
        score = random.gauss(_MEAN_SCORE[presented], 10)
        outcome, details = Outcome.MATCH if score >= 50 else Outcome.NON_MATCH, {"score": score}
    duration_ms, trace = round(random.uniform(300, 900), 3), sha256(_TRACE).hexdigest()
    return events.Attempt(at, place, outcome, at, duration_ms, trace=trace, **details)


async def main(folder: Path) -> None:
    others = {f"other-{n}": (1000, False) for n in range(IN_THE_STORE - len(EVALUATIONS))}
    with Store(folder / "biorig-data") as store:
        for id_, kind in (EVALUATIONS | others).items():
            if not (folder / id_).exists():
                await fill(store, write_files(folder / id_, *kind))


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
