"""Reading a reply by its configured fields. Whatever was not foreseen is the bench's fault."""

import logging
from contextlib import suppress
from functools import cached_property
from typing import Any

from biorig.plugin import BenchFault, Pause
from biorig_adapters.http.options import STATUS, Transaction
from biorig_drivers.http import HttpError, Reply

MAX_ID_LENGTH = 200
# The one status by which a server owns a failure. 502 to 504 may be a gateway's, and a 4xx ours.
SERVER_ERROR = 500


class Answer:
    """A reply, read by its configured fields. Whatever was not foreseen is the bench's fault."""

    def __init__(self, name: str, reply: Reply) -> None:
        self.name = name  # of the request
        self.status = reply.status
        self.server = reply.server
        self._reply = reply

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
                said = step.meaning_of(self.required(step.result))
            if said != "accept":  # which no ERROR may hide
                return said if said and is_read else "error"
        if not is_read:
            self.require_success()
        value = self.required(step.result)
        if meaning := step.meaning_of(value):
            return meaning
        logging.getLogger("biorig").warning("%s: %s is %.200r", self.name, step.result, value)
        raise self.fault(f"{step.result} has a value that [bench.{self.name}] does not list")

    def value(self, field: str | None) -> str | float | None:
        """Returns a field's value, or None unless it is there and holds one value."""
        if field is None or field == STATUS:
            return field and self.status
        found = self._document
        try:
            for key in field.split("."):
                if not isinstance(found, list | dict):
                    return None
                found = found[int(key)] if isinstance(found, list) else found[key]
        except (LookupError, ValueError):
            return None
        return found if isinstance(found, str | int | float) else None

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

    def number(self, field: str | None) -> float | None:
        with suppress(ValueError):
            return float(self.optional(field) or "")
        return None
