"""The module's side of the framing, written apart from the driver's as a check on it."""

from collections.abc import Iterator

COMMAND, DATA, ACK, LAST_DATA = 0x01, 0x02, 0x07, 0x08

_START = bytes([0xEF, 0x01])


def frame(address: int, kind: int, payload: bytes) -> bytes:
    length = len(payload) + 2
    total = kind + length // 256 + length % 256 + sum(payload)
    head = [kind, length // 256, length % 256]
    return _START + address.to_bytes(4) + bytes([*head, *payload, total // 256 % 256, total % 256])


class Receiver:
    def __init__(self, address: int) -> None:
        self._address = address
        self._bytes = bytearray()

    def forget(self) -> None:
        """Drops a frame that stopped half-way, as a module does."""
        self._bytes.clear()

    def feed(self, data: bytes) -> Iterator[tuple[int, bytes | None, bytes]]:
        """Yields each whole frame for this address: kind, payload (None if corrupt) and bytes."""
        waiting = self._bytes
        waiting += data
        while (start := waiting.find(_START)) >= 0 and len(waiting) >= start + 9:
            end = start + 9 + waiting[start + 7] * 256 + waiting[start + 8]
            if len(waiting) < end:
                return
            raw = bytes(waiting[start:end])
            del waiting[:end]
            if raw[2:6] == self._address.to_bytes(4):
                kind, payload = raw[6], raw[9:-2]
                is_sound = payload and raw == frame(self._address, kind, payload)
                yield kind, payload if is_sound else None, raw
