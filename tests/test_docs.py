"""The docs' commands and code run as they are written."""

import os
import re
import subprocess
import sys

from tests.lab import BIORIG, ROOT, mated, non_mated

PAGES = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]

GATE_SDK = """
class Gate:
    def firmware(self): return "1.0"
    def enrol(self, name): pass
    def verify(self, name): return 0.9
    def delete(self, name): return True
def connect(host): return Gate()
"""


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_first_evaluation_and_the_python_example(lab):
    (commands,) = (block for block in blocks("README.md", "sh") if block.startswith("biorig"))
    path = {"PATH": f"{BIORIG.parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", commands], cwd=lab.folder, env=os.environ | path, check=True)
    assert (lab.folder / "lab/report/report.html").exists()
    (code,) = blocks("docs/running.md", "python")
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=lab.folder, text=True)
    assert printed.startswith("PASS ")


def test_the_example_adapter(lab):
    info = lab.folder / "gate-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: gate\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[biorig.adapters]\ngate = gate_adapter:Gate\n")
    (lab.folder / "gate_adapter.py").write_text(*blocks("docs/plug-ins.md", "python"))
    (lab.folder / "gate_sdk.py").write_text(GATE_SDK)
    lab.write(mated(), non_mated(), bench={"adapter": "gate", "host": "gate.example"})
    lab.cli("run", lab.file, keys="\n" * 9, env=os.environ | {"PYTHONPATH": str(lab.folder)})
    assert [test.verdict for test in lab.status().tests] == ["PASS", "FAIL"]  # it lets anyone in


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
