"""An evaluation as its files define it: all read and checked, and nothing written."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, permutations
from pathlib import Path
from typing import TYPE_CHECKING

from biorig.errors import BadInput, CommandHint
from biorig.files.corpus import MAX_SAMPLES, MAX_SCORES, CorpusTable
from biorig.files.evaluation import (
    NO_BENCH,
    EvaluationFile,
    bundled_profiles,
    find_profile,
    read_evaluation,
    read_profile,
)
from biorig.files.tables import ArtefactRow, CrewRow, read_artefacts, read_crew
from biorig.lab.setup.bench import Wiring, wire
from biorig.lab.setup.found_corpus import Survey
from biorig.lab.setup.matchers import choose_detector, choose_matcher, matcher_of_parts
from biorig.method import readiness
from biorig.method.events import Actor, Artefact, Member
from biorig.method.profile.profile import Profile
from biorig.method.profile.quota import by_person, make_up
from biorig.method.profile.revision import as_changed_copy, renamed
from biorig.method.profile.technology_test import TechnologyTest
from biorig.method.state.crew import Panel
from biorig.method.state.groups import Details, crew_groups
from biorig.method.verdict.artefacts import cost_cautions
from biorig.method.vocabulary import Consent, Metric
from biorig.plugin.detector import DetectorChoice
from biorig.plugin.faults import blamed
from biorig.plugin.matcher import MatcherChoice
from biorig.runner.technology.setup import TechnologySetup

if TYPE_CHECKING:
    from biorig.lab.core.loaded import Loaded
    from biorig.lab.setup.illustrations import Listed
    from biorig.runner.technology.fusion.matchers import FusedMatchers


@dataclass(frozen=True)
class Setup:
    """What an evaluation's files say, with the plug-ins that they name."""

    path: Path
    file: EvaluationFile
    profile: Profile
    crew: list[CrewRow]
    artefacts: list[ArtefactRow] | None
    wiring: Wiring
    technology_setup: TechnologySetup
    is_sent: bool = False  # in a request, whose fields stand for the files

    def refusal(self, field: str, *parts: str, kind: type[BadInput] = BadInput) -> BadInput:
        """Returns an error that names the evaluation file, or that field of the request."""
        return kind(*parts, field=field) if self.is_sent else kind(f"{self.path}: ", *parts)

    @property
    def simulated(self) -> bool:
        """Whether the bench is, or a corpus."""
        corpora = self.technology_setup.corpora.values()
        return self.wiring.traits.simulated or any(table.simulator for table in corpora)

    @property
    def members(self) -> list[Member]:
        """The crew by its own ids, which must not reach the journal."""
        return members_of(self.crew)

    @property
    def details(self) -> Details:
        return {row.id: row.details for row in self.crew}

    @property
    def cautions(self) -> list[str]:
        members, enrols = self.members, self.wiring.traits.enrols
        groups = crew_groups(self.profile, members, self.details)
        cautions = list(readiness.cautions(self.profile, self.file.level, members, enrols, groups))
        if self.profile.quota and self.profile.test:
            tests = self.profile.test
            seated = {subject for test in tests for subject in Panel(test, members).seat_of}
            people = by_person((r.person, r.details) for r in self.crew if r.id in seated)
            shares = make_up(self.profile.quota, people)
            cautions += [f"Outside its quota: {s.in_words}." for s in shares if not s.is_met]
        cautions += self.register_cautions(self.artefacts)
        stated = {column for row in self.crew for column in row.details}
        for test in (each for each in self.profile.technology_test if each.samples_of):
            cautions += [
                f"TEST {test.id} groups by {column}, which the crew table states for nobody."
                for column in test.groups or ()
                if column.lower() not in stated
            ]
        return cautions

    def register_cautions(self, rows: list[ArtefactRow] | None) -> list[str]:
        """Returns what the lab should know of those ARTEFACTs. None is no register."""
        priced = None if rows is None else [Artefact(r.id, r.species, cost=r.cost) for r in rows]
        unsent = self.is_sent and any(row.picture for row in rows or ())
        unread = "The register's pictures did not come with it; add each to its ARTEFACT."
        return [*cost_cautions(self.profile, priced), *[unread] * unsent]

    def as_begun(self, frozen: Profile) -> "Setup":
        """Returns it with the frozen profile, where only an upgrade has made that differ.

        An upgrade may change a bundled profile, and so also what counts as a changed copy.
        """
        name, profile = self.file.profile, self.profile
        is_bundled = bool(name) and find_profile(name, self.path) == bundled_profiles().get(name)
        if frozen.name == as_changed_copy(profile).name:
            profile = renamed(profile, frozen.name)
        is_same = (is_bundled and frozen.name == profile.name) or profile == as_changed_copy(frozen)
        return replace(self, profile=frozen if is_same else profile)

    @cached_property
    def _listed(self) -> "Listed":
        from biorig.lab.setup.illustrations import Listed  # with the store, which `check` spares

        return Listed(self.path, self.file, self.profile, self.crew, self._pictured)

    @property
    def _pictured(self) -> list[ArtefactRow]:
        """The ARTEFACTs whose pictures are to be read. A request may name no file."""
        return [] if self.is_sent else [row for row in self.artefacts or () if row.picture]

    @cached_property
    def survey(self) -> Survey:
        """What its corpora hold. Asking reads them, and raises BadInput for a bad one."""
        corpora = self.technology_setup.corpora
        tests = [
            test
            for test in self.profile.technology_test
            if test.corpus and not corpora[test.corpus.lower()].simulator
        ]
        if not tests:
            return Survey()
        from biorig.lab.setup.survey import survey  # with numpy and polars

        return survey(self.technology_setup, self.profile, tests)

    def refuse_bad_corpora(self) -> None:
        """Raises BadInput for what its technology TESTs would refuse. `load` does not read them."""
        _ = self.survey

    def refuse_damaged_pictures(self) -> None:
        """Raises BadInput unless the file's pictures are whole. It is slow, so `load` does not."""
        if self.file.picture or self.file.species or self._pictured:
            self._listed.decode()

    def follow_illustrations(self, loaded: "Loaded", by: Actor) -> list[str]:
        """Stages the file's new and changed pictures and species. Returns them in words."""
        return [] if self.is_sent else self._listed.follow(loaded, by)  # a request has none

    def refuse_too_few(self) -> None:
        """Raises BadInput if the crew is too small to start. Later, people may leave."""
        for refusal in readiness.crew_refusals(self.profile.run_order, self.members):
            raise self.refusal("crew", refusal)

    def refuse_ungrouped(self, gone: Container[str] = ()) -> None:
        """Raises BadInput if anyone who has not gone is in none of the groups that are judged."""
        members = [member for member in self.members if member.subject not in gone]
        for refusal in readiness.group_refusals(self.profile, members, self.details):
            raise self.refusal("crew", refusal)


