"""The docs' commands and code run as they are written."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import typer

from biorig.cli.main import app
from biorig.lab.setup.check import check
from tests.support.lab import BIORIG, ROOT, ef01, mated, non_mated, open_lab

PAGES = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def follow(lab, page, first_words, **filled_in):
    """Runs the block that begins so, with the reader's own values in its blanks."""
    (block,) = (each for each in blocks(page, "sh") if each.startswith(first_words))
    for blank, value in filled_in.items():
        assert blank in block
        block = block.replace(blank, value)
    path = {"PATH": f"{BIORIG.parent}{os.pathsep}{os.environ['PATH']}"}
    printed = ""
    for line in block.splitlines():
        done = subprocess.run(
            ["sh", "-c", line],
            cwd=lab.folder,
            env=os.environ | path,
            capture_output=True,
            text=True,
        )
        assert done.returncode == (3 if "--present" in line else 0), (line, done.stderr)
        printed += done.stdout
    return printed


def test_the_first_evaluation_and_the_python_example(lab):
    follow(lab, "README.md", "biorig init")
    assert (lab.folder / "lab/report/report.html").exists()
    for name in ("harness", "drivers", "adapters", "simulators", "profiles"):
        (lab.folder / f"{name}.py").write_text("raise SystemExit('the module of the lab itself')")
    read, ran = (
        subprocess.check_output([sys.executable, "-c", code], cwd=lab.folder, text=True)
        for code in blocks("docs/python.md", "python")
    )
    assert read.startswith("PASS ")
    assert ran.split() == ["finished", str(Path("second/report/report.html"))]


def test_a_crew_and_its_data(lab):
    test, crew = mated(min_subjects=3), "id\nS03\nS05\nS07"
    lab.write(test, crew=crew, bench=ef01(), profile={"operator": True}, id="lock")
    assert "S05: 1 TRIALs" in follow(lab, "docs/crews.md", "biorig run")

    first, second = (case.ticket for case in open_lab(lab.store)["lock"].queue())
    (lab.folder / "rulings.csv").write_text(f"ticket,ruling\n{second},accept")
    printed = follow(lab, "docs/crews.md", "biorig queue", **{"3f9c01d2a7be": first})
    assert printed.endswith("Still waiting: 0.\n")

    assert "Erased." in follow(lab, "docs/privacy.md", "biorig export")
    follow(lab, "docs/privacy.md", "biorig backup", **{"/media/": ""})
    assert open_lab(lab.folder / "new")["lock"].status().trials_done == 2


def test_a_report_and_its_evidence(lab, lacking):
    lab.write(mated(), words="match").cli("run", lab.file)
    (lab.folder / "lab.toml").write_text(blocks("docs/reports.md", "toml")[1])
    follow(lab, "docs/reports.md", "biorig report", ID="e", DIR=".")
    follow(lab, "docs/reports.md", "biorig attempts", ID="e")
    (lab.folder / "lab.pem").write_text(lab.cli("signing-key").stdout)
    assert "That is the key that was given" in follow(lab, "docs/evidence.md", "biorig verify")

    shutil.which("openssl") or lacking("openssl")
    shutil.unpack_archive(lab.folder / "evidence.zip", lab.folder)
    assert "Verified" in follow(lab, "docs/evidence.md", "openssl")


def test_a_job_is_quoted(lab):
    printed = follow(lab, "docs/planning.md", "biorig plan").splitlines()
    assert printed[1] in (ROOT / "docs/planning.md").read_text("utf-8")


def test_profiles_and_tokens(lab):
    follow(lab, "docs/profiles.md", "biorig profiles   ")
    assert check(lab.folder / "profile.toml").profile == "Modelled on FIDO BioLevel 2"
    follow(lab, "docs/profiles.md", "biorig profiles --schema")
    assert "modality" in json.loads((lab.folder / "profile.schema.json").read_text())["properties"]
    assert "the tester" in follow(lab, "docs/server.md", "biorig token", NAME="'the tester'")


def test_a_fusion_is_fitted_on_a_pilot_and_scores_are_read(lab):
    parts = {name: {"adapter": "ef01"} for name in ("face", "finger")}
    bench = {"adapter": "fused", "parts": parts, "simulator": {"fta": 0}}
    tests = mated(min_subjects=10, min_trials=2), non_mated(min_subjects=10, min_trials=2)
    lab.write(*tests, crew=10, bench=bench | {"fusion": {"rule": "and"}}, id="pilot")
    lab.cli("run", lab.file)
    follow(lab, "docs/multimodal.md", "biorig multimodal pilot")
    (fitted,) = (each for each in blocks("docs/multimodal.md", "toml") if "fitted =" in each)
    lab.write(*tests, crew=10, bench=bench | tomllib.loads(fitted)["bench"])
    assert check(lab.file).simulated

    shutil.copytree(lab.folder / "pilot", lab.folder, dirs_exist_ok=True)
    (lab.folder / "true.txt").write_text("0.9\n0.7\n")
    (lab.folder / "false.txt").write_text("0.2\n0.8\n")
    assert "Fused at score level" in follow(lab, "docs/metrics.md", "biorig scores")
    assert (lab.folder / "plots/det.svg").exists()


def test_every_command_and_option_that_is_named_exists():
    top, named = typer.main.get_command(app), 0
    for page in PAGES:
        for line in re.findall(r"(?:^|`)biorig ([^`#\n]+)", _code_in(page), re.MULTILINE):
            command, words = top, line.split()
            while words and hasattr(command, "commands") and not words[0].startswith("-"):
                assert words[0] in command.commands, (page, line)
                command = command.commands[words.pop(0)]
            known = {name for each in command.params for name in each.opts + each.secondary_opts}
            assert set(re.findall(r"--[a-z-]+", line)) <= known | {"--help"}, (page, line)
            named += 1
    assert named > 100


def _code_in(page):
    inline = set(re.findall("`[^`\n]+`", page.read_text("utf-8")))
    return "\n".join([*blocks(page, "sh"), *inline - {"`biorig evidence 2`"}])  # a format's name


def test_every_piece_of_toml_can_be_read():
    for page in PAGES:
        for text in blocks(page, "toml"):
            assert tomllib.loads(text), page


def test_links_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
                ], (page, anchor)
