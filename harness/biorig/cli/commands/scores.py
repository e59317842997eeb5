"""The commands for scores: of files, and the crew that a claim needs."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from biorig.cli.options import Json, argument, flag, option
from biorig.cli.quick import QuickCommand
from biorig.errors import BadInput
from biorig.stats.bounds import Method

app = typer.Typer()


@app.command(cls=QuickCommand)
def scores(
    files: Annotated[list[Path] | None, argument("[FILE]...", "One for each system.")] = None,
    mated: Annotated[list[Path] | None, option("FILE", "Only mated scores.")] = None,
    non_mated: Annotated[list[Path] | None, option("FILE", "Only non-mated scores.")] = None,
    true_pairs: Annotated[Path | None, option("FILE", "pyeer's queries and their mates.")] = None,
    key: Annotated[Path | None, option("FILE", "A list of trials with their labels.")] = None,
    column: Annotated[
        list[str] | None,
        option(
            "ROLE=NAME", "A column's role, by name or number: score=cosine, mated=3, group=sex."
        ),
    ] = None,
    distance: Annotated[bool, flag("--distance", "Lower scores are more alike.")] = False,
    similarity: Annotated[bool, flag("--similarity", "Higher scores are more alike.")] = False,
    fmr: Annotated[
        list[float] | None,
        option(
            "X",
            "A target FMR at which to give the FNMR; repeatable. [default: 0.01, 0.001, 0.0001]",
        ),
    ] = None,
    threshold: Annotated[
        list[float] | None, option("X", "A threshold at which to give the rates; repeatable.")
    ] = None,
    rank: Annotated[
        list[int] | None, option("N", "A rank at which to give FNIR; repeatable.")
    ] = None,
    bootstrap: Annotated[int, option("N", "Replicates; 0 for no intervals.")] = 1000,
    confidence: Annotated[float, option("X", "Of the two-sided intervals.")] = 0.95,
    seed: Annotated[int, option("N", "Of the replicates, and of a fusion's folds.")] = 0,
    compare: Annotated[
        bool, flag("--compare", "How the second of two versions differs from the first.")
    ] = False,
    threshold_b: Annotated[
        list[float] | None, option("X", "With --compare: the second's own, for each --threshold.")
    ] = None,
    fuse: Annotated[
        str | None, option("RULE", "sum, weighted, quality, min, max, logistic, and, or, K-of-N.")
    ] = None,
    normalise: Annotated[
        Literal["min-max", "z", "tanh", "none"] | None, typer.Option(help="[default: min-max]")
    ] = None,
    weight: Annotated[list[float] | None, option("X", "One for each file, in order.")] = None,
    missing: Annotated[
        Literal["fail", "skip"] | None,
        typer.Option(
            help="What to do if a modality has no score: fail, or skip it. [default: fail]"
        ),
    ] = None,
    fit_on_all: Annotated[
        bool, flag("--fit-on-all", "Fit the fusion on everyone, without cross-validation.")
    ] = False,
    plots: Annotated[
        Path | None, option("DIR", "DET, distributions and, with --rank, CMC.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Error rates from score files: of one system, of several, or of their fusion."""
    from biorig import scores as lab
    from biorig.cli.output import scores as show_scores

    if distance and similarity:
        raise BadInput("--distance and --similarity say the opposite; choose one")
    if not fuse and (normalise or weight or missing or fit_on_all):
        raise BadInput("--normalise, --weight, --missing and --fit-on-all need --fuse RULE")
    if (compare and fuse) or (threshold_b and not compare):
        raise BadInput("--threshold-b needs --compare, and --compare cannot go with --fuse")
    asked = lab.MeasureOptions(fmr or (), threshold or (), rank or (), bootstrap, confidence, seed)
    with_itself = compare and files and files == [files[0]] * 2
    read: list[lab.Reading] = []
    systems = lab.read(
        (files or [])[: 1 if with_itself else None],
        mated=mated or (),
        non_mated=non_mated or (),
        true_pairs=true_pairs,
        key=key,
        columns=_by_role(column or []),
        distance=distance if distance or similarity else None,
        note=lambda text: print(text, file=sys.stderr),
        reading=read.append,
    )
    if compare:
        from biorig.cli.output.comparison import compared

        again = {f"{name} again": each for name, each in systems.items() if with_itself}
        compared(lab.compare(systems | again, asked, threshold_b or ()), read, as_json)
    elif fuse:
        recipe = lab.FusionOptions(
            fuse.lower(), normalise or "min-max", weight or (), missing or "fail", fit_on_all
        )
        fused = lab.fuse(systems, recipe, asked)
        show_scores.fused(fused, read, as_json)
        if fused.comparisons:
            systems[f"fused by {fuse}, fitted on {fused.fusion.fitted_on}"] = fused.comparisons
    else:
        show_scores.systems(lab.measure_each(systems, asked), read, as_json)
    if plots:
        from biorig.scores import plot

        written = plot(systems, plots, cmc=bool(rank), rank=min(rank or [1]))
        print("Plots:", *written, file=sys.stderr)


def _by_role(columns: list[str]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for role, equals, name in (given.partition("=") for given in columns):
        if not equals:
            raise BadInput("--column takes ROLE=NAME, such as score=cosine")
        names.setdefault(role, []).append(name)
    return names


@app.command()
def crew_size(
    at_most: Annotated[float, argument("RATE", "The highest rate to be shown, such as 0.05.")],
    confidence: Annotated[float, option("X", "Of the one-sided upper bound.")] = 0.8,
    expected: Annotated[float, option("X", "The rate that the TOE is thought to have.")] = 0.0,
    trials: Annotated[
        list[int] | None, option("N", "For each person or pair; repeatable. [default: 1, 5, 10]")
    ] = None,
    correlation: Annotated[float, option("X", "Between two of those TRIALs.")] = 0.1,
    non_mated: Annotated[bool, flag("--non-mated", "For FAR or FMR: all against all.")] = False,
    method: Annotated[Method, typer.Option(help="The criterion's bound.")] = "cautious",
    as_json: Json = False,
) -> None:
    """How many people and TRIALs it takes to show that a rate is at most RATE."""
    from biorig.cli.output import scores as show_scores
    from biorig.stats.crew_size import size_for

    sizes = [
        size_for(
            at_most,
            confidence,
            expected=expected,
            trials_each=each,
            correlation=correlation,
            non_mated=non_mated,
            method=method,
        )
        for each in trials or (1, 5, 10)
    ]
    show_scores.sizes(sizes, confidence, non_mated, as_json)
