"""The lab's pictures and species, and the crew's pictures, from the file to an issued report."""

import subprocess
import tomllib
from dataclasses import replace
from unittest.mock import Mock

import pytest
from PIL import Image

from biorig import AddPicture, BadInput, Excerpt, Lab, NotAllowed, Outdated, Why
from biorig.files.formats.image import printable
from biorig.lab.core import illustrations
from biorig.lab.reports import issue as issuing
from tests.end_to_end.test_docs import blocks, follow
from tests.lab.test_privacy import CAMERA
from tests.report.helpers import draft, issue, lab_file, members_of, model_of, words_of
from tests.support.drawings import BLUE, GREEN, RED, YELLOW, colours, in_page, quarters, saved
from tests.support.lab import EVALUATOR, TESTER, attack, open_lab

BLACK = (0, 0, 0)
ATTACKS = attack(settings=[{"id": "gelatin"}, {"id": "Wood glue"}], controls=0)


def write(lab, **keys):
    (lab.folder / "a.png").write_bytes(saved(quarters()))
    (lab.folder / "b.jpg").write_bytes(saved(quarters((60, 90)), "JPEG"))
    return lab.write(ATTACKS, words="non_match non_match", **keys)


async def add(lab, **keys):
    return await lab.evaluation.submit(AddPicture(lab.folder / "a.png", **keys), TESTER)


def captions(lab):
    return [each.caption for each in lab.evaluation.illustrations().pictures]


def in_pdf(lab, files):
    (lab.folder / "shown.pdf").write_bytes(files["report.pdf"])
    subprocess.run(["pdfimages", "-all", "shown.pdf", "shown"], cwd=lab.folder, check=True)
    return [Image.open(file).copy() for file in sorted(lab.folder.glob("shown-*"))]


async def test_the_files_pictures_and_species_are_in_a_draft_and_are_no_deviation(lab, pages_of):
    picture = [{"of": "TOE", "file": "b.jpg", "caption": "<b>#front</b>"}]
    cast = {"file": "a.png", "crop": [0, 0, 100, 50], "masks": [[50, 0, 50, 100]]}
    species = {"Gelatin": {"made": "Cast in a mould", "cost": 12, "pictures": [cast]}}
    await write(lab, picture=picture, species=species).run()
    files = draft(lab)
    for text in words_of(files), " ".join(pages_of(files["report.pdf"])):
        assert "The TOE. <b>#front</b>" in text
        assert "gelatin Method Cast in a mould Cost 12 Not recorded time Cropped and masked" in text
        assert "Wood glue Not recorded method, cost, time, picture" in text
        assert "added picture" not in text
    for toe, cast in in_page(files), in_pdf(lab, files):
        assert (toe.size, colours(cast)) == ((60, 90), {RED, BLACK})
    assert b"/DCTDecode" in files["report.pdf"]
    assert model_of(files)["illustrations"]["pictures"][1]["framings"] == [
        {"crop": [0, 0, 100, 50], "masks": [[50, 0, 50, 100]]}
    ]


async def test_the_file_is_followed_where_it_changes_and_undoes_nothing_else(lab):
    entries = [{"of": "toe", "file": "a.png", "caption": name} for name in "ABC"]
    species = {"gelatin": {"made": "Cast", "cost": "1"}}
    await write(lab, picture=entries, species=species).run()
    await add(lab, of="bench", caption="by hand")
    await lab.do("remove_picture", TESTER, seq=lab.evaluation.illustrations().pictures[2].seq)
    seq = (await lab.do("describe_species", TESTER, species="gelatin", cost="2")).seq
    assert ((await lab.run()).seq, captions(lab)) == (seq, ["A", "B", "by hand"])
    assert lab.evaluation.illustrations().species[0].made == "Cast"

    entries[0]["caption"] = "A2"
    write(lab, picture=entries, species=species)
    assert "from a.png" in (await lab.amend(TESTER))[0]
    assert captions(lab) == ["A2", "B", "by hand"]
    assert lab.evaluation.illustrations().species[0].cost == "2"
    status = await write(lab).run()
    assert (captions(lab), status.state) == (["by hand"], "finished")
    assert "its cost and its time were not recorded" in words_of(draft(lab))
    assert len(lab.sql("SELECT * FROM samples WHERE kind = 'picture'")) == 1
    assert lab.evaluation.verify().sound


