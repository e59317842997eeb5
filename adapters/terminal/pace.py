"""The time left, from the pace of this sitting."""

from harness.ports import Progress

MIN_TRIALS_TIMED = 3
LONGEST_STEP_S = 120  # a longer gap is a break, and says nothing about the pace


class Pace:
    def __init__(self) -> None:
        self._first_done: int | None = None
        self._last_at = 0.0
        self._worked_s = 0.0

    def in_words(self, progress: Progress, now: float) -> str:
        done, planned = progress.trials_done, progress.trials_planned
        if self._first_done is None:
            self._first_done = done
        else:
            self._worked_s += min(now - self._last_at, LONGEST_STEP_S)
        self._last_at = now

        words = f"{done:,} of {planned:,} TRIALs done"
        if (timed := done - self._first_done) < MIN_TRIALS_TIMED:
            return words
        hours, minutes = divmod(max(1, round((planned - done) * self._worked_s / timed / 60)), 60)
        return f"{words}, about {f'{hours} h ' if hours else ''}{minutes} min left"
