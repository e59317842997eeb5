"""The simulated TOE's API: its users, and the transaction that waits for a presentation."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Condition
from typing import Any
from uuid import uuid4

from biorig_simulators.base import Touch
from biorig_simulators.named_references import References

MAX_TRANSACTIONS = 1000  # that are remembered


@dataclass
class Transaction:
    id: str
    action: str  # enrol or verify
    user: str | None
    is_abandoned: Callable[[], bool] = lambda: False
    result: dict[str, Any] | None = None
    touch: Touch | None = None


class Service:
    def __init__(self, references: References) -> None:
        self.references = references
        self.changed = Condition()  # held for every use
        self.transactions: dict[str, Transaction] = {}
        self._waiting: Transaction | None = None
        self._touch: Touch | None = None  # on the sensor, and not yet used

    def begin(self, action: str, user: str | None, id_: str | None) -> Transaction:
        self._waiting = transaction = Transaction(id_ or uuid4().hex, action, user)
        self.transactions[transaction.id] = transaction
        if len(self.transactions) > MAX_TRANSACTIONS:
            del self.transactions[next(iter(self.transactions))]
        self.sense(self._touch)
        return transaction

    def sense(self, touch: Touch | None) -> None:
        self._touch = touch
        if touch and (transaction := self._waiting) and not transaction.is_abandoned():
            self._waiting = self._touch = None
            transaction.touch = touch
            transaction.result = {"transaction": transaction.id} | self._decide(transaction, touch)
            self.changed.notify_all()

    def _decide(self, transaction: Transaction, touch: Touch) -> dict[str, Any]:
        user = transaction.user
        if not touch.sample:
            return {"result": "error", "reason": "bad sample"}
        if transaction.action == "enrol":
            self.references.store(user := user or uuid4().hex, touch.sample)
            return {"result": "enrolled", "user": user}
        if user and user not in self.references:
            return {"result": "error", "reason": "unknown user"}
        word, who, score = self.references.decide(touch.sample, user)
        return {"result": word, "user": who, "score": score}
