"""What the biometric services write to the log, from Android 9 to 16, in any of logcat's forms."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

MAX_LINE_LENGTH = 5_000  # the log cuts a message at about 4,000

LOCKOUT_ERRORS = frozenset({7, 9})
CANCEL_ERRORS = frozenset({5, 10})
ERRORS = {1: "hardware unavailable", 2: "unable to process", 3: "timed out", 8: "vendor's error"}
# The other codes also come in attempts that succeed.
BAD_SAMPLES = {
    "fingerprint": {
        1: "partial",
        2: "insufficient",
        3: "dirty sensor",
        4: "too slow",
        5: "too fast",
        9: "immobile",
        10: "too bright",
    },
    "face": {
        1: "insufficient",
        2: "too bright",
        3: "too dark",
        4: "too close",
        5: "too far",
        6: "too high",
        7: "too low",
        8: "too far right",
        9: "too far left",
        10: "poor gaze",
        11: "no face",
        12: "moving",
        16: "turned",
        17: "tilted",
        18: "rolled",
        19: "obscured",
        21: "dirty sensor",
        25: "dark glasses",
        26: "mouth covered",
    },
}


class Kind(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"
    ACQUIRED = "acquired"
    ERROR = "error"
    LOCKOUT = "lockout"  # one begins
    REFUSED = "refused"  # to listen, since a lockout is on
    LISTENING = "listening"
    TIMER_RESET = "timer reset"
    COUNT_RESET = "count reset"  # by the credential, or by an accept
    CREDENTIAL = "credential"


class Event(NamedTuple):
    kind: Kind
    modality: str | None = None
    code: int | None = None
    owner: str | None = None  # the app that asked
    from_hal: bool = False  # or from a lab's pattern; either may repeat the framework's line


_SERVICE = r"FingerprintService|FaceService|Biometric"
_OWNER, _CODE = r"(?P<owner>[\w.]+)", r"(?P<code>\d{1,9})"
_MESSAGES = [
    (Kind.ACCEPT, _SERVICE, rf"onAuthenticated\(true\), ID:-?\d+, Owner: {_OWNER}"),
    (Kind.REJECT, _SERVICE, rf"onAuthenticated\(false\), ID:-?\d+, Owner: {_OWNER}"),
    (Kind.ACCEPT, _SERVICE, rf"onAuthenticated\(owner={_OWNER}, id=-?[1-9]"),
    (Kind.ACCEPT, "", r"onAuthenticated\((?P<hal>fid)=-?[1-9]"),
    (Kind.REJECT, "", r"onAuthenticated\((?P<hal>fid)=0,"),
    (Kind.ACQUIRED, _SERVICE, rf"Acquired: {_CODE} -?\d"),
    (Kind.ERROR, _SERVICE, rf"handleError\(client=[\w.]+, error = {_CODE}"),
    (Kind.ERROR, _SERVICE, rf"onErrorInternal code: {_CODE}"),
    (Kind.LOCKOUT, "", r"Forcing lockout \(|locked out, lockoutMode\("),
    (Kind.REFUSED, _SERVICE, r"In lockout mode\(\d\) ; disallowing"),
    (Kind.LISTENING, _SERVICE, rf"client {_OWNER} is authenticating"),
    (Kind.TIMER_RESET, "", r"clearAttemptCounter(?:=|: )false"),
    (Kind.COUNT_RESET, "", r"clearAttemptCounter(?:=|: )true|Resetting \w+ lockout for sensor"),
    (Kind.CREDENTIAL, "keystore", r"on_device_unlocked\(user_id=\d+, password.is_some\(\)=true"),
]
_COMPILED = [(kind, re.compile(tag), re.compile(message)) for kind, tag, message in _MESSAGES]
_MODALITY = re.compile(r"(Fingerprint|Face)(?:Service|Auth)")


def parse(line: str) -> Event | None:
    line = line[:MAX_LINE_LENGTH]
    for kind, tag, message in _COMPILED:
        if (found := message.search(line)) and tag.search(line, 0, found.start()):
            parts, named = found.groupdict(), _MODALITY.search(line)
            modality = "fingerprint" if "hal" in parts else named[1].lower() if named else None
            code = int(parts["code"]) if "code" in parts else None
            return Event(kind, modality, code, parts.get("owner"), "hal" in parts)
    return None


def count(events: Sequence[Event], kind: Kind) -> int:
    """Counts events. The HAL's count only where the framework has none, so none counts twice."""
    found = [event for event in events if event.kind is kind]
    return sum(not event.from_hal for event in found) or len(found)


def bad_samples(events: Sequence[Event], modality: str) -> list[str]:
    """Names each bad sample. From Android 12 its line has no modality, so `modality` is taken."""
    names = (
        BAD_SAMPLES[event.modality or modality].get(event.code or 0)
        for event in events
        if event.kind is Kind.ACQUIRED
    )
    return list(filter(None, names))
