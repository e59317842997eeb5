import pytest

from tests.fusion.benches import Told


@pytest.fixture(autouse=True)
def told_is_installed(tmp_path, monkeypatch):
    info = tmp_path / "site/told-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: told\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[biorig.adapters]\ntold = tests.fusion.benches:Told\n")
    monkeypatch.syspath_prepend(info.parent)
    Told.held.clear()
    Told.asked.clear()
