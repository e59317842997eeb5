"""The levels of attack detection at their edges, and examples/pad-level-1 as its README has it."""

import json
import re
import shutil
import tomllib

import pytest
import tomli_w

from biorig.files.evaluation import read_profile
from biorig.lab.reports.draft import draft
from biorig.lab.setup.check import check
from biorig.lab.setup.templates import file_of, init, profiles
from biorig.report.data.scheme import scheme_of
from tests.support.drawings import in_page
from tests.support.lab import ROOT, open_lab

EXAMPLE = ROOT / "examples/pad-level-1"
LEVELS = [each.id for each in profiles() if each.id.startswith("pad-")]
CHANGES = re.findall(r"\| `(\w+ = .*)` \| (\w+) \|", (EXAMPLE / "README.md").read_text("utf-8"))


def edit(file, change):
    change(table := tomllib.loads(file.read_text("utf-8")))
    file.write_text(tomli_w.dumps(table), "utf-8")


@pytest.mark.parametrize("name", LEVELS)
def test_each_says_how_sure_its_figures_are(name):
    profile = read_profile(file_of(name))
    header = file_of(name).read_text("utf-8").partition("\nname =")[0]
    for words in "not ISO's", "First-hand", "Second-hand", "choice":
        assert words in header
        assert words in profile.description
    assert scheme_of(profile).asks_less_of == []


def test_a_start_has_a_register_that_asks_for_its_costs(tmp_path):
    file, *_, register = init(tmp_path, "pad-level-1")
    assert len(register.read_text().split()) == 1 + 6 * 5
    *_, caution = check(file).cautions
    assert "A05 and 25 more: no cost is recorded, against a limit of 30 USD" in caution


async def test_the_example_passes_and_has_its_instruments_in_the_report(tmp_path):
    file = shutil.copytree(EXAMPLE, tmp_path / "copy") / "evaluation.toml"
    assert [each for each in check(file).cautions if "apnrr" not in each] == []
    status = await open_lab(tmp_path / "store").run(file)
    assert (status.verdict, status.not_tested, status.simulated) == ("PASS", [], True)
    bona_fide, attacks = status.tests
    assert (bona_fide.trials.total, [s.trials.total for s in attacks.settings]) == (300, [150] * 6)
    files = open_lab(tmp_path / "store")[file].call(draft)
    assert [each["attempts"] for each in json.loads(files["report.json"])["artefacts"]] == [30] * 30
    assert len(in_page(files)) == 30
    assert files["letter.pdf"]


@pytest.mark.parametrize("row", range(3))
async def test_each_change_in_the_readme_gets_no_pass(tmp_path, row):
    line, verdict = CHANGES[row]
    file = shutil.copytree(EXAMPLE, tmp_path / "copy") / "evaluation.toml"
    edit(file, lambda table: table["bench"]["simulator"].update(tomllib.loads(line)))
    edit(file, lambda table: table.update(profile="brief.toml"))
    brief = tomllib.loads(file_of("pad-level-1").read_text("utf-8"))
    for test, trials in zip(brief["test"], (14, 7), strict=True):
        test |= {"MIN_SUBJECTS": 2, "min_people": 2, "MIN_TRIALS": trials}
    file.with_name("brief.toml").write_text(tomli_w.dumps(brief), "utf-8")
    status = await open_lab(tmp_path / "store").run(file)
    assert status.verdict == verdict != "PASS"
    assert status.tests[1].successes == line.startswith("accepts_once")


@pytest.mark.parametrize(
    ("name", "accepts", "verdict"),
    [
        ("pad-level-1-full-system", 0, "PASS"),
        ("pad-level-1-full-system", 1, "FAIL"),
        *((name, 1, "PASS") for name in ("pad-level-2", "pad-level-2-full-system")),
        *((name, 2, "FAIL") for name in ("pad-level-2", "pad-level-2-full-system")),
    ],
)
async def test_the_successes_that_a_level_allows(lab, name, accepts, verdict):
    profile = tomllib.loads(file_of(name).read_text("utf-8"))
    adapter = "quick" if name.endswith("full-system") else "quick-liveness"
    bench = {"adapter": adapter, "population": {"seed": 1}, "accepts": accepts}
    status = await lab.write(profile=profile, crew=6, bench=bench).run()
    assert (status.verdict, status.tests[1].successes) == (verdict, accepts), status.rule
