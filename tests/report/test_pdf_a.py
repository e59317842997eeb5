"""veraPDF takes the reports and letters of each scheme as PDF/A-2u."""

import shutil
import subprocess

from PIL import Image

from biorig.lab.setup.templates import init
from tests.profiles.test_starting_files import shrink
from tests.support.lab import EVALUATOR, LabFolder, open_lab


def verdicts(*files):
    command = ["verapdf", "--flavour", "2u", "--format", "text", *files]
    said = subprocess.run(command, capture_output=True, text=True, timeout=300).stdout
    return [line.split()[0] for line in said.splitlines()]


async def test_a_cen_a_fido_and_an_android_report_and_letter(tmp_path, lacking, monkeypatch):
    for program in "verapdf", "adb":
        if not shutil.which(program):
            lacking(program)
    monkeypatch.setenv("HOME", str(tmp_path))  # for adb's key
    for name in "cen-fingerprint-substantial", "fido-biolevel-2", "android-class-3":
        lab = LabFolder(tmp_path / name)
        file, profile, lab_file, _ = init(lab.folder, name)
        shrink(profile)
        Image.new("RGBA", (300, 90), (20, 60, 120, 128)).save(lab.folder / "logo.png")
        lab_file.write_text('name = "Żółć 指"\nlogo = "logo.png"', "utf-8")
        Image.effect_noise((900, 600), 40).convert("CMYK").save(lab.folder / "toe.jpg")
        with file.open("a") as text:
            text.write('\n[[picture]]\nof = "toe"\nfile = "toe.jpg"\n')
        await lab.run()
        evaluation = open_lab(lab.store)[file]
        evaluation.authorise(EVALUATOR, lab_file=lab_file)
        evaluation.export_issue(1, lab.folder / "out")
    files = sorted(tmp_path.glob("*/out/*.pdf"))
    broken = tmp_path / "broken.pdf"  # so that the check is seen to bite
    broken.write_bytes(files[0].read_bytes().replace(b"pdfaid:part>2", b"pdfaid:part>7"))
    assert verdicts(*files, broken) == ["PASS"] * 6 + ["FAIL"]
