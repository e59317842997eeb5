"""The rules of a technology TEST that are its own where it judges attack detection."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from biorig.method.events import Detected
from biorig.method.profile.technology_test import OF_ATTACKS, TechnologyTest, species_key
from biorig.method.status import FileCounts, Rule, TestStatus
from biorig.method.vocabulary import Metric, Verdict, counted

READS_NAMES = (
    "the detector gave other scores for copies of files under meaningless names, so its rates "
    "may rest on the files' names, which can tell an attack from a bona fide presentation"
)


def shortfalls(
    test: TechnologyTest, bona_fide: int, species: Mapping[str, int], subjects: int
) -> Iterator[Rule]:
    """Yields what a corpus with so many bona fide files, different attacks and SUBJECTs lacks."""
    if test.judges_bona_fide and not bona_fide:
        yield Rule("not_measured", "the corpus has no bona fide presentation")
    elif subjects < test.min_subjects:
        what = "bona fide presentations" if test.judges_bona_fide else "presentations"
        reason = (
            f"{counted(subjects, 'SUBJECT has', 'SUBJECTs have')} {test.min_trials:,} or more "
            f"{what}, and MIN_SUBJECTS is {test.min_subjects:,}"
        )
        yield Rule("formula_1", reason, "5.5")
    if not species and (test.judges(*OF_ATTACKS) or test.min_attacks):
        yield Rule("not_measured", "the corpus has no attack")
    present = set(map(species_key, species))
    for name in (each for each in test.species or () if species_key(each) not in present):
        yield Rule("min_attacks", f"the corpus has no attack of the species {name}")
    for name in (name for name in species if species[name] < (test.min_attacks or 0)):
        reason = (
            f"the corpus has {counted(species[name], 'different attack')} of the species {name}, "
            f"and the profile asks for {test.min_attacks:,}"
        )
        yield Rule("min_attacks", reason)


def lacking_attacks(test: TechnologyTest, found: Detected | None, species: str | None) -> int:
    """Returns how many more attacks of a species the TEST asks for."""
    own = (each.files for each in (found.species if found else ()) if each.species == species)
    return max(((test.min_attacks or 0) - files for files in own), default=0)


def cautions(test: TechnologyTest, found: Detected) -> Iterator[str]:
    yield from _kept_low_by_silence(test, [found.bona_fide], Metric.BPCER, Metric.BPNRR)
    yield from _kept_low_by_silence(test, found.species, Metric.APCER, Metric.APNRR)
    if all(2 * each.errors > each.files for each in (found.bona_fide, found.attacks)):
        yield "most of its decisions of both kinds are wrong; do its scores run the other way?"


def _kept_low_by_silence(
    test: TechnologyTest, classes: Sequence[FileCounts], errors: Metric, silence: Metric
) -> Iterator[str]:
    """Yields where a TOE may have met a ceiling by not answering what it would get wrong."""
    if test.judges(silence):
        return
    criteria = [each for each in test.criteria if each.metric is errors]

    def breaks(count: int, total: int) -> bool:
        return any(each.is_broken_by(Fraction(count, total or 1), None) for each in criteria)

    for each in classes:
        is_met = not breaks(each.errors, each.files - each.non_responses)
        if is_met and breaks(each.errors + each.non_responses, each.files):
            what = f"attacks of {each.species}" if each.species else "bona fide presentations"
            yield (
                f"the TOE gave no response to {each.non_responses:,} of {each.files:,} {what}, "
                f"which no criterion limits; as errors they would break that on {errors.upper()}"
            )


def non_responses_question(test: TechnologyTest, status: TestStatus) -> str | None:
    """Returns what to ask where most responses are missing, and no criterion counts that.

    A species with none at all has no APCER, so it is asked about whatever the criteria.
    """
    found = status.technology and status.technology.detection
    if not found or status.verdict is Verdict.FAIL:
        return None
    classes = [(found.bona_fide, "bona fide presentations", Metric.BPNRR)]
    classes += ((each, f"attacks of {each.species}", Metric.APNRR) for each in found.species)
    unanswered = [
        f"{each.non_responses:,} of {each.files:,} {name}"
        for each, name, metric in classes
        if 2 * each.non_responses > each.files
        and (not test.judges(metric) or (each.species and each.non_responses == each.files))
    ]
    if not unanswered:
        return None
    return f"The TOE gave no response to {', and '.join(unanswered)}. Is that acceptable?"
