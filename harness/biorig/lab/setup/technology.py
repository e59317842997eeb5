"""From an evaluation file's [corpus], [matcher] and [computing] to what technology TESTs need."""

from collections.abc import Iterator
from pathlib import Path

from biorig.errors import BadInput
from biorig.files.corpus import CorpusTable
from biorig.files.evaluation import EvaluationFile
from biorig.files.formats.toml import validate
from biorig.method.profile.fields import Schema
from biorig.method.profile.profile import Profile
from biorig.method.profile.technology_test import TechnologyTest
from biorig.plugin.matcher import MatcherTable
from biorig.runner.technology.setup import TechnologySetup


class _Chosen(Schema):
    matcher: MatcherTable | None


def technology_setup_for(file: EvaluationFile, profile: Profile, path: Path) -> TechnologySetup:
    """Where the bench has a matcher, that is the TOE's, and so the one to test."""
    if not (profile.technology_test or file.matcher):
        return TechnologySetup()
    if file.matcher and "matcher" in file.bench:
        raise BadInput(f"{path}: matcher: the bench has one, which is the TOE's; remove [matcher]")
    chosen = {"matcher": file.matcher or file.bench.get("matcher")}
    matcher = validate(_Chosen, chosen, path).matcher
    is_fused = matcher and matcher.matcher.fuses
    for test in profile.technology_test:
        table = file.corpus.get((test.corpus or "").lower())
        if is_fused and not (table and table.scores):
            raise BadInput(
                f"{path}: technology_test {test.id!r} has one image to a sample, and this matcher "
                "fuses several; give it scores"
            )
        for refusal in _refusals(test, table, matcher is not None):
            raise BadInput(f"{path}: technology_test {test.id!r} {refusal}")
    computing = file.computing
    return TechnologySetup(
        file.corpus, matcher, computing.cluster, computing.workers, computing.timeout_s
    )


def _refusals(test: TechnologyTest, table: CorpusTable | None, has_matcher: bool) -> Iterator[str]:
    if test.corpus and not table:
        yield f"needs its corpus; add [corpus.{test.corpus}] with images, manifest or scores"
    if not (has_matcher or (table and table.scores)):
        yield 'needs a matcher; add [matcher] with its kind, such as kind = "nbis"'
    if not table:
        return
    if table.synthetic and not test.synthetic:
        yield "takes no synthetic corpus; the profile would need synthetic = { at_fmr = ... }"
    if table.scores and table.threshold is None and any(c.needs_threshold for c in test.criteria):
        yield f"has a criterion at the TOE's threshold; give [corpus.{test.corpus}] a threshold"
    if table.scores and any(criterion.metric == "fte" for criterion in test.criteria):
        yield "has a criterion on fte, which a score file cannot show; give images"
    validation = (file for each in table.validation for file in (each.real, each.synthetic))
    for file in filter(
        None, (table.images, table.manifest, table.scores, table.people, *validation)
    ):
        if not file.exists():
            yield f"needs {file}, which does not exist; correct the path"
