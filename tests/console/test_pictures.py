"""Pictures on the page Report: uploading, describing, and cropping and masking before signing."""

from io import BytesIO

import pytest
from PIL import Image
from playwright.async_api import expect

from tests.api.served import documents
from tests.console.browser_actions import file, is_accessible, tab_to
from tests.console.test_authorising import REPORT, E, open_dialog
from tests.support.drawings import BLUE, GREEN, RED, YELLOW, colours, in_page, quarters, saved
from tests.support.lab import attack

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def drag(page, canvas, start, end):
    """From and to shares of its width and height."""
    await expect(canvas).to_be_visible()
    await canvas.scroll_into_view_if_needed()
    box = await canvas.bounding_box()
    for (x, y), then in (start, page.mouse.down), (end, page.mouse.up):
        await page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
        await then()


async def opened(page, name):
    await page.wait_for_load_state()
    await page.get_by_role("button", name=name).click()
    return page.locator("dialog[open]").last


async def send(page, dialog, done):
    await dialog.locator("button.primary").click()
    await expect(page.locator("#done")).to_contain_text(done)


async def test_a_picture_is_uploaded_masked_by_dragging_and_cropped_by_keys(serve, visit, lab):
    (lab.folder / "lab.toml").write_text('name = "A lab"')
    served = await serve(lab_file="lab.toml")
    await served.tester.do("/evaluations", **documents(attack(settings=[{"id": "gelatin"}])))
    await served.tester.do(f"{E}/species", species="gelatin", cost="wrong")
    page = await visit(served, "evaluator", REPORT)
    dialog = await opened(page, "Describe…")
    await dialog.get_by_label("How it was made").fill("Cast <i>cold</i>")
    await dialog.get_by_label("Cost").clear()
    await send(page, dialog, "is described")
    await expect(page.locator("#illustrations tbody")).to_contain_text("</i>not recorded")

    dialog = await opened(page, "Add a picture…")
    await dialog.locator("[name=of]").select_option(label="Species gelatin")
    await dialog.locator("[type=file]").set_input_files(file(saved(quarters())))
    await drag(page, dialog.locator("canvas"), (0.45, 0.55), (1.05, -0.05))
    await dialog.get_by_label("Crew member").fill("Ada")
    await is_accessible(page)
    await send(page, dialog, "is added")
    tester = await visit(served, "tester", REPORT)
    await expect(tester.locator(".album")).to_contain_text("Only an evaluator may see it")

    dialog = await opened(page, "Change…")
    await expect(dialog.locator("canvas")).to_be_visible()
    await dialog.get_by_label("Caption").fill("Her thumb")
    await send(page, dialog, "is changed")

    signing = await open_dialog(page)
    await signing.get_by_text("Pictures to print").click()
    await opened(page, "Crop or mask…")
    await tab_to(page, page.locator("#frame-picture").get_by_role("button", name="Add a crop"))
    await page.keyboard.press("Enter")
    for number, key in ("0", "Tab"), ("0", "Tab"), ("50", "Tab"), ("100", "Enter"):
        await page.keyboard.press("ControlOrMeta+a")
        await page.keyboard.type(number)
        await page.keyboard.press(key)
    await expect(signing).to_contain_text("(1 chosen)")
    await expect(signing.locator(".choice img")).to_have_js_property("naturalWidth", 40)
    await send(page, signing, "is issued")
    printed = await served.evaluator.get(f"{E}/issues/1/report.html")
    assert colours(*in_page({"report.html": printed.content})) == {RED, BLUE, (0, 0, 0)}
    assert "Cropped and masked. Her thumb" in printed.text

    await (await opened(tester, "Remove…")).get_by_role("button", name="Remove it").click()
    await expect(tester.locator("#illustrations")).to_contain_text("No picture of the TOE")


async def test_a_mask_covers_what_it_was_drawn_on_however_a_file_says_that_it_is_turned(
    serve, visit
):
    served = await serve()
    await served.tester.do("/evaluations", **documents(attack()))
    page = await visit(served, "tester", REPORT)
    dialog = await opened(page, "Add a picture…")
    upload, canvas = dialog.locator("[type=file]"), dialog.locator("canvas")
    await dialog.locator("[name=of]").select_option(label="The TOE")
    (exif := Image.Exif())[0x0112] = 6
    xmp = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><a tiff:Orientation="6"/></x:xmpmeta>'
    for turned in (
        saved(quarters(), "JPEG", xmp=xmp),
        saved(quarters(), "WEBP", exif=exif, lossless=True),
    ):
        await upload.set_input_files(file("a text"))
        await expect(dialog).to_contain_text("is no JPEG")
        await upload.set_input_files(file(turned))
        await expect(canvas).to_be_visible()
        corner = "c => [...c.getContext('2d').getImageData(50, 50, 1, 1).data].slice(0, 3)"
        assert await canvas.evaluate(corner) == pytest.approx(BLUE, abs=8)
    await drag(page, canvas, (0.55, 0.55), (-0.05, -0.05))
    await send(page, dialog, "is added")
    (picture,) = (await served.tester.read(f"{E}/illustrations"))["pictures"]
    kept = await served.tester.get(f"{E}/pictures/{picture['seq']}")
    assert colours(Image.open(BytesIO(kept.content))) == {RED, GREEN, YELLOW, (0, 0, 0)}
