"""Formats numbers, times and rates for a report."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from biorig.method.status import Rate, Rule
from biorig.method.verdict.rates import has_too_few_people
from biorig.method.vocabulary import NON_RESPONSE_RATES, Metric
from biorig.method.vocabulary import counted as counted
from biorig.report.blocks import Cell, Tone, cut
from biorig.stats.words import duration as duration
from biorig.stats.words import percent as percent

NOT_STATED = Cell("not stated", tone="quiet")
TONES: dict[bool | None, Tone] = {True: "good", False: "bad", None: "open"}

METRICS = {
    Metric.FRR: "false reject rate",
    Metric.FAR: "false accept rate",
    Metric.IAPAR: "impostor attack presentation accept rate",
    Metric.APCER: "attack presentation classification error rate",
    Metric.BPCER: "bona fide presentation classification error rate",
    Metric.FTE: "failure-to-enrol rate",
    Metric.FTA: "failure-to-acquire rate",
    Metric.FNMR: "false non-match rate",
    Metric.FMR: "false match rate",
    Metric.EER: "equal error rate",
    Metric.FNIR: "false-negative identification rate",
    Metric.FPIR: "false-positive identification rate",
    Metric.GFRR: "generalised false reject rate",
    Metric.GFAR: "generalised false accept rate",
    Metric.RIAPAR: "relative impostor attack presentation accept rate",
    Metric.BPNRR: "bona fide presentation non-response rate",
    Metric.APNRR: "attack presentation non-response rate",
}

_PSEUDONYM = re.compile(r"\b([sa]-[0-9a-f]{8})[0-9a-f]{8}\b")


def minute(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M}"


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def listed(items: Iterable[str]) -> str:
    """Joins them as in "a, b and c"."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def because(rule: Rule) -> str:
    return sentence(f"{rule.reason} (clause {rule.clause})" if rule.clause else rule.reason)


def short(text: str) -> str:
    """Cuts each pseudonym to its first half, which is enough to find it in the journal."""
    return _PSEUDONYM.sub(r"\1", text)


def abridged(text: str) -> str:
    """Shortens a text that lists a whole crew."""
    items = re.split(r"(?<=[,;]) ", short(text))
    if len(items) <= 15 or not _PSEUDONYM.search(text):
        return " ".join(items)
    return f"{' '.join(items[:12])} and {len(items) - 12:,} more, which report.json lists"


def reasons_in_chain(count: int) -> str:
    return (
        "Earlier software began this journal, and kept reasons in its chain as they were typed "
        f"({counted(count, 'event')}). The report and evidence.zip have them, and no erasure "
        "reaches them."
    )


def plainly(value: Any) -> str:
    """Formats options, which may be nested."""
    if isinstance(value, list | tuple):
        return f"[{'; '.join(map(plainly, value))}]"
    if not isinstance(value, dict):
        return str(value).lower() if isinstance(value, bool) else str(value)
    return ", ".join(
        f"{key} ({plainly(inner)})" if isinstance(inner, dict) else f"{key} = {plainly(inner)}"
        for key, inner in value.items()
        if inner not in (None, []) and plainly(inner)
    )


def metric(rate: Rate) -> Cell:
    return Cell(replace(rate, setting=None).name, strong=True)


def order(rate: Rate) -> tuple[int, float, int]:
    """Returns the sort key of a rate in a table."""
    return list(METRICS).index(rate.metric), -(rate.at_fmr or 1), rate.rank or 0


def value(rate: Rate, beside: Iterable[Rate] = ()) -> Cell:
    """Returns a rate's value. Its TEST's rates `beside` it can tell why it has none."""
    if rate.value is None:
        silent = {
            (r.setting, r.who) for r in beside if r.metric in NON_RESPONSE_RATES and r.value == 1
        }
        return no_value((rate.setting, rate.who) in silent)
    return Cell(percent(rate.value), tone="bad" if rate.broken else "plain", strong=True)


def worst_species(name: str, values: Mapping[str, float | None]) -> str:
    """Returns the name of the worst species, and how many others have the same value."""
    ties = sum(value == values[name] for value in values.values()) - 1
    return cut(name, 40) + f", tied with {counted(ties, 'other')}" * bool(ties)


def no_value(is_unanswered: bool) -> Cell:
    if is_unanswered:
        return Cell("no response", tone="open", strong=True)
    return Cell("not measured", tone="quiet")


def counts(rate: Rate) -> str:
    """Returns the counts that give a rate, with each term on a line of its own."""
    return rate.counts_in_words.replace(", ", ",\n")


def criterion(rate: Rate) -> Cell:
    if rate.at_most is None:
        return Cell("")
    text, note = f"≤ {rate.ceiling}", ""
    if overall := rate.overall:
        relative = f"{overall.at_most_times:g} \N{MULTIPLICATION SIGN} overall"
        if rate.is_above_overall:
            note = f"overall {percent(overall.count / overall.total)}"
            return Cell(f"≤ {relative}: broken", note, "bad")
        text += f" and {relative}" * (not rate.broken)
    if rate.value is None:
        return Cell(text)
    if rate.bound is not None and rate.confidence:
        note = "by the bound"
        if rate.metric is Metric.RIAPAR:
            confidence, bound = percent(rate.confidence), percent(rate.bound)
            note = f"its parts' one-sided {confidence} bounds add up to {bound}"
    elif rate.interval and rate.interval[0] <= rate.at_most < rate.interval[1]:
        note = "by the rate"
    if not rate.broken:
        return Cell(f"{text}: met", note, "good")
    if rate.value <= rate.at_most and (rate.method == "cautious" or has_too_few_people(rate)):
        return Cell(f"{text}: not shown", note, "open")
    return Cell(f"{text}: broken", note, "bad")
