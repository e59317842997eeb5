"""The adapter for a remote TOE. No request is ever sent twice, except a poll."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple
from uuid import uuid4

from biorig.method.readiness import Cures
from biorig.plugin import (
    AcceptsUnasked,
    Adapter,
    BenchFault,
    Capability,
    Decision,
    Detection,
    DetectsAttacks,
    Enrolled,
    Enrols,
    FlagsAttacks,
    Identity,
    Options,
    Presenter,
    ReferenceLost,
    Request,
    Undecided,
    Verifies,
)
from biorig.plugin.capabilities import RemembersAccepts, way_of_verifying
from biorig_adapters.http.client import SERVER_ERROR, Answer, ToeClient
from biorig_adapters.http.options import Call, HttpOptions, Transaction

SIMULATOR_SERVER = "biorig-simulator"  # how biorig's simulator gives itself away
_GONE = (404, 410)


class _Pending(NamedTuple):
    """A transaction that was left undecided, and may yet accept."""

    name: str
    step: Transaction
    poll: Call
    values: dict[str, str]


class HttpAdapter(Adapter[HttpOptions], Enrols, Verifies, DetectsAttacks, RemembersAccepts):
    schema = HttpOptions
    cures = Cures(
        enrols="give the bench the requests `enrol`, `verify` and `remove`",
        detects_attacks="give the bench the request `detect`",
        flags_attacks="list those results under `attack` in the bench's `verify`",
    )
    _client: ToeClient

    def __init__(self, options: HttpOptions, presenter: Presenter[Options]) -> None:
        super().__init__(options, presenter)
        self._values: dict[str, str] = {}  # of the placeholders, in the current ATTEMPT
        self._pending: _Pending | None = None
        self._given: set[tuple[str, str]] = set()  # the transaction ids that the TOE has chosen

    def configured_capabilities(self) -> Mapping[type[Capability], bool]:
        verify, detect = self.options.verify, self.options.detect
        able: dict[type[Capability], bool] = {
            Enrols: bool(verify),
            Verifies: bool(verify),
            DetectsAttacks: bool(detect),
            AcceptsUnasked: any(step and step.poll for step in (verify, detect)),
        }
        if verify:
            able |= way_of_verifying("id" in verify.takes, bool(verify.who), self.options.holds_one)
            able[FlagsAttacks] = bool(verify.attack)
        return able

    @property
    def device(self) -> str:
        return self.options.url.rstrip("/")

    async def open(self) -> Identity:
        options = self.options
        self._client = ToeClient(options, self.trace)
        await self._client.open()
        answer = await self._health()
        facts = {name: str(answer.required(field)) for name, field in options.check.facts.items()}
        if options.detect and options.detect.score:
            facts |= options.detect.scale.facts()
        return Identity(facts, simulated=answer.server.startswith(SIMULATOR_SERVER))

    async def close(self) -> None:
        await self._client.close()

    async def check(self) -> None:
        await self._health()

    async def arm(self, request: Request) -> None:
        if request.task == "enrol":
            assert self.options.enrol
            if not self.options.enrol.reference:
                await request.storing(request.pseudonym)
        elif request.reference and not await self.holds(request.reference, None):
            raise ReferenceLost
        step = getattr(self.options, request.task)
        await self._begin(request.task, step, request.reference or request.pseudonym)

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        step = self.options.enrol
        assert step
        meaning, answer = await self._outcome("enrol", step)
        self._keep_sample(request, step, answer)
        if meaning == "error":
            return _undecided(step, answer)
        return Enrolled(answer.id(step.reference) if step.reference else request.pseudonym)

    async def verify(self, request: Request) -> Decision | Undecided:
        step = self.options.verify
        assert step
        meaning, answer = await self._outcome("verify", step)
        self._keep_sample(request, step, answer)
        if meaning == "error":
            return _undecided(step, answer)
        accepted = meaning == "accept"
        is_another = accepted and step.who and str(answer.required(step.who)) != request.reference
        return Decision(
            accepted,
            answer.number(step.score),
            attack_detected=meaning == "attack",
            as_somebody_else=bool(is_another),
            note=answer.optional(step.reason),
            transaction=self._values.get("transaction"),
        )

    async def detect(self, request: Request) -> Detection | Undecided:
        step = self.options.detect
        assert step
        meaning, answer = await self._outcome("detect", step)
        self._keep_sample(request, step, answer)
        if meaning == "error":
            return _undecided(step, answer)
        bona_fide, score = meaning == "bona_fide", answer.number(step.score)
        return Detection(
            bona_fide=bona_fide,
            score=score,
            note=step.scale.remark(bona_fide, score) or answer.optional(step.reason),
            transaction=self._values.get("transaction"),
        )

    async def has_accepted(self, beyond_one: bool) -> bool:
        if left := self._pending:
            answer = await self._client.send(left.name, left.poll, left.values)
            self._pending = None
            with suppress(BenchFault):  # it may have been forgotten
                if answer.meaning(left.step) == left.step.accepting:
                    self.remember_accept()
        return await super().has_accepted(beyond_one)

    async def holds(self, reference: str, template: bytes | None) -> bool:
        return not self.options.holds or await self._finds("holds", self.options.holds, reference)

    async def remove(self, reference: str, template: bytes | None) -> bool:
        assert self.options.remove
        was_there = await self._finds("remove", self.options.remove, reference)
        if self.options.holds and await self.holds(reference, None):  # a wrong path gives 404 too
            raise BenchFault("remove: the TOE still holds the reference")
        return was_there

    async def _health(self) -> Answer:
        answer = await self._client.send("check", self.options.check, {})
        answer.require_success()
        return answer

    async def _finds(self, name: str, call: Call, reference: str) -> bool:
        answer = await self._client.send(name, call, {"id": reference})
        if answer.status in _GONE:
            return False
        answer.require_success()
        return True

    async def _begin(self, name: str, step: Transaction, id_: str) -> None:
        self._values = {"id": id_}
        if "transaction" in step.takes:
            self._values["transaction"] = str(uuid4())
        if step.poll:
            answer = await self._client.send(name, step, self._values)
            answer.require_success()
            if "transaction" not in self._values:
                self._require_ours(step, answer)
            meaning, polled = await self._poll(name, step, step.poll)
            if meaning == step.accepting:
                self.remember_accept()
            if meaning == "error" and polled.status == SERVER_ERROR:
                polled.require_success()  # nothing was presented, so it is no ERROR
            if meaning != "pending":
                raise answer.fault("there is a result before anybody has presented")

    async def _outcome(self, name: str, step: Transaction) -> tuple[str, Answer]:
        if step.poll:
            return await self._polled(name, step, step.poll)
        try:
            return self._read(
                step, await self._client.send(name, step, self._values, patiently=True)
            )
        except asyncio.CancelledError:
            if self._client.is_awaiting_reply:
                raise
            raise BenchFault(f"{name}: the time ran out with the exchange under way") from None

    async def _polled(self, name: str, step: Transaction, poll: Call) -> tuple[str, Answer]:
        left = _Pending(name, step, poll, self._values) if step.accepting else None
        try:
            while (outcome := await self._poll(name, step, poll))[0] == "pending":  # noqa: ASYNC110
                await asyncio.sleep(self.options.poll_s)
        except asyncio.CancelledError:  # the TOE may have decided since it was last asked
            if (outcome := await self._poll(name, step, poll))[0] == "pending":
                self._pending = left
                raise
        if outcome[0] == "error" and outcome[1].status == SERVER_ERROR and left:
            self._pending = left  # only the poll may have failed, and an accept may follow
        return outcome

    async def _poll(self, name: str, step: Transaction, poll: Call) -> tuple[str, Answer]:
        return self._read(step, await self._client.send(name, poll, self._values))

    def _read(self, step: Transaction, answer: Answer) -> tuple[str, Answer]:
        meaning = answer.meaning(step)
        # Servers often leave the id out of what is no decision.
        if meaning not in ("error", "pending") or answer.optional(step.transaction):
            self._require_ours(step, answer)
        if meaning != "pending":
            self.trace(f"{answer.name}: {meaning}")
        return meaning, answer

    def _keep_sample(self, request: Request, step: Transaction, answer: Answer) -> None:
        if sample := answer.sample(step):
            request.keep(sample)
        elif step.sample:
            self.trace(f"{answer.name}: the field {step.sample} holds no sample")

    def _require_ours(self, step: Transaction, answer: Answer) -> None:
        """Raises unless the transaction's id is the one we know or, if the TOE chooses it, new."""
        if not step.transaction:
            return
        given = answer.id(step.transaction)
        if "transaction" not in self._values and (answer.name, given) not in self._given:
            self._given.add((answer.name, given))
            self._values["transaction"] = given
        if given != self._values.get("transaction"):
            raise answer.fault("the reply belongs to another transaction")


def _undecided(step: Transaction, answer: Answer) -> Undecided:
    status = f" (HTTP {SERVER_ERROR})" if answer.status == SERVER_ERROR else ""
    return Undecided(answer.optional(step.reason) or f"the TOE reported an error{status}")
