"""Arguments and options that several commands take."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

import biorig
from biorig.lab import DEFAULT_STORE
from biorig.lab.evaluation import Evaluation
from biorig.lab.lab import Lab

if TYPE_CHECKING:
    from biorig import Why


def argument(metavar: str, text: str | None = None) -> Any:
    return typer.Argument(metavar=metavar, help=text)


def option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


def flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


File = Annotated[Path, argument("FILE", "The evaluation file.")]
Id = Annotated[str, argument("ID", "The evaluation's id, or its file.")]
Store = Annotated[
    str, typer.Option(metavar="DIR|URL", envvar="BIORIG_STORE", help="A folder, or a database URL.")
]
Json = Annotated[bool, flag("--json", "Print one JSON document.")]
By = Annotated[str | None, option("NAME", "Who acts. [default: login name]")]
ForgetLost = Annotated[
    bool,
    flag(
        "--forget-lost",
        "Treat references missing from the TOE as lost, and enrol again where needed.",
    ),
]
Reason = Annotated[str | None, option("TEXT", "Why. It is kept as a note, outside the journal.")]
Cause = Annotated[
    str | None,
    option(
        "WORD",
        "The cause, for the journal: mistake, bench, absence, request, schedule, "
        "shortfall, assessment, privacy, table or other.",
        "--cause",
    ),
]
Role = Annotated[
    str,
    typer.Option(
        "--role", metavar="ROLE", envvar="BIORIG_ROLE", help="tester, evaluator or operator."
    ),
]


@contextmanager
def _lab(store: Store = DEFAULT_STORE) -> Iterator[Lab]:
    with Lab(store) as lab:
        yield lab


@contextmanager
def _by_id(id_: Id, store: Store = DEFAULT_STORE) -> Iterator[Evaluation]:
    with Lab(store) as lab:
        yield lab[id_]


@contextmanager
def _by_file(file: File, store: Store = DEFAULT_STORE) -> Iterator[Evaluation]:
    with Lab(store) as lab:
        yield lab[file]


@contextmanager
def _why(
    reason: Reason, by: By = None, role: Role = "tester", cause: Cause = None
) -> Iterator["Why"]:
    yield biorig.Why(reason, by, role, cause)


class _Group(NamedTuple):
    """Marks a parameter that stands for several: those of `provide`, which makes its value."""

    provide: Callable[..., AbstractContextManager[object]]


TheLab = Annotated[Lab, _Group(_lab)]
ById = Annotated[Evaluation, _Group(_by_id)]
ByFile = Annotated[Evaluation, _Group(_by_file)]
WithReason = Annotated["Why", _Group(_why)]
WithOptionalReason = Annotated["Why", _Group(partial(_why, reason=None))]


def command(app: typer.Typer, name: str | None = None) -> Callable[[Callable[..., None]], None]:
    """Returns a decorator that adds a command, whose parameters may be the groups above."""

    def add(function: Callable[..., None]) -> None:
        groups: dict[str, _Group] = {}
        parameters: list[Parameter] = []
        for own in signature(function).parameters.values():
            if isinstance(group := getattr(own.annotation, "__metadata__", [None])[0], _Group):
                groups[own.name] = group
                parameters += signature(group.provide).parameters.values()
            else:
                parameters.append(own)

        def call(**given: Any) -> None:
            with ExitStack() as stack:
                for key, (provide,) in groups.items():
                    theirs = {each: given.pop(each) for each in signature(provide).parameters}
                    given[key] = stack.enter_context(provide(**theirs))
                function(**given)

        flat = Signature([each.replace(kind=Parameter.KEYWORD_ONLY) for each in parameters])
        vars(call).update(__signature__=flat)
        app.command(name or function.__name__.replace("_", "-"), help=function.__doc__)(call)

    return add
