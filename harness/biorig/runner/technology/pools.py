"""Where a technology TEST's tasks run: on this machine's cores, or on a Dask cluster."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from biorig.plugin import Pause
from biorig.runner.technology.setup import cores

T = TypeVar("T")

CONNECT_S = 10


class Pool:
    """This machine's cores. Each thread drives a matcher's own process, so all are used."""

    executor: Executor
    sees_files = True

    def __init__(self, workers: int | None) -> None:
        self.slots = workers or cores()
        self.executor = ThreadPoolExecutor(self.slots, "biorig-matching")

    def submit(self, task: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
        return asyncio.wrap_future(self.executor.submit(task, *arguments))

    def share(self, value: Any) -> Any:
        """Returns what to pass to many tasks in place of a large value."""
        return value

    def close(self, release: Callable[[], None]) -> None:
        """Ends the pool. `release` is called wherever tasks ran, and fails the running ones."""
        self.executor.shutdown(wait=False, cancel_futures=True)
        release()


class Cluster(Pool):
    """A Dask cluster."""

    sees_files = False

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise Pause("a cluster needs the extra `dask`: pip install '.[dask]'") from None
        try:
            self._client = Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:  # its text has the address, which is not journalled
            raise Pause("the cluster's scheduler does not answer; check `cluster`") from error
        self.slots = sum(self._client.nthreads().values())
        if not self.slots:
            self._client.close()
            raise Pause("the cluster has no worker; start one with `dask worker`")
        self.executor = self._client.get_executor(pure=False)

    def share(self, value: Any) -> Any:
        # As a task's result and not by `scatter`, so that it is made again if its worker dies.
        return self._client.submit(_same, _Opaque(value), pure=False)

    def close(self, release: Callable[[], None]) -> None:
        self.executor.shutdown(wait=False)
        with suppress(Exception):  # whatever has become of the cluster, the results are on disk
            self._client.run(release)
        self._client.close()


class _Opaque:
    """Keeps Dask from searching a long list for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _same(wrapped: _Opaque) -> Any:
    return wrapped.value
