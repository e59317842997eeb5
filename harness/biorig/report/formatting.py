"""Formats numbers, times and rates for a report."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from biorig.method.status import Rate, Rule
from biorig.method.vocabulary import Metric
from biorig.method.vocabulary import counted as counted
from biorig.report.blocks import Cell, Gauge, Tone

OUR_READING = "biorig's reading"
NOT_STATED = Cell("not stated", tone="quiet")
TONES: dict[bool | None, Tone] = {True: "good", False: "bad", None: "open"}

METRICS = {
    Metric.FRR: "false reject rate",
    Metric.FAR: "false accept rate",
    Metric.IAPAR: "impostor attacks accepted",
    Metric.APCER: "attacks not flagged",
    Metric.BPCER: "bona fide flagged as attack",
    Metric.FTE: "failure to enrol",
    Metric.FTA: "failure to acquire (ERRORs)",
    Metric.FNMR: "false non-match rate",
    Metric.FMR: "false match rate",
    Metric.EER: "equal error rate",
    Metric.FNIR: "searches that miss the mate",
    Metric.FPIR: "searches that find a stranger",
    Metric.GFRR: "FRR, taking in FTE",
    Metric.GFAR: "FAR, taking in FTE",
    Metric.RIAPAR: "IAPAR plus FRR",
    Metric.BPNRR: "bona fide, no response",
    Metric.APNRR: "attacks, no response",
}

_PSEUDONYM = re.compile(r"\b([sa]-[0-9a-f]{8})[0-9a-f]{8}\b")


def percent(share: float) -> str:
    """Formats a share to three digits, or more where those would round to 100%."""
    digits = 6 if 0.999 < share < 1 else 3
    return np.format_float_positional(100 * share, digits, fractional=False, trim="-") + "%"


def minute(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M}"


def duration(ms: float) -> str:
    return f"{ms / 1000:,.2f} s" if ms >= 1000 else f"{ms:.4g} ms"


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def source(clause: str | None) -> str:
    return f"clause {clause}" if clause else OUR_READING


def because(rule: Rule) -> str:
    return sentence(f"{rule.reason} ({source(rule.clause)})")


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
        "An earlier biorig began this journal, and kept reasons in its chain as they were typed "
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
        if inner not in (None, [], {})
    )


def metric(rate: Rate) -> Cell:
    return Cell(replace(rate, setting=None).name, strong=True)


def order(rate: Rate) -> tuple[int, float, int]:
    """Returns the sort key of a rate in a table."""
    return list(METRICS).index(rate.metric), -(rate.at_fmr or 1), rate.rank or 0


def value(rate: Rate) -> Cell:
    if rate.value is None:
        return Cell("not measured", tone="quiet")
    return Cell(percent(rate.value), tone="bad" if rate.broken else "plain", strong=True)


def counts(rate: Rate) -> str:
    """Returns the counts that give a rate, with each term on a line of its own."""
    return rate.counts_in_words.replace(", ", ",\n")


def interval(rate: Rate) -> str:
    return " to ".join(map(percent, rate.interval or ()))


def criterion(rate: Rate) -> Cell:
    if rate.at_most is None:
        return Cell("")
    text, note = f"≤ {rate.ceiling}", ""
    if rate.bound is not None and rate.confidence:
        note = f"{percent(rate.confidence)} {rate.method} bound: {percent(rate.bound)}"
    if rate.value is None:
        return Cell(text)
    return Cell(f"{text}: {'broken' if rate.broken else 'met'}", note, TONES[not rate.broken])


def gauges(rates: Iterable[Rate]) -> Iterator[Cell]:
    """Yields a gauge for each rate, all on one scale."""
    rates = list(rates)
    most = max((max(r.interval[1], r.at_most or 0) for r in rates if r.interval), default=0) or 1
    for rate in rates:
        if rate.value is None or not rate.interval:
            yield Cell("")
            continue
        (low, high), limit = rate.interval, None if rate.at_most is None else rate.at_most / most
        yield Cell("", gauge=Gauge(low / most, min(rate.value / most, 1), high / most, limit))
