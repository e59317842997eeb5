"""The phones on this machine, for `biorig devices`."""

import shutil

from biorig.plugin import Finder, Found
from biorig_drivers.android import adb
from biorig_drivers.android.adb import CURES, INSTALL, Listed

_PROBLEMS = {
    "device": None,
    "unauthorized": CURES["unauthorized"],
    "authorizing": CURES["unauthorized"],
    "offline": CURES["offline"],
    "connecting": CURES["offline"],
    "no permissions": CURES["permissions"],
    None: "adb has not greeted it; run `adb devices`, and allow USB debugging on the phone",
}


class PhoneFinder(Finder):
    def find(self) -> list[Found]:
        phones = {phone.serial: phone for phone in (*adb.on_usb(), *adb.known_to_server())}
        found = list(map(_found, phones.values()))
        if not shutil.which("adb"):
            found.append(Found(None, "Android phones", problem=f"adb is missing; {INSTALL}"))
        return found


def _found(phone: Listed) -> Found:
    problem = _PROBLEMS.get(phone.state, f"the phone is in {phone.state} mode; restart it")
    description = f"Android phone {phone.model}".strip()
    return Found(phone.serial, description, ("android", "android-app"), problem)
