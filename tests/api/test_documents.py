"""The server's configuration, and what can be uploaded."""

import asyncio
import re
import tempfile
from base64 import b64encode
from io import BytesIO
from urllib.parse import quote

import pytest
import tomli_w
import xlsxwriter

from biorig.errors import BadInput
from biorig.method.profile.profile import Profile
from biorig.server.benches.config import Config
from tests.api.served import CREW, documents, write_config
from tests.runner.technology.conftest import technology
from tests.support.lab import attack, ef01, mated

__all__ = ["technology"]

E = "/evaluations/e"


def encoded(data):
    return {"base64": b64encode(data).decode()}


@pytest.mark.parametrize(
    ("benches", "complaint"),
    [
        ({"a": {"adapter": "ef01", "prot": "x"}}, r"server.toml \[bench.a\].*did you mean port"),
        ({"a b": {"adapter": "manual"}}, "letters, digits"),
        ({"adapter": "manual"}, "bench > adapter: should be a table"),
        ({"a": {"adapter": "tooling", "port": "x"}}, "unknown key 'port'"),
        ({"a": {"adapter": "manual", "presenter": {"kind": "simulated"}}}, "real device"),
        ({"a": {"adapter": "none", "matcher": {"kind": "nbs"}}}, "did you mean nbis"),
    ],
)
def test_a_wrong_configuration_is_refused_at_the_start(lab, benches, complaint):
    with pytest.raises(BadInput, match=complaint):
        Config(write_config(lab, benches))


async def test_a_crew_table_in_any_form_never_lies_on_the_disk(serve, lab, monkeypatch):
    with xlsxwriter.Workbook(workbook := BytesIO(), {"in_memory": True}) as book:
        book.add_worksheet().write_column(0, 0, ["id", "Zébédée"])
    large = "id,notes\nZébédée,\n" + "".join(f"S{n},{'Quux ' * 2000}\n" for n in range(120))
    tables = [workbook.getvalue(), large.encode(), *map("id\nZébédée".encode, ["cp1252", "utf-16"])]
    tester = (await serve()).tester
    monkeypatch.setattr(tempfile, "tempdir", str(lab.folder / "absent"))  # so that spooling fails

    for number, table in enumerate(tables):
        new = documents(id=str(number)) | {"crew": encoded(table)}
        await tester.post("/evaluations", json=new, headers={"Idempotency-Key": str(number)})
        assert (await tester.read(f"/evaluations/{number}/crew"))[0]["id"] == "Zébédée"
    on_disk = b"".join(file.read_bytes() for file in lab.folder.rglob("*") if file.is_file())
    assert not any(text in on_disk for text in ("Zébédée".encode(), b"Quux", b64encode(tables[0])))


async def test_bad_documents_are_told_by_place_and_cure_and_leave_nothing(serve):
    tester = (await serve()).tester
    for changes, status, complaint in [
        ({"crew": {"text": "id\nA\na"}}, 422, "crew: line 3: the id 'a' is also on line 2"),
        ({"crew": None}, 422, "crew: is required"),
        ({"crew": {"base64": "!"}}, 422, "crew: "),
        ({"crew": encoded(b"PK\x03\x04")}, 422, "not a whole xlsx"),
        (documents(mated(max_atempts=1)), 422, "did you mean MAX_ATTEMPTS?"),
        (documents(mated(min_subjects=9)), 422, "the crew has 3"),
        ({"toe": {}}, 422, "toe > name: needs a name"),
        ({"id": ".."}, 422, "part of a URL"),
        ({"baseline": "earlier"}, 422, "the store has no 'earlier'"),
        ({"bench": "scriptd"}, 404, "did you mean scripted?"),
        ({"profile": "fingerprint-exampel"}, 404, "did you mean fingerprint-example?"),
    ]:
        assert complaint in await tester.refusal("/evaluations", status, **documents() | changes)
    assert await tester.read("/evaluations") == []


