"""An adapter that can also read what a lab has saved from its device."""

from typing import Any, Protocol


class CaptureReader(Protocol):
    @staticmethod
    def read_capture(text: str, user: int) -> dict[str, Any]:
        """Raises ValueError, with the cure, if the text holds nothing that it knows."""
