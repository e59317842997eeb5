"""The register: costs against a limit, corrections, and pictures that are their source's data."""

import json

import pytest

from biorig import BadInput, Listener, NeedsEvaluator, RegisterArtefact, Why
from biorig.lab.reports.draft import draft
from biorig.lab.setup.check import check
from biorig.method.verdict.grounds import grounds
from tests.support.drawings import in_page, quarters
from tests.support.lab import EVALUATOR, TESTER, attack

CREW = "id,name\nS1,Ada Lovelace\nS2,Ben Okri"
HEADER = "id,species,source,cost,method,picture,shows\n"


def write(lab, rows, words="match non_match", crew=CREW, **keys):
    limit = {"max_cost": 30, "currency": "usd", "controls": 0, "settings": [{"id": "cast"}]}
    (lab.folder / "register").mkdir(exist_ok=True)
    (lab.folder / "register/a.csv").write_text(HEADER + rows, "utf-8")
    quarters((2_000, 1_000)).save(lab.folder / "register/a.png")
    return lab.write(attack(**limit | keys), words=words, crew=crew, artefacts="register/a.csv")


def remarks(lab):
    return {each.id: each.remarks for each in lab.evaluation.artefacts()}


async def test_a_dear_artefact_is_named_and_its_success_still_counts(lab):
    write(lab, "dear,cast,S1,$45\nblank,cast,S2\neuro,cast,,5 EUR\nfine,cast,,30", "match match")
    assert [each for each in check(lab.file).cautions if "limit" in each] == [
        "TEST attack, ARTEFACT dear ($45): above the limit of 30 USD.",
        "TEST attack, ARTEFACT euro (5 EUR): not comparable with the limit of 30 USD.",
        "TEST attack, ARTEFACT blank: no cost is recorded, against a limit of 30 USD.",
    ]
    status = await lab.run()
    said = "of 4 registered, 1 is above it, 1 is in another currency, 1 has no cost."
    assert (status.verdict, said in grounds(status)[0]) == ("FAIL", True)
    dear, *_, fine = lab.evaluation.artefacts()
    assert (dear.source, dear.attempts, dear.successes, str(fine.cost)) == ("S1", 1, 1, "30 USD")
    assert lab.evaluation.call(draft)["report.html"].decode().count(said) >= 2  # page one too
    await lab.withdraw()
    assert lab.evaluation.artefacts()[0].successes == 0


async def test_a_cost_cannot_be_changed_unseen_after_use(lab):
    await write(lab, "used,cast,S1,45\nspare,cast,S2,99").run()
    cautions = []
    await write(lab, "used,cast,S1,45\nspare,cast,S2,98").run(
        listener=Listener(on_caution=cautions.append)
    )
    assert cautions == ["TEST attack, ARTEFACT spare (98): above the limit of 30 USD."]
    await lab.do("correct_artefact", TESTER, id="SPARE", cost=9)
    await write(lab, "used,cast,S1,\nspare,cast,S2,98").run()  # it clears and undoes nothing
    assert remarks(lab) == {"used": ["above the limit of 30 USD"], "spare": []}

    with pytest.raises(BadInput, match="was 45 when it was used, and is now 25"):
        await write(lab, "used,cast,S1,25").run()
    with pytest.raises(NeedsEvaluator):
        await lab.amend(TESTER)
    with pytest.raises(NeedsEvaluator):
        await lab.do("correct_artefact", TESTER, id="used", cost="25")
    with pytest.raises(BadInput, match="reason"):
        await lab.do("correct_artefact", Why(role="evaluator"), id="used", cost="25")
    await lab.amend()
    assert remarks(lab)["used"] == ["cost changed after use, from 45"]
    assert "1 had its cost changed after use" in grounds(lab.status())[0]


async def test_late_costs_and_late_artefacts_are_marked(lab):
    await write(lab, "first,cast,S1", "match match").run()
    await lab.do("correct_artefact", TESTER, id="first", cost="3")
    await lab.evaluation.submit(RegisterArtefact("dud", "Cast", "s1", "1"), TESTER)
    assert remarks(lab) == {
        "first": ["cost entered after use"],
        "dud": ["registered after another had got through"],
    }
    taken = lab.evaluation.artefacts()[0].pseudonym
    for id_ in "FIRST", taken:
        with pytest.raises(BadInput, match=r"registered already|is taken"):
            await lab.do("register_artefact", id=id_, species="cast", cost=1)


