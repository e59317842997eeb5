"""What is said of a fusion over a corpus (ISO/IEC 19795-2 Amd 1), from its TEST's counts."""

from collections.abc import Iterable, Iterator
from typing import cast, get_args

from msgspec import convert

from biorig.method.events import Counted, Figure, Prepared
from biorig.method.profile.fusion import Fusion, Policy
from biorig.method.profile.technology_test import TechnologyTest
from biorig.method.state.evaluation import EvaluationState
from biorig.method.verdict.multimodal import Measure, Row, Share, Summary, identified
from biorig.stats.repeatability import Setup

_MEASURES: tuple[Measure, ...] = "fte", "fta", "fnmr", "frr", "fmr", "eer"
_NOT_MEASURED = Share(0, 0, None, None)

_Key = tuple[Measure, float | None]  # with the FMR that sets its threshold


def setup_of(test: TechnologyTest, prepared: Prepared) -> Setup:
    """Returns what must be the same in a repeat, which includes the samples and their pairing."""
    fusion, facts = convert(prepared.fusion, Fusion), dict(prepared.facts)
    subsystems = identified(fusion, facts)
    whole = {"identity": facts, "threshold": prepared.threshold, "simulated": prepared.simulated}
    function = {**fusion.function, "enrolment": fusion.enrolment, "matcher as run": whole}
    pairing = {"corpus": prepared.digest, "pairs": test.pairs}
    return Setup(fusion.level, function, subsystems, pairing)


def setup_in(evaluation: EvaluationState, test: str) -> Setup:
    progress = evaluation.technology[test]
    return setup_of(progress.test, progress.results[-1].prepared)


def fused_tests(evaluation: EvaluationState) -> list[str]:
    """Returns the technology TESTs that fuse modalities and have been counted."""
    tests = evaluation.technology.items()
    return [test for test, each in tests if each.counted and each.results[-1].prepared.fusion]


def summaries(evaluation: EvaluationState) -> list[Summary]:
    return [summary(evaluation, test) for test in fused_tests(evaluation)]


def summary(evaluation: EvaluationState, test: str) -> Summary:
    _, prepared, counted = evaluation.technology[test].results[-1]
    fusion, setup = convert(prepared.fusion, Fusion), setup_in(evaluation, test)
    fused = _shares(counted.figures)
    own = {name: _shares(counted.subsystems.get(name, ())) for name in fusion.modalities}
    measured = {key for shares in (fused, *own.values()) for key in shares}
    rows = []
    for key in sorted(measured, key=lambda key: (-(key[1] or 1), _MEASURES.index(key[0]))):
        parts = {name: shares.get(key, _NOT_MEASURED) for name, shares in own.items()}
        rows.append(Row(key[0], test, None, fused.get(key, _NOT_MEASURED), parts, {}, key[1]))
    return Summary(
        evaluations=[evaluation.created.id],
        simulated=evaluation.simulated,
        level=fusion.level,
        inside=False,
        enrolment=fusion.enrolment,
        function=fusion.function,
        fitted_on=fusion.fitted_on,
        subsystems=setup.subsystems,
        digest=setup.digest(),
        mfte={policy: _share(counted.mfte.get(policy)) for policy in get_args(Policy)},
        rows=rows,
        test=test,
        limits=list(_limits(fusion, prepared, counted)),
    )


def _shares(figures: Iterable[Figure]) -> dict[_Key, Share]:
    wanted = (each for each in figures if each.metric in _MEASURES and not each.group)
    return {(cast(Measure, each.metric.value), each.at_fmr): _share(each) for each in wanted}


def _share(figure: Figure | None) -> Share:
    if not figure:
        return _NOT_MEASURED
    return Share(figure.count, figure.total, figure.value, figure.interval, figure.interval_basis)


def _limits(fusion: Fusion, prepared: Prepared, counted: Counted) -> Iterator[str]:
    """Yields what could not be measured, and what must not be read into the rest."""
    if fusion.level == "decision":
        yield (
            "A vote gives no score, so the fusion has no EER and no FNMR at a chosen FMR. "
            "Its decisions are kept as scores of 1 and 0."
        )
    elif fusion.level == "score":
        for name in (m for m in fusion.modalities if f"{m}.threshold" not in prepared.facts):
            yield f"Subsystem {name} has no threshold, and so no FNMR, FRR or FMR at one."
    elif counted.subsystems:
        yield (
            "The TOE has no separate results for its subsystems. These are of its matcher when "
            "given one modality alone, at the fusion's threshold unless an FMR is stated."
        )
    else:
        yield (
            "The matcher takes all modalities at once and none alone, so the subsystems' rates "
            "and the MFTE under policy “any” cannot be measured."
        )
