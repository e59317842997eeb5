"""The time left, in words."""

from biorig.plugin import Progress, prompt_text


class Pace(prompt_text.Pace):
    def in_words(self, progress: Progress, now: float) -> str:
        words = f"{progress.trials_done:,} of {progress.trials_planned:,} TRIALs done"
        if (seconds := self.seconds_left(progress, now)) is None:
            return words
        hours, minutes = divmod(max(1, round(seconds / 60)), 60)
        return f"{words}, about {f'{hours} h ' if hours else ''}{minutes} min left"
