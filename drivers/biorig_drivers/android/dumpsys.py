"""What dumpsys and uiautomator print, from Android 9 to 16. None stands for a missing part."""

import json
import re
from typing import NamedTuple
from xml.etree import ElementTree

_STARTED = "2"  # of a scheduler's operation
# Bits of strongAuthRequired that leave biometrics allowed: user request, trust expired, adaptive.
_HARMLESS = 0x4 | 0x100 | 0x200
_MODALITIES = {"2": "fingerprint", "4": "iris", "8": "face"}
_CLASSES = {0xF: "class 3", 0xFF: "class 2", 0xFFF: "class 1"}  # by strength
# Only a HIDL fingerprint service says where its sensor is.
_POSITIONS = {
    '"isUdfps":true': "under the display",
    '"isPowerbuttonFps":true': "in the power button",
}

_OPERATION = re.compile(r"^ *Current operation: (.*)", re.MULTILINE)
_TRUST = re.compile(r"\(id=(\d{1,9}), flags=\w+\) \(current\):([^\"\n]{0,500})$", re.MULTILINE)
_SENSOR = re.compile(
    r"ID\((\d{1,9})\), oemStrength: (\d{1,9}), updatedStrength: (\d{1,9}), modality (\d+)"
)


class Counters(NamedTuple):
    """One user's counts since the system started. Lockouts count entries, not the state."""

    enrolled: int
    accept: int
    reject: int
    acquire: int
    lockout: int
    permanent_lockout: int
    hal_deaths: int


class Keyguard(NamedTuple):
    showing: bool
    awake: bool


class Trust(NamedTuple):
    user: int  # the current one
    locked: bool
    needs_credential: bool


class Sensor(NamedTuple):
    id: int
    modality: str
    strength: int


def counters(text: str, user: int) -> Counters | None:
    """Returns the sums over all sensors, with what apps did through a CryptoObject."""
    try:
        sensors = map(json.loads, re.findall(r'^ *(\{"service":.*)', text, re.MULTILINE))
        entries = [entry for sensor in sensors for entry in sensor["prints"] if entry["id"] == user]
        totals = (
            sum(int(entry[key]) + int(entry.get(f"{key}Crypto", 0)) for entry in entries)
            for key in ("accept", "reject", "acquire", "lockout", "permanentLockout")
        )
        deaths = re.findall(r"HAL [Dd]eaths(?: since last reboot)?: (\d+)", text)
        enrolled = max(int(entry["count"]) for entry in entries)
        return Counters._make([enrolled, *totals, sum(map(int, deaths))])
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        return None


def is_listening(text: str) -> bool | None:
    """Returns whether a sensor listens, from Android 12. A DetectClient never unlocks."""
    if not (operations := _OPERATION.findall(text)):
        return None
    return any(
        "AuthenticationClient," in operation and operation.rstrip().endswith(f"State: {_STARTED}")
        for operation in operations
    )


def is_locked_out(text: str, user: int) -> bool | None:
    """Returns whether a lockout is on. Only AIDL sensors say, from Android 14."""
    states = re.findall(rf"^ *UserId={user}, (.*)", text, re.MULTILINE)
    return any("Lockout=true" in state for state in states) if states else None


def keyguard(text: str) -> Keyguard | None:
    """Returns the keyguard's state. `screenState` is no use: an always-on display keeps it ON."""
    block = text.partition("KeyguardServiceDelegate")[2]
    showing = re.search(r"\bshowing=(true|false)", block)
    state = re.search(r"\binteractiveState=(\w+)", block)
    if not showing or not state:
        return None
    return Keyguard(showing[1] == "true", state[1] in ("INTERACTIVE_STATE_AWAKE", "2"))


def trust(text: str) -> Trust | None:
    if not (line := _TRUST.search(text)):
        return None
    locked = re.search(r"deviceLocked=([01])", line[2])
    required = re.search(r"strongAuthRequired=0x([0-9a-f]+)", line[2])
    if not locked or not required:
        return None
    return Trust(int(line[1]), locked[1] == "1", bool(int(required[1], 16) & ~_HARMLESS))


def sensors(text: str) -> list[Sensor]:
    """Returns those of `dumpsys biometric`. An update can weaken a sensor, never strengthen it."""
    return [
        Sensor(int(id_), _MODALITIES.get(modality, modality), int(built) | int(updated))
        for id_, built, updated, modality in _SENSOR.findall(text)
    ]


def sensor_in_words(text: str, modality: str) -> str:
    """Returns what `dumpsys biometric` and a modality's own dump tell of its sensors.

    Neither names a sensor's maker, model or firmware.
    """
    listed = [
        f"id {each.id}, {_CLASSES.get(each.strength, f'strength {each.strength}')}"
        for each in sensors(text)
        if each.modality == modality
    ]
    positions = [words for flag, words in _POSITIONS.items() if flag in text]
    services = re.findall(r'^ *\{"service":"([\w \\/]{1,80})"', text, re.MULTILINE)
    named = [f"service {name}".replace("\\", "") for name in dict.fromkeys(services)]
    return ", ".join([modality, *listed, *positions, *named])


def screen_texts(output: str, package: str | None = None) -> list[str] | None:
    """Returns the texts, or None without a whole dump: uiautomator exits with 0 when it fails."""
    start, end = output.find("<hierarchy"), output.rfind("</hierarchy>")
    try:
        root = ElementTree.fromstring(f"{output[start:end]}</hierarchy>")
    except ElementTree.ParseError:
        return None
    nodes = (node for node in root.iter("node") if package in (None, node.get("package")))
    return [text for node in nodes for key in ("text", "content-desc") if (text := node.get(key))]