def members_of(crew: Iterable[CrewRow]) -> list[Member]:
    return [Member(row.id, row.person, row.evaluator, row.consent or Consent.GIVEN) for row in crew]


def load(source: str | Path | Setup) -> Setup:
    """Reads an evaluation file and those that it names. One that was read is returned as it is."""
    if isinstance(source, Setup):
        return source
    file = read_evaluation(path := Path(source))
    profile = read_profile(find_profile(file.profile, path))
    for key, is_missing in (("crew", not file.crew), ("bench", file.bench == NO_BENCH)):
        if profile.test and is_missing:
            raise BadInput(f"{path}: {key}: is required; add it")
    return checked(_with_tables(path, file, profile))


def load_for_table(source: str | Path | Setup) -> Setup:
    """Reads the files of an evaluation that is imported, and so needs no crew and no bench."""
    if isinstance(source, Setup):
        return source
    file = read_evaluation(path := Path(source))
    return _with_tables(path, file, read_profile(find_profile(file.profile, path)))


def _with_tables(path: Path, file: EvaluationFile, profile: Profile) -> Setup:
    crew, artefacts = read_crew(path.parent / file.crew) if file.crew else [], None
    if file.artefacts:
        ids = [row.id for row in crew]
        artefacts = read_artefacts(path.parent / file.artefacts, profile.species, ids)
    wiring = wire(file.bench, path)
    technology_setup = technology_setup_for(file, profile, path)
    return Setup(path, file, profile, crew, artefacts, wiring, technology_setup)


