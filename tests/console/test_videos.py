"""An ATTEMPT's page plays its video, or says why there is none."""

import cv2
import numpy as np
import pytest
from playwright.async_api import expect

from tests.api.test_videos import E, again, announce
from tests.console.browser_actions import is_accessible

pytestmark = pytest.mark.asyncio(loop_scope="module")


def clip(file):
    writer = cv2.VideoWriter(str(file), cv2.VideoWriter.fourcc(*"VP80"), 10, (64, 48))
    for number in range(20):
        writer.write(np.full((48, 64, 3), 12 * number, np.uint8))
    writer.release()
    return file.read_bytes()


async def test_it_is_played_from_the_middle_and_saved(serve, visit, tmp_path):
    served, video = await serve(), clip(tmp_path / "clip.webm")
    answer, path = await announce(served.tester, "video/webm", keep_samples=True)
    page = await visit(served, "evaluator", f"{E}/attempts/{answer['attempt']['seq']}")
    await expect(page.get_by_text("it is still being stored")).to_be_visible()
    await served.tester.put(path, content=video)

    seeking = "v => new Promise(f => { v.onseeked = () => f(v.currentTime); v.currentTime = 1.5 })"
    assert await page.locator("video").evaluate(seeking) == 1.5
    await is_accessible(page)
    async with page.expect_download() as saving:
        await page.get_by_role("link", name="Save the video").click()
    assert (await (await saving.value).path()).read_bytes() == video

    answer, path = await again(served.tester)
    await served.tester.put(path, content=b"")
    await page.goto(f"{E}/attempts/{answer['attempt']['seq']}")
    await expect(page.get_by_text("The sample is not here: it is empty.")).to_be_visible()
