"""The page ARTEFACTs, and the routes behind it."""

import pytest
from playwright.async_api import expect

from tests.api.served import documents
from tests.console.browser_actions import file, is_accessible
from tests.console.test_authorising import REPORT, E, open_dialog
from tests.console.test_pictures import opened, send
from tests.support.drawings import quarters, saved
from tests.support.lab import attack

pytestmark = pytest.mark.asyncio(loop_scope="module")

LIMITED = attack(settings=[{"id": "gelatin"}], max_cost=30, currency="EUR")


async def test_one_is_registered_corrected_pictured_and_chosen_for_print(serve, visit, lab):
    (lab.folder / "lab.toml").write_text('name = "A lab"')
    served = await serve(lab_file="lab.toml")
    await served.tester.do("/evaluations", **documents(LIMITED))
    page = await visit(served, "tester", f"{E}/artefacts")
    dialog = await opened(page, "Register an ARTEFACT…")
    await dialog.locator("[name=id]").fill("<i>G7</i>")
    await dialog.locator("[name=species]").select_option("gelatin")
    await dialog.locator("[name=source]").fill("ada")
    await dialog.locator("[name=cost]").fill("1.200")
    await dialog.locator("button.primary").click()
    await expect(dialog).to_contain_text("thousands or decimals")
    await dialog.locator("[name=cost]").fill("45,50 €")
    await is_accessible(page)
    await send(page, dialog, "is registered")
    row = page.locator("#artefacts tbody tr")
    await expect(row).to_contain_text("<i>G7</i>")
    await expect(row).to_contain_text("Above the limit of 30 EUR")
    await expect(page.locator("#frame")).to_contain_text("1 is above it")

    dialog = await opened(page, "Correct…")
    await dialog.locator("[name=cost]").fill("4,55")
    await send(page, dialog, "is corrected")
    await expect(row).to_contain_text("4.55 EUR")

    dialog = await opened(page, "Add a picture…")
    await expect(dialog).to_contain_text("Left empty, it is the source")
    await dialog.locator("[type=file]").set_input_files(file(saved(quarters())))
    await send(page, dialog, "is added")
    await expect(row).to_contain_text("It shows Ada")
    await is_accessible(page)

    signing = await open_dialog(await visit(served, "evaluator", REPORT))
    await signing.get_by_text("Pictures to print").click()
    await expect(signing.locator(".choice")).to_contain_text("of ARTEFACT <i>G7</i>")
    await signing.get_by_role("button", name="Tick every ARTEFACT").click()
    await expect(signing).to_contain_text("(1 chosen)")


async def test_an_uploaded_register_reads_no_file_and_a_viewer_sees_no_names(serve, lab):
    served = await serve()
    quarters().save(picture := lab.folder / "a.png")
    table = {"text": f"id,species,source,cost,picture\nAda's,gelatin,Ada,12,{picture}"}
    plan = await served.tester.do("/evaluations", **documents(LIMITED, artefacts=table))
    assert any("pictures did not come with it" in each for each in plan["cautions"])
    await served.tester.do(f"{E}/artefacts/correct", id="Ada's", cost=12.5)
    (seen,) = await served.viewer.read(f"{E}/artefacts")
    assert (seen["pictures"], seen["cost"]["amount"]) == ([], 12.5)
    assert "Ada" not in str(seen)
    await served.viewer.refusal(f"{E}/artefacts", 403, id="x", species="gelatin")
