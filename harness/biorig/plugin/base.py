"""Typed options, and finding a plug-in by its entry point."""

from importlib.metadata import entry_points
from inspect import iscoroutinefunction, unwrap
from typing import Annotated, Any, ClassVar, Generic, TypeVar

from pydantic import Field

from biorig.errors import CannotWork
from biorig.method.profile.fields import NUMBER, Schema, suggestion
from biorig.paths import FilePath

__all__ = ["WIRING", "FilePath", "Options", "OptionsT", "Plugin", "PluginT", "Seconds", "find"]

# Marks an option that bears on no decision, such as an address or a secret. It is read afresh at
# each start and never written. Every other option is frozen in the journal.
WIRING = object()


Seconds = Annotated[float, Field(gt=0, le=86_400), NUMBER]


class Options(Schema):
    def frozen(self) -> dict[str, Any]:
        wiring = {key for key, field in type(self).model_fields.items() if WIRING in field.metadata}
        return self.model_dump(mode="json", exclude=wiring)


OptionsT = TypeVar("OptionsT", bound=Options, covariant=True)


class Plugin(Generic[OptionsT]):
    """Making one may read files, but touches no device: `biorig check` makes them too."""

    group: ClassVar[str]
    schema: ClassVar[type[Options]] = Options

    def __init__(self, options: OptionsT) -> None:
        self.options = options

    def frozen(self) -> dict[str, Any]:
        """What affects decisions, and so must not change while an evaluation lasts."""
        return self.options.frozen()


PluginT = TypeVar("PluginT", bound=Plugin[Any])


def find(kind: type[PluginT], name: str) -> type[PluginT]:
    """Raises LookupError, with the cure, if none of that name is installed."""
    installed = {point.name.lower(): point for point in entry_points(group=kind.group)}
    noun = kind.__name__.lower()
    if name.lower() not in installed:
        raise LookupError(f"there is no {noun} {name!r}; {suggestion(name, sorted(installed))}")
    try:
        found: type[PluginT] = installed[name.lower()].load()
    except (Exception, SystemExit) as error:
        raise CannotWork(
            f"the {noun} {name!r} did not load ({error}); install its package again"
        ) from error
    if flaw := _flaw(kind, found):
        raise CannotWork(f"the {noun} {name!r} cannot be used: {flaw}; tell its author")
    return found


def _flaw(kind: type, found: object) -> str | None:
    if not (isinstance(found, type) and issubclass(found, kind)):
        return f"it is no subclass of {kind.__name__}"
    if lacking := sorted(getattr(found, "__abstractmethods__", ())):
        return f"it lacks {', '.join(lacking)}"
    for name, method in vars(kind).items():
        if callable(method):
            own, is_async = getattr(found, name), iscoroutinefunction(method)
            if is_async != (iscoroutinefunction(own) or iscoroutinefunction(unwrap(own))):
                return f"`{name}` must {'' if is_async else 'not '}be async"
    return None
