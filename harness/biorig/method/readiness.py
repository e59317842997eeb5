"""Whether a profile, a level, a crew and a bench make an evaluation that can start."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import ceil
from typing import NamedTuple

from biorig.method.events import Member, Traits
from biorig.method.profile.fields import spelt
from biorig.method.profile.grouping import least_people
from biorig.method.profile.profile import Profile
from biorig.method.profile.quota import NOT_STATED, Quota
from biorig.method.profile.scenario_test import Criterion, Test
from biorig.method.profile.technology_test import TechnologyTest
from biorig.method.state.counts import most_in_favour
from biorig.method.state.crew import Pairs, Panel, eligible
from biorig.method.state.groups import CrewGroups, Details, crew_groups
from biorig.method.vocabulary import OF_PAIRS, Consent, Level, Metric, Offering, counted
from biorig.stats.bounds import flawless_bound, pairs_of


class Cures(NamedTuple):
    """What to change in a bench's options for each ability, such as `set mode = "detects"`."""

    enrols: str = ""
    detects_attacks: str = ""
    flags_attacks: str = ""
    does_both: bool = True  # it can be set up both to enrol and to detect without a reference


def refusals(
    profile: Profile, level: Level, traits: Traits, cures: Cures | None = None
) -> Iterator[str]:
    """Yields each reason why this profile cannot run at this level on this bench."""
    if traits.modalities and any(test.samples_of for test in profile.technology_test):
        yield "samples_of takes samples of one modality, and this bench has several; give a corpus"
    yield from profile_refusals(profile, level)
    cures = cures or Cures()
    if not cures.does_both and len({test.kind.needs_reference for test in profile.test}) > 1:
        yield (
            "some TESTs need references and some take none, but this bench does one or the other; "
            "make two evaluations of them"
        )
    for test in profile.run_order:
        yield from (f"test {test.id!r} {cause}" for cause in _modality_refusals(test, traits))
        yield from (f"test {test.id!r} {cause}" for cause in _bench_refusals(test, traits, cures))
        for criterion in test.criteria:
            if not test.kind.measures(criterion.metric, traits.flags_attacks):
                yield (
                    f"test {test.id!r} has a criterion on {criterion.metric}, but this bench "
                    "reports no attack detection; remove the criterion"
                    + _cure("or if the TOE says when it detects one", cures.flags_attacks)
                )


def profile_refusals(profile: Profile, level: Level) -> Iterator[str]:
    """Yields those of the reasons that hold on any bench."""
    has_frr = any(test.gives_frr for test in profile.test)
    for test in profile.run_order:
        yield from (f"test {test.id!r} {cause}" for cause in _rating_refusals(profile, level, test))
        if test.judges(Metric.RIAPAR) and not has_frr:
            yield f"test {test.id!r} has a riapar criterion, which adds FRR; add a mated TEST"


def _cure(condition: str, change: str) -> str:
    return f"; {condition}, {change}" if change else ""


def _bench_refusals(test: Test, traits: Traits, cures: Cures) -> Iterator[str]:
    if test.kind.needs_reference and not traits.enrols:
        yield "needs references, but this TOE enrols nobody" + _cure(
            "if it does enrol", cures.enrols
        )
    if not (test.kind.needs_reference or traits.detects_attacks):
        cure = _cure("if it only says live or attack", cures.detects_attacks)
        yield f"takes no reference, but this TOE cannot detect attacks without one{cure}"
    if traits.identifies and test.kind.claims_another:
        yield (
            f"is {test.kind.name}, but this TOE searches all references and would find the "
            "presenting person's own; set the bench to hold one SUBJECT at a time"
        )
    if traits.holds_one and test.min_hours_after_enrolment:
        yield (
            "has min_hours_after_enrolment, but this TOE holds one SUBJECT "
            "at a time and so enrols anew for each block; remove the key"
        )


def crew_refusals(tests: Iterable[Test], crew: Sequence[Member]) -> Iterator[str]:
    """Yields a reason for each TEST for which the crew is too small."""
    return (f"test {test.id!r} {cause}" for test in tests for cause in _too_few(test, crew))


