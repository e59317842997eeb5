"""What the report says, in each of its forms."""

import re
import shutil
import subprocess
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

import matplotlib
import pytest
import tomli_w
from msgspec import json
from PIL import Image

from biorig import Review, Why
from biorig.errors import BadInput
from biorig.lab.reports import issue as issuing
from biorig.method.events import Paused
from biorig.report import render
from biorig.report.blocks import Cell, Document, Heading, Paragraph, facts
from biorig.report.data.model import Report
from biorig.report.sections.outline import compose
from tests.report.helpers import draft, issue, model_of, run_with, words_of
from tests.support.lab import EVALUATOR, ROOT, attack, mated, non_mated, open_lab

MARKUP = 'Żółć Ελλάς Жук #panic() $a^2$ *b* _c_ <i>&amp; \\u0008 {{ 7*7 }} "q" // @d'


def rightmost(printed):
    boxes = subprocess.check_output(["pdftotext", "-bbox", "-", "-"], input=printed)
    return max(map(float, re.findall(rb'xMax="([\d.]+)"', boxes)))


async def test_page_one_and_the_marks_on_every_page(lab, pages_of):
    test = mated(min_subjects=3, min_trials=20, max_test_non_matches=30)
    await lab.write(test, attack(), words="error " + "non_match " * 58 + "match match").run()
    files = draft(lab, customer="Locks Ltd", declared={"FRR": 0.01, "far": 0.001, "fte": 1})
    pages = pages_of(files["report.pdf"])
    for words in (
        "FAIL TEST mated is FAIL.",
        "In mated, MAX_TEST_NON_MATCHES = 30 is reached, with 58 TRIALs against the TOE.",
        "Not tested: false accepts.",
        "96.7% 58 of 60",
        "1% contradicted",
        "not measured 0.1%",
        "100% supported",
        "1.64% 1 of 61",
        "Customer Locks Ltd",
    ):
        assert words in pages[0]
        assert words in words_of(files)
    for number, text in enumerate(pages, 1):
        assert f"Page {number} of {len(pages)}" in text
        assert "SIMULATEDNOTFINISHEDDRAFT" in text.replace(" ", "")
    assert "ENDOFREPORT" in pages[-1].replace(" ", "")
    assert re.search(rb"pdfaid:part>2<.*pdfaid:conformance>U<", files["report.pdf"], re.S)
    assert not re.search(rb'<script|<link|(src|href)="(?!data:|#)', files["report.html"])
    # The page follows from report.json alone.
    again = compose(json.decode(files["report.json"], type=Report), {}, {})
    assert render.as_html(again, {}) == files["report.html"]


async def test_each_bound_has_its_method_and_only_those_rules_are_stated(lab):
    criteria = [
        {"metric": "frr", "at_most": 0.9, "confidence": 0.8, "method": "exact"},
        {"metric": "fnmr", "at_most": 0.9, "confidence": 0.8},
    ]
    await lab.write(mated(min_subjects=3, criteria=criteria), words="match " * 3).run()
    front, _, rest = words_of(draft(lab)).partition("Contents")
    # That is 1 - 0.2 ** (1 / 3).
    assert "up to 41.5% over presentations Clopper-Pearson, one-sided 80%" in front
    assert "over 3 people laboratory's method, one-sided 80%" in rest
    assert re.findall(r"Upper bound \((.*?)\)", rest) == ["laboratory's method", "Clopper-Pearson"]


async def test_long_marked_up_text_stays_text_and_on_the_page(lab, pages_of):
    name = f"{MARKUP} {'W' * 120}"
    setting = {"id": name, "instructions": name}
    tests = mated(id=name, description=name, settings=[setting]), attack(settings=[setting])
    toe = {"name": name, name: name}
    await lab.write(*tests, words="fault" + " match" * 4, toe=toe, profile={"name": name}).run(
        by=name
    )
    Image.new("CMYK", (2000, 100)).save(lab.folder / "logo.jpg")
    texts = dict.fromkeys(("name", "address", "title", "customer", "place", "reference"), name)
    files = draft(lab, **texts, logo="logo.jpg", section=[{"title": name, "text": f"\u202e{name}"}])
    pages = pages_of(files["report.pdf"])
    assert "Headline rates" in pages[0]
    assert "failure-to-acquire" in pages[0]
    assert "".join(pages).replace(" ", "").count(name.replace(" ", "")) > 15
    assert words_of(files).count(name) > 15
    assert b"<i>&" not in files["report.html"]
    assert "[U+202E]" in words_of(files)
    assert rightmost(files["report.pdf"]) < 538  # the margin is at 533


