"""An import on both databases."""

import pytest

from biorig.errors import BadInput
from tests.importing.sheets import imported, written
from tests.support.lab import EVALUATOR, mated, open_lab

SHEET = "subject,role,result,comment\nAnna,,accept,her scar\nAnna,practice,reject,\nBo,,"


async def test_a_table_is_stored_whole_or_not_at_all_and_can_be_ruled_on_and_erased_from(lab):
    written(lab, mated(min_subjects=2))
    with pytest.raises(BadInput, match="row 4: what is 'maybe'"):
        await imported(lab, SHEET + "maybe,")
    status = await imported(lab, SHEET + "accept,")
    assert (status.practice_rows, lab.status()) == (1, status)

    assert (await lab.do("rule", point="questioned_rows:mated", upheld=False)).verdict == "PASS"
    await lab.with_file.erase("Anna", EVALUATOR)
    assert not any(word in repr(lab.attempts()) for word in ("Anna", "scar"))
    lab.evaluation.report(lab.folder / "report")
    assert lab.evaluation.verify().sound
    assert open_lab(lab.store).verify_bundle(lab.folder / "report/evidence.zip").sound