def group_refusals(profile: Profile, crew: Sequence[Member], details: Details) -> Iterator[str]:
    """Yields each person who would be in none of the groups that are judged, or in two."""
    for column, people in crew_groups(profile, crew, details).items():
        quota = profile.quota_of(column)
        for member in (each for each in crew if each.person in people):
            group, own = people[member.person], quota.group_of(details[member.subject])
            if group not in quota.groups:
                cure = f"write one of {', '.join(quota.groups)}, or list {group!r} in the quota"
                yield (
                    f"{column} is judged by group, and that of crew {member.person!r} is "
                    f"{NOT_STATED if group == NOT_STATED else 'none of them'}; {cure}"
                )
            elif own not in (group, NOT_STATED):
                yield f"the rows of crew {member.person!r} differ in {column}; make them agree"


def _too_few(test: Test, crew: Sequence[Member]) -> Iterator[str]:
    members = eligible(test, crew)
    people = len({member.person for member in members})
    least_people = max(test.min_people, 2 if test.kind.claims_another else 1)
    cure = "; add to the crew"
    if any(member.consent is Consent.WITHDRAWN for member in crew):
        cure = " who can still serve" + cure
    elif len(members) < len(crew):
        cure = ", since evaluators may not serve in Phase 2 (6.3)" + cure
    if len(members) < test.min_subjects:
        yield f"needs MIN_SUBJECTS = {test.min_subjects} and the crew has {len(members)}{cure}"
    elif people < least_people:
        yield f"needs {least_people} different people and the crew has {people}{cure}"


def _modality_refusals(test: Test, traits: Traits) -> Iterator[str]:
    for setting in test.settings if test.kind.is_attack else ():
        if setting.offerings and not traits.modalities:
            yield (
                f"has `modalities` in SETTING {setting.id!r}, but the bench has only one; "
                "remove the key, or use a bench that declares its fusion"
            )
        elif set(setting.offerings) != set(traits.modalities):
            yield (
                f"must say in SETTING {setting.id!r}, under `modalities`, what each of "
                f"{', '.join(traits.modalities)} gets: {', '.join(Offering)}"
            )
        elif set(setting.offerings.values()) == {Offering.NOTHING}:
            yield f"gives every modality nothing in SETTING {setting.id!r}; present something"


def _rating_refusals(profile: Profile, level: Level, test: Test) -> Iterator[str]:
    """Yields the ratings of attacks that are missing. Levels above basic need them (5.4)."""
    if level is Level.BASIC or not test.kind.is_attack:
        return
    if profile.max_attack_potential is None:
        yield f"is an attack at level {level}; give the profile a max_attack_potential (5.4)"
    for setting in test.settings:
        if setting.points is None:
            yield f"is run at level {level}; give SETTING {setting.id!r} an attack_potential (5.4)"


def cautions(
    profile: Profile,
    level: Level,
    crew: Sequence[Member],
    toe_enrols: bool = False,
    groups: CrewGroups | None = None,
) -> Iterator[str]:
    """Yields what a lab should know before it calls the crew."""
    if not_tested := profile.not_tested(toe_enrols):
        consequence = "" if level is Level.BASIC else f" At level {level} that rules out a PASS."
        yield f"Not tested: {', '.join(not_tested).replace('_', ' ')}.{consequence}"
    panels = {test.id: Panel(test, crew) for test in profile.test if crew}
    yield from _riapars_beyond_reach(profile, panels)
    for test in profile.run_order:
        panel = panels.get(test.id)
        found = [
            *weaknesses(test, panel, Pairs(test, panel) if panel else None),
            *dict.fromkeys(_of_groups(profile, test, panel, groups)),
            *_of_interleaving(profile, test, panels),
            *_of_non_responses(test),
        ]
        yield from (f"TEST {test.id}: {weakness}." for weakness in found)
        if test.kind.claims_another:
            yield (
                f"Enrol everyone before TEST {test.id}: it is non-mated, so anyone who comes "
                "before their partners have enrolled must come again."
            )
    every_test: list[Test | TechnologyTest] = [*profile.run_order, *profile.technology_test]
    for each in every_test:
        for method in dict.fromkeys(c.method for c in each.criteria if c.method != "cautious"):
            yield (
                f"TEST {each.id}: a bound by the method {method} falls short of its stated "
                "confidence when people's error rates differ widely."
            )
    if columns := [quota.column for quota in profile.judged_quotas()]:
        yield (
            f"Each person's group by {' and '.join(columns)} stays in the journal under their "
            "pseudonym, even after erasure, and goes to the customer. Consent must cover that."
        )
    if evaluators := {member.person for member in crew if member.evaluator}:
        yield f"Evaluators in the crew, who are left out of Phase 2 (6.3): {len(evaluators)}."
    if unwilling := {member.person for member in crew if member.consent is not Consent.GIVEN}:
        yield f"People without consent, who will not be called: {len(unwilling)}."


