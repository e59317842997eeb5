"""How the attacks were made, in the items that ISO/IEC 30107-3 has a report give."""

from collections.abc import Iterable, Iterator

from biorig.method.profile.pad_level import PadLevel
from biorig.method.profile.profile import Profile
from biorig.method.status import DetectionStatus, TechnologyStatus
from biorig.method.vocabulary import Metric, Nesting, hours_in_words
from biorig.report import formatting
from biorig.report.blocks import Cell, Content
from biorig.report.data.model import Controls, Report
from biorig.report.formatting import NOT_STATED, counted, listed

_ORDERS = {
    Nesting.STANDARD: "Species by species, and within each, SUBJECT by SUBJECT",
    Nesting.SETTINGS_WITHIN: "In each TEST, SUBJECT by SUBJECT, and for each, species by species",
    Nesting.SUBJECT_FIRST: "SUBJECT by SUBJECT, and for each, species by species",
}

_Rows = Iterator[tuple[str, Content | None]]


def at_a_bench(report: Report, profile: Profile) -> _Rows:
    unstated = NOT_STATED if report.pad else None
    yield "Level tested", _levels(report, profile)
    yield "Kind of attack", _kinds(profile)
    yield "Extent", "; ".join(_extent(report, profile))
    yield "Bona fide SUBJECTs", _bona_fide_subjects(report, profile) if report.pad else None
    is_rated = any(s.points is not None for test in profile.attacks for s in test.planned_settings)
    yield "Attack potential", None if is_rated else unstated
    order = "As in the table of ATTEMPTs" if report.status.imported else _ORDERS[report.nesting]
    yield "Order", Cell(order, interleaving(report, profile))
    yield "Bona fide controls", controls_in_words(report.controls)
    scored = "a score" * bool(report.rates.scores)
    flags = "whether it detected an attack" * report.traits.flags_attacks
    outputs = ["its decision", scored, flags]
    if report.detects_only:
        outputs = ["its decision (bona fide or attack)", scored]
    yield "The TOE's outputs", _as_a_line(filter(None, outputs))
    yield "ATTACKERs", ", ".join(report.attackers) or unstated
    yield "Their experience", report.job.experience or unstated


def in_a_corpus(report: Report, test: str, files: DetectionStatus) -> _Rows:
    """Yields the same items for stored samples, of which a manifest tells only some."""
    attacks = files.attacks
    yield "TEST", test
    yield "Level tested", PadLevel.PAD_SUBSYSTEM.in_words
    yield (
        "Kind of attack",
        Cell("Any that is meant to be taken for bona fide", "Impostor or concealer: not stated"),
    )
    yield "Species", len(files.species)
    yield "ARTEFACTs", attacks.instruments or NOT_STATED
    yield "Sources", attacks.subjects or NOT_STATED
    yield "Attack presentations", attacks.files
    of = f", of {counted(files.bona_fide.subjects, 'SUBJECT')}" * bool(files.bona_fide.subjects)
    yield "Bona fide presentations", f"{files.bona_fide.files:,}{of}"
    yield "Order", "None: each presentation is a stored sample, which was scored by itself"
    yield "The TOE's outputs", "A score, which the threshold turns into a decision"
    yield "Attack potential", NOT_STATED
    yield "The ATTACKERs' experience", report.job.experience or NOT_STATED


def _levels(report: Report, profile: Profile) -> str:
    """Returns the level that is stated, or else that of each kind of attack."""
    levels = (
        PadLevel.FULL_SYSTEM if test.kind.needs_reference else PadLevel.PAD_SUBSYSTEM
        for test in profile.attacks
    )
    return "\n".join(dict.fromkeys((profile.pad_level or each).in_words for each in levels))


def _kinds(profile: Profile) -> str:
    return _as_a_line(test.kind.attacker for test in profile.attacks)


def _bona_fide_subjects(report: Report, profile: Profile) -> int:
    grids = (report.grids[test.id] for test in profile.test if not test.kind.is_attack)
    return len({block.subject for grid in grids for block in grid if block.trials.total})


