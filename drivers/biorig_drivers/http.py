"""One HTTP request and its reply: sent once, bounded, and never redirected."""

import asyncio
import json
import ssl
from collections.abc import AsyncIterable, Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

MAX_REPLY_BYTES = 8 << 20  # room for a result that carries pictures

# A compressed reply could grow past any bound, and a cached one is an old one.
_HEADERS = {
    "Accept": "application/json",
    "Accept-Encoding": "identity",
    "Cache-Control": "no-cache",
}


class HttpError(Exception):
    """No reply came that can be trusted. The message holds no address and no secret."""


class Reply(NamedTuple):
    status: int
    server: str
    body: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            raise HttpError("the reply is not JSON") from None


class Client:
    """Sends each request on its own connection, so none gets another's reply. Making one blocks."""

    def __init__(self, url: str, headers: Mapping[str, str], ca_file: Path | None) -> None:
        import httpx

        try:
            trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # nobody: certificates load slowly
            if httpx.URL(url).scheme == "https":
                trust = ssl.create_default_context(cafile=ca_file)
        except OSError:
            raise HttpError("`ca_file` cannot be read as PEM certificates; correct it") from None
        self._url = url
        self._client = httpx.AsyncClient(
            headers=_HEADERS,
            verify=trust,
            timeout=None,
            trust_env=False,  # a proxy would see the secrets, and might repeat a request
            limits=httpx.Limits(max_keepalive_connections=0),
        )
        self._client.headers.update(headers)
        self.is_awaiting_reply = False  # the last request went out, and nothing has come back

    async def send(
        self,
        method: str,
        path: str,
        body: object = None,
        timeout_s: float | None = None,
        sieve: Callable[[AsyncIterable[bytes]], AsyncIterable[bytes]] = lambda chunks: chunks,
    ) -> Reply:
        """Returns the reply. Its body, which is bounded, is what comes through the sieve."""
        import httpx

        self.is_awaiting_reply = False
        url = self._url.rstrip("/") + path if path else self._url
        try:
            async with (
                asyncio.timeout(timeout_s),
                self._client.stream(
                    method, url, json=body, extensions={"trace": self._progress}
                ) as response,
            ):
                self.is_awaiting_reply = False
                content = bytearray()
                async for chunk in sieve(response.aiter_raw()):
                    content += chunk
                    if len(content) > MAX_REPLY_BYTES:
                        raise HttpError(f"the reply is larger than {MAX_REPLY_BYTES >> 20} MiB")
                return Reply(
                    response.status_code, response.headers.get("Server", ""), bytes(content)
                )
        except TimeoutError:
            raise HttpError("no whole reply came in time") from None
        except httpx.ConnectError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise HttpError(
                    "its certificate is not trusted; check `url`, or set `ca_file`"
                ) from None
            raise HttpError("no connection; check `url`, and that the server runs") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:  # which may quote a header
            raise HttpError(f"the exchange broke off ({type(error).__name__})") from None

    async def close(self) -> None:
        await self._client.aclose()

    async def _progress(self, event: str, details: object) -> None:
        self.is_awaiting_reply |= event.endswith("send_request_body.complete")
