"""A quote's figures in words, which the command line and the console share."""

from biorig.method.quote.quote import Quote, QuotedClock, QuotedStep, QuotedTest
from biorig.method.vocabulary import counted


def chance(share: float | None) -> str:
    """Returns it to a tenth of a percent. Rounding makes nothing certain, or impossible."""
    if share is None:
        return "not known"
    return f"{share if share in (0, 1) else min(max(share, 0.001), 0.999):.1%}"


def hours(number: float) -> str:
    return f"{number:,.1f}" if number >= 0.1 or not number else "under 0.1"


def test_chance(test: QuotedTest) -> str:
    return chance(test.chance) if test.decides else f"({chance(test.chance)})"


def clock(each: QuotedClock) -> tuple[str, str, str]:
    """Returns whose hours they are, the hours, and their limit."""
    limit = "" if each.max_hours is None else f"{each.max_hours:g}"
    return f"{each.test}: {each.species or 'each SUBJECT'}", hours(each.hours), limit


def in_brief(quote: Quote) -> str:
    enrolments = f", and {counted(quote.enrolments, 'enrolment')}" * bool(quote.enrolments)
    return (
        f"{counted(quote.attempts, 'ATTEMPT')} for {counted(quote.trials, 'TRIAL')}{enrolments}: "
        f"{counted(quote.people, 'person', 'people')}, "
        f"{counted(quote.visits, 'visit')}, {hours(quote.hours)} hours."
    )


def product(quote: Quote) -> str:
    """Returns the product that the figures are for."""
    rates = []
    for name, share in quote.true.items():
        metric, _, place = name.partition(":")
        rates.append(f"{metric.upper()} {100 * share:g}%{f' in {place}' if place else ''}")
    if not rates:
        return "a product that makes no error"
    return f"a product with {', '.join(rates)}, and only the errors that follow"


def level(quote: Quote) -> str:
    return f"level {quote.level}{' (a guess, since none was given)' * quote.level_guessed}"


def obstacles(quote: Quote) -> list[str]:
    return [f"Even a product that makes no error would not pass: {why}." for why in quote.obstacles]


def _bench(quote: Quote) -> str:
    """Returns what the enrolments rest on, where no bench was given."""
    other = "cannot run this profile"
    if one := quote.holding_one:
        other = (
            f"takes {counted(one.enrolments, 'enrolment')}, {counted(one.visits, 'visit')} and "
            f"{hours(one.hours)} hours"
        )
    return (
        "No bench was given, so the figures are for a TOE that holds all references. "
        f"One that holds a single reference, such as a phone, {other}."
    )


def source(step: QuotedStep, quote: Quote) -> str:
    """Returns how a step's time is known."""
    if step.time.measured_over:
        return f"measured in {quote.times_from}, over {step.time.measured_over:,}"
    return "a default, not measured" if step.time.source == "default" else "given"


def notes(quote: Quote) -> list[str]:
    """Returns what a reader must know to use the figures."""
    found = [_bench(quote)] if quote.bench_guessed and quote.enrolments else []
    found += [
        f"TEST {test.id} takes a corpus of {counted(test.people, 'person', 'people')}, with "
        f"{counted(test.comparisons, 'score')}. The hours and the people leave it out."
        for test in quote.tests
        if test.comparisons
    ]
    found += (f"No TEST of this profile depends on the rate {name}." for name in quote.unused)
    if over := [clock(each)[0] for each in quote.clocks if each.is_over]:
        found.append(
            f"The planned attacks alone take more than max_hours ({'; '.join(over)}). "
            "They are all made even so, and the overrun is shown beside the verdict."
        )
    if quote.clocks:
        found.append(
            "A species' hours include its controls and interleaved TRIALs, and no exploration."
        )
    if quote.people_lacking:
        lacking = counted(quote.people_lacking, "more person", "more people")
        found.append(f"The crew needs {lacking}, whom the figures include.")
    if not all(test.decides for test in quote.tests):
        found.append("A TEST whose chance is in brackets cannot fail the product.")
    if quote.waiting_hours:
        found.append(f"References must also age, for {quote.waiting_hours:g} hours.")
    if quote.pass_chance_error is None:
        by_group = ", ".join(test.id for test in quote.tests if test.chance is None)
        found.append(
            f"The chance is not worked out where criteria hold for each group ({by_group}): it "
            "depends on each group's own rates and size. The work leaves out any people whom a "
            "group lacks."
        )
    elif any(quote.true.values()):
        people = "Errors are independent."
        replaced = "that whoever cannot enrol is replaced, " * bool(quote.enrolments)
        if quote.correlation or quote.spread:
            people = f"People differ: correlation {quote.correlation:g}, spread {quote.spread:g}."
        found += (
            f"The chance is from {quote.replicas:,} simulated evaluations, with a standard error "
            f"of {100 * quote.pass_chance_error:.1f} percentage points. {people}",
            f"It assumes that short TESTs are topped up, {replaced}"
            "and that open points are accepted. The chance of needing a top-up is "
            f"{chance(quote.top_up_chance)}.",
        )
    return found
