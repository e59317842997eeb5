"""Exit statuses, which labs script against. Nothing but a verdict or an audit gives 1."""

import os
import sys
import traceback
from contextlib import suppress
from typing import Any

import typer
from typer.core import TyperGroup

from biorig.errors import BadInput, BiorigError

OK = 0
FAILED = 1
BAD_INPUT = 2
UNDECIDED = 3
CANNOT_WORK = 4


def of_run(state: str, verdict: str) -> int:
    if state == "paused":
        return UNDECIDED
    return {"PASS": OK, "FAIL": FAILED}.get(verdict, UNDECIDED)


def of_audit(sound: bool, problem: str | None) -> int:
    """A record that is whole, and differs only under earlier rules, is undecided."""
    return OK if sound else FAILED if problem else UNDECIDED


def give_up_stdout() -> None:
    """What is still to be written goes nowhere, so that it can neither block nor fail."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BiorigError as error:
            raise _failure(
                f"{error}", BAD_INPUT if isinstance(error, BadInput) else CANNOT_WORK
            ) from None
        except OSError as error:
            give_up_stdout()  # or exiting fails too
            if isinstance(error, BrokenPipeError):
                raise typer.Exit(CANNOT_WORK) from None
            raise _failure(f"{error}; check the free space and permissions", CANNOT_WORK) from None
        except SystemExit:  # rich exits with 1 on a closed pipe, and so might a plug-in
            raise typer.Exit(CANNOT_WORK) from None
        except (typer.Exit, typer.TyperException):
            raise
        except Exception:
            raise _failure(f"a fault in biorig:\n{traceback.format_exc()}", CANNOT_WORK) from None


def _failure(message: str, status: int) -> typer.Exit:
    with suppress(OSError):
        print(f"biorig: {message}", file=sys.stderr)
    return typer.Exit(status)
