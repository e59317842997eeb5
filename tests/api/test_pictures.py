"""The lab's pictures on a server: who may change and see which, also during a sitting."""

import asyncio
from base64 import b64encode

from tests.api.served import documents
from tests.support.drawings import RED, colours, opened, quarters, saved
from tests.support.lab import attack, mated

E = "/evaluations/e"
FILE = {"base64": b64encode(saved(quarters())).decode()}


async def test_each_role_gets_what_it_may_see_and_a_refusal_names_its_field(serve, either_lab):
    served = await serve(on=either_lab)
    tester, viewer = served.tester, served.viewer
    await tester.do("/evaluations", **documents(attack(settings=[{"id": "gelatin"}])))
    toe = (await tester.do(f"{E}/pictures", file=FILE, of="toe", crop=[0, 0, 50, 50]))["seq"]
    theirs = {"species": "gelatin", "shows": "Ada", "caption": "Ada's thumb"}
    cast = (await tester.do(f"{E}/pictures", file=FILE, **theirs))["seq"]
    assert colours(opened((await viewer.get(f"{E}/pictures/{toe}")).content)) == {RED}
    assert (await tester.get(f"{E}/pictures/{cast}")).status_code == 403
    masked = await served.evaluator.get(f"{E}/pictures/{cast}?crop=0,0,100,50&mask=50,0,50,50")
    assert colours(opened(masked.content)) == {RED, (0, 0, 0)}
    assert "Ada" not in (await viewer.get(f"{E}/illustrations")).text
    await viewer.refusal(f"{E}/pictures/{toe}/remove", 403)

    for body, refusal in (
        ({"of": "toe", "file": {"text": "a"}}, "file: it is no JPEG"),
        ({"species": "gelatine"}, "species: there is no species 'gelatine'; did you mean gelatin?"),
        ({}, "of: give toe or bench"),
        ({"of": "toe", "shows": "Zoe"}, "shows: nobody in the crew"),
        ({"of": "toe", "caption": "a" * 301}, "caption: "),
        ({"of": "toe", "masks": [[0, 0, 200, 1]]}, "masks: 0,0,200,1 is no rectangle"),
    ):
        detail = await tester.refusal(f"{E}/pictures", 422, **{"file": FILE} | body)
        assert detail.startswith(refusal)
    await tester.do(f"{E}/pictures/{toe}/replace", caption="new")
    await tester.refusal(f"{E}/pictures/{toe}/remove", 404)
    await tester.do(f"{E}/withdraw-consent", person="Ada", reason="she asked")
    album = await tester.do(f"{E}/species", species="gelatin", cost="2 EUR")
    assert [each["caption"] for each in album["pictures"]] == ["new"]
    assert album["species"][0]["cost"] == "2 EUR"
    assert either_lab.evaluation.verify().sound


async def test_a_picture_that_comes_during_a_sitting_costs_no_attempt_and_no_pause(serve):
    tester = (await serve()).tester
    await tester.begin(mated(min_trials=2), bench="manual")
    await tester.key("", "y", "")
    await tester.prompt()
    adding = asyncio.create_task(tester.do(f"{E}/pictures", file=FILE, of="bench"))
    await tester.sitting(lambda seen: seen["waiting"])
    await tester.key("m")
    await adding
    await tester.key("", "m")
    assert {each["outcome"] for each in await tester.attempts()} == {"MATCH"}
    assert "paused" not in {each["kind"] for each in await tester.read(f"{E}/log")}
