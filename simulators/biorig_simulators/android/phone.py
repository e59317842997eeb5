"""A phone: its screen, its keyguard, and the programs that a shell can run on it."""

from math import inf
from threading import RLock
from time import monotonic

from biorig_simulators.android.service import TIMED_OUT, Log, PhoneOptions, Service
from biorig_simulators.base import Touch
from biorig_simulators.population import Population, SimulatedSample
from biorig_simulators.references import Flash

SLOTS = {"fingerprint": 0, "face": 1, "app": 2, "files": 3}
_SDKS = {9: 28, 10: 29, 11: 30, 12: 31, 13: 33, 14: 34, 15: 35, 16: 36}
_AFTER_BOOT, _AFTER_LOCKOUT = 0x1, 0x8


class Phone:
    """The phone's state. Hold `lock` around each call. It acts as a tester when settings open."""

    def __init__(self, options: PhoneOptions, population: Population, flash: Flash) -> None:
        self.options = options
        self.population = population
        self.flash = flash
        self.lock = RLock()
        self.log = Log()
        modalities = ["fingerprint", "face"] if options.android > 9 else ["fingerprint"]
        self.services = {name: Service(name, options, self.log) for name in modalities}
        self.replay_an_old_accept()
        self.files = dict.fromkeys(flash.slots.get(SLOTS["files"], b"").decode().split(), "")
        self.touch: Touch | None = None
        self.awake, self.locked, self.showing = False, True, True
        self.wrong_pins = 0
        self._properties = self._build_properties()
        self._strong_auth = _AFTER_BOOT
        self._locks_at = inf
        self._typed: str | None = None  # while the PIN pad is up
        self._enrolling: str | None = None

    def run(self, words: list[str]) -> str | None:
        with self.lock:
            self.advance()
            return self.program(words)

    def program(self, words: list[str]) -> str | None:
        match words:
            case ["dumpsys", *what]:
                return self._dumpsys(what)
            case ["getprop", name]:
                return self._properties.get(name, "") + "\n"
            case ["setprop", name, value] if name.startswith("debug."):
                self._properties[name] = value
            case ["input", "keyevent", key] if key.isdecimal():
                self.press(int(key))
            case ["wm", "dismiss-keyguard"]:
                self.showing = self.locked
                self._typed = (self._typed or "") if self.locked and self.awake else None
            case ["am", "start", "-a", action]:
                self._open_settings(action.removeprefix("android.settings."))
            case ["log", "-t", tag, *message]:
                self.log.write("I", tag, " ".join(message))
            case ["logcat", *flags]:
                return "logcat: failed to clear the log\n" if "-c" in flags else self.log.dump()
            case _:
                return self._file_tool(words)
        return ""

    def replay_an_old_accept(self) -> None:
        for service in self.services.values():
            service.log_verdict(True, age_s=3600)

    def save_files(self) -> None:
        names = " ".join(self.files).encode()
        if not names:
            self.flash.erase(SLOTS["files"])
        elif names != self.flash.slots.get(SLOTS["files"]):
            self.flash.write(SLOTS["files"], names)

    def advance(self) -> None:
        """Does what has fallen due since the last call."""
        if monotonic() >= self._locks_at:
            self.locked, self.showing, self._locks_at = True, True, inf
        for service in self.services.values():
            if (since := service.listening_since) is None:
                continue
            if self.touch:
                touch, self.touch = self.touch, None
                self._sense(service, touch)
            elif service.modality == "face" and monotonic() > since + self.options.scan_s:
                service.stop(TIMED_OUT)
        if self._enrolling and self.touch:
            if self.touch.sample:
                self.flash.write(SLOTS[self._enrolling], self.touch.sample.pack())
            self._enrolling = self.touch = None

    def press(self, key: int) -> None:
        if key == 223:
            self.awake, self._typed, self._enrolling = False, None, None
            self._locks_at = min(self._locks_at, monotonic() + self.options.lock_lag_s)
            for service in self.services.values():
                service.stop()
        elif key == 224:
            self.awake, self._locks_at = True, inf
            for name, service in self.services.items():
                if self.locked and SLOTS[name] in self.flash.slots and not self._strong_auth:
                    service.listen()
        elif self._typed is not None and 7 <= key <= 16:
            self._typed += str(key - 7)
        elif self._typed and key == 66:
            self._check_pin(self._typed)

    def matches(self, sample: SimulatedSample, holder: str) -> tuple[bool, float]:
        return self.population.match(sample, self.flash.slots[SLOTS[holder]])

    def _sense(self, service: Service, touch: Touch) -> None:
        if touch.fault == "screen_off":
            self.press(223)
        elif touch.fault == "locked_out":
            service.lock_out()
        elif touch.fault == "restart":
            service.counts.clear()
            service.listening_since, self._strong_auth = None, _AFTER_BOOT
        elif touch.fault == "hal_death":
            service.hal_deaths += 1
            service.stop(1)
        elif touch.sample is None:
            service.acquire(2)
            if service.modality == "face":
                service.stop(TIMED_OUT)
        else:
            accepted, _ = self.matches(touch.sample, service.modality)
            service.decide(accepted)
            self._strong_auth |= _AFTER_LOCKOUT * (service.locked_until == inf)
            if accepted or touch.fault == "bypass":
                self._unlock(showing=service.modality == "face")

    def _unlock(self, showing: bool = False) -> None:
        self.locked, self.showing, self._typed = False, showing, None
        for service in self.services.values():
            service.stop()

    def _check_pin(self, typed: str) -> None:
        if typed != self.options.pin:
            self._typed, self.wrong_pins = "", self.wrong_pins + 1
            return
        self._strong_auth = 0
        self._unlock()
        self.log.write("I", "keystore2", "on_device_unlocked(user_id=0, password.is_some()=true)")
        for service in self.services.values():
            service.reset_lockout()

    def _open_settings(self, page: str) -> None:
        modality = page.removesuffix("_ENROLL").lower()
        if not self.showing and modality in self.services:
            self._enrolling = modality
        elif not self.showing and page == "SECURITY_SETTINGS":
            for name in self.services:
                self.flash.erase(SLOTS[name])

    def _file_tool(self, words: list[str]) -> str | None:
        match words:
            case ["touch", path]:
                self.files.setdefault(path, "")
            case ["rm", *_, path]:
                self.files.pop(path, None)
            case ["ls" | "cat" as tool, path] if path not in self.files:
                return f"{tool}: {path}: No such file or directory\n"
            case ["ls" | "cat" as tool, path]:
                return f"{path}\n" if tool == "ls" else self.files[path]
            case _:
                return None
        return ""

    def _build_properties(self) -> dict[str, str]:
        android = self.options.android
        return {
            "ro.product.manufacturer": "biorig simulator",
            "ro.product.model": "Simulated",
            "ro.build.version.release": str(android),
            "ro.build.version.sdk": str(_SDKS[android]),
            "ro.build.version.security_patch": f"{2009 + android}-12-05",
            "ro.build.fingerprint": f"biorig/simulated/simulated:{android}/1/1:user/release-keys",
            "ro.serialno": "SIMULATED1",
        }

    def _dumpsys(self, what: list[str]) -> str:
        match what:
            case [name] if name in self.services:
                return self.services[name].dump(int(SLOTS[name] in self.flash.slots))
            case ["biometric"] if self.options.android >= 12:
                return "Sensors:\n" + "".join(each.listing for each in self.services.values())
            case ["window", *_]:
                state = "AWAKE" if self.awake else "SLEEP"
                return (
                    f"    KeyguardServiceDelegate\n      showing={str(self.showing).lower()}\n"
                    "      occluded=false\n      secure=true\n      screenState=SCREEN_STATE_ON\n"
                    f"      interactiveState=INTERACTIVE_STATE_{state}\n"
                )
            case ["trust"]:
                return (
                    'Trust manager state:\n User "Owner" (id=0, flags=0x13) (current): trusted=0, '
                    f"deviceLocked={self.locked:d}, strongAuthRequired={self._strong_auth:#x}\n"
                )
            case ["activity", "service", "com.android.systemui"]:
                return "".join(
                    f"    m{name.title()}LockedOut={str(service.is_locked_out).lower()}\n"
                    for name, service in self.services.items()
                )
        return f"Can't find service: {' '.join(what[:1])}\n"