async def test_no_request_names_a_file_or_a_device(serve, lab):
    tester = (await serve()).tester
    lab.write(mated())
    for changes in [
        {"profile": str(lab.folder / "profile.toml")},
        {"crew": str(lab.folder / "crew.csv")},
        {"crew": {"path": str(lab.folder / "crew.csv")}},
        {"bench": {"adapter": "scripted", "outcomes": str(lab.folder / "outcomes.txt")}},
        {"corpus": {"c": {"images": str(lab.folder)}}},
        {"matcher": {"kind": "simulated"}},
        {"profile": {"text": lab.file.read_text()}},  # an evaluation file, with its [bench]
    ]:
        await tester.refusal("/evaluations", 422, **documents() | changes)
    schema = str(Profile.model_json_schema())  # nor can a profile, however it grows
    assert "'test'" in schema
    assert not any(f"'format': '{kind}" in schema for kind in ("path", "file", "directory", "uri"))


async def test_a_technology_test_runs_on_the_servers_corpus_and_matcher(serve, technology):
    lab = technology(images={"a": "10 11", "b": "60 61"})
    bench = {"adapter": "none", "matcher": {"kind": "toy"}, "computing": {"workers": 1}}
    tester = (await serve({"b": bench}, corpus={"c": {"images": "images"}})).tester
    profile = (lab.folder / "profile.toml").read_text()
    new = documents(bench="b", crew=None)
    by_path = {"profile": {"text": profile.replace('"c"', f'"{lab.folder / "images"}"')}}
    assert "needs its corpus" in await tester.refusal("/evaluations", 422, **new | by_path)
    assert "no device" in await tester.refusal("/evaluations", 422, **documents(bench="b"))
    assert await tester.read("/corpora") == ["c"]

    await tester.do("/evaluations", **new | {"profile": {"text": profile}})
    other = {"b": bench | {"matcher": {"kind": "toy", "pause_s": 1}}}
    elsewhere = await serve(other, corpus={"c": {"images": "images"}})
    assert "pause_s was 0" in await elsewhere.tester.refusal(f"{E}/start", 422)
    await tester.do(f"{E}/start")
    status = await tester.ended()
    assert (status["verdict"], status["tests"][0]["rates"][0]["total"]) == ("PASS", 2)


async def test_an_imports_technology_test_runs_on_the_servers_corpus(serve, technology):
    lab = technology(images={"a": "10 11", "b": "60 61"}, profile={"test": [mated()]})
    bench = {"adapter": "none", "matcher": {"kind": "toy"}, "computing": {"workers": 1}}
    tester = (await serve({"b": bench}, corpus={"c": {"images": "images"}})).tester
    new = documents(bench=None, crew=None) | {
        "profile": {"text": (lab.folder / "profile.toml").read_text()},
        "table": {"text": "subject,result\nAda,accept"},
    }
    assert "technology TESTs" in await tester.refusal("/imports", 422, **new)
    status = await tester.do("/imports", **new | {"bench": "b"})
    assert (status["verdict"], status["state"]) == ("PASS", "finished")
    assert {test["id"]: test["verdict"] for test in status["tests"]} == {
        "mated": "PASS",
        "t": "PASS",
    }


async def test_a_stored_profile_can_be_named(serve):
    served = await serve()
    put = served.evaluator.put
    assert (await put("/profiles/ours", json={"text": "name = 1"})).status_code == 422
    assert (
        await put("/profiles/fingerprint-example", json=documents()["profile"])
    ).status_code == 409
    stored = (await put("/profiles/ours", json=documents(mated(min_trials=7))["profile"])).json()
    assert stored == await served.viewer.read("/profiles/ours")
    first = (await served.viewer.read("/profiles"))[0]
    assert (first["key"], first["bundled"]) == ("ours", False)
    plan = await served.tester.do("/evaluations", **documents() | {"profile": "ours"})
    assert plan["tests"][0]["required"] == 7


async def test_each_fault_names_its_field_in_a_forms_words(serve):
    served = await serve()
    await served.tester.do("/evaluations", **documents())
    register, order = {"text": "id,species,source\nm,wax,"}, {"nesting": "subject-test-setting"}

    async def field_of(path, body):
        problem = (await served.evaluator.post(path, json=body)).json()
        words = problem["errors"][0]["detail"]
        assert not re.search(r'request|\.toml|\.xlsx|\[|= "|resume|^(crew|profile):', words), words
        return problem["field"]

    for field, changes in [
        ("crew", {"crew": encoded(b"PK\x03\x04")}),
        ("crew", {"crew": {"text": "id\nA\na"}}),
        ("profile", {"profile": {"text": "name ="}}),
        ("profile", {"profile": "none-such"}),
        ("profile", {"profile": "fido-biolevel-1"}),
        ("artefacts", {"artefacts": register}),
        ("order > justification", {"order": order}),
    ]:
        assert await field_of("/plans", documents(id="new") | changes) == field
        assert await field_of(f"{E}/amend", changes | {"reason": "late"}) == field
    for field, changes in [
        ("id", {"id": "e"}),
        ("id", {"id": " "}),
        ("crew", documents(mated(min_subjects=9), id="new")),
        ("toe > name", {"toe": {"version": "2"}}),
        ("baseline", {"baseline": "earlier"}),
        ("repeat_after_days", {"repeat_after_days": 9_999}),
        ("bench", {"bench": "none-such"}),
    ]:
        assert await field_of("/plans", documents(id="new") | changes) == field
    for field, looser in ("crew", {"text": "id\nAda"}), ("profile", documents(attack())["profile"]):
        assert await field_of(f"{E}/amend", {field: looser, "reason": "less"}) == field


