"""Gathers a mobile TOE's items from the phone, the lab's `[mobile]` table and the journal."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from biorig.files.mobile import MOBILE, TITLES
from biorig.method.profile.fusion import Fusion
from biorig.method.vocabulary import counted
from biorig.report.data.history import History
from biorig.report.data.mobile import Mobile, MobileItem
from biorig.report.data.model import Measurement

_UNLOCK, _APP = "android", "android-app"  # the adapters
_NOT_OF_EVERY_TOE = ("build", "security_patch")  # so these are never missing


class _Phone(NamedTuple):
    options: Mapping[str, Any]  # its adapter's
    told: Mapping[str, str]  # at one opening


class _Told(NamedTuple):
    key: str
    text: str
    short_forms: tuple[str, ...] | None = ()  # that mean the same; None if it is not comparable


def mobile_of(
    history: History, stated: Mapping[str, str], measurements: Sequence[Measurement]
) -> Mobile | None:
    """Returns the items, or None unless the bench has an Android phone or the lab has a table."""
    phones = list(_phones(history))
    # A table that was given empty is yet to be filled in. One that was emptied was a mistake.
    if not (phones or stated or history.descriptions[MOBILE] == 1):
        return None
    told = defaultdict[str, list[_Told]](list)
    for each in dict.fromkeys(each for phone in phones for each in _told(phone) if each.text):
        told[each.key].append(each)
    observed = {
        "environment": [*dict.fromkeys(_condition(each) for each in measurements if each.found)],
        "retries": list(_retries(history)),
        "lockout": list(_lockouts(history, phones)),
    }
    items = {
        key: MobileItem(
            phone=[each.text for each in told[key]],
            lab=stated.get(key, ""),
            observed=observed.get(key, []),
            differs=key in stated and not all(_agrees(stated[key], each) for each in told[key]),
        )
        for key in TITLES
    }
    items = {key: item for key, item in items.items() if item.value or key not in _NOT_OF_EVERY_TOE}
    return Mobile(items, [key for key, item in items.items() if not item.value])


def _phones(history: History) -> Iterator[_Phone]:
    """Yields each Android phone of the bench, once for each set of details that it gave."""
    evaluation = history.evaluation
    fusion = Fusion.of(evaluation.created)
    parts = {f"{each['id']}.": each for each in fusion.subsystems} if fusion else {}
    for prefix, options in {"": evaluation.created.bench, **parts}.items():
        if str(options.get("adapter")).lower() in (_UNLOCK, _APP):
            for details in history.details or [{}]:
                told = {**details, **(evaluation.identity or {})}.items()
                own = {name.removeprefix(prefix): v for name, v in told if name.startswith(prefix)}
                yield _Phone(options, own)


def _told(phone: _Phone) -> Iterator[_Told]:
    told = defaultdict(str, phone.told)
    if not told["model"]:  # it was never opened
        return
    maker, model, android = told["manufacturer"], told["model"], told["android"]
    has_maker = model.casefold().startswith(maker.casefold())
    yield _Told("model", model if has_maker else f"{maker} {model}", (model,))
    yield _Told(
        "os", f"Android {android} (API level {told['sdk']})", (f"Android {android}", android)
    )
    # A build's fingerprint has the id and the number that the phone's settings show.
    yield _Told("build", told["build"], tuple(re.split("[:/]", told["build"])[4:6]))
    yield _Told("security_patch", told["security_patch"])
    yield _Told("sensor", told["sensor"], None)
    if version := told["app_version"]:  # its name, and then its code in brackets
        name = version.rpartition(" (")[0]
        yield _Told("software", f"{phone.options['package']} {version}", (version, name))
    else:
        yield _Told("software", "Android's own unlock, as in the build", None)


def _agrees(stated: str, told: _Told) -> bool:
    """Whether the lab's words, or a part that they set off by commas or brackets, are the phone's.

    To contain the phone's word is not enough: a Pixel 8 Pro is no Pixel 8.
    """
    if told.short_forms is None:
        return True
    parts = {_plain(part) for part in (stated, *re.split("[,;()]", stated))}
    return not parts.isdisjoint(map(_plain, (told.text, *told.short_forms)))


def _plain(text: str) -> str:
    return "".join(text.casefold().split())


def _condition(measured: Measurement) -> str:
    return f"In {measured.setting}, {measured.name}: {measured.found}."


def _retries(history: History) -> Iterator[str]:
    for is_attack, kind in ((False, "bona fide TRIAL"), (True, "attack TRIAL")):
        tests = [p for p in history.evaluation.tests.values() if p.test.kind.is_attack is is_attack]
        series = (history.series((p.test.id, name)) for p in tests for name in p.settings)
        counts = [np.unique(each.transaction, return_counts=True)[1] for each in series]
        attempts = np.concatenate([[], *counts])  # of each TRIAL
        made = counted(len(attempts), kind)
        if retried := int((attempts > 1).sum()):
            longest = counted(int(attempts.max()), "ATTEMPT")
            yield f"{retried:,} of {made} took a retry. The longest had {longest}."
        elif len(attempts):
            yield f"None of {made} took a retry."


def _lockouts(history: History, phones: Sequence[_Phone]) -> Iterator[str]:
    """Yields what was seen of lock-outs, if the bench could have seen one."""
    was_used = history.evaluation.identity and history.first_result
    if not (was_used and any(map(_shows_lockouts, phones))):
        return
    began, found = history.lockouts_begun, history.lockouts_found
    if began:
        yield f"{counted(began, 'ATTEMPT')} began a lock-out."
    if found:
        yield f"The TOE was found locked out {counted(found, 'time')}."
    if not (began or found):
        yield "No lock-out was seen."
    if unlocks := [phone for phone in phones if str(phone.options["adapter"]).lower() == _UNLOCK]:
        after = " or ".join(sorted({p.told.get("rejects_before_pin", "") for p in unlocks} - {""}))
        yield (
            "To avoid lock-outs, the phone's credential was entered after at most "
            f"{after or 'a set number of'} rejects in a row."
        )


def _shows_lockouts(phone: _Phone) -> bool:
    options = phone.options
    patterns = (options.get(source, {}).get("locked_out") for source in ("log", "screen"))
    return str(options["adapter"]).lower() == _UNLOCK or any(patterns)
