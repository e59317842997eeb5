"""A vendor's matcher behind the Maryland Test Facility's HTTP interface, version 1.1.1."""

import logging
import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from pydantic import Field, HttpUrl

from biorig.plugin import (
    WIRING,
    BenchFault,
    Matcher,
    MatcherIdentity,
    Options,
    Sample,
    Template,
    Undecided,
)

T = TypeVar("T")

CONNECT_S = 5  # the caller times the rest, since a slow matcher is the TOE's failing
MAX_LIST = 2500  # the most references that a service must take at once
MAX_REPLY_BYTES = 16 * 2**20  # a template has 1 MB at most


class MdtfOptions(Options):
    url: Annotated[HttpUrl, Field(repr=False), WIRING]  # what comes before /v1
    # The false match rate whose threshold, as the vendor states it, applies.
    operating_point: Literal["1:500", "1:1e3", "1:1e4", "1:1e5", "1:1e6"] = "1:1e4"


class _Info(msgspec.Struct, rename="pascal"):
    algorithm_name: str
    algorithm_version: str
    thresholds: dict[str, str | float]


class _Template(msgspec.Struct, rename="pascal"):
    template: bytes  # msgspec writes and reads bytes as base64


class _Comparison(msgspec.Struct, rename="pascal"):
    score: float


class MdtfMatcher(Matcher[MdtfOptions]):
    schema = MdtfOptions
    takes_pixels = True

    def open(self) -> MatcherIdentity:
        import httpx

        self._client = httpx.Client(
            base_url=str(self.options.url),
            headers={"Content-Type": "application/json"},
            timeout=httpx.Timeout(None, connect=CONNECT_S),
            # A connection that was closed meanwhile would be a VOID.
            limits=httpx.Limits(max_keepalive_connections=0),
            trust_env=False,  # samples go to the address given, and through no proxy
        )
        self._identity = self._identify()
        return self._identity

    def check(self) -> None:
        if self._identify() != self._identity:
            raise BenchFault("the matcher's service has changed")

    def template(self, sample: Sample) -> Template | Undecided:
        made = self._ask("create-template", {"ImageData": sample.data}, _Template)
        if isinstance(made, Undecided):
            return made
        return Template(made.template) if made.template else Undecided("the template is empty")

    def compare(self, probe: bytes, references: Sequence[bytes]) -> list[float] | Undecided:
        scores: list[float] = []
        for start in range(0, len(references), MAX_LIST):
            targets = [_Template(reference) for reference in references[start : start + MAX_LIST]]
            body = {"ProbeTemplate": _Template(probe), "TargetTemplateList": targets}
            compared = self._ask("compare-list", body, list[_Comparison])
            if isinstance(compared, Undecided):
                return compared
            if len(compared) != len(targets):
                raise _not_the_interface("compare-list")
            scores += [comparison.score for comparison in compared]
        return scores

    def accepts(self, score: float, threshold: float) -> bool:
        return score > threshold

    def _identify(self) -> MatcherIdentity:
        info, point = self._ask("info", None, _Info), self.options.operating_point
        if isinstance(info, Undecided):
            raise BenchFault(f"{info.reason}; see its log")
        try:
            threshold = float(info.thresholds[point])
        except (KeyError, ValueError):
            threshold = math.nan
        if not math.isfinite(threshold):
            raise BenchFault(
                f"the matcher states no threshold for {point}; choose another operating_point"
            )
        facts = {"name": info.algorithm_name, "version": info.algorithm_version}
        return MatcherIdentity(facts, threshold)

    def _ask(self, call: str, body: Any, expected: type[T]) -> T | Undecided:
        status, reply = self._exchange(call, body)
        if status in (400, 500):  # its own refusal, which some services give as plain text
            # It may echo the sample, so it is not journalled.
            said = reply[:200].decode(errors="replace")
            logging.getLogger("biorig").warning("the matcher says: %r", said)
            return Undecided(f"the matcher refused {call} with status {status}")
        if status == 200:
            with suppress(ValueError, RecursionError, msgspec.DecodeError):
                return msgspec.json.decode(reply, type=expected)
        raise _not_the_interface(f"{call} (status {status})")

    def _exchange(self, call: str, body: Any) -> tuple[int, bytearray]:
        import httpx

        method, content = ("GET", None) if body is None else ("POST", msgspec.json.encode(body))
        reply = bytearray()
        try:
            with self._client.stream(method, f"v1/{call}", content=content) as response:
                for part in response.iter_bytes():
                    reply += part
                    if len(reply) > MAX_REPLY_BYTES:
                        raise _not_the_interface(f"{call} (over {MAX_REPLY_BYTES >> 20} MiB)")
        except httpx.HTTPError as error:
            raise BenchFault(
                f"the matcher's service did not answer ({type(error).__name__}); "
                "check that it is running, and its url"
            ) from None
        return response.status_code, reply


def _not_the_interface(call: str) -> BenchFault:
    return BenchFault(
        f"the matcher's reply to {call} is not as the MdTF interface defines it; "
        "check that url is what comes before /v1"
    )
