"""A simulated phone's options, its log, and its fingerprint or face service."""

import json
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from queue import SimpleQueue
from threading import Lock
from time import monotonic
from typing import Annotated, Literal

from pydantic import Field

from biorig.method.profile.fields import Count, Share, any_spelling
from biorig.plugin import WIRING, Seconds
from biorig_simulators.base import Faults
from biorig_simulators.population import PopulationOptions

CLOCK_S = 1_600_000_000  # when the phone believes that its host started

OWNER = "com.android.systemui"
CANCELLED, TIMED_OUT = 5, 3
SENSORS = {"fingerprint": (4, 15, 2), "face": (5, 255, 8)}  # id, strength, and modality's bit


class PhoneFaults(Faults):
    # Of the link.
    noise: Share = 0  # in a reply and in the log
    cut: Share = 0  # in mid-reply
    stall: Share = 0
    unplug: Share = 0
    stale: Share = 0  # an earlier reply, and an old accept in the log
    dead: Share = 0  # connected, and silent for good
    # Of the phone.
    blind: Share = 0
    screen_off: Share = 0
    locked_out: Share = 0  # just before the presentation
    restart: Share = 0  # of the system, or a crash of the app
    hal_death: Share = 0
    bypass: Share = 0  # it unlocks on a reject
    never_idle: Share = 0  # uiautomator gets no dump


class PhoneOptions(PopulationOptions):
    android: Annotated[int, Field(ge=9, le=16)] = 14
    hal: Annotated[Literal["aidl", "hidl"], any_spelling()] = "aidl"  # always HIDL before 12
    logs: Annotated[Literal["aosp", "vendor"], any_spelling()] = "aosp"  # the verdict's wording
    lockout_after: Count = 5
    permanent_after: Count = 20
    lockout_s: Seconds = 30
    scan_s: Seconds = 5  # for a face
    # The rest is the bench's condition.
    pin: Annotated[str, Field(repr=False), WIRING] = "135790"
    lock_lag_s: Annotated[float, Field(ge=0, le=60), WIRING] = 0
    state: Annotated[Literal["device", "unauthorized", "offline"], any_spelling(), WIRING] = (
        "device"
    )
    shell_v2: Annotated[bool, WIRING] = True
    faults: Annotated[PhoneFaults, Field(default_factory=PhoneFaults), WIRING]

    @property
    def is_aidl(self) -> bool:
        return self.android >= 12 and self.hal == "aidl"