async def test_a_picture_is_its_sources_unless_it_shows_nobody(lab):
    rows = "one,cast,S1,1,From Ada Lovelace's thumb (S1),a.png\ntwo,cast,S2,1,,a.png,Nobody"
    await write(lab, rows).run()
    one, two = lab.evaluation.artefacts()
    assert one.method == "From the source's thumb (the source)"
    assert (one.private_pictures, two.private_pictures) == (one.pictures, [])
    files = lab.evaluation.call(draft)
    assert [image.size for image in in_page(files)] == [(480, 240)]
    assert "1 picture that shows a crew member" in files["report.html"].decode()
    (lab.folder / "lab.toml").write_text('name = "A lab"')
    issue = lab.evaluation.authorise(
        EVALUATOR, lab_file=lab.folder / "lab.toml", pictures=one.pictures
    )
    written = lab.evaluation.export_issue(issue.number, lab.folder / "report")
    assert len(in_page({each.name: each.read_bytes() for each in written})) == 2

    await lab.do("add_picture", file=lab.folder / "register/a.png", artefact="one")
    assert len(lab.evaluation.artefacts()[0].private_pictures) == 2
    await lab.with_file.erase("S1", EVALUATOR)
    erased, two = lab.evaluation.artefacts()
    assert (erased.id, erased.pictures, len(two.pictures)) == (one.pseudonym, [], 1)
    assert lab.sql("SELECT count(*) FROM samples WHERE kind = 'picture'") == [(1,)]
    assert "Lovelace" not in json.dumps(lab.events())
    assert lab.cli("verify", "e").returncode == 0


async def test_a_method_loses_its_source_s_name_however_it_is_typed(lab):
    typed = "ADA WHITE", "ada white", "ada_white", "WHITE", "s1"
    rows = (f"a{n},cast,S1,1,{name}_front.jpg on white paper" for n, name in enumerate(typed))
    await write(lab, "\n".join(rows), crew="id,name\nS1,Ada White").run()
    methods = {each.method for each in lab.evaluation.artefacts()}
    assert methods == {"the source_front.jpg on white paper"}


async def test_a_recruit_comes_with_their_artefact_and_its_picture(lab):
    await write(lab, "one,cast,S1,1", crew="id\nS1").run()
    await write(lab, "one,cast,S1,1\ntwo,cast,S2,1,,.\\a.png", crew="id\nS1\nS2").amend()
    await lab.run()
    assert len(lab.evaluation.artefacts()[1].private_pictures) == 1


@pytest.mark.parametrize(
    ("row", "keys", "words"),
    [
        ("a,cast,S1,1.200", {}, "line 2: is the cost 1.200 thousands or decimals"),
        ("a,cast,S1,1,,b.png", {}, "b.png"),
        ("a,cast,S1,1,,a.png,S9", {}, "no crew member 'S9'"),
        ("a,cast,S1,1", {"currency": None}, "max_cost and currency go together"),
        ("a,cast,S1,1", {"currency": "$"}, "three letters"),
    ],
)
def test_mistakes_are_named(lab, row, keys, words):
    with pytest.raises(BadInput, match=words):
        check(write(lab, row, **keys).file)


async def test_the_commands(lab):
    await write(lab, "").run()
    given = "--species", "cast", "--source", "S1", "--cost", "31,50", "--made", "2026-03-01"
    registered = lab.cli("register-artefact", "e", "G7", *given)
    assert "31.50 USD" in registered.stdout
    assert "Caution: above the limit of 30 USD" in registered.stdout
    assert "authorise with --picture" in (
        lab.cli("add-picture", "e", "register/a.png", "--artefact", "g7").stdout
    )
    (listed,) = json.loads(lab.cli("artefacts", "e", "--json").stdout)
    assert (listed["cost"], listed["standing"]) == ({"amount": 31.5, "currency": "USD"}, "above")
