"""Recording what an evaluator has added to an evaluation's files."""

from collections.abc import Sequence
from pathlib import Path

from biorig.errors import BadInput
from biorig.lab import DEFAULT_STORE
from biorig.lab.core.loader import Loaded, holding
from biorig.lab.core.reasons import Why
from biorig.lab.core.status import journal_of
from biorig.lab.setup.additions import Comparison, News
from biorig.lab.setup.load import Setup, load
from biorig.method import readiness
from biorig.method.authority import admit
from biorig.method.fold.crew import available
from biorig.runner.recorder import Recorder
from biorig.store.store import Store, StoreLike
from biorig.store.vault import vault


async def amend(
    file: str | Path | Setup, store: StoreLike = DEFAULT_STORE, *, why: Why, add: Sequence[str] = ()
) -> list[str]:
    """Takes late recruits, added TESTs and attack SETTINGs, new ratings and another order.

    Returns what was recorded, in words.
    """
    setup = file if isinstance(file, Setup) else load(Path(file))
    with Store(store) as opened, holding(journal_of(opened, setup.file.id)) as record:
        evaluation = record.evaluation
        setup = setup.as_begun(evaluation.profile)
        comparison = Comparison(setup, evaluation, record.who)
        # Nothing is left by which to know an erased person's row, so it would bring them back.
        unnamed = [row.id for row in comparison.recruits if row.id not in add]
        if evaluation.roster.erased and unnamed:
            raise BadInput(
                f"{setup.path}: is {unnamed[0]!r} someone who was erased? Then delete the row. "
                "Name each new SUBJECT with --add"
            )
        news = comparison.news(record.notebook, **why.stamp(record))
        if not news.events:
            raise BadInput(f"{setup.path}: the files say nothing that is not recorded already")
        added = [test for test in setup.profile.test if test.id not in evaluation.tests]
        recorder = record.recorder()
        take(news, record, recorder)
        for refusal in readiness.crew_refusals(added, available(evaluation)):
            raise BadInput(f"{setup.path}: {refusal}")
        await recorder.commit()
        return news.substantial or ["consents or ARTEFACTs, as the tables have them"]


def take(news: News, record: Loaded, recorder: Recorder) -> None:
    """The vault's entries go to disk in one commit with the events."""
    for event in news.events:
        recorder.note(event, admit)
    if news.entries:
        journal = record.journal
        keys = journal.store.person_keys(journal)
        journal.attach(*vault.sealing(journal.store.key, journal.key, keys, news.entries))
        record.who.update((entry.pseudonym, entry.particulars) for entry in news.entries)
