"""A file as a response, under a name that says what it is of."""

import re
import unicodedata
from pathlib import PurePath
from urllib.parse import quote

from fastapi import Response

MEDIA = {
    ".pdf": "application/pdf",
    ".html": "text/html",
    ".json": "application/json",
    ".zip": "application/zip",
    ".csv": "text/csv",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".toml": "application/toml",
}
MAX_PART_BYTES = 100  # so that a whole name stays within a file system's 255

_PAGE_ALONE = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def download(name: str, data: bytes, *of: str) -> Response:
    """Returns a file whose name begins with what it is `of`, as in `lock-issue-2-report.pdf`.

    Those parts may be any text, such as an evaluation's id.
    """
    suffix, whole = PurePath(name).suffix, "-".join(filter(None, [*map(_in_a_name, of), name]))
    how = "inline" if suffix in (".html", ".pdf") else "attachment"
    plain = re.sub(r"[^ -~]", "_", whole)  # for a client that does not read RFC 6266's other form
    exact = f"; filename*=UTF-8''{quote(whole)}" if plain != whole else ""
    headers = {"Content-Disposition": f'{how}; filename="{plain}"{exact}'}
    if suffix == ".html":
        headers["Content-Security-Policy"] = _PAGE_ALONE
    return Response(data, 200, headers, MEDIA[suffix])


def _in_a_name(text: str) -> str:
    """Returns the letters and digits of any script, with a hyphen for each run of the rest."""
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" or c in "._" else " " for c in text)
    return "-".join(kept.split()).encode()[:MAX_PART_BYTES].decode(errors="ignore").strip(".-")
