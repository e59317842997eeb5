"""The scores of a TOE that detects attacks, and its error rates at every threshold."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from biorig.method.status import TestStatus
from biorig.method.vocabulary import Metric
from biorig.plugin.results import PadScale
from biorig.report.data.history import History
from biorig.stats.arrays import Floats
from biorig.stats.attacks import error_curves
from biorig.stats.comparisons import Comparisons


def pad_plot_titles(test: str | None = None) -> tuple[str, str]:
    """Returns the titles of the two plots of the ATTEMPTs' scores, or of a technology TEST's."""
    of = f" of TEST {test}" if test else ""
    return f"APCER against BPCER{of}", f"APCER and BPCER against the threshold{of}"


def count_contradicted(history: History) -> int:
    """Returns how many of a detector's decisions in TRIALs are not what their score would give."""
    scale, count = history.pad_scale, 0
    for test in (each for each in history.evaluation.profile.test if not each.kind.needs_reference):
        for series in (history.series((test.id, each.id)) for each in test.planned_settings):
            scored = series.compared & ~np.isnan(series.score)
            decisions = series.accepted[scored].tolist(), series.score[scored].tolist()
            count += sum(map(scale.contradicts, *decisions))
    return count


@dataclass(frozen=True)
class PadScores:
    """The TOE's own numbers, with NaN for a decision that came without one."""

    bona_fide: Floats
    species: dict[str, Floats]
    scale: PadScale

    @classmethod
    def of_attempts(cls, history: History) -> "PadScores":
        """Collects those of the TESTs that decide the verdict, and that compare nobody."""
        profile, bona_fide, attacks = history.evaluation.profile, [np.empty(0)], {}
        for test in profile.run_order:
            if test.kind.needs_reference or not profile.decides(test):
                continue
            for key in ((test.id, setting.id) for setting in test.planned_settings):
                series = history.series(key)
                if test.kind.is_attack:
                    attacks[key] = np.append(series.score[series.compared], history.explored(key))
                else:
                    bona_fide.append(series.score[series.compared])
        uses = Counter(setting for _, setting in attacks)
        species = {
            setting if uses[setting] == 1 else f"{setting} ({test})": scores
            for (test, setting), scores in attacks.items()
        }
        return cls(np.concatenate(bona_fide), species, history.pad_scale)

    @classmethod
    def of_table(cls, scores: Comparisons, threshold: float | None) -> "PadScores":
        """Takes a technology TEST's scores, without the non-responses."""
        scores = scores[np.isfinite(scores.score)]
        assert scores.species is not None
        codes, kinds = scores.species.codes, scores.species.kinds("species")
        species = {name: scores.score[codes == code] for name, code in kinds.items()}
        scale = PadScale(threshold, "attack" if scores.distance else "bona_fide")
        return cls(scores.score[scores.mated], species, scale)

    def plots(self, tests: Iterable[TestStatus], test: str | None = None) -> dict[str, bytes]:
        """Returns the plots as SVG, by title, with the point at which those TESTs found the TOE.

        There are none unless every decision has a score, since a part of them could flatter.
        """
        species = {name: scores for name, scores in self.species.items() if scores.size}
        rates = [rate for each in tests for rate in each.rates if not rate.group]
        apcers, bpcers = (
            [rate.value for rate in rates if rate.metric is metric and rate.value is not None]
            for metric in (Metric.APCER, Metric.BPCER)
        )
        is_partial = any(np.isnan(each).any() for each in (self.bona_fide, *species.values()))
        if is_partial or not (species and self.bona_fide.size and apcers and bpcers):
            return {}
        from biorig.report.data import pad_plots, plots  # with matplotlib

        curves = error_curves(self.bona_fide, species, self.scale.sign)
        with plots.in_a_report():
            figures = (
                pad_plots.trade_off(curves, max(apcers), max(bpcers)),
                pad_plots.by_threshold(curves, self.scale),
            )
            drawn = (plots.as_svg(figure, pad_plots.WIDTH) for figure in figures)
            return dict(zip(pad_plot_titles(test), drawn, strict=True))