def _extent(report: Report, profile: Profile) -> Iterator[str]:
    ids = {test.id for test in profile.attacks}
    species = {s.species_name for test in profile.attacks for s in test.planned_settings}
    sources = {block.subject for test in ids for block in report.grids[test] if block.trials.total}
    trials = sum(test.trials.total for test in report.status.tests if test.id in ids)
    rates = ((test.id, rate) for test in report.status.tests for rate in test.rates)
    # That rate is over every presentation of a species.
    totals = {(t, r.setting): r.total for t, r in rates if r.metric is Metric.APNRR and not r.group}
    made = sum(total for (test, _), total in totals.items() if test in ids)
    shown = report.pad.count_species(*ids) if report.pad else len(species)
    yield f"{shown:,} of the " * (shown < len(species)) + f"{len(species):,} species"
    if registered := len(report.artefacts):
        used = sum(bool(each.attempts) for each in report.artefacts)
        yield counted(registered, "ARTEFACT") + f" ({used:,} recorded as used)" * (
            used < registered
        )
    elif report.pad:
        yield "number of ARTEFACTs not stated"
    yield counted(len(sources), "SUBJECT as the source", "SUBJECTs as sources")
    yield counted(made, "attack presentation") + f", in {counted(trials, 'TRIAL')}" * (
        made != trials
    )


def method(report: Report, profile: Profile) -> Cell | None:
    """Returns how the attacks were made, in the few lines that a letter has for it."""
    stored = (test.technology for test in report.status.tests if test.technology)
    said = [*dict.fromkeys(_of_files(each) for each in stored if each.detection)]
    if not profile.attacks:
        return Cell("\n".join(said)) if said else None
    said.append(f"{_kinds(profile)} attacks: {'; '.join(_extent(report, profile))}")
    return Cell("\n".join(said), interleaving(report, profile))


def _of_files(done: TechnologyStatus) -> str:
    who = "the vendor" if done.source == "vendor" else "the laboratory"
    return "; ".join(filter(None, [f"Stored samples, scored by {who}", threshold(done)]))


def threshold(done: TechnologyStatus) -> str:
    """Returns which of a corpus's scores count as an accept. It is empty until that is known."""
    if done.threshold is None:
        return ""
    side = "below" if done.distance else "above"
    effect = "is taken for bona fide" if done.judges_pad else "matches"
    return f"{done.threshold:g} or {side} {effect}"


def limits(profile: Profile) -> str:
    """Returns the limits of time and cost that the attacks were held to, if there are any."""
    said = []
    for test in profile.attacks:
        if test.max_hours:
            each = "SUBJECT" if test.hours_per == "subject" else "species"
            said.append(f"{hours_in_words(test.max_hours)} for each {each}")
        if test.max_cost is not None:
            said.append(f"{test.max_cost:,g} {test.currency} for an ARTEFACT")
    return "; ".join(dict.fromkeys(said))


def interleaving(report: Report, profile: Profile) -> str:
    """Returns the planned ratio of bona fide TRIALs to attacks, and how many were so made."""
    plans = [test.interleave for test in profile.attacks if test.interleave]
    if not plans:
        return "No bona fide TRIALs were interleaved, other than controls." * bool(report.pad)
    ratios = dict.fromkeys(
        f"{counted(plan.bona_fide, 'bona fide TRIAL')} before every "
        + (f"{plan.attacks:,} attacks" if plan.attacks > 1 else "attack")
        for plan in plans
    )
    named = {plan.test for plan in plans}
    made = sum(test.trials.total for test in report.status.tests if test.id in named)
    among = sum(each.interleaved for each in report.controls)
    share = f"{among:,} of the {made:,}" if among != made else f"All {made:,}"
    broken = " The table does not keep that ratio." * ("interleaving" in report.status.missing)
    return f"Planned for each SUBJECT: {listed(ratios)}. {share} stood among the attacks.{broken}"


def controls_in_words(controls: list[Controls]) -> Cell:
    """Returns how many of the bona fide ATTEMPTs around the attacks the TOE accepted."""
    if not (attempts := sum(each.attempts for each in controls)):
        return Cell("None", tone="open")
    note = "These include the interleaved TRIALs. The others are in no rate."
    return Cell(
        f"{sum(each.matches for each in controls):,} of {attempts:,} accepted",
        note * any(each.interleaved for each in controls),
    )


def _as_a_line(items: Iterable[str]) -> str:
    return formatting.sentence(listed(dict.fromkeys(items))).removesuffix(".")
