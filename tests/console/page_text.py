"""Reading a page without a browser."""

import re
from html import unescape
from urllib.parse import quote

from biorig.console.app import ROUTERS

ROUTES = [(*route.methods, route.path) for router in ROUTERS for route in router.routes]


async def get(served, role, path):
    client = getattr(served, role) if role else served.client()
    return await client.get(served.url + path, headers={"Accept": "text/html", "X-Refresh": "true"})


def words(page):
    assert page.status_code == 200, page.text
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", page.text)).split())


async def paths(served, at="e", test="mated"):
    """Of every page, but those whose figures take another process, and a ruling's forecast."""
    seq = (await served.tester.attempts(at))[0]["seq"]
    return [
        path.format(id=at, seq=seq, key="fingerprint-example") + f"?test={quote(test)}"
        for method, path in ROUTES
        if method == "GET" and not re.search("/rates/|/points/", path)
    ]
