"""What a technology TEST freezes as it begins, and the refusal of any change to that."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import Protocol

from biorig.method.events import Prepared
from biorig.method.profile.profile import Profile
from biorig.method.profile.quota import Quota, make_up
from biorig.method.profile.technology_test import TechnologyTest
from biorig.method.state.evaluation import EvaluationState
from biorig.method.verdict.oddities import Oddity
from biorig.runner.recorder import now
from biorig.runner.recovery import pause_if_changed
from biorig.runner.technology import census, intake
from biorig.runner.technology.census import Census
from biorig.runner.technology.ledger import digest_of
from biorig.runner.technology.setup import TechnologySetup
from biorig.runner.technology.sources import SampleSet

_GROUPING = "the grouping of the corpus's people"


class Source(Protocol):
    """A corpus of any kind, as it was read."""

    @property
    def digest(self) -> str: ...

    @property
    def people(self) -> census.People: ...

    def oddities(self, quotas: Sequence[Quota]) -> Mapping[Oddity, Sequence[str]]: ...


def of_corpus(
    profile: Profile, setup: TechnologySetup, test: TechnologyTest, kind: str, source: Source
) -> tuple[Prepared, bytes | None]:
    """Returns the event as far as the corpus tells it, and its people's groups as stored."""
    algorithms = intake.algorithms(setup, test)
    shares = make_up(profile.quota, list(source.people))
    oddities = source.oddities(profile.quota)
    groups, of_quotas = _groups_of(profile, test, kind, source)
    prepared = Prepared(
        now(),
        test.id,
        kind,
        source.digest,
        make_up=tuple(map(astuple, shares)),
        synthetic=bool(algorithms),
        algorithms=algorithms,
        oddities={oddity.value: len(names) for oddity, names in oddities.items() if names},
        groups=digest_of(groups),
        quota_groups=digest_of(of_quotas),
    )
    return prepared, groups


def _groups_of(
    profile: Profile, test: TechnologyTest, kind: str, source: Source
) -> tuple[bytes | None, bytes | None]:
    """Returns the people's groups as they are stored, and a corpus's in the quotas alone."""
    if isinstance(source, SampleSet) and test.samples_of:
        return census.of_crew(profile, source.subjects), None
    if kind != "simulated":
        census.refuse_gaps(profile, test, source.people)
    found = Census.of(profile.quota, test, source.people)
    return found.packed(), found.packed(quota.column for quota in profile.quota)


def earlier_start(evaluation: EvaluationState, prepared: Prepared) -> Prepared | None:
    """Returns this TEST's earlier start, if it still holds. Raises Pause on any change."""
    progress = evaluation.technology[prepared.test]
    test, earlier = progress.test, progress.prepared
    _refuse_another_toe(evaluation, prepared)
    if test.corpus and prepared.source != "simulated":
        _refuse_another_corpus(evaluation, test.corpus, prepared)
    if not earlier or (test.samples_of and earlier.digest != prepared.digest):
        return None
    _refuse_changes("the corpus", earlier, prepared, "source", "digest", "threshold", "distance")
    if earlier.groups and test.corpus:
        _refuse_changes(_GROUPING, earlier, prepared, "groups")
    return earlier


def _refuse_another_toe(evaluation: EvaluationState, prepared: Prepared) -> None:
    """Raises Pause unless the TOE is one and the same in every TEST."""
    judges_pad = evaluation.technology[prepared.test].test.judges_pad
    part = "detector" if judges_pad else "matcher"
    alike = (each for each in evaluation.technology.values() if each.test.judges_pad == judges_pad)
    for other in (each.prepared for each in alike):
        if other and other.matcher and prepared.matcher:
            _refuse_changes(f"the {part}", other, prepared, "matcher", "facts", "threshold")
    if on_bench := evaluation.identity:  # where a bench's own has worked live
        facts = {f"{part}_{key}": fact for key, fact in prepared.facts.items()}
        if prepared.fusion:  # whose parts' facts begin with their modality
            facts |= {
                k.replace(".", ".matcher_", 1): v for k, v in prepared.facts.items() if "." in k
            }
        pause_if_changed(f"the {part}", {k: on_bench.get(k, facts[k]) for k in facts}, facts)


def _refuse_another_corpus(evaluation: EvaluationState, name: str, prepared: Prepared) -> None:
    """Raises Pause unless the corpus is as its other TESTs had it.

    Or the files that went badly in one could be taken out, or their people be moved to another
    group, before the next.
    """
    for each in evaluation.technology.values():
        if each.prepared and (each.test.corpus or "").lower() == name.lower():
            _refuse_changes("the corpus", each.prepared, prepared, "digest")
            if each.prepared.quota_groups:
                _refuse_changes(_GROUPING, each.prepared, prepared, "quota_groups")


def _refuse_changes(what: str, was: Prepared, is_now: Prepared, *fields: str) -> None:
    before, after = ({name: getattr(each, name) for name in fields} for each in (was, is_now))
    pause_if_changed(what, before, after)
