"""Sends a remote TOE its configured requests, and reads the replies."""

import logging
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import quote

from biorig.plugin import BenchFault, Pause, Sample, Trace
from biorig_adapters.http.encoded_sample import LongSample, sample_in
from biorig_adapters.http.endpoint import ENV, connect, secret
from biorig_adapters.http.long_strings import LongString, Sieve
from biorig_adapters.http.options import STATUS, Call, Detect, HttpOptions, Transaction, as_json
from biorig_adapters.patterns import fill, names_in
from biorig_drivers.http import Client, HttpError, Reply

MAX_ID_LENGTH = 200
# The one status by which a server owns a failure. 502 to 504 may be a gateway's, and a 4xx ours.
SERVER_ERROR = 500


class Answer:
    """A reply, read by its configured fields. Whatever was not foreseen is the bench's fault."""

    def __init__(self, name: str, reply: Reply, long: Mapping[str, LongString]) -> None:
        self.name = name  # of the request
        self.status = reply.status
        self.server = reply.server
        self._reply = reply
        self._long = long  # the strings that were set aside, by the names in their places

    @cached_property
    def _document(self) -> Any:
        try:
            return self._reply.json()
        except HttpError as error:
            raise self.fault(str(error)) from None

    def fault(self, cause: str) -> BenchFault:
        return BenchFault(f"{self.name}: {cause}")

    def require_success(self) -> None:
        if self.status in (401, 403):
            raise Pause(f"{self.name}: HTTP {self.status}; check the secret in `headers`")
        if 300 <= self.status < 400:
            raise self.fault(f"HTTP {self.status}, a redirect; put the final address in `url`")
        if not 200 <= self.status < 300:
            raise self.fault(f"HTTP {self.status}")

    def meaning(self, step: Transaction) -> str:
        """Returns which of the step's meanings the reply has, such as accept or pending."""
        is_listed = step.result == STATUS and step.meaning_of(self.status)
        is_read = is_listed or self.status in step.statuses
        if self.status == SERVER_ERROR:
            said = None
            with suppress(BenchFault):
                said = self._said(step)
            if not said or said != step.accepting:  # which no ERROR may hide
                return said if said and is_read else "error"
        if not is_read:
            self.require_success()
        if meaning := self._said(step):
            return meaning
        value = self.value(step.result)
        logging.getLogger("biorig").warning("%s: %s is %.200r", self.name, step.result, value)
        raise self.fault(f"{step.result} has a value that [bench.{self.name}] does not list")

    def _said(self, step: Transaction) -> str | None:
        said = step.meaning_of(self.required(step.result)) if step.result else "scored"
        return self._by_score(step) if isinstance(step, Detect) and said == "scored" else said

    def _by_score(self, step: Detect) -> str:
        """Returns what the score means. A broken one must not pass for an attack resisted."""
        if (score := self.number(step.score)) is not None:
            return "bona_fide" if step.scale.is_bona_fide(score) else "attack"
        if self._found(step.score or "") is not None:
            raise self.fault(f"the field {step.score} holds no finite number")
        if step.error_without_score:
            return "error"
        raise self.fault(
            f"the reply has no field {step.score}; "
            "if that is how the TOE gives no response, set error_without_score = true"
        )

    def value(self, field: str | None) -> str | float | None:
        """Returns a field's value, or None unless it is there and holds one value."""
        if field is None or field == STATUS:
            return field and self.status
        found = self._found(field)
        return found if isinstance(found, str | int | float) else None

    def _found(self, field: str) -> object:
        found = self._document
        try:
            for key in field.split("."):
                if not isinstance(found, list | dict):
                    return None
                found = found[int(key)] if isinstance(found, list) else found[key]
        except (LookupError, ValueError):
            return None
        return self._long.get(found, found) if isinstance(found, str) else found

    def required(self, field: str) -> str | float:
        if (value := self.value(field)) is None:
            raise self.fault(f"the reply has no field {field}")
        return value

    def id(self, field: str) -> str:
        """Returns a field as an id that is fit for the journal and for a path."""
        text = str(self.required(field))
        if not text.strip(".") or len(text) > MAX_ID_LENGTH or not text.isprintable():
            raise self.fault(f"the field {field} holds no id")
        return text

    def optional(self, field: str | None) -> str | None:
        """Returns a field that only adds to a result, and so never raises."""
        with suppress(BenchFault):
            return None if (value := self.value(field)) is None else str(value)
        return None

    def sample(self, step: Transaction) -> Sample | LongSample | None:
        """Returns the reply's sample, if it has one that can be read. It never raises."""
        with suppress(ValueError, BenchFault):
            if step.sample and isinstance(text := self._found(step.sample), str | LongString):
                return sample_in(text, step.sample_type)
        return None

    def number(self, field: str | None) -> float | None:
        with suppress(ValueError):
            if math.isfinite(number := float(self.optional(field) or "")):
                return number
        return None


class ToeClient:
    """Fills in each request, sends it and traces it."""

    def __init__(self, options: HttpOptions, trace: Trace) -> None:
        self._options = options
        self._trace = trace
        self._http: Client | None = None

    async def open(self) -> None:
        options = self._options
        for name in sorted(names_in(as_json(options.frozen()))):
            if name.startswith(ENV):
                secret(name)  # so that one that is missing shows before the crew is called
        self._http = await connect(options.url, options.headers, options.ca_file)

    async def close(self) -> None:
        if self._http:
            await self._http.close()

    @property
    def is_awaiting_reply(self) -> bool:
        return bool(self._http and self._http.is_awaiting_reply)

    async def send(
        self, name: str, call: Call, values: Mapping[str, str], *, patiently: bool = False
    ) -> Answer:
        def value_of(placeholder: str) -> str:
            return secret(placeholder) if placeholder.startswith(ENV) else values[placeholder]

        assert self._http
        path = fill(call.path, lambda placeholder: quote(value_of(placeholder), safe=""))
        body = _filled(call.body, value_of)
        timeout_s, sieve = None if patiently else self._options.reply_timeout_s, Sieve()
        try:
            reply = await self._http.send(call.method, path, body, timeout_s, sieve)
        except HttpError as error:
            self._trace(f"{name}: {call.method} -> {error}")
            raise BenchFault(f"{name}: {error}") from None
        self._trace(f"{name}: {call.method} -> {reply.status}, {len(reply.body)} bytes")
        return Answer(name, reply, sieve.long)


def _filled(body: Any, value_of: Callable[[str], str]) -> Any:
    if isinstance(body, dict):
        return {key: _filled(value, value_of) for key, value in body.items()}
    if isinstance(body, list):
        return [_filled(value, value_of) for value in body]
    return fill(body, value_of) if isinstance(body, str) else body
