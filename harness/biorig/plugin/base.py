"""What all plug-ins share: typed options, and being found by an entry point."""

from collections.abc import Iterator
from importlib.metadata import entry_points
from inspect import getattr_static, iscoroutinefunction, isfunction, signature, unwrap
from typing import Annotated, Any, ClassVar, Generic, TypeVar

from pydantic import Field

from biorig.errors import CannotWork
from biorig.method.profile.fields import NUMBER, Schema, suggestion

# Marks an option that bears on no decision, such as an address or a secret. It is read afresh at
# each start and never written. Every other option is frozen in the journal.
WIRING = object()
# Marks an option that is frozen only away from its default. Evaluations that began before the
# option existed can then be resumed.
IF_SET = object()

Seconds = Annotated[float, Field(gt=0, le=86_400), NUMBER]


class Options(Schema):
    """The base of a plug-in's `schema`: the keys of its table, as pydantic fields."""

    def frozen(self) -> dict[str, Any]:
        """Returns the options that are not WIRING, as JSON."""
        left_out = {
            key
            for key, field in type(self).model_fields.items()
            if WIRING in field.metadata
            or (IF_SET in field.metadata and getattr(self, key) == field.default)
        }
        return self.model_dump(mode="json", exclude=left_out)


OptionsT = TypeVar("OptionsT", bound=Options, covariant=True)


class Plugin(Generic[OptionsT]):
    """The base of all plug-ins. Making one touches no device, since `biorig check` makes them."""

    group: ClassVar[str]
    schema: ClassVar[type[Options]] = Options

    def __init__(self, options: OptionsT) -> None:
        self.options = options

    def frozen(self) -> dict[str, Any]:
        """Returns what affects decisions, and so must not change while an evaluation lasts."""
        return self.options.frozen()

    @classmethod
    def flaws(cls) -> Iterator[str]:
        """Yields each way in which this class does not fit the base classes that it names."""
        if lacking := sorted(getattr(cls, "__abstractmethods__", ())):
            yield f"it lacks {', '.join(lacking)}"
        for base in cls.__mro__:
            if base.__module__.startswith("biorig.plugin."):
                for name, model in vars(base).items():
                    if isfunction(model) and not name.startswith("_"):
                        yield from _method_flaws(cls, name, model)


PluginT = TypeVar("PluginT", bound=Plugin[Any])


def find(kind: type[PluginT], name: str) -> type[PluginT]:
    """Returns the installed plug-in of that name, or raises ValueError with the cure."""
    installed = {point.name.lower(): point for point in entry_points(group=kind.group)}
    noun = kind.__name__.lower()
    if name.lower() not in installed:
        raise ValueError(f"there is no {noun} {name!r}; {suggestion(name, sorted(installed))}")
    try:
        found = installed[name.lower()].load()
    except (Exception, SystemExit) as error:
        cure = "install its package again, or if it is for biorig 0.1, import from biorig.plugin"
        raise CannotWork(f"the {noun} {name!r} did not load ({error}); {cure}") from error
    return usable(kind, found, name)


def usable(kind: type[PluginT], found: object, name: str) -> type[PluginT]:
    """Returns a plug-in's class, or raises CannotWork with all that its author must change."""
    if not (isinstance(found, type) and issubclass(found, kind)):
        flaws = f"it is no subclass of {kind.__name__}"
    elif not (flaws := "; ".join(found.flaws())):
        return found
    noun = kind.__name__.lower()
    raise CannotWork(f"the {noun} {name!r} cannot be used: {flaws}; tell its author")


def _method_flaws(cls: type, name: str, model: Any) -> Iterator[str]:
    own, is_async = getattr(cls, name), iscoroutinefunction(model)
    if is_async != (iscoroutinefunction(own) or iscoroutinefunction(unwrap(own))):
        yield f"`{name}` must {'' if is_async else 'not '}be async"
    parameters = signature(model).parameters
    try:
        if isfunction(getattr_static(cls, name)):  # a plain method, which takes `self`
            signature(own, follow_wrapped=False).bind(*parameters)
    except TypeError:
        yield f"`{name}` must take ({', '.join(parameters)})"
