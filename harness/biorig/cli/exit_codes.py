"""Exit statuses, which labs script against. Nothing but a verdict or an audit gives 1."""

import os
import sys
import traceback
from contextlib import suppress
from functools import partial
from typing import Any

import typer
from typer.core import TyperGroup

from biorig.errors import BadInput, BiorigError, NeedsEvaluator

OK = 0
FAILED = 1
BAD_INPUT = 2
UNDECIDED = 3
CANNOT_WORK = 4

# The options that are not named as the use cases' arguments are.
_OPTIONS = {
    "columns": "column",
    "constants": "constant",
    "masks": "mask",
    "notes": "note",
    "options": "set",
    "pictures": "picture",
    "subjects": "subject",
    "times": "time",
    "timeout_s": "timeout",
    "words": "word",
}


def of_run(state: str, verdict: str) -> int:
    """Returns the exit status of a sitting."""
    if state == "paused":
        return UNDECIDED
    return {"PASS": OK, "FAIL": FAILED}.get(verdict, UNDECIDED)


def of_audit(sound: bool, problem: str | None) -> int:
    """Returns the exit status of `verify`. A record that differs only by its rules is undecided."""
    return OK if sound else FAILED if problem else UNDECIDED


def give_up_stdout() -> None:
    """Sends what is still to be written nowhere, so that it can neither block nor fail."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class Commands(TyperGroup):
    """Runs a command, and turns each kind of error into a message and an exit status."""

    def invoke(self, ctx: Any) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BiorigError as error:
            status = BAD_INPUT if isinstance(error, BadInput) else CANNOT_WORK
            cure = " (--role evaluator)" if isinstance(error, NeedsEvaluator) else ""
            command = self.get_command(ctx, ctx.invoked_subcommand or "")
            raise _failure(error.message(partial(_as_typed, command)) + cure, status) from None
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


def _as_typed(command: Any, argument: str) -> str:
    """Returns the option, or the command's own argument, that gives a use case's argument."""
    name, separator, within = argument.partition(" > ")
    for each in command.params if command else ():
        if each.name == name and each.param_type_name == "argument":
            return f"{each.metavar}{separator}{within}"
    return "--" + _OPTIONS.get(name, name).replace("_", "-") + separator + within


def _failure(message: str, status: int) -> typer.Exit:
    with suppress(OSError):
        print(f"biorig: {message}", file=sys.stderr)
    return typer.Exit(status)
