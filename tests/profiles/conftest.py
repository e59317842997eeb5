import pytest


@pytest.fixture(autouse=True)
def quick_is_installed(tmp_path, monkeypatch):
    info = tmp_path / "site/quick-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: quick\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[biorig.adapters]\nquick = tests.profiles.quick:Quick\n"
    )
    monkeypatch.syspath_prepend(info.parent)
