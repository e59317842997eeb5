"""Gets the values of a SETTING's conditions: as they were given, or from the tester."""

import re
from collections.abc import Callable, Mapping

from biorig.errors import CommandHint
from biorig.method.events import IN_A_NOTE
from biorig.method.profile.setting import Condition
from biorig.plugin import Cue, Pause
from biorig.runner.bench import Bench, describe

Values = dict[str, float | str]

_NUMBER = re.compile(r"[-+]?\d{1,5}([.,]\d{1,6})?")  # a longer one may be an id or a phone's


def person_in(value: str, pseudonym_of: Callable[[str], str | None]) -> str | None:
    """Returns the pseudonym of whom a value names. A letter or a number is far more often that."""
    return None if len(value) < 2 or _NUMBER.fullmatch(value) else pseudonym_of(value)


class ConditionReader:
    def __init__(
        self, bench: Bench, given: Mapping[str, object], pseudonym_of: Callable[[str], str | None]
    ) -> None:
        self._pseudonym_of = pseudonym_of
        self._bench = bench
        self._given = {name: str(value) for name, value in given.items()}
        self._last: dict[tuple[str, str], str] = {}
        self._out_of_range: dict[tuple[str, str], str] = {}  # each value, until it is asked again

    async def read(self, cue: Cue, conditions: tuple[Condition, ...]) -> tuple[Values, str]:
        """Returns the values for the journal, and for a note, a line for each that is free text."""
        values, lines = Values(), []
        for condition in conditions:
            value = await self._value(cue, condition)
            values[condition.name] = self._journalled(condition, value)
            if values[condition.name] == IN_A_NOTE:
                lines.append(f"{condition.name} = {value}")
        return values, "\n".join(lines)

    def _journalled(self, condition: Condition, value: float | str) -> float | str:
        if not isinstance(value, str) or value in condition.one_of:
            return value
        if _NUMBER.fullmatch(value.removesuffix(condition.unit or "").strip()):
            return value
        return person_in(value, self._pseudonym_of) or IN_A_NOTE

    def refuse_unless_allowed(
        self, cue: Cue, conditions: tuple[Condition, ...], values: Values
    ) -> None:
        """Forgets a value that is out of bounds, and pauses unless a tester can be asked again."""
        for condition in conditions:
            if not condition.allows(value := values[condition.name]):
                self._given.pop(condition.name.lower(), None)
                key = cue.place.setting, condition.name
                self._out_of_range[key] = describe(self._last.pop(key, value))
                if not self._bench.presenter.attended:
                    found = "something else" if value == IN_A_NOTE else value
                    raise Pause(
                        f"{condition.name} is {found}, and SETTING {cue.place.setting} needs "
                        f"{condition.allowed}; put that right, and give its value",
                        CommandHint(" with --condition"),
                    )

    async def _value(self, cue: Cue, condition: Condition) -> float | str:
        key, complaint = (cue.place.setting, condition.name), ""
        presenter = self._bench.presenter
        if refused := self._out_of_range.pop(key, None):
            complaint = f"{refused} is out of range, and was recorded. Put that right, then give "
        while True:
            text = self._given.get(condition.name.lower())
            if text is None and presenter.simulated and presenter.sets_conditions:
                return condition.stand_in
            if text is None:
                question = complaint + condition.name
                question += f" (must be {condition.allowed})" if condition.allowed else ""
                text = await self._bench.measure(cue, question, self._last.get(key))
            try:
                value = condition.read(describe(text))
            except ValueError as error:
                if self._given.pop(condition.name.lower(), None) is not None:
                    raise Pause(CommandHint("--condition: "), str(error)) from None
                if self._bench.control.stopping.is_set():  # a presenter may never give in
                    raise Pause(self._bench.control.reason) from None
                complaint = f"{error}. "
            else:
                self._last[key] = text
                return value