def weaknesses(test: Test, panel: Panel | None, pairs: Pairs | None) -> Iterator[str]:
    """Yields ways in which a TEST is easier to get through than it looks, or harder.

    Without a panel, each SUBJECT is taken to be a different person.
    """
    for key, most in _highest_counts(test).items():
        if (test.limit(key) or 0) > most:
            limit = f"{spelt(key)} = {test.limit(key)}"
            yield f"{limit} cannot be reached, since the plan gives at most {most}"
    for criterion in (each for each in test.criteria if not each.each):
        if (best := _flawless(test, criterion.metric, criterion, panel, pairs)) > criterion.at_most:
            yield (
                f"the criterion on {criterion.metric} cannot be met: with "
                f"{len(panel.people) if panel else test.min_subjects} people and no error, "
                f"its bound is {100 * best:.3g}%"
            )
    if test.kind.is_attack and not test.controls:
        yield "controls are turned off, so a dead sensor looks like a resistant one"


def _of_interleaving(profile: Profile, test: Test, panels: Mapping[str, Panel]) -> Iterator[str]:
    """Yields why some attacks will have none of a bona fide TEST's TRIALs among them."""
    attacks, instead = profile.interleaved_in(test.id), "plain controls, which are in no rate"
    plans = ((each.trials_each, each.interleave) for each in attacks)
    needed = sum(ceil(trials / plan.attacks) * plan.bona_fide for trials, plan in plans if plan)
    if test.min_trials < needed:
        yield (
            f"MIN_TRIALS is {test.min_trials:,}, and the ratio takes {needed:,}, so each "
            f"SUBJECT's last attacks get only {instead}"
        )
    without = max((each.min_subjects for each in attacks), default=0) - test.min_subjects
    if panels:
        attacked = {subject for each in attacks for subject in panels[each.id].seat_of}
        without = len(attacked - panels[test.id].seat_of.keys())
    if without > 0:
        yield (
            f"it has no seat for {without:,} of the SUBJECTs of the attacks, "
            f"whose attacks get only {instead}"
        )


def _of_non_responses(test: Test) -> Iterator[str]:
    if test.kind.has_non_responses and not test.bounds_errors:
        metric = Metric.APNRR if test.kind.is_attack else Metric.BPNRR
        yield (
            f"no criterion is on {metric}, so non-responses are reported, and open a point only "
            "where they are most of the TRIALs"
        )


class _Size(NamedTuple):
    """What the plan gives a rate of one group."""

    people: int
    units: int  # people, or pairs of them
    tries: int


def _of_groups(
    profile: Profile, test: Test, panel: Panel | None, groups: CrewGroups | None
) -> Iterator[str]:
    """Yields why a criterion could not be met for a group, or hardly."""
    for criterion in test.by_group:
        quota, metric = profile.quota_of(criterion.each or ""), criterion.metric
        least, confidence = least_people(quota, test.min_people), criterion.confidence
        if panel and groups:
            sizes = dict(_sizes(test, metric, panel, quota, groups.get(quota.column, {})))
        else:
            sizes = {f"the smallest group by {quota.column}": _even_size(test, metric, quota)}
        for who, size in sizes.items():
            if size.people < least:
                among = " who claim each other" * (metric in OF_PAIRS)
                yield (
                    f"it will be INCONCLUSIVE, since {who} has "
                    f"{counted(size.people, 'person', 'people')}{among}, and a group needs {least}"
                )
                continue
            best = confidence and flawless_bound(
                size.units, size.tries, confidence, criterion.method
            )
            if best and best > criterion.at_most:
                yield (
                    f"the criterion on {metric} cannot be met for {who}: with {size.people} "
                    f"people and no error, its bound is {100 * best:.3g}%"
                )
        if criterion.times_overall:
            yield (
                f"with few errors, a group's {metric} can be above {criterion.times_overall:g} "
                "times the overall rate by chance alone, and that goes against the TOE"
            )


