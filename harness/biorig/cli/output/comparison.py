"""The output of `scores --compare`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from biorig.cli.output import scores as show_scores
from biorig.cli.output.json import print_json
from biorig.lab.core.output import plain
from biorig.stats.version_words import place, points, uncertainty
from biorig.stats.words import percent

if TYPE_CHECKING:
    from biorig.scores import Reading
    from biorig.stats.difference import Difference
    from biorig.stats.version_results import Comparison
    from biorig.stats.versions import Compared


def compared(found: "Compared", read: Sequence["Reading"], as_json: bool) -> None:
    if as_json:
        systems = show_scores.named(found.systems)
        print_json({"systems": systems, "comparison": found.comparison, "read": read})
    else:
        show_scores.systems(found.systems, read, as_json)
        print("\n".join(map(plain, ["", *_lines(found.comparison)])))


def _lines(found: "Comparison") -> Iterator[str]:
    def line(name: str, rate: "Difference | None") -> str:
        if rate is None:
            return f"  {name:24} not compared: too few non-mated scores were kept"
        return (
            f"  {name:24} {percent(rate.a):>9} {percent(rate.b):>9} {points(rate.difference):>10}"
            f"  {uncertainty(rate, found.confidence)}; people who differ: {rate.people_differing:,}"
        )

    has_failures = bool(found.mated_failures.a or found.mated_failures.b)
    yield f"A is {found.a} and B is {found.b}, paired by {found.paired_by}"
    yield f"  {'':24} {'A':>9} {'B':>9} {'B less A':>10}  in percentage points"
    yield line("EER", found.eer)
    if has_failures:
        yield line("Mated, without a score", found.mated_failures)
    for point in found.operating_points:
        caution = ": TOO FEW scores to support this target" * (not point.supported)
        yield f"  A{place(point)[1:]}{caution * bool(point.fnmr)}"
        if point.target_fmr is None:
            yield line("  FMR", point.fmr)
        yield line("  FNMR", point.fnmr)
        if has_failures and point.frr:
            yield line("  FRR", point.frr)
        if point.from_tail:
            yield "    The rates are exact; the interval rests on the rows that were kept."
    if any(found.lacking):
        yield (
            f"  Mated comparisons lost at enrolment, counted here as without a score: "
            f"{found.lacking[0]:,} by A and {found.lacking[1]:,} by B."
        )
    if found.paired_by != "person":
        yield "  NO PERSON IDS: ids that mated rows link count as one person, so p may be too low."
    yield ""
    yield found.conclusion
