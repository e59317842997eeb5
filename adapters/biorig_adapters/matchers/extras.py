"""Libraries that come with an extra of the distribution."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from biorig.plugin import BenchFault


@contextmanager
def from_extra(extra: str) -> Iterator[None]:
    """Turns a failed import of an extra's library into a BenchFault with the cure."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise BenchFault(
            f"the {extra} matcher is not installed; "
            f"in biorig's source folder, run: pip install '.[{extra}]'"
        ) from error
    except (ImportError, OSError) as error:
        logging.getLogger("biorig").warning("%s", error)  # it names paths, so it is not journalled
        raise BenchFault(
            f"the {extra} matcher is installed, but its library does not load on this system; "
            "see docs/devices/matchers.md for the systems that it supports"
        ) from error
