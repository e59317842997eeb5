"""A file as a response, under a name that says what it is of."""

import os
import re
import unicodedata
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import PurePath
from typing import BinaryIO
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse

from biorig.api.problems import problem
from biorig.lab.read.attachments import file_name
from biorig.plugin.sample import SUFFIXES
from biorig.runner.kept_sample import KeptSample

MEDIA = {
    ".pdf": "application/pdf",
    ".html": "text/html",
    ".json": "application/json",
    ".zip": "application/zip",
    ".csv": "text/csv",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".tsv": "text/tab-separated-values",
    ".parquet": "application/vnd.apache.parquet",
    ".toml": "application/toml",
}
MAX_PART_BYTES = 100  # so that a whole name stays within a file system's 255

_PIECE = 1 << 20
_PAGE_ALONE = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def download(name: str, data: bytes, *of: str) -> Response:
    """Returns a file whose name begins with what it is `of`, as in `lock-issue-2-report.pdf`.

    Those parts may be any text, such as an evaluation's id.
    """
    return Response(data, 200, _headers(name, *of), MEDIA[PurePath(name).suffix])


def download_large(name: str, file: BinaryIO, *of: str) -> Response:
    """As `download`, from an open file, which it reads piece by piece and then closes."""

    def pieces() -> Iterator[bytes]:
        with file:
            yield from iter(partial(file.read, _PIECE), b"")

    headers = _headers(name, *of) | {"Content-Length": str(os.fstat(file.fileno()).st_size)}
    return StreamingResponse(pieces(), 200, headers, MEDIA[PurePath(name).suffix])


def download_stream(name: str, content: Iterator[bytes], *of: str) -> Response:
    """As `download`, of a file that is made as it is sent."""
    return StreamingResponse(content, 200, _headers(name, *of), MEDIA[PurePath(name).suffix])


def sample_response(sample: KeptSample, asked: str | None, *of: str) -> Response:
    """Returns a sample, or the bytes that a Range header asks for. It blocks to read the first."""
    size, headers = sample.size, {"Accept-Ranges": "bytes"}
    start, stop = (part := _range(asked or "", size)) or (0, size)
    if start >= stop:
        unmet = {"Content-Range": f"bytes */{size}"}
        return problem(416, f"the sample has {size:,} bytes", **unmet)
    if part:
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    headers |= _headers(file_name(sample), *of) | {"Content-Length": str(stop - start)}
    parts = sample.read(start, stop)
    content = chain([next(parts)], parts)  # so that damage there is an error, and no short file
    return StreamingResponse(content, 206 if part else 200, headers, sample.content_type)


def _range(asked: str, size: int) -> tuple[int, int] | None:
    """Returns the start and the stop of one range. Any other header is ignored, as it may be."""
    if last := re.fullmatch(r"bytes=-([0-9]{1,18})", asked):
        return max(0, size - int(last[1])), size
    if span := re.fullmatch(r"bytes=([0-9]{1,18})-([0-9]{0,18})", asked):
        return int(span[1]), min(int(span[2] or size) + 1, size)
    return None


def _headers(name: str, *of: str) -> dict[str, str]:
    suffix, whole = PurePath(name).suffix, "-".join(filter(None, [*map(_in_a_name, of), name]))
    how = "inline" if suffix in (".html", ".pdf", *SUFFIXES.values()) else "attachment"
    plain = re.sub(r"[^ -~]", "_", whole)  # for a client that does not read RFC 6266's other form
    exact = f"; filename*=UTF-8''{quote(whole)}" if plain != whole else ""
    headers = {"Content-Disposition": f'{how}; filename="{plain}"{exact}'}
    if suffix == ".html":
        headers["Content-Security-Policy"] = _PAGE_ALONE
    return headers


def _in_a_name(text: str) -> str:
    """Returns the letters and digits of any script, with a hyphen for each run of the rest."""
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" or c in "._" else " " for c in text)
    return "-".join(kept.split()).encode()[:MAX_PART_BYTES].decode(errors="ignore").strip(".-")