@pytest.mark.parametrize(
    ("use_case", "keys"),
    [("replace_picture", {"masks": [(0, 0, 50, 50)], "shows": "S1"}), ("remove_picture", {})],
)
async def test_no_edit_of_an_entry_undoes_what_was_done_by_hand(lab, use_case, keys):
    entry = {"of": "bench", "file": "a.png", "caption": "Bnech"}
    await write(lab, picture=[entry]).run()
    await lab.do(use_case, seq=lab.evaluation.illustrations().pictures[0].seq, **keys)
    kept = lab.evaluation.illustrations()
    (lab.folder / "copy.png").write_bytes(saved(quarters()))
    for edit in {"caption": "Bench"}, {"of": "toe", "file": "copy.png"}:
        with pytest.raises(NotAllowed, match=r"png': it was changed or removed by hand"):
            await write(lab, picture=[entry | edit]).run()
        await write(lab).run()
    assert lab.evaluation.illustrations() == kept


async def test_an_entry_can_hide_more_and_never_less(lab):
    entry = {"of": "toe", "file": "a.png", "crop": [0, 0, 100, 50], "masks": [[50, 0, 20, 50]]}
    await write(lab, picture=[entry]).run()
    entry["masks"] = [[50, 0, 50, 50]]
    await write(lab, picture=[entry]).run()
    assert colours(*in_page(draft(lab))) == {RED, BLACK}
    for edit in {"masks": []}, {"masks": [[50, 0, 20, 50]]}, {"crop": [0, 1, 100, 50]}:
        with pytest.raises(NotAllowed, match="would uncover what was masked or cropped"):
            await write(lab, picture=[entry | edit]).run()
        await write(lab).run()  # nor by taking it out first
    await write(lab, picture=[entry | {"caption": "back"}]).run()
    assert captions(lab) == ["back"]


async def test_only_an_evaluator_changes_whom_an_entry_shows_and_never_to_nobody(lab):
    entry = {"of": "bench", "file": "a.png"}
    await write(lab, picture=[entry | {"shows": "S1"}]).run()
    with pytest.raises(NotAllowed, match="only an evaluator may change whom it shows"):
        await write(lab, picture=[entry | {"shows": "S2"}]).run()
    await lab.amend(EVALUATOR)
    assert [each.shows for each in lab.evaluation.illustrations().pictures] == ["S2"]
    await lab.with_file.erase("S2", TESTER)
    with pytest.raises(NotAllowed, match="it shows a crew member"):
        await write(lab, crew="id\nS1\nS3", picture=[entry]).amend(EVALUATOR)


async def test_an_erasure_reaches_a_report_from_before_its_picture_was_marked(lab):
    await write(lab).run()
    await issue(lab)
    seq = await add(lab, of="bench")
    await issue(lab)
    for change in {"caption": "At work"}, {"shows": "S1"}:
        await lab.do("replace_picture", seq=seq, **change)
        seq = lab.evaluation.illustrations().pictures[0].seq
    assert [*lab.evaluation.call(issuing.printings).values()] == ["open", "shows_people"]
    left = "\n".join((await lab.with_file.erase("S1", TESTER)).beyond_reach)
    assert [each.report in left for each in lab.evaluation.call(issuing.issues)] == [False, True]
    assert [*lab.evaluation.call(issuing.printings).values()] == ["open", "gone"]
    first, second = (lab.evaluation.call(issuing.issued, number=n) for n in (1, 2))
    assert first.keys() - second.keys() == {"report.pdf", "report.html"}
    assert lab.evaluation.verify().sound


async def test_a_picture_is_decoded_before_anything_is_stored_and_only_once(lab, monkeypatch):
    write(lab, picture=[{"of": "toe", "file": "b.jpg"}])
    whole = (file := lab.folder / "b.jpg").read_bytes()
    file.write_bytes(whole[:-60])
    with pytest.raises(BadInput, match=r"b\.jpg: the picture is damaged"):
        Lab.check(lab.file)
    with pytest.raises(BadInput, match=r"b\.jpg: the picture is damaged"):
        await lab.run()
    assert not (lab.store / "biorig.db").exists()
    file.write_bytes(whole)
    monkeypatch.setattr(illustrations, "printable", decoding := Mock(wraps=printable))
    await lab.run()
    await lab.run()
    assert decoding.call_count == 1


