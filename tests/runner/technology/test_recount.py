"""`verify` counts the stored scores again."""

from copy import deepcopy

import pytest
from msgspec import to_builtins

from biorig.stats import measure
from tests.runner.technology.test_embeddings import embedded
from tests.store.test_journal import PAUSED, rechain

__all__ = ["embedded"]

FORGERIES = {
    "the FMR in criterion 1": lambda counted: counted["figures"][0].update(count=1000),
    "the FNMR at an FMR of 0.01 in criterion 2": lambda counted: counted["figures"].pop(1),
    "the EER in criterion 3": lambda counted: counted["figures"][2].update(value=0),
    "the FTE of": lambda counted: counted["figures"][3].update(total=1000),
    "the SUBJECTs": lambda counted: counted.update(subjects=1000),
    "the mated scores": lambda counted: counted.update(mated=1000, rules=1),
    "the FNMR of sex f": lambda counted: counted["splits"][0]["figures"][0].update(count=1000),
    "at rank 1 without": lambda counted: counted["searched"]["cmc"][0].update(count=1000),
}


def problem(lab, honest, forge):
    """Returns what `verify` finds if the journal is rewritten, and pauses before its verdict."""
    *events, counted, finished = deepcopy(honest)
    forge(counted)
    rechain(lab, [*events, counted, to_builtins(PAUSED) | {"at": finished["at"]}])
    return lab.evaluation.verify().problem


@pytest.mark.parametrize("computing", [{}, {"keep_scores": 0}])
async def test_counts_that_the_scores_do_not_give_are_unsound(
    embedded, lab, monkeypatch, computing
):
    embedded.corpus(1)
    await embedded("e", test={"ranks": [1], "groups": ["sex"]}, **computing).run()
    monkeypatch.delattr(measure, "replicates")  # which would make it slow
    assert lab.evaluation.verify().sound
    honest = lab.events()
    for name, forge in FORGERIES.items():
        assert name in problem(lab, honest, forge)


async def test_a_vendor_s_gaps_cannot_be_left_out(technology, lab):
    rows = (f"{a},{b},{9 * (a == b)}" for a in "abc" for b in "abc")
    (lab.folder / "s.csv").write_text("\n".join(["reference,probe,score", *rows, "a,a,"]))
    await technology(corpus={"scores": "s.csv", "threshold": 5}).run()
    assert lab.evaluation.verify().sound
    found = problem(lab, lab.events(), lambda counted: counted.update(at_worst=[]))
    assert "records nothing for the FNMR in criterion 1, at worst," in found
