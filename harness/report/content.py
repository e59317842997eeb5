"""What a report says, gathered in one pass over the journal. People appear as pseudonyms."""

from collections import Counter
from dataclasses import dataclass

from harness.method.evaluation import Evaluation
from harness.method.events import Attempt, Paused, Started
from harness.method.log import Entry, Log
from harness.method.product import judge
from harness.method.status import Status
from harness.method.words import Outcome
from harness.store.journal import Journal
from harness.store.replay import replay


@dataclass
class Content:
    evaluation: Evaluation
    status: Status
    testers: list[str]
    voids: Counter[str]  # by reason
    pauses: Counter[str]
    amendments: list[Entry]
    head: str


def gather(journal: Journal) -> Content:
    testers: set[str] = set()
    voids: Counter[str] = Counter()
    pauses: Counter[str] = Counter()
    log, amendments = Log(), []
    for evaluation, event in replay(journal):  # noqa: B007 (its last value is the one wanted)
        if (entry := log.entry(event)) and entry.is_amendment and entry.kind != "reviewed":
            amendments.append(entry)
        if isinstance(event, Attempt) and event.outcome is Outcome.VOID:
            voids[event.reason or ""] += 1
        elif isinstance(event, Paused):
            pauses[event.reason] += 1
        elif isinstance(event, Started):
            testers.add(event.by.name)
    assert journal.head is not None
    head = journal.head.hash.hex()
    return Content(
        evaluation,
        judge(evaluation, intervals=True),
        sorted(testers),
        voids,
        pauses,
        amendments,
        head,
    )
