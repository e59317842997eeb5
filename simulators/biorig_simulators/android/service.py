"""The fingerprint or face service: its counters, its lockout, its log lines and its dump."""

import json
from collections import Counter
from math import inf
from time import monotonic

from biorig_simulators.android.log import Log
from biorig_simulators.android.options import PhoneOptions

OWNER = "com.android.systemui"
CANCELLED, TIMED_OUT = 5, 3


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
            heading = f"Dumping for sensorId: 4, provider: {provider}"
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
