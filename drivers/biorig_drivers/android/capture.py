"""What a saved capture of logcat, dumpsys or uiautomator says."""

import re
from typing import Any

from biorig_drivers.android import dumpsys, logcat
from biorig_drivers.android.logcat import Event, Kind

_LOG_LINE = re.compile(r"\d\.\d{3} .{0,80} [VDIWEF][ /]|^[VDIWEF]/|^-+ beginning of", re.MULTILINE)
_RESETS = {Kind.TIMER_RESET: "timer", Kind.COUNT_RESET: "credential", Kind.CREDENTIAL: "credential"}


def read(text: str, user: int) -> dict[str, Any]:
    """Returns what a capture says, the counters overriding the log, or raises ValueError."""
    text = text.replace("\0", "").replace("\r", "")
    reading: dict[str, Any] = {}
    events = list(filter(None, map(logcat.parse, text.splitlines())))
    if events or _LOG_LINE.search(text):
        reading |= _of_log(events)
    if '{"service":' in text:
        reading |= _of_counters(text, user)
    if keyguard := dumpsys.keyguard(text):
        reading |= {"keyguard_showing": keyguard.showing, "awake": keyguard.awake}
    if trust := dumpsys.trust(text):
        reading |= {"device_locked": trust.locked, "needs_credential": trust.needs_credential}
    if sensors := dumpsys.sensors(text):
        reading["sensors"] = [sensor._asdict() for sensor in sensors]
    if (texts := dumpsys.screen_texts(text)) is not None:
        reading["screen_text"] = texts
    if not reading:
        raise ValueError(
            "no log, counters, keyguard or screen is in it; save the output of "
            "`adb logcat -d` or `adb shell dumpsys fingerprint`"
        )
    return reading


def _of_counters(text: str, user: int) -> dict[str, Any]:
    if len(set(re.findall(r'\{"service":"(Face|Fingerprint)', text))) > 1:
        raise ValueError("it has the counters of both face and fingerprint; save each apart")
    if not (counters := dumpsys.counters(text, user)):
        raise ValueError(
            f"the counters of user {user} are missing or cut; save it again, or give --user"
        )
    reading: dict[str, Any] = counters._asdict()
    reading["permanentLockout"] = reading.pop("permanent_lockout")  # as the phone spells it
    return reading | {
        "user": user,
        "listening": dumpsys.is_listening(text),
        "locked_now": dumpsys.is_locked_out(text, user),
    }


def _of_log(events: list[Event]) -> dict[str, Any]:
    verdicts = [event for event in events if event.kind in (Kind.ACCEPT, Kind.REJECT)]
    modalities = {event.modality for event in verdicts or events if event.modality}
    modality = modalities.pop() if len(modalities) == 1 else None
    latest = events[::-1]
    return {
        "accept": logcat.count(events, Kind.ACCEPT),
        "reject": logcat.count(events, Kind.REJECT),
        "acq_fail": len(logcat.bad_samples(events, modality or "fingerprint")),
        "error": logcat.count(events, Kind.ERROR),
        "lockout": logcat.count(events, Kind.LOCKOUT),
        "refused": logcat.count(events, Kind.REFUSED),
        "modality": modality,
        "owner": next((event.owner for event in latest if event.owner), None),
        "error_code": next((event.code for event in latest if event.kind is Kind.ERROR), None),
        "lockout_reset": next((_RESETS[e.kind] for e in latest if e.kind in _RESETS), None),
        "hal_only": bool(verdicts) and all(event.from_hal for event in verdicts),
    }
