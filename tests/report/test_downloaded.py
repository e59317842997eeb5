"""A report verifies as it was downloaded: in one zip, zipped again, or file by file."""

import asyncio
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from biorig.errors import BadInput
from biorig.lab.reports import issue as issuing
from biorig.lab.reports.verify import verify_bundle
from biorig.report.evidence import archive
from biorig.server.reports import zipped
from tests.report.helpers import issue, members_of
from tests.support.lab import LabFolder, mated

SIGNED = ["report.pdf", "report.html", "report.json", "letter.pdf"]
LITTER = {"r/": b"", "r/.DS_Store": b"x", "__MACOSX/r/._report.pdf": b"x", "r\\Thumbs.db": b"x"}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    lab = LabFolder(tmp_path_factory.mktemp("issued"))
    asyncio.run(lab.write(mated(), words="match").run())
    asyncio.run(issue(lab))
    return lab.evaluation.call(issuing.issued, number=1)


@pytest.fixture
def audit(tmp_path):
    def of(members, name="e-issue-1-report.zip"):
        with ZipFile(tmp_path / name, "w", ZIP_DEFLATED) as packed:
            for member, data in members.items():
                packed.writestr(member, data)
        return verify_bundle(tmp_path / name)

    return of


def test_all_files_in_one_zip(files, audit, tmp_path):
    assert audit({f"r/e-issue-1-{name}": d for name, d in files.items()} | LITTER).checked == SIGNED
    unpacked = members_of(files["evidence.zip"])
    assert audit({f"evidence/{name}": data for name, data in unpacked.items()} | LITTER).sound
    assert audit(files).enclosed == SIGNED
    done = LabFolder(tmp_path).cli("verify", "e-issue-1-report.zip")
    assert (done.returncode, "In the zip, and as signed: report.pdf" in done.stdout) == (0, True)


def test_nothing_unsigned_rides_along(files, audit, tmp_path):
    for name in SIGNED:
        assert audit(files | {name: files[name] + b" "}).problem.startswith(f"{name} is not the")
    for name in "final.pdf", "r/report.pdf", "__MACOSX/report.pdf", "PASS.txt", "other.zip":
        assert f"holds {name!r}" in audit(files | {name: b"PASS"}).problem
    inner = zipped(members_of(files["evidence.zip"]) | {"report.pdf": b"PASS"})
    assert "holds 'report.pdf'" in audit(files | {"evidence.zip": inner}).problem
    (tmp_path / "report.pdf").write_bytes(b"PASS")
    assert audit(files).sound  # it has its own, and a name of its own
    assert "report.pdf is not the" in audit(files, "evidence.zip").problem


@pytest.mark.parametrize("again", ["", " (1)"])
def test_files_that_were_downloaded_one_by_one(files, tmp_path, again):
    for name, data in files.items():
        (tmp_path / f"evidence-issue-1-{name}").write_bytes(data)
        (tmp_path / f"evidence-issue-2-{name}").write_bytes(b"another's")
    bundle = tmp_path / f"evidence-issue-1-evidence{again}.zip"
    bundle.write_bytes(files["evidence.zip"])
    assert verify_bundle(bundle).checked == [f"evidence-issue-1-{name}" for name in SIGNED]
    (tmp_path / f"evidence-issue-1-report{again}.pdf").write_bytes(b"PASS")
    assert verify_bundle(bundle).problem == "report.pdf is not the file that was signed"


def test_what_holds_no_evidence_is_told_what_to_bring(files, audit, tmp_path):
    (tmp_path / "report.pdf").write_bytes(files["report.pdf"])
    done = LabFolder(tmp_path).cli("verify", "report.pdf")
    assert (done.returncode, "Bring the report's evidence.zip" in done.stdout) == (1, True)
    assert not audit({"report.pdf": files["report.pdf"]}).is_evidence
    assert not audit({"twice.zip": zipped(files)}).is_evidence


@pytest.mark.parametrize("name", ["report.pdf", "evidence.zip"])
def test_a_zip_bomb_is_refused_before_it_is_unpacked(files, audit, monkeypatch, name):
    monkeypatch.setattr(archive.Archive, "open", None)
    with pytest.raises(BadInput, match="its content is above the limit of 64 MiB"):
        audit(files | {name: bytes(archive.ALWAYS_UNPACKED_BYTES + 1)})
