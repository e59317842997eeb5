"""What a TEST's rates make of its criteria. Scenario and technology TESTs share these rules."""

from collections.abc import Iterator
from typing import NamedTuple

from biorig.method.status import Rate, Rule
from biorig.method.vocabulary import Metric

TOO_FEW_FOR_BOUND = "too_few_for_bound"


class Finding(NamedTuple):
    """A reason why a TEST is not decided for the TOE."""

    rule: Rule
    is_against_toe: bool  # otherwise the TEST is INCONCLUSIVE


def above_ceiling(rate: Rate) -> Finding:
    reason = f"{rate.name} is {rate.in_words}, above the criterion of {rate.ceiling}"
    return Finding(Rule("criterion", reason), True)


def not_measured(rates: list[Rate]) -> Iterator[Finding]:
    for rate in rates:
        if rate.at_most is not None and rate.value is None:
            reason = f"{rate.name} has a criterion and was not measured"
            yield Finding(Rule("not_measured", reason), False)


def has_too_few_people(rate: Rate) -> bool:
    """Whether a TOE without any error would break this bound with the same people."""
    return rate.at_most is not None and (rate.flawless_bound or 0) > rate.at_most


def bounds_broken(rates: list[Rate]) -> Iterator[Finding]:
    """Yields a finding for each broken bound, the gravest first.

    It is for a complete TEST whose rates are within their ceilings.
    """
    broken = [rate for rate in rates if rate.broken]
    enough = [rate for rate in broken if not has_too_few_people(rate)]
    # A scheme fails a product on its bound. Ours only says that the claim is not shown.
    yield from (above_ceiling(rate) for rate in enough if rate.method != "cautious")
    for rate in filter(has_too_few_people, broken):
        reason = (
            f"{rate.name} is {rate.in_words}: these are too few people to show {rate.ceiling}, "
            f"even without an error{_needed(rate, 'it takes')}"
        )
        yield Finding(Rule(TOO_FEW_FOR_BOUND, reason), False)
    for rate in enough:
        reason = (
            f"{rate.name} is {rate.in_words}, which does not show that it is within "
            f"{rate.ceiling}{_needed(rate, 'at this rate it would have taken about')}"
        )
        yield Finding(Rule("not_shown", reason), False)


def _needed(rate: Rate, words: str) -> str:
    if rate.people_needed is None:
        return "; no number of people would do"
    also = ", here and in the mated TESTs" if rate.metric is Metric.RIAPAR else ""
    return f"; {words} {rate.people_needed:,} people{also}"
