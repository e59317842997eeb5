"""The page Evidence: what it takes, and what it says of the key, the issue and the journal."""

import re
from base64 import b64encode
from hashlib import sha256
from zipfile import ZipFile

import pytest
from playwright.async_api import expect

from biorig.server import evidence
from biorig.server.reports import zipped
from tests.console.browser_actions import file, is_accessible, tab_to
from tests.console.test_authorising import REPORT, E, finished, withdraw
from tests.report.forging import Forgery, hashed_anew
from tests.report.helpers import members_of
from tests.report.rules_1 import ARCHIVE
from tests.support.lab import open_lab

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def issued(served):
    """The files of a new issue."""
    number = (await served.evaluator.do(f"{E}/issues", reason="checked"))["number"]
    return members_of((await served.viewer.get(f"{E}/issues/{number}/report.zip")).content)


async def check(page, content, says, tone):
    await page.get_by_label("evidence.zip").set_input_files(
        file(content) if isinstance(content, bytes) else content
    )
    answer = page.locator("#check .answer")
    await expect(answer).to_be_empty()
    await page.get_by_role("button", name="Check").click()
    await expect(answer).to_contain_text(re.compile(says, re.S))
    await expect(answer.locator(".note")).to_have_class([re.compile(tone)])


def forged(files, folder, alter=list):
    """The bundle, signed again with another key."""
    forgery = Forgery(files, folder)
    lines = hashed_anew(alter(forgery.lines))
    return forgery.audit(lines, **forgery.signed_anew(lines)).signer, forgery.path.read_bytes()


async def test_it_takes_whatever_the_report_page_downloads(serve, visit, lab):
    served = await finished(serve, lab)
    files, page = await issued(served), await visit(served, "viewer", REPORT)
    paths = []
    for part in "#issues", "#draft":
        async with page.expect_download() as download:
            await page.locator(part).get_by_role("link", name="All files").click()
        paths.append(await (await download.value).path())
    await page.goto("/evidence")
    all_signed = "As signed: report.pdf, report.html, report.json, letter.pdf"
    await check(
        page, paths[0], f"Sound.*Issue 1, which is the latest.*{all_signed}.*same ev", "good"
    )
    await is_accessible(page)
    await check(page, paths[1], f"This is a draft.*Sound.*{all_signed}", "open")
    await check(page, files["evidence.zip"], "Sound.*No PDF was checked", "good")
    await check(page, files["report.pdf"], "PASS.*This is its report.pdf, unchanged", "good")

    altered = files["report.pdf"] + b" "
    await check(page, zipped(files | {"report.pdf": altered}), "NOT SOUND: report.pdf is", "bad")
    await check(page, altered, "Not checked. This lab has issued no such file.*Bring", "open")
    table = (await served.tester.get(f"{E}/table/xlsx")).content
    await check(page, table, "Not checked. There is no evidence in this zip", "open")


async def test_another_key_a_replaced_issue_and_a_replaced_key(serve, visit, lab, tmp_path):
    served = await finished(serve, lab)
    files, page = await issued(served), await visit(served, "viewer", "/evidence")
    signer, bundle = forged(files, tmp_path)
    await check(page, bundle, "Not this lab's key. Anyone can sign", "bad")
    await expect(page.locator("#check .answer")).not_to_contain_text("Sound")
    await is_accessible(page)
    given = page.get_by_label("fingerprint")
    await given.fill(":".join(re.findall("..", signer.upper())) + " ")
    await expect(page.locator("#check .answer")).to_be_empty()
    await check(page, bundle, "Not this lab's key. It is the key that you gave", "open")
    await check(page, files["evidence.zip"], "NOT SOUND: its signer is", "bad")
    await given.fill(signer[:-1])
    await given.press("Enter")
    await expect(page.locator(".fault")).to_contain_text("Give all 64 digits")
    await given.clear()

    await withdraw(served)
    await check(page, zipped(files), "verdict has changed since, and is now INCONCLUSIVE", "open")
    second = await issued(served)
    for content in files["evidence.zip"], files["report.html"]:
        await check(page, content, "replaced by issue 2", "open")
    open_lab(lab.store).signing_key.replace()
    await check(page, second["evidence.zip"], "a key that this lab has since replaced", "open")


async def test_the_api_gives_the_same_facts(serve, lab, tmp_path):
    served = await finished(serve, lab)
    files = await issued(served)
    await issued(served)

    async def known(bundle):
        audit = await served.viewer.do("/audits", bundle={"base64": b64encode(bundle).decode()})
        assert (await served.viewer.post("/audits/file", content=bundle)).json() == audit
        assert audit["sound"]
        return [audit["provenance"][fact] for fact in ("key", "journal", "issue", "replaced_by")]

    def by_another(lines):  # the events that the report covers are untouched
        return [*lines[:-1], lines[-1].replace(b'"name":"evaluator"', b'"name":"the director"')]

    assert await known(zipped(files)) == ["this_lab", "same", 1, 2]
    assert await known(forged(files, tmp_path)[1]) == ["other", "same", 1, 2]
    forgery = Forgery(files, tmp_path)
    forgery.members["findings.json"] = forgery.members["findings.json"].replace(
        b'"name": "evaluator"', b'"name": "the director"'
    )
    lines = hashed_anew(by_another(forgery.lines))
    digests = {n: sha256(forgery.members[n]).hexdigest() for n in ("findings.json", "profile.json")}
    forgery.audit(lines, **forgery.signed_anew(lines, members=digests))
    assert await known(forgery.path.read_bytes()) == ["other", "differs", None, None]


async def test_a_server_without_evaluations_shows_the_form_and_takes_a_large_file(
    serve, visit, lab, monkeypatch
):
    page = await visit(served := await serve(), "viewer", "/evidence")
    await expect(
        page.get_by_text((await served.viewer.read("/signing-key"))["pem"])
    ).to_be_visible()
    await is_accessible(page)
    with ZipFile(ARCHIVE) as archive:
        files = {"evidence.zip": archive.read("withdrawn/evidence.zip")}
    (large := lab.folder / "large.zip").write_bytes(zipped(files | {".DS_Store": bytes(20 << 20)}))
    await page.get_by_label("evidence.zip").set_input_files(large)
    await tab_to(page, page.get_by_role("button", name="Check"))
    await page.keyboard.press("Enter")
    await expect(page.locator("#check .answer")).to_contain_text("is not on this server")

    monkeypatch.setattr(evidence, "MAX_UPLOAD_BYTES", 1 << 20)
    refused = await served.viewer.post("/audits/file", content=bytes(2 << 20))
    assert refused.json()["detail"] == "bundle: is above the limit of 1 MiB"
    await page.get_by_label("evidence.zip").set_input_files(file(b""))
    await page.get_by_role("button", name="Check").click()
    await expect(page.locator(".fault")).to_have_text("This is empty.")