def _sizes(
    test: Test, metric: Metric, panel: Panel, quota: Quota, group_of: Mapping[str, str]
) -> Iterator[tuple[str, _Size]]:
    pairs, each = Pairs(test, panel), _tries_each(test, metric)
    for group in quota.groups:
        own = {s: m.person for s, m in panel.eligible.items() if group_of.get(m.person) == group}
        seated = [subject for subject in panel.seat_of if subject in own]
        units, tries = {frozenset([own[subject]]) for subject in seated}, len(seated) * each
        if metric in OF_PAIRS:
            claims = [(subject, claim) for subject in seated for claim in pairs.claims_of(subject)]
            within = [frozenset([own[one], own[other]]) for one, other in claims if other in own]
            units, tries = set(within), tries * len(within) // max(len(claims), 1)
        yield f"{quota.column} {group}", _Size(len(set().union(*units)), len(units), tries)


def _even_size(test: Test, metric: Metric, quota: Quota) -> _Size:
    """Returns the most that each group can have, whatever the crew."""
    people = test.min_subjects // len(quota.groups)
    tries = people * _tries_each(test, metric)
    return _Size(people, min(pairs_of(people), tries) if metric in OF_PAIRS else people, tries)


def _riapars_beyond_reach(profile: Profile, panels: dict[str, Panel]) -> Iterator[str]:
    mated = [t for t in profile.test if t.gives_frr]
    for test in profile.test:
        for criterion in (each for each in test.criteria if each.metric is Metric.RIAPAR):
            own = _flawless(test, Metric.IAPAR, criterion, panels.get(test.id))
            frrs = (_flawless(t, Metric.FRR, criterion, panels.get(t.id)) for t in mated)
            if own <= criterion.at_most < (best := own + max(frrs, default=0)):
                yield (
                    f"TEST {test.id}: the criterion on riapar cannot be met: with no error, its "
                    f"bound and that of the FRR come to {100 * best:.3g}%."
                )


def _flawless(
    test: Test, metric: Metric, how: Criterion, panel: Panel | None, pairs: Pairs | None = None
) -> float:
    """Returns the bound that the plan gives without an error, or 0 where none is asked for."""
    if not how.confidence:
        return 0
    units = people = len(panel.people) if panel else test.min_subjects
    tries = max(len(panel.seat_of) if panel else 0, test.min_subjects) * _tries_each(test, metric)
    if metric in OF_PAIRS:
        units = pairs.count() if pairs else min(pairs_of(people) or 1, tries)
    return flawless_bound(units, tries, how.confidence, how.method)


def _tries_each(test: Test, metric: Metric) -> int:
    """Returns what one SUBJECT adds under a rate, with a TOE that makes no error."""
    if metric is Metric.FTE:
        return 1
    settings = 1 if test.kind.is_attack else len(test.planned_settings)  # attacks are never pooled
    tries = most_in_favour(metric, test) if test.kind.wants_reject else 1
    return test.min_trials * settings * tries


def _highest_counts(test: Test) -> dict[str, int]:
    return {
        test.limits.subject: test.min_trials,
        test.limits.subjects: test.min_subjects,
        test.limits.setting: test.share,
        test.limits.settings: len(test.planned_settings),
        test.limits.test: test.required,
        "max_subject_errors": test.min_trials,
        "max_test_errors": test.min_subjects,
    }


def references_needed(profile: Profile, crew: Sequence[Member], traits: Traits) -> int:
    """Returns how many references the TOE must have room for."""
    tests = (test for test in profile.test if test.kind.needs_reference)
    subjects = {subject for test in tests for subject in Panel(test, crew).seat_of}
    return min(len(subjects), 1) if traits.holds_one else len(subjects)