def test_any_character_can_be_set_and_the_labs_fonts_add_to_them(tmp_path, pages_of):
    def set_(text, fonts=None):
        cells = [("a", Cell(text, text, strong=True)), ("b", Cell(text, mono=True))]
        blocks = [Paragraph(text), Heading(text, number="1"), facts(cells)]
        document = Document("id", "title", text[:99], "", text[:99], "", None, [], [], blocks)
        return render.as_pdf(document, {}, datetime.now(UTC), fonts)

    random = Random(1)
    points = [*range(0x370), *random.sample(range(0x370, 0xD800), 900), 0xFE0F, 0xFFFD, 0x1F600]
    assert "\x1b" in set_(" ".join(f"a{chr(point)}" for point in points))[1]
    printed, lacking = set_("指 \N{SCRIPT CAPITAL B}\N{RIGHT-TO-LEFT OVERRIDE}\u23af")
    assert "[U+6307] \N{SCRIPT CAPITAL B}[U+202E][U+23AF]" in pages_of(printed)[1]
    assert "fonts of this PDF lack" in pages_of(printed)[1]
    assert lacking == "\N{RIGHT-TO-LEFT OVERRIDE}\u23af指"
    with pytest.raises(BadInput, match="no font"):
        set_("", tmp_path)
    shutil.copy(Path(matplotlib.get_data_path(), "fonts/ttf/STIXGeneral.ttf"), tmp_path)
    printed, lacking = set_("\u23af", tmp_path)
    assert (lacking, "\u23af" in pages_of(printed)[0]) == ("", True)


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"logo": "crew.csv"}, "logo: it is no JPEG"),
        ({"logo": "broken.svg"}, "logo: .* give a PNG"),
        ({"logo": "broken.png"}, "logo: .* give a PNG"),
        ({"logo": "none.png"}, "check the path"),
        ({"declared": {"frr": 3}}, "declared > frr"),
        ({"declared": {"frrr": 0}}, "declared > frrr"),
        ({"costumer": "x"}, "did you mean customer"),
    ],
)
def test_a_wrong_lab_file_is_refused(lab, keys, problem):
    (lab.write(mated()).folder / "broken.png").write_bytes(b"\x89PNG\r\n\x1a\nbroken")
    open_lab(lab.store).create(lab.file)
    (lab.folder / "broken.svg").write_text("<svg><circle")
    with pytest.raises(BadInput, match=problem):
        draft(lab, **keys)


async def test_every_departure_from_the_plan_is_there_with_its_reason(lab):
    (lab.folder / "artefacts.csv").write_text("id,species,source,made\nA1,k,S1,2026-03-01")
    light = [{"id": "k", "conditions": [{"name": "light", "unit": "lx", "at_least": 100}]}]
    tests = mated(min_subjects=2, max_attempts=1, settings=light), attack(controls=0)
    words, profile = "fault error non_match match", {"operator": True}
    lab.write(*tests, words=words, artefacts="artefacts.csv", profile=profile)
    await lab.run(conditions={"light": "250"})
    await lab.withdraw(replace(EVALUATOR, reason="a real finger"))
    await lab.say("match").run()
    for case in lab.evaluation.queue():
        await lab.evaluation.submit(
            Review(case=case.ticket, ruling="accept"), Why(by="desk 1", role="operator")
        )
    await lab.do("top_up", replace(EVALUATOR, reason="one was short"), test="mated")
    await lab.do("skip", replace(EVALUATOR, reason="they left"), test="mated")
    point = lab.status().open_points[0].id
    await lab.do("rule", replace(EVALUATOR, reason="just one"), point=point, upheld=False)
    await issue(lab, notes=[note.seq for note in lab.evaluation.notes()])
    files = lab.evaluation.call(issuing.issued, number=1)
    for words in (
        "withdrew the MATCH of event .* a real finger",
        "topped up mated .* shortfall one was short",
        r"skipped the rest of mated for everybody \w+ they left",
        r"accepted by the evaluator \(role on trust, cause: assessment\) just one",
        "scripted fault mated 1",
        "scripted error mated 1",
        "light at least 100 lx 250 lx",
        r"k a-\w{8} s-\w{8} 2026-03-01 1 1",
        "desk 1 0% 0 of 1 100% 1 of 1 50% 1 of 2",
    ):
        assert re.search(words, words_of(files))
    assert "OPERATOR desk 1. Mated, rejected: 0 of 1. " in lab.cli("status", "e").stdout