class Log:
    """The phone's log. Its clock is not the host's, and its buffer is never cleared."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._buffer: deque[str] = deque(maxlen=1_000)
        self._readers: list[SimpleQueue[str]] = []

    def write(self, level: str, tag: str, message: str, age_s: float = 0) -> None:
        at = CLOCK_S + monotonic() - age_s
        self.write_raw(f"{at:19.3f}  1500  1500 {level} {tag:8}: {message}\n")

    def write_raw(self, line: str) -> None:
        with self._lock:
            self._buffer.append(line)
            for reader in self._readers:
                reader.put(line)

    def dump(self) -> str:
        with self._lock:
            return "".join(self._buffer)

    @contextmanager
    def follow(self, replayed: int) -> Iterator[SimpleQueue[str]]:
        reader: SimpleQueue[str] = SimpleQueue()
        with self._lock:
            reader.put("".join(["--------- beginning of main\n", *[*self._buffer][-replayed:]]))
            self._readers.append(reader)
        try:
            yield reader
        finally:
            with self._lock:
                self._readers.remove(reader)


class Service:
    def __init__(self, modality: str, options: PhoneOptions, log: Log) -> None:
        self.modality = modality
        self._name = modality.title()
        self._options = options
        self._log = log
        self.counts: Counter[str] = Counter()
        self.hal_deaths = 0
        self.failures = 0  # in a row
        self.locked_until = 0.0
        self.listening_since: float | None = None

    @property
    def is_locked_out(self) -> bool:
        return monotonic() < self.locked_until

    @property
    def listing(self) -> str:
        """Its line in `dumpsys biometric`."""
        id_, strength, bit = SENSORS[self.modality]
        state = 0 if self.listening_since is None else 3
        return (
            f" ID({id_}), oemStrength: {strength}, updatedStrength: {strength}, modality {bit}, "
            f"state: {state}, cookie: 0\n"
        )

    def listen(self) -> None:
        if self.is_locked_out:
            self._say("Authentication", "In lockout mode(1) ; disallowing authentication")
        elif self.listening_since is None:
            self.listening_since = monotonic()
            if self._options.android < 12:
                self._say("", f"client {OWNER} is authenticating...", "W")

    def stop(self, code: int = CANCELLED) -> None:
        if self.listening_since is not None:
            self.listening_since = None
            if self._options.android < 12:
                self._say("", f"handleError(client={OWNER}, error = {code})")
            else:
                self._say("Acquisition", f"onErrorInternal code: {code}, finish: true", "D")

    def acquire(self, code: int) -> None:
        self.counts["acquire"] += 1
        if self._options.android > 9:
            more = ", shouldSend: true" * (self._options.android >= 12)
            self._say("Acquisition", f"Acquired: {code} 0{more}")

    def decide(self, accepted: bool) -> None:
        options = self._options
        self.acquire(0)
        self.failures = 0 if accepted else self.failures + 1
        locks = not accepted and self.failures % options.lockout_after == 0
        if not (locks and options.is_aidl):  # whose HAL reports the lockout in place of a reject
            self.counts["accept" if accepted else "reject"] += 1
            self.log_verdict(accepted)
        if locks:
            self.lock_out(permanent=self.failures >= options.permanent_after)
        elif accepted or self.modality == "face":
            self.listening_since = None

    def lock_out(self, permanent: bool = False) -> None:
        options = self._options
        self.locked_until = inf if permanent else monotonic() + options.lockout_s
        if not options.is_aidl or options.android >= 14:
            self.counts["permanentLockout" if permanent else "lockout"] += 1
        if options.is_aidl:
            self.listening_since = None
            return
        if options.android < 12:
            driver = "fp driver" if options.android == 9 else "driver"
            message = f"Forcing lockout ({driver} code should do this!), mode({1 + permanent})"
            self._say("", message, "W")
        else:
            message = f"{self._name} locked out, lockoutMode({1 + permanent})"
            self._say(f"{self._name}Auth", message, "W")
        self.stop(9 if permanent else 7)

    def reset_lockout(self) -> None:
        self.failures, self.locked_until = 0, 0

    def log_verdict(self, accepted: bool, age_s: float = 0) -> None:
        options, id_ = self._options, -4711 if accepted else 0
        if options.logs == "vendor":
            self._log.write("I", "VendorBio", f"identify {'hit' if accepted else 'miss'}", age_s)
        elif options.android > 9:
            line = (
                f"onAuthenticated({str(accepted).lower()}), ID:{id_}, Owner: {OWNER}, isBP: false, "
                "listener: Converter@1, requireConfirmation: false, user: 0"
            )
            if self.modality == "fingerprint":
                self._log.write("D", "fpc_hidl", f"onAuthenticated(fid={id_}, gid=0)", age_s)
            line += f", clientMonitor: {self._client}" * (options.android >= 12)
            self._say("Authentication", line, age_s=age_s)
        elif accepted:
            self._say("", f"onAuthenticated(owner={OWNER}, id={id_}, gp=0)", age_s=age_s)

    def dump(self, enrolled: int) -> str:
        options, android = self._options, self._options.android
        keys = ["accept", "reject", "acquire", "lockout", "permanentLockout"]
        keys += [f"{key}Crypto" for key in keys[: 5 if android < 12 else 3]]
        users = [
            {"id": 10, "count": 2} | dict.fromkeys(keys, 7),  # a work profile
            {"id": 0, "count": enrolled} | {key: self.counts[key] for key in keys},
        ]
        provider = {"fingerprint": "Fingerprint21", "face": "Face10"}[self.modality]
        service = provider if android >= 12 else f"{self._name} Manager"
        if options.is_aidl:
            provider, service = f"{self._name}Provider", f"{self._name}Provider/default"
        table = json.dumps({"service": service, "prints": users}, separators=(",", ":"))
        lines = [table.replace("/", "\\/")]
        if android > 9:
            label = "HAL Deaths" if android == 10 else "HAL deaths since last reboot"
            lines.append(f"{label}: {self.hal_deaths}")
        if options.is_aidl and android >= 14:
            permanent = self.locked_until == inf
            timed = self.is_locked_out and not permanent
            state = f"permanentLockout={str(permanent).lower()}, timedLockout={str(timed).lower()}"
            lines.append(f"UserId=0, {{(BIOMETRIC_STRONG, {state}), (BIOMETRIC_WEAK, {state})}}")
        if android >= 12:
            operation = "null" if self.listening_since is None else f"{self._client}, State: 2"
            heading = f"Dumping for sensorId: {SENSORS[self.modality][0]}, provider: {provider}"
            lines = [heading, *lines, f"Current operation: {operation}", "Pending operations: 0"]
        return "\n".join(lines) + "\n"

    @property
    def _client(self) -> str:
        package = f"com.android.server.biometrics.sensors.{self.modality}.{self._options.hal}"
        return (
            f"{{[7] {package}.{self._name}AuthenticationClient, proto=3, owner={OWNER}, userId=0}}"
        )

    def _say(self, client: str, message: str, level: str = "V", age_s: float = 0) -> None:
        is_old = self._options.android < 12
        tag = f"{self._name}Service" if is_old else f"Biometrics/{client}Client"
        self._log.write(level, tag, message, age_s)