@pytest.mark.parametrize(
    ("keys", "refusal"),
    [
        ({"species": {"gelatine": {}}}, "no species 'gelatine'; did you mean gelatin"),
        ({"species": {"gelatin": {}, "GELATIN": {}}}, "given twice"),
        ({"species": {"gelatin": {"pictures": ["none.png"]}}}, "none.png: No such file"),
        ({"species": {"gelatin": {"pictures": ["crew.csv"]}}}, "crew.csv: it is no JPEG"),
        ({"species": {"gelatin": {"pictures": ["a.png"] * 13}}}, "12 of the TOE"),
        ({"picture": [{"of": "lock", "file": "a.png"}]}, "'toe' or 'bench'"),
        ({"picture": [{"of": "toe", "file": "a.png", "shows": "Zoe"}]}, "no crew member 'Zoe'"),
        ({"picture": [{"of": "toe", "file": "a.png", "crop": [0, 0, 640, 480]}]}, "per cent"),
    ],
)
def test_a_wrong_entry_is_refused_before_anything_is_stored(lab, keys, refusal):
    with pytest.raises(BadInput, match=refusal):
        Lab.check(write(lab, **keys).file)


async def test_a_change_outdates_a_draft_but_no_verdict_and_no_colleagues_amendment(lab):
    before = await write(lab).run()
    seq = await add(lab, of="toe", caption="kept")
    await lab.do("replace_picture", seq=seq, masks=[(0, 0, 50, 100)])
    after = await lab.do("describe_species", species="wood GLUE", time="1 h")
    assert replace(after, seq=before.seq, updated_at=before.updated_at) == before
    with pytest.raises(Outdated, match=f"in place of picture {seq}"):
        await issue(lab, replace(EVALUATOR, seen=before.seq))
    with pytest.raises(Outdated, match="described species Wood glue"):
        await lab.do("describe_species", Why(seen=before.seq), species="Wood glue", time="2 h")
    with pytest.raises(BadInput, match=f"no picture {seq}"):
        await lab.do("remove_picture", seq=seq)
    with pytest.raises(NotAllowed, match="OPERATOR"):
        await lab.do("remove_picture", Why(role="operator"), seq=seq + 1)
    await lab.withdraw(replace(EVALUATOR, by="another", seen=before.seq))
    assert captions(lab) == ["kept"]
    assert colours(*in_page(draft(lab))) == {BLACK, GREEN, YELLOW}


async def test_pictures_are_in_a_backup_and_verify_finds_one_that_was_altered(lab):
    await write(lab).run()
    seq = await add(lab, of="toe")
    await add(lab, of="bench", shows="S1")
    backup, keys = lab.folder / "backup.db", lab.folder / "keys"
    open_lab(lab.store).backup(backup, keys=keys)
    await lab.do("withdraw_consent", person="S1")
    (restored := open_lab(lab.folder / "new")).restore(backup, EVALUATOR, keys=keys)
    assert [each.seq for each in restored["e"].illustrations().pictures] == [seq]
    assert len(restored["e"].preview([seq], lab.folder / "out")) == 1
    assert restored["e"].verify().sound
    lab.sql("UPDATE samples SET sealed = x'00' WHERE kind = 'picture'")
    assert lab.evaluation.verify().problem == f"the picture of event {seq} is missing or altered"


@pytest.mark.parametrize("leaves_by", ["withdrawal", "erasure"])
async def test_a_picture_that_shows_someone_is_their_data(lab, leaves_by):
    entry = {"file": "a.png", "shows": "s2", "caption": "Zebedee's thumb"}
    await write(lab, species={"gelatin": {"pictures": [entry]}}).run()
    (picture,) = lab.evaluation.illustrations().pictures
    assert in_page(files := draft(lab)) == []
    assert "Not printed 1 picture that shows a crew member" in words_of(files)
    exported = {file.name for file in lab.evaluation.export_person("S2", lab.folder / "theirs")}
    assert exported == {"person.json", f"picture-{picture.seq}.png", f"caption-{picture.seq}.txt"}
    with pytest.raises(NotAllowed, match="only an evaluator"):
        await lab.do("replace_picture", TESTER, seq=picture.seq, shows="S1")

    chosen = [Excerpt(picture.seq, crop=(0, 50, 100, 50))]
    (preview,) = lab.evaluation.preview(chosen, lab.folder / "preview")
    await issue(lab, pictures=chosen)
    files = lab.evaluation.call(issuing.issued, number=1)
    assert colours(*in_page(files)) == colours(Image.open(preview)) == {BLUE, YELLOW}
    assert "Cropped. Zebedee's thumb" in words_of(files)
    assert b"Zebedee" not in b"".join(members_of(files["evidence.zip"]).values())
    assert b"Zebedee" not in b"".join(file.read_bytes() for file in lab.store.glob("biorig.db*"))

    if leaves_by == "erasure":
        done = await lab.with_file.erase("S2", TESTER)
        assert any("own photographs" in line for line in done.beyond_reach)
        assert not preview.exists()
        assert "report.pdf" not in lab.evaluation.call(issuing.issued, number=1)
    else:
        await lab.do("withdraw_consent", person="S2")
        await lab.run()  # the file still lists it
        with pytest.raises(NotAllowed, match="S2 does not consent"):
            await add(lab, of="bench", shows="S2")
    assert lab.sql("SELECT * FROM samples WHERE kind IN ('picture', 'caption')") == []
    assert (captions(lab), lab.evaluation.verify().sound) == ([], True)