async def test_a_profile_is_saved_and_deleted_only_as_it_was_seen(serve, either_lab):
    evaluator, url = (await serve(on=either_lab)).evaluator, "/profiles/ours"
    files = [documents(mated(min_trials=count))["profile"] for count in (1, 2, 3)]
    first = (await evaluator.put(url, json=files[0] | {"seen": "none"})).json()["version"]
    assert (await evaluator.put(url, json=files[1] | {"seen": "none"})).status_code == 409
    both = await asyncio.gather(*(evaluator.put(url, json=f | {"seen": first}) for f in files[1:]))
    saved, refused = (each.json() for each in sorted(both, key=lambda each: each.status_code))
    assert re.search("MIN_TRIALS was [23] and is now [23]", refused["detail"])
    assert (await evaluator.get(f"{url}/file")).text == saved["text"]

    new = documents() | {"profile": "ours", "profile_version": first}
    assert "has changed" in await evaluator.refusal("/evaluations", 409, **new)
    assert (await evaluator.request("DELETE", url, json={"seen": first})).status_code == 409
    assert [(await evaluator.delete(url)).status_code for _ in range(2)] == [204, 404]
    assert "has deleted" in await evaluator.refusal("/evaluations", 409, **new)
    assert (await evaluator.delete("/profiles/fingerprint-example")).status_code == 409
    assert (await evaluator.put("/profiles/FIDO-biolevel-1", json=files[0])).status_code == 409


async def test_any_id_that_a_lab_uses_can_be_reached(serve):
    tester = (await serve()).tester
    for id_ in ("2027/014", "2027%2F014", "tür 100%?#"):
        await tester.do("/evaluations", **documents(id=id_))
        assert (await tester.read(f"/evaluations/{quote(id_, safe='')}"))["id"] == id_
    assert "choose another id" in await tester.refusal("/evaluations", 409, **documents(id=id_))


async def test_amending_needs_only_what_is_added(serve):
    served = await serve({"b": ef01(presenter={"kind": "console"})})
    tester, evaluator = served.tester, served.evaluator
    order = {"nesting": "subject-test-setting", "justification": "one visit each"}
    await tester.begin(bench="b", order=order)
    await tester.prompt()

    recruit = {"crew": {"text": f"{CREW}\nDee,Dee Dee"}, "reason": "Dee joined"}
    await tester.refusal(f"{E}/amend", 403, **recruit)
    assert await evaluator.do(f"{E}/amend", **recruit) == ["crew 'Dee' was added"]
    added = documents(mated(), attack())["profile"]
    assert "attack" in (await evaluator.do(f"{E}/amend", profile=added, reason="a new idea"))[0]
    register = {"text": "id,species,source\nmould-1,k,Ada"}
    await tester.do(f"{E}/amend", artefacts=register, reason="made today")
    looser = {"text": tomli_w.dumps({"name": "Test", "modality": "fingerprint", "test": [mated()]})}
    prompt = await tester.prompt()  # the sitting goes on
    assert "removed" in await evaluator.refusal(f"{E}/amend", 422, profile=looser, reason="less")
    await evaluator.refusal(f"{E}/erase", 422, person="Nobody", reason="a slip")
    assert await tester.prompt() == prompt
    kinds = [e["kind"] for e in await tester.read(f"{E}/log") if e["is_amendment"]]
    assert kinds == ["reordered", "recruited", "revised", "registered"]
    assert [member["id"] for member in await tester.read(f"{E}/crew")][-1] == "Dee"