def checked(setup: Setup) -> Setup:
    """Refuses parts that do not fit together."""
    profile, crew, wiring = setup.profile, setup.crew, setup.wiring
    for refusal in readiness.refusals(
        profile, setup.file.level, wiring.traits, wiring.adapter.cures
    ):
        raise setup.refusal("profile", refusal)
    if wiring.simulator:
        with blamed("the simulator"):
            try:
                wiring.simulator.check_plan([row.id for row in crew], profile.species)
            except ValueError as error:
                raise setup.refusal(
                    "bench", CommandHint("bench > "), f"simulator > {error}"
                ) from None
    return setup


def technology_setup_for(file: EvaluationFile, profile: Profile, path: Path) -> TechnologySetup:
    """Returns what technology TESTs need. A bench's own matcher or detector is the TOE's."""
    if not (profile.technology_test or file.matcher or file.detector):
        return TechnologySetup()
    for key, own in (("matcher", file.matcher), ("detector", file.detector)):
        if own and key in file.bench:
            raise BadInput(f"{path}: {key}: the bench has one, which is the TOE's; remove [{key}]")
    tables = [(t, file.corpus.get((t.corpus or "").lower())) for t in profile.technology_test]
    given = file.matcher or file.bench.get("matcher")
    if not (given or all(t.judges_pad or (table and table.is_scored) for t, table in tables)):
        given = matcher_of_parts(file.bench)
    matcher, fused = choose_matcher(given, path)
    judges_pad = any(test.judges_pad for test in profile.technology_test)
    detector = choose_detector(
        file.detector or (file.bench.get("detector") if judges_pad else None), path
    )
    for test, table in tables:
        of_toe = _matcher_refusals(test, table, matcher, fused)
        if test.judges_pad:
            of_toe = _detector_refusals(test, table, detector, profile)
        for cause, cure in chain(_refusals(test, table), of_toe):
            raise BadInput(f"{path}: technology TEST {test.id!r} {cause}", CommandHint(cure))
    for cause in _two_thresholds(tables, detector):
        raise BadInput(f"{path}: technology TEST {cause}")
    # A simulated corpus that no TEST uses must not mark a real evaluation as simulated.
    used = {(test.corpus or "").lower() for test in profile.technology_test}
    corpora = {key: each for key, each in file.corpus.items() if key in used or not each.simulator}
    computing = file.computing
    return TechnologySetup(
        corpora,
        matcher,
        computing.cluster,
        computing.workers,
        computing.timeout_s,
        computing.keep_scores,
        fused,
        detector,
    )


def _detector_refusals(
    test: TechnologyTest,
    table: CorpusTable | None,
    detector: DetectorChoice | None,
    profile: Profile,
) -> Iterator[tuple[str, str]]:
    """Yields what keeps a corpus or the detector from a TEST of attacks, as `_refusals` does."""
    assert table
    corpus, name = f"[corpus.{test.corpus}]", (test.corpus or "").lower()
    if table.images:
        cure = f"; give {corpus} a manifest with file, subject and species, in place of images"
        yield "needs to know which files are attacks", cure
    if table.distance is not None:
        yield "has scores of attack detection, which are no distances", '; give higher = "attack"'
    if not (detector or table.is_scored):
        yield "needs a detector", '; add [detector] with its kind, such as kind = "python"'
    others = (each for each in profile.technology_test if not each.judges_pad)
    if any((each.corpus or "").lower() == name for each in others) and not table.simulator:
        yield "shares its corpus with a matcher's TEST", "; give each a corpus of its own"
    attacks = len(test.least_species) * test.least_attacks
    if table.simulator and test.least_corpus * test.min_trials + attacks > MAX_SAMPLES:
        yield f"would simulate more than the limit of {MAX_SAMPLES:,} files", "; make it smaller"


