"""From true rates to the chance of each way in which a TRIAL can go, by its TEST's own rules."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from biorig.errors import BadInput
from biorig.method.profile.kinds import Kind
from biorig.method.quote.true_rates import OF_ATTEMPTS, Rates, refusal
from biorig.method.state.counts import count_one
from biorig.method.state.trial import NEW_TRIAL, Trial, TrialRules, confirming, counting
from biorig.method.vocabulary import Metric, Outcome

MAX_WAYS = 10_000  # in which one TRIAL can go
NEGLIGIBLE = 1e-15
AGREE_WITHIN = 0.01  # of the larger: two rates that are typed by hand are rounded

_OF_TRIALS = Metric.FRR, Metric.FAR, Metric.IAPAR

Ways = dict[Trial, float]


class Odds(NamedTuple):
    """The chances of one ATTEMPT."""

    undecided: float = 0
    wrong: float = 0  # of the decisions, as is the next
    wrong_flag: float = 0  # a bona fide presentation is flagged as an attack, or an attack is not

    def endings(self, kind: Kind) -> Iterator[tuple[Outcome, bool, float]]:
        """Yields each outcome, whether it is flagged, and its chance.

        A flag marks a rejection, so an attack that is accepted was missed, whatever `wrong_flag`.
        """
        matched = self.wrong if kind.wants_reject else 1 - self.wrong
        if kind.flag_excuses:  # a concealer is never known: it evades, unless it is flagged
            matched = 0
        flagged = min(1 - self.wrong_flag if kind.is_attack else self.wrong_flag, 1 - matched)
        decided = 1 - self.undecided
        yield Outcome.ERROR, False, self.undecided
        yield Outcome.MATCH, False, decided * matched
        yield Outcome.NON_MATCH, True, decided * flagged
        yield Outcome.NON_MATCH, False, decided * (1 - matched - flagged)


def ways(rules: TrialRules, kind: Kind, odds: Odds, start: Trial = NEW_TRIAL) -> Ways:
    """Returns each TRIAL that such ATTEMPTs can end in, with its chance."""
    endings = list(odds.endings(kind))
    ended: Ways = defaultdict(float)
    going, passed = {start: 1.0}, 0
    while going:
        if (passed := passed + len(going)) > MAX_WAYS:
            raise BadInput(
                f"at these rates a TRIAL of TEST {rules.test.id} can go in over {MAX_WAYS:,} ways, "
                "which is more than a plan takes; lower its MAX_ATTEMPTS"
            )
        before, going = going, defaultdict(float)
        for trial, so_far in before.items():
            for outcome, is_flagged, share in endings:
                if (chance := so_far * share) > NEGLIGIBLE:
                    after = counting(trial, outcome, is_flagged, False, 1)
                    (ended if rules.read(after).ended else going)[after] += chance
    return ended


def rates_used(kind: Kind) -> set[Metric]:
    """Returns the true rates that its TRIALs depend on."""
    return {*kind.metrics, *[Metric.FTA] * (Metric.BPNRR in kind.metrics)}


def odds_of(rules: TrialRules, rates: Rates) -> Odds:
    """Returns the odds of an ATTEMPT at which a TEST's TRIALs have those rates."""
    kind = rules.test.kind
    odds = plain_odds(kind, rates, rules.test.id)
    if not (metric := _rate_of_trials(kind)):
        return odds

    def rate_at(wrong: float) -> float:
        found = ways(rules, kind, odds._replace(wrong=wrong)).items()
        counts = [(count_one(metric, rules, confirming(t, True)), chance) for t, chance in found]
        errors, tries = (sum(count[n] * chance for count, chance in counts) for n in (0, 1))
        return errors / tries if tries else 0

    return odds._replace(wrong=wrong_decisions(metric, rates, rate_at, rules.test.id))


def plain_odds(kind: Kind, rates: Rates, test: str) -> Odds:
    """Returns the odds of an ATTEMPT as if a TRIAL had no other."""
    silence, flags = (Metric.APNRR, Metric.APCER) if kind.is_attack else (Metric.FTA, Metric.BPCER)
    wrong = wrong_flag = rates.get(flags, 0)  # where no rate of TRIALs says more, the flag decides
    if metric := _rate_of_trials(kind):
        low, high = _room(metric, rates, test)
        wrong = min(max(rates.get(metric, 0), low), high)
    return Odds(rates.get(silence, 0), wrong, wrong_flag)


def _rate_of_trials(kind: Kind) -> Metric | None:
    return next((metric for metric in _OF_TRIALS if metric in kind.metrics), None)


def wrong_decisions(
    metric: Metric, rates: Rates, rate_at: Callable[[float], float], test: str
) -> float:
    """Returns the share of wrong decisions at which a rate of TRIALs is as given.

    `rate_at` gives that rate from such a share. Raises BadInput if the other rates rule it out.
    """
    low, high = _room(metric, rates, test)
    if metric not in rates:
        return low
    wanted, least, most = rates[metric], rate_at(low), rate_at(high)
    _refuse_unless_within(metric, wanted, least, most, test)
    if not least < wanted < most:
        return low if wanted <= least else high
    while not math.isclose(low, high, rel_tol=1e-7, abs_tol=NEGLIGIBLE):
        middle = (low + high) / 2
        low, high = (middle, high) if rate_at(middle) < wanted else (low, middle)
    return high


def _room(metric: Metric, rates: Rates, test: str) -> tuple[float, float]:
    """Returns the least and the most wrong decisions that the rates of ATTEMPTs allow.

    Whatever is flagged is rejected, and whatever is accepted was not flagged.
    """
    bpcer = rates.get(Metric.BPCER, 0)
    low, high = {
        Metric.FRR: (bpcer, 1.0),
        Metric.FAR: (0.0, 1 - bpcer),
        Metric.IAPAR: (0.0, rates.get(Metric.APCER, 1)),
    }[metric]
    if (own := OF_ATTEMPTS.get(metric)) and own in rates:
        _refuse_unless_within(own, rates[own], low, high, test)
        return rates[own], rates[own]
    return low, high


def _refuse_unless_within(
    metric: Metric, rate: float, least: float, most: float, test: str
) -> None:
    if not least * (1 - AGREE_WITHIN) <= rate <= most / (1 - AGREE_WITHIN):
        limit = "" if least == most else "at least " if rate < least else "at most "
        raise refusal(
            metric.value,
            f"this contradicts the other rates, which in TEST {test} make it "
            f"{limit}{100 * min(max(rate, least), most):.3g}%; leave one out",
        )
