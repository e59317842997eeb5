"""A technology TEST: its corpus, whether that is valid, and where its scores came from."""

from collections.abc import Iterator

from biorig.method.profile.technology_test import TechnologyTest
from biorig.method.status import TechnologyStatus, TestStatus
from biorig.method.verdict.technology_test import ALGORITHMS, MUST_AGREE
from biorig.report.blocks import Block, Cell, Content, facts
from biorig.report.render import formatting
from biorig.report.render.formatting import TONES, counted, percent
from biorig.report.sections.scope import make_up


def corpus(test: TechnologyTest, status: TestStatus) -> Iterator[Block]:
    plan = f"MIN_SUBJECTS = {test.min_subjects}, MIN_TRIALS = {test.min_trials}"
    pairs = {
        "all": "Every pair of samples.",
        "references": "Each reference with every other sample.",
    }
    yield facts(
        [
            ("Why", formatting.because(status.rule)),
            ("Kind", "Phase 2, technology evaluation on stored samples (6.2.1)"),
            ("Plan", Cell(plan, pairs[test.pairs])),
            *(_details(test, status, status.technology) if status.technology else ()),
        ]
    )
    if status.technology:
        yield from make_up(status.technology.make_up, "The make-up of the corpus (6.2).")


def _details(
    test: TechnologyTest, status: TestStatus, done: TechnologyStatus
) -> Iterator[tuple[str, Content | None]]:
    if done.source == "vendor":
        yield (
            "Scores",
            Cell("Supplied by the vendor, and not made by the lab", tone="open", strong=True),
        )
    name = test.corpus or f"the samples of TEST {test.samples_of}"
    people = counted(status.people, "person", "people")
    yield (
        "Corpus",
        Cell(name, f"{counted(status.subjects, 'SUBJECT')} ({people}) with enough mated scores"),
    )
    yield "Samples", done.samples or None
    yield "Matcher", ", ".join(f"{key} = {fact}" for key, fact in done.matcher.items())
    if done.threshold is not None:
        yield "Threshold", f"{done.threshold:g} or {'below' if done.distance else 'above'} matches"
    if status.finished:
        scores = f"{done.mated:,} mated and {done.non_mated:,} non-mated scores"
        yield "Compared", f"{scores}; {counted(done.failures, 'failure')}"
    if done.agreeing is not None and (band := test.synthetic):
        agreeing = sum(done.agreeing.values())
        each = "; ".join(f"{n}: {'agrees' if ok else 'differs'}" for n, ok in done.agreeing.items())
        yield (
            "Synthetic corpus (6.2.2)",
            Cell(
                f"It behaves like a real one for {agreeing} of {ALGORITHMS} algorithms, and "
                f"{MUST_AGREE} must",
                f"FNMR at FMR {percent(band.at_fmr)} and FTA, within {band.at_least:g} to "
                f"{band.at_most:g} times the real ones. {each}.",
                TONES[agreeing >= MUST_AGREE],
            ),
        )
