"""Gets the values of a SETTING's conditions: as they were given, or from the tester."""

from collections.abc import Callable, Mapping

from harness.method.conditions import Condition
from harness.ports import Cue, Pause
from harness.runner.bench import Bench, describe

Values = dict[str, float | str]


class Meter:
    def __init__(self, bench: Bench, given: Mapping[str, str], veil: Callable[[str], str]) -> None:
        self._veil = veil
        self._bench = bench
        self._given = dict(given)
        self._last: dict[tuple[str, str], str] = {}

    async def read(self, cue: Cue, conditions: tuple[Condition, ...]) -> Values:
        return {condition.name: await self._value(cue, condition) for condition in conditions}

    def refuse_unless_allowed(
        self, cue: Cue, conditions: tuple[Condition, ...], values: Values
    ) -> None:
        """A tester is simply asked again."""
        for condition in conditions:
            if not condition.allows(value := values[condition.name]):
                self._given.pop(condition.name.lower(), None)
                self._last.pop((cue.place.setting, condition.name), None)
                if not self._bench.presenter.attended:
                    raise Pause(
                        f"{condition.name} is {value}, and SETTING {cue.place.setting} needs "
                        f"{condition.allowed}; put that right, and give it with --condition"
                    )

    async def _value(self, cue: Cue, condition: Condition) -> float | str:
        key, complaint = (cue.place.setting, condition.name), ""
        while True:
            text = self._given.get(condition.name.lower())
            if text is None:
                question = complaint + condition.name
                question += f" (must be {condition.allowed})" if condition.allowed else ""
                text = await self._bench.measure(cue, question, self._last.get(key))
            try:
                value = condition.read(describe(text))
            except ValueError as error:
                if self._given.pop(condition.name.lower(), None) is not None:
                    raise Pause(f"--condition: {error}") from None
                if self._bench.control.stopping.is_set():  # a presenter may never give in
                    raise Pause(self._bench.control.reason) from None
                complaint = f"{error}. "
            else:
                self._last[key] = text
                is_free = isinstance(value, str) and value not in condition.one_of
                return self._veil(str(value)) if is_free else value
