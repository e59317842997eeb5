"""Sends a remote TOE its configured requests, and reads the replies."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

from biorig.plugin import BenchFault, Trace
from biorig_adapters.http.answer import Answer
from biorig_adapters.http.endpoint import ENV, connect, secret
from biorig_adapters.http.options import Call, HttpOptions, spelt
from biorig_adapters.placeholders import fill, names_in
from biorig_drivers.http import Client, HttpError


class Server:
    """Fills in each request, sends it and traces it."""

    def __init__(self, options: HttpOptions, trace: Trace) -> None:
        self._options = options
        self._trace = trace
        self._client: Client | None = None

    async def open(self) -> None:
        options = self._options
        for name in sorted(names_in(spelt(options.frozen()))):
            if name.startswith(ENV):
                secret(name)  # so that one that is missing shows before the crew is called
        self._client = await connect(options.url, options.headers, options.ca_file)

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    @property
    def is_awaiting_reply(self) -> bool:
        return bool(self._client and self._client.is_awaiting_reply)

    async def send(
        self, name: str, call: Call, values: Mapping[str, str], *, patiently: bool = False
    ) -> Answer:
        def value_of(placeholder: str) -> str:
            return secret(placeholder) if placeholder.startswith(ENV) else values[placeholder]

        assert self._client
        path = fill(call.path, lambda placeholder: quote(value_of(placeholder), safe=""))
        body = _filled(call.body, value_of)
        timeout_s = None if patiently else self._options.reply_timeout_s
        try:
            reply = await self._client.send(call.method, path, body, timeout_s)
        except HttpError as error:
            self._trace(f"{name}: {call.method} -> {error}")
            raise BenchFault(f"{name}: {error}") from None
        self._trace(f"{name}: {call.method} -> {reply.status}, {len(reply.body)} bytes")
        return Answer(name, reply)


def _filled(body: Any, value_of: Callable[[str], str]) -> Any:
    if isinstance(body, dict):
        return {key: _filled(value, value_of) for key, value in body.items()}
    if isinstance(body, list):
        return [_filled(value, value_of) for value in body]
    return fill(body, value_of) if isinstance(body, str) else body
