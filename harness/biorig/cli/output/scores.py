"""The output of the commands for scores. Plain lines, since a table library is slow to load."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec import json

from biorig.cli.output.json import print_json
from biorig.lab.core.output import plain
from biorig.stats.words import Stated, percent

if TYPE_CHECKING:
    from biorig.scores import Reading
    from biorig.stats.bounds import Interval
    from biorig.stats.crew_size import Size
    from biorig.stats.intervals import Basis
    from biorig.stats.multimodal import Fused
    from biorig.stats.results import ByGroup, Figures, OperatingPoint
    from biorig.stats.tries import Rate


def systems(found: Mapping[str, "Figures"], read: Sequence["Reading"], as_json: bool) -> None:
    if not as_json:
        _say(*_systems(found), *_readings(read))
    elif len(found) == 1:
        print_json(vars(*found.values()) | {"read": read})
    else:
        print_json({"systems": named(found), "read": read})


def fused(found: "Fused", read: Sequence["Reading"], as_json: bool) -> None:
    fusion = found.fusion
    if as_json:
        beside = {"fusion": fusion, "subsystems": named(found.subsystems), "read": read}
        return print_json(vars(found.figures) | beside)
    flatters = ", which flatters it" if fusion.fitted_on == "the same people" else ""
    return _say(
        *_systems(found.subsystems),
        *_system(f"Fused at {fusion.setup.level} level", found.figures),
        *(
            _rate(f"MFTE, policy {policy}", rate, "enrolments")
            for policy, rate in fusion.mfte.items()
        ),
        f"  Fitted on {fusion.fitted_on}{flatters}. Paired by {fusion.setup.pairing['by']}.",
        f"  Function, for people to come: {json.encode(fusion.setup.function).decode()}",
        f"  Repeatability digest: {fusion.digest}",
        "",
        *_readings(read),
    )


def sizes(found: list["Size"], confidence: float, non_mated: bool, as_json: bool) -> None:
    if as_json:
        return print_json({"confidence": confidence, "non_mated": non_mated, "sizes": found})
    each = "TRIALs a pair" if non_mated else "TRIALs each"
    return _say(
        f"{'People':>10}{each:>15}{'TRIALs':>15}{'Errors':>10}{'Bound':>11}",
        *(
            f"{s.people:>10,}{s.trials_each:>15,}{s.trials:>15,}{s.errors:>10,.1f}"
            f"{percent(s.bound):>11}"
            for s in found
        ),
        f"The bound is one-sided, at {100 * confidence:g}%, with just the expected errors.",
        "Further fingers of one person add TRIALs, not people.",
    )


def _readings(read: Sequence["Reading"]) -> Iterator[str]:
    for each in read:
        yield f"Read {each.file} {each.heading}"
        yield from ("  {:24} {}".format(*column.in_words) for column in each.columns)


def _systems(found: Mapping[str, "Figures"]) -> Iterator[str]:
    return (line for name, figures in found.items() for line in (*_system(name, figures), ""))


def _system(name: str, found: "Figures") -> Iterator[str]:
    classes = ("bona fide", "attack") if found.pad else ("mated", "non-mated")
    people = f" of {found.people:,} people" if found.people else ""
    yield (
        f"{name}: {found.mated:,} {classes[0]} and {found.non_mated:,} {classes[1]} "
        f"{'distances' if found.distance else 'scores'}{people}; failures: {found.failures:,}"
    )
    if found.attack_eers and not found.pad:
        yield f"  Attacks with a score: {found.attack_eers.attacks:,}"
    if found.left_out:
        yield f"  Non-mated rows of one person, left out: {found.left_out:,}"
    if found.eer is not None:
        worst = ", worst species" if found.pad else "" if found.non_mated else ", all attacks"
        yield rate_line(
            f"EER (interpolated{worst})",
            found.eer,
            "",
            _stated(found.eer_interval, found.eer_interval_basis),
        )
    yield from _attack_eers(found)
    if found.mated_failures.errors or found.pad:
        yield _rate("BPNRR" if found.pad else "Mated, without a score", found.mated_failures)
    for rank in found.ranks:
        yield _rate(f"FNIR at rank {rank.rank}", rank.fnir)
    if found.searches and found.searches.mates_removed:
        yield "  For FPIR, each probe searches the gallery again without its mate."
    for point in found.operating_points:
        yield from _point(point, found)
    if found.confidence and not found.people:
        yield "  NO PERSON IDS, so the intervals may be far too narrow."


def _attack_eers(found: "Figures") -> Iterator[str]:
    """Yields the EERs against attacks that the headline does not give."""
    if not (eers := found.attack_eers):
        return
    has_several = len(eers.species) > 1
    if has_several if found.pad else found.non_mated:
        yield rate_line("EER, all attacks pooled", eers.pooled, "", None)
    if has_several:
        yield from (rate_line(f"  EER, {n}", eer, "", None) for n, eer in eers.species.items())


def _point(point: "OperatingPoint", found: "Figures") -> Iterator[str]:
    fmr, fnmr = ("APCER", "BPCER") if found.pad else ("FMR", "FNMR")
    where = "in each subsystem" if found.eer is None else f"(threshold {point.threshold!r})"
    if point.target_fmr is None:
        yield f"  At the threshold {point.threshold!r}"
    else:
        caution = "" if point.supported else ": TOO FEW scores to support this target"
        target = "IAPAR" if point.pooled_iapar else fmr
        yield f"  At {target} {percent(point.target_fmr)} {where}{caution}"
    yield from _false_accepts(point, found, fmr)
    counts = f"{point.false_non_matches:,} of {found.mated:,}"
    yield rate_line(
        f"  {fnmr}", point.fnmr, counts, _stated(point.fnmr_interval, point.fnmr_interval_basis)
    )
    if (found.mated_failures.errors or point.attacks) and not found.pad:
        yield _rate("  FRR", point.frr)
    for attack in point.attacks:
        yield _rate(f"  {'APCER' if found.pad else 'IAPAR'}, {attack.species}", attack.accepted)
        if attack.riapar is not None:
            yield rate_line(f"  RIAPAR, {attack.species}", attack.riapar, "IAPAR + FRR", None)
        if attack.no_response.errors:
            yield _rate(f"  APNRR, {attack.species}", attack.no_response)
    for rank in point.ranks:
        yield _rate(f"  FNIR at rank {rank.rank}", rank.fnir)
    if point.fpir:
        yield _rate("  FPIR", point.fpir)
    for column, groups in point.by_group.items():
        yield from _groups(column, groups, {"fnmr": fnmr, "fmr": fmr})


def _false_accepts(point: "OperatingPoint", found: "Figures", name: str) -> Iterator[str]:
    """Yields the rate over all species or none, unless the worst species stands for it."""
    if point.pooled_iapar:
        yield _rate("  IAPAR, all attacks", point.pooled_iapar)
    elif not (found.pad and point.attacks):
        interval = _stated(point.fmr_interval, point.fmr_interval_basis, "comparisons")
        counts = f"{point.false_matches:,} of {found.non_mated:,}"
        yield rate_line(f"  {name}", point.fmr, counts, interval)


def _groups(column: str, found: "ByGroup", names: Mapping[str, str]) -> Iterator[str]:
    if found.people:
        ungrouped = [f"in no group {found.ungrouped:,}"] * bool(found.ungrouped)
        sizes = ", ".join([*(f"{group} {n:,}" for group, n in found.people.items()), *ungrouped])
        yield f"    By {column}, where FMR is of pairs within a group. People: {sizes}"
    else:
        yield f"    By {column}, as each row is labelled"
    for key, spread in found.rates.items():
        if key in names or any(rate.errors for rate in spread.rates.values()):
            name = names.get(key, key.upper())
            yield from (_rate(f"    {name}, {group}", rate) for group, rate in spread.rates.items())
            yield f"      {name} across groups: {spread.in_words}"
    if (labelled := found.as_labelled.get("fmr")) and labelled != found.rates["fmr"]:
        yield from (_rate(f"    FMR, rows labelled {g}", r) for g, r in labelled.rates.items())
    if any(cell.probe != cell.reference for cell in found.across):
        yield "      FMR of each group's references (rows) against each group's probes:"
        cells = {(c.reference, c.probe): percent(c.rate.value or 0) for c in found.across}
        rows = [[row, *(cells.get((row, g), "-") for g in found.people)] for row in found.people]
        width = max(len(cell) for row in rows for cell in row)
        for row in (["", *found.people], *rows):
            yield "      " + "  ".join(cell.rjust(width) for cell in row)


def _rate(name: str, rate: "Rate", tries: str = "presentations") -> str:
    interval = _stated(rate.interval, rate.interval_basis, tries)
    return rate_line(name, rate.value, f"{rate.errors:,} of {rate.tries:,}", interval)


def _stated(
    ends: "Interval | None", basis: "Basis | None", tries: str = "presentations"
) -> Stated | None:
    return Stated(ends, basis, tries) if ends and basis else None


def rate_line(name: str, value: float | None, counts: str, interval: Stated | None) -> str:
    if value is None:
        return f"  {name:24} not measured"
    return f"  {name:24} {percent(value):>9}  {counts:20} {interval or ''}".rstrip()


def named(found: Mapping[str, "Figures"]) -> list[dict[str, object]]:
    return [{"name": name} | vars(figures) for name, figures in found.items()]


def _say(*lines: str) -> None:
    print("\n".join(map(plain, lines)))