def _two_thresholds(
    tables: list[tuple[TechnologyTest, CorpusTable | None]], detector: DetectorChoice | None
) -> Iterator[str]:
    """Yields where attacks could be judged at a strict threshold, and people at a lenient one."""
    scales = {
        test: (table.threshold, table.higher or "bona_fide")
        if table.scores or not detector
        else (detector.threshold, detector.higher)
        for test, table in tables
        if test.judges_pad and table and not table.simulator
    }
    for (one, its), (other, theirs) in permutations(scales.items(), 2):
        if its != theirs and not (one.judges(Metric.APCER) and one.judges(Metric.BPCER)):
            yield (
                f"{one.id!r} has another threshold or higher than TEST {other.id!r}; give both "
                "the same, or give each criteria on both apcer and bpcer"
            )


def _matcher_refusals(
    test: TechnologyTest,
    table: CorpusTable | None,
    matcher: MatcherChoice | None,
    fused: "FusedMatchers | None",
) -> Iterator[tuple[str, str]]:
    """Yields what keeps the TOE's matcher from a TEST, as `_refusals` does."""
    if table and table.is_scored:
        if table.manifest or table.higher:
            cause = (
                "is a matcher's, and manifest and higher go only with scores of attack detection"
            )
            yield cause, "; give one of manifest and scores, and no higher"
        if table.simulator and test.least_corpus**2 * test.min_trials > MAX_SCORES:
            yield (
                f"would simulate more than the limit of {MAX_SCORES:,} scores",
                "; make it smaller",
            )
        return
    if not (toe := matcher or fused):
        yield "needs a matcher", '; add [matcher] with its kind, such as kind = "nbis"'
    elif toe.lacks_threshold and any(each.needs_threshold for each in test.criteria):
        yield "has a criterion at the TOE's threshold", "; give [matcher] a threshold"
    if fused and test.samples_of:
        cause = "has one image to a sample, and this matcher fuses several"
        yield cause, "; give it a corpus whose manifest has modalities"
    needs_scores = test.searched_ranks or any(each.moves_threshold for each in test.criteria)
    if fused and fused.level == "decision" and needs_scores:
        cause = "asks for eer, at_fmr or 1:N, and a vote gives no score"
        yield cause, '; remove those, or fuse by a rule such as "sum"'


def _refusals(test: TechnologyTest, table: CorpusTable | None) -> Iterator[tuple[str, str]]:
    """Yields each cause, and its cure for whoever writes the file."""
    corpus = f"[corpus.{test.corpus}]"
    if test.corpus and not table:
        yield f"needs its corpus {test.corpus!r}", f"; add {corpus} with images, manifest or scores"
    if not table:
        return
    if table.synthetic and not test.synthetic:
        yield "takes no synthetic corpus", "; the profile would need synthetic = { at_fmr = ... }"
    if table.scores and table.threshold is None and any(c.needs_threshold for c in test.criteria):
        yield "has a criterion at the TOE's threshold", f"; give {corpus} a threshold"
    if table.is_scored and any(criterion.metric == "fte" for criterion in test.criteria):
        yield "has a criterion on fte, which scores alone cannot show", "; give images"
    validation = (file for each in table.validation for file in (each.real, each.synthetic))
    for file in filter(
        None, (table.images, table.manifest, table.scores, table.people, *validation)
    ):
        if not file.exists():
            yield f"needs {file.name}, which does not exist", f" in {file.parent}; correct the path"