async def test_a_large_crew_is_summed_up_and_the_json_has_everybody(lab):
    await lab.write(
        mated(min_subjects=200), crew=200, words="match " * 198 + "non_match " * 2
    ).run()
    with lab.loaded(claimed=True) as record:
        recorder, tester = record.recorder, record.evaluation.created.by
        for reason in [*["lunch"] * 30, "a fire drill"]:
            recorder.note(Paused(datetime.now(UTC), tester, reason))
        await recorder.commit()
    files = draft(lab)
    assert re.search("paused and 29 more of this kind .* lunch .* a fire drill", words_of(files))
    assert len(re.findall(r"\bs-\w{8}\b", words_of(files))) == 2
    assert "SUBJECTs with that many 198 2 0" in words_of(files)
    assert len(model_of(files)["grids"]["mated"]) == 200


async def test_other_evaluations_and_the_change_since_a_baseline(lab):
    async def evaluate(id_, toe, answers, serial="", **keys):
        lab.write(mated(min_subjects=20), crew=20, id=id_, toe={"name": toe}, **keys)
        await run_with(lab, answers, {"serial_number": serial})

    await evaluate("first", "Door-Lock", [[True]])
    await evaluate("renamed", "Gate", [[True]], serial="17")
    await evaluate("unrelated", "Safe", [[True]], serial="18")
    with pytest.raises(BadInput, match="the store has no 'frist'"):
        await evaluate("e", "door lock", [[True]], baseline="frist")
    await evaluate("e", "door lock", [[False]], "17", baseline="first", repeat_after_days=90)
    await evaluate("damaged", "Safe", [[True]])
    lab.sql("UPDATE events SET body = x'00' WHERE evaluation = (SELECT max(key) FROM evaluations)")
    model = model_of(files := draft(lab))
    assert "1 evaluation that cannot be read" in words_of(files)
    assert [other["id"] for other in model["others"]] == ["first", "renamed"]
    change = model["baseline"]["changes"][0]
    (_, high), (low, _) = change["before"]["interval"], change["now"]["interval"]
    assert change["difference"] == 1
    assert change["interval"] == pytest.approx([1 - (high**2 + (1 - low) ** 2) ** 0.5, 1])
    due = datetime.fromisoformat(model["last_result"]) + timedelta(90)
    for words in ("2 other evaluations", "+100", "worse", "was 'Door-Lock'", f"due {due:%Y-%m-%d}"):
        assert words in words_of(files)


async def test_a_vendors_scores_are_marked_and_the_stored_ones_are_checked(lab):
    random = Random(0)
    rows = (f"p{a},p{b},{random.gauss(3 * (a == b), 1)}" for a in range(30) for b in range(30))
    (lab.folder / "v.csv").write_text("\n".join(["reference,probe,score", *rows]))
    criteria = [{"metric": "fnmr", "at_fmr": 0.05, "at_most": 0.5}, {"metric": "far", "at_most": 0}]
    test = {"id": "t", "corpus": "c", "min_subjects": 2, "criteria": criteria}
    lab.write(profile={"technology_test": [test]})
    (lab.folder / "p.csv").write_text("id\np0")
    corpus = {"c": {"scores": "v.csv", "threshold": 2, "people": "p.csv"}}
    keys = {"id": "e", "profile": "profile.toml", "level": "basic", "toe": {"name": "Matcher"}}
    lab.file.write_text(tomli_w.dumps(keys | {"corpus": corpus}))
    await lab.run()
    front, _, rest = words_of(draft(lab)).partition("Contents")
    assert "The vendor supplied the scores of TEST t." in front
    assert re.search("FNMR at FMR 5% .* vendor's scores", front)
    assert "30 mated and 870 non-mated scores" in rest
    assert "whom the table of people lacks: 29." in rest
    assert "DET curve, on normal" in rest
    lab.sql("UPDATE blocks SET body = x'00'")
    assert "missing or altered" in lab.evaluation.verify().problem


async def test_the_fusion_is_described(lab):
    await open_lab(lab.store).run(ROOT / "examples/face-and-finger/evaluation.toml")
    files = draft(lab, "face-and-finger")
    for words in (
        "decision level, on the bench",
        "Subsystem finger .*adapter = ef01",
        model_of(files)["rates"]["fusion"]["digest"],
        "“all”, which is the TOE's",
        r"printed-photo Matched 0% \(0 of 3\) [^(]* 100% \(3 of 3\) [^(]* given: artefact",
    ):
        assert re.search(words, words_of(files))


async def test_an_evaluation_with_no_result_has_a_report(lab):
    await lab.write(mated(min_subjects=2), non_mated(min_subjects=2), attack()).run(present=[])
    assert "FRR false reject rate not measured" in words_of(draft(lab))
