"""What a screen needs of an evaluation, beyond its status. These block: use a thread."""

from biorig.lab.core.folds import FoldingStore
from biorig.method.events import Created
from biorig.method.profile.fields import spelt
from biorig.method.status import LimitCount
from biorig.store.journal.journal import Journal


def baseline_of(journal: Journal) -> str | None:
    created = journal.event(1)
    assert isinstance(created, Created)
    return created.baseline


def subject_limits(store: FoldingStore, id_: str) -> dict[str, list[LimitCount]]:
    """By TEST: the limits on one SUBJECT in one SETTING, with the count of whoever is closest."""
    found: dict[str, list[LimitCount]] = {}
    with store.folded(id_) as fold:
        for name, progress in fold.evaluation.tests.items():
            test, settings = progress.test, progress.settings.values()
            blocks = [block for setting in settings for block in setting.blocks.values()]
            most = {
                test.limits.subject: max((block.adverse for block in blocks), default=0),
                "max_subject_errors": max((block.errors for block in blocks), default=0),
            }
            found[name] = [
                LimitCount(spelt(key), limit, count, count >= limit)
                for key, count in most.items()
                if (limit := test.limit(key))
            ]
    return found
