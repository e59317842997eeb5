"""What is written in the clear, and who may read it."""

import pytest

from biorig.errors import BadInput
from biorig.lab.core.output import new_file
from biorig.lab.devices import capture
from biorig.lab.setup.check import check
from tests.support.lab import mated


async def test_a_condition_in_free_text_names_nobody(lab):
    setting = {"id": "k", "conditions": [{"name": "glasses"}]}
    lab.write(mated(settings=[setting]), crew="id,name\nS1,Ann Lee", words="match")
    assert (await lab.run(conditions={"glasses": "Ann's own"})).verdict == "PASS"
    (measured,) = (event for event in lab.events() if event["event"] == "measured")
    assert measured["values"] == {"glasses": "(in a note)"}
    assert "Ann's own" in lab.cli("log", "e").stdout


async def test_pictures_and_tables_of_people_are_their_owners_only(wrong, tmp_path):
    await capture("eye", tmp_path / "a.png")
    with new_file(tmp_path / "attempts.csv"):
        pass
    assert [(tmp_path / name).stat().st_mode & 0o77 for name in ("a.png", "attempts.csv")] == [0, 0]


@pytest.mark.parametrize("name", ["~nobody-at-all/a", "a\0", "a" * 300])
def test_a_path_that_no_file_can_have(lab, name):
    lab.write(mated(), bench={"adapter": "scripted", "outcomes": name})
    with pytest.raises(BadInput, match=r"bench > outcomes: .*correct the path"):
        check(lab.file)
