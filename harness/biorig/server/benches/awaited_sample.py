"""A sample that tooling announces with an outcome, and uploads once that is on disk."""

import asyncio

from biorig.plugin.sample import Seekable, StreamedSample
from biorig.runner.large_sample import NotKept


class AwaitedSample(StreamedSample):
    """The sitting waits for its `content`, which an upload `deliver`s."""

    def __init__(self, media_type: str) -> None:
        super().__init__(media_type)
        self._content: Seekable | NotKept | None = None
        self._has_come = asyncio.Event()
        self._is_closed = asyncio.Event()

    @property
    def is_wanted(self) -> bool:
        return not (self._has_come.is_set() or self._is_closed.is_set())

    async def deliver(self, content: Seekable | NotKept) -> None:
        """Hands over the file, or why there is none. Returns once the sitting is done with it."""
        self._content = content
        self._has_come.set()
        await self._is_closed.wait()

    async def content(self) -> Seekable:
        await self._has_come.wait()
        if isinstance(self._content, NotKept):
            raise self._content
        assert self._content
        return self._content

    def close(self) -> None:
        self._is_closed.set()