async def test_an_attempts_two_pictures_are_chosen_cropped_and_masked_each_on_its_own(lab):
    with Lab.simulate("camera") as source:
        bench = CAMERA | {"witness": {"source": source, "settle_s": 0}}
        await write(lab, bench=bench, profile={"keep_samples": True}).run()
    first, second = (each.seq for each in lab.attempts("trial"))
    half, left = (0, 0, 100, 50), (0, 0, 50, 100)
    for wrong, refusal in (
        ([Excerpt(first, crop=half)], "has two pictures"),
        ([first, Excerpt(first, "sample", masks=[half])], f"sample {first} is chosen twice"),
        ([Excerpt(first, "face")], "give sample or witness"),
        ([1], "no ATTEMPT has seq 1"),
    ):
        with pytest.raises(BadInput, match=refusal):
            await issue(lab, pictures=wrong)
    await issue(lab, pictures=[Excerpt(first, "witness", half, [left]), second])
    files = lab.evaluation.call(issuing.issued, number=1)
    assert words_of(files).count("Cropped and masked.") == 1
    recorded = [(each["kind"], each["framing"]["crop"]) for each in model_of(files)["pictures"]]
    assert recorded == [("witness", [*half]), ("sample", None), ("witness", None)]
    for framed, _, whole in in_page(files), in_pdf(lab, files)[-3:]:
        assert framed.size == (whole.width, whole.height // 2)
        masked = 0, 0, framed.width // 2 - 16, framed.height
        assert colours(framed.crop(masked)) == {BLACK} != colours(whole.crop(masked))


@pytest.mark.parametrize("text", ["", "x", "4:a:b", "4:blur=1,1,1,1", "4:mask=1,2", "9" * 5000])
def test_a_choice_that_cannot_be_read_is_refused(text):
    with pytest.raises(BadInput, match=r"pictures: .*(of the form|per cent)"):
        Excerpt.parse(text)


async def test_the_manuals_commands_and_tables_work(lab):
    tables = tomllib.loads(blocks("docs/pictures.md", "toml")[0])
    for name in "lock", "mould", "cast":
        (lab.folder / f"{name}.jpg").write_bytes(saved(quarters(), "JPEG"))
    profile = {"keep_samples": True}
    await write(lab, crew="id\nS07", bench=CAMERA, profile=profile, **tables).run()
    listed = follow(lab, "docs/pictures.md", "biorig add-picture", ID="e")
    assert (listed.count("Picture "), "(shows S07" in listed) == (5, True)
    lab_file(lab)
    seq = str(lab.attempts("trial")[0].seq)
    follow(lab, "docs/pictures.md", "biorig preview", ID="e", **{"41": seq})
    (preview,) = (lab.folder / "preview").iterdir()
    printed = in_page({"report.html": (lab.folder / "report/report.html").read_bytes()})[-1]
    assert printed.tobytes() == Image.open(preview).tobytes()


async def test_a_recruit_is_recorded_before_their_picture(lab):
    await write(lab, crew=1).run()
    picture = [{"of": "bench", "file": "a.png", "shows": "S2", "caption": "new"}]
    with pytest.raises(BadInput, match="'S2' is new to the crew; record them first"):
        await write(lab, crew=2, picture=picture).amend()
    await write(lab, crew=2).amend()
    await write(lab, crew=2, picture=picture).amend()
    assert captions(lab) == ["new"]
