"""Where a server is, and the secrets that it wants. The robot presenter uses it too."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

from biorig.plugin import OwnerThread, Pause
from biorig_adapters.patterns import fill, names_in, refuse_unknown
from biorig_drivers.http import Client, HttpError

ENV = "env:"


def plain_names(text: str) -> set[str]:
    """Returns the placeholders that are not variables of the environment."""
    return {name for name in names_in(text) if not name.startswith(ENV)}


def secret(placeholder: str) -> str:
    """Returns the environment variable that a placeholder names, or pauses if it is not set."""
    name = placeholder.removeprefix(ENV)
    if not (value := os.environ.get(name, "").strip()):
        raise Pause(f"the environment variable {name} is not set; set it, and start again")
    return value


def _url(text: str) -> str:
    try:
        parts = urlsplit(text)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or re.search(r"[\s{}#]", text):
        raise ValueError("is no address; write it as https://host:port/path")
    if parts.username is not None:
        raise ValueError("holds a login; put it in `headers`, as {env:NAME}")
    return text


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not re.fullmatch(r"[\w-]+", name, re.ASCII) or not _fits_a_header(value):
            raise ValueError(f"{name!r}: a header is one line of ASCII; correct it")
        refuse_unknown(plain_names(value), ["env:NAME"], name)
    return headers


def _fits_a_header(value: str) -> bool:
    return value.isascii() and value.isprintable()


# The harness puts the word "simulator" here until its simulator has an address.
Url = Annotated[str, AfterValidator(lambda text: text if text == "simulator" else _url(text))]
Headers = Annotated[dict[str, str], AfterValidator(_headers)]


async def connect(url: str, headers: Mapping[str, str], ca_file: Path | None) -> Client:
    filled = {name: fill(value, secret).strip() for name, value in headers.items()}
    for name, value in filled.items():
        if not _fits_a_header(value):
            raise Pause(f"the variable in the header {name} is not one line of ASCII; correct it")
    thread = OwnerThread("biorig-http")
    try:
        return await thread.call(Client, url, filled, ca_file)
    except HttpError as error:
        raise Pause(str(error)) from None
    finally:
        thread.stop()
