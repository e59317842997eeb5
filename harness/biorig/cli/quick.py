"""A command that parses its options without loading pydantic, which takes typer 45 ms."""

from collections.abc import Callable
from typing import Any, get_type_hints

from typer.core import TyperCommand


class QuickCommand(TyperCommand):
    """For a command whose options have no prompts, ranges, callbacks or environment variables."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Converts the values with msgspec. Typer answers `--help`, and words any error."""
        import msgspec

        given, extra, _ = self.make_parser(ctx).parse_args(list(args))
        types = get_type_hints(self.callback)
        if extra or given.keys() - types.keys():
            return super().parse_args(ctx, args)
        try:
            values = {
                name: msgspec.convert(value, types[name], strict=False, dec_hook=_made)
                for name, value in given.items()
                if value not in (None, ())
            }
        except msgspec.ValidationError:
            return super().parse_args(ctx, args)
        ctx.params = {param.name: param.default for param in self.params} | values
        return []


def _made(kind: Callable[[object], object], text: object) -> object:
    return kind(text)
