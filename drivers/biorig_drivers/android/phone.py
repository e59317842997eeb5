"""Works a phone and follows its log. Only what was understood is traced: raw output holds names."""

import asyncio
import re
import secrets
from asyncio.subprocess import Process
from collections.abc import Callable
from contextlib import suppress
from shlex import quote
from typing import NamedTuple

from biorig_drivers.android import dumpsys
from biorig_drivers.android.adb import Adb, AdbError, Shell, lines_of
from biorig_drivers.android.logcat import MAX_LINE_LENGTH

_LOGCAT = "logcat -b main -b system -v epoch -T 1 '*:V'"

_LINE = re.compile(r" *(\d+\.\d+) +(?:\S+ +){2,3}[VDIWEF] (.*?) *: (.*)")

# It lies on the phone from before a PIN is typed until that has worked, and so outlasts any run.
PIN_MARK = "/data/local/tmp/biorig-pin-tried"
SLOW_S = 20  # more, for a command that waits for the screen

_SLEEP, _WAKE, _ENTER, _DIGIT_0 = 223, 224, 66, 7
_PROPERTIES = {
    "manufacturer": "ro.product.manufacturer",
    "model": "ro.product.model",
    "android": "ro.build.version.release",
    "sdk": "ro.build.version.sdk",
    "build": "ro.build.fingerprint",
    "serial_number": "ro.serialno",
}


class LogStream:
    """Follows logcat, and gives `on_line` each new line as "TAG: message"."""

    def __init__(
        self, process: Process, shell: Shell, timeout_s: float, on_line: Callable[[str], None]
    ) -> None:
        self._shell = shell
        self._timeout_s = timeout_s
        self._on_line = on_line
        self._since: float | None = None  # by the phone's clock
        self._mark = ""
        self._marked_at = 0.0
        self._arrived = asyncio.Event()
        self._failure: AdbError | None = None
        self._reader = asyncio.create_task(self._read(process))

    async def fence(self) -> None:
        """Shuts out every line that was written before now, by a mark, since clearing can fail."""
        await self.catch_up()
        self._since = self._marked_at

    async def catch_up(self) -> None:
        """Returns once all that was written so far has been passed on."""
        self._mark = secrets.token_hex(8)
        self._arrived.clear()
        deadline = asyncio.get_running_loop().time() + self._timeout_s
        # Written again and again, since a logcat that is still starting can miss it.
        while not self._arrived.is_set():
            self.check()
            if asyncio.get_running_loop().time() > deadline:
                raise AdbError("the phone's log is silent; turn it on in the developer options")
            await self._shell.run(f"log -t biorig {self._mark}")
            waiting = asyncio.create_task(self._arrived.wait())
            try:
                await asyncio.wait(
                    [waiting, self._reader], timeout=0.2, return_when="FIRST_COMPLETED"
                )
            finally:
                waiting.cancel()

    def check(self) -> None:
        if self._failure:
            raise self._failure

    def close(self) -> None:
        self._reader.cancel()

    async def _read(self, process: Process) -> None:
        try:
            async for line in lines_of(process):
                if not (parts := _LINE.match(line[:MAX_LINE_LENGTH])):
                    continue
                at, tag, message = float(parts[1]), parts[2], parts[3]
                if tag == "biorig" and message == self._mark:
                    self._marked_at = at
                    self._arrived.set()
                elif self._since is not None and at >= self._since:
                    self._on_line(f"{tag}: {message}")
        except AdbError as failure:
            self._failure = failure


class Lock(NamedTuple):
    user: int
    locked: bool
    showing: bool  # the keyguard; after a face's accept it can stay, unlocked
    awake: bool
    needs_credential: bool


class SensorState(NamedTuple):
    counters: dumpsys.Counters
    listening: bool | None  # None where this version does not say
    locked_out: bool | None


class Phone:
    """One phone. Each call raises AdbError if it cannot be reached or understood."""

    log: LogStream

    def __init__(self, adb: Adb, timeout_s: float, trace: Callable[[str], None]) -> None:
        self._adb = adb
        self._timeout_s = timeout_s
        self._trace = trace
        self._traced: dict[str, str] = {}

    async def open(self, on_log_line: Callable[[str], None]) -> dict[str, str]:
        """Connects, and returns what the phone says of itself."""
        await self._adb.open(self._timeout_s)
        self._shell = Shell(await self._adb.shell("sh"), self._timeout_s)
        said = await self._shell.run("; ".join(f"getprop {p}" for p in _PROPERTIES.values()))
        # Only now, or two clients would race to start the machine's server.
        logcat = await self._adb.shell(_LOGCAT)
        self.log = LogStream(logcat, self._shell, self._timeout_s, on_log_line)
        await self.log.fence()
        return dict(zip(_PROPERTIES, said.split("\n"), strict=False))

    async def close(self) -> None:
        if hasattr(self, "log"):
            self.log.close()
        await self._adb.close()

    async def fence(self) -> None:
        """Begins a window: old log lines are shut out, and each state is traced afresh."""
        await self.log.fence()
        self._traced.clear()

    async def lock_state(self) -> Lock:
        said = await self._shell.run("dumpsys window policy; dumpsys trust")
        keyguard, trust = dumpsys.keyguard(said), dumpsys.trust(said)
        if not keyguard or not trust:
            raise AdbError("the phone's lock screen cannot be read; has it finished starting?")
        lock = Lock(trust.user, trust.locked, *keyguard, trust.needs_credential)
        self._trace_change("keyguard", _in_words(lock._asdict()))
        return lock

    async def sensor(self, modality: str, user: int) -> SensorState | None:
        """Returns a service's state, or None if there is none, as while the system restarts."""
        said = await self._shell.run(f"dumpsys {modality}")
        if not (counters := dumpsys.counters(said, user)):
            if said.strip() and "Can't find service" not in said:
                raise AdbError(f"the phone's {modality} counters cannot be read")
            return None
        state = SensorState(counters, dumpsys.is_listening(said), dumpsys.is_locked_out(said, user))
        self._trace_change(modality, _in_words(counters._asdict() | state._asdict()))
        return state

    async def describe_sensor(self, modality: str) -> str:
        return dumpsys.sensor_in_words(
            await self._shell.run(f"dumpsys biometric; dumpsys {modality}"), modality
        )

    async def security_patch(self) -> str:
        return (await self._shell.run("getprop ro.build.version.security_patch")).strip()

    async def swap_note(self, name: str, number: int) -> int:
        """Notes a number until the phone restarts, and gives the one before it, or 0."""
        key = f"debug.biorig.{name}"  # of the few properties that a shell may set
        noted = (await self._shell.run(f"getprop {key}")).strip()
        if noted != str(number):
            with suppress(AdbError):  # the old one may be gone by now, so it must be given
                await self._shell.run(f"setprop {key} {number}")
        return int(noted) if noted.isdecimal() else 0

    async def keyguard_sees_lockout(self, modality: str) -> bool:
        """Asks SystemUI. It is slow, but on Android 12 and 13 the only sign of an AIDL lockout."""
        command = "dumpsys activity service com.android.systemui | grep LockedOut"
        said = await self._shell.run(command, SLOW_S)
        locked_out = bool(re.search(rf"(?i)m{modality}LockedOut\w*=true", said))
        self._trace_change("systemui", f"locked_out={locked_out}")
        return locked_out

    async def sleep(self) -> None:
        await self._do(f"input keyevent {_SLEEP}")

    async def wake(self) -> None:
        await self._do(f"input keyevent {_WAKE}")

    async def dismiss_keyguard(self) -> None:
        await self._do("wm dismiss-keyguard")

    async def has_pin_mark(self) -> bool:
        return "No such file" not in await self._shell.run(f"ls {PIN_MARK}")

    async def type_pin(self, pin: str) -> None:
        """Types a key at a time, so that no process on the phone has the PIN as an argument."""
        self._trace("type the PIN")
        keys = [*(_DIGIT_0 + int(digit) for digit in pin), _ENTER]
        typing = " && ".join(f"input keyevent {key}" for key in keys)
        is_locked = "dumpsys trust | grep -q '(current).*deviceLocked={}'".format
        await self._shell.run(
            f"sleep 1; {is_locked(1)} && touch {PIN_MARK} && {typing} && sleep 2; "
            f"{is_locked(0)} && rm -f {PIN_MARK}",
            SLOW_S,
        )

    async def open_settings(self, action: str) -> None:
        await self._do(f"am start -a android.settings.{action}")

    async def app_version(self, package: str) -> str | None:
        said = await self._shell.run(f"dumpsys package {quote(package)} | grep version")
        name, code = re.search(r"versionName=(.*)", said), re.search(r"versionCode=(\d+)", said)
        return f"{name[1]} ({code[1]})" if name and code else None

    async def stop_app(self, package: str) -> None:
        await self._do(f"am force-stop {quote(package)}")

    async def start_app(self, package: str, activity: str) -> bool:
        said = await self._do(f"am start -W -n {quote(f'{package}/{activity}')}")
        return "Status: ok" in said and not re.search("^(Error|Warning)", said, re.MULTILINE)

    async def grant(self, package: str, permission: str) -> bool:
        return not (await self._do(f"pm grant {quote(package)} {quote(permission)}")).strip()

    async def clear_app(self, package: str) -> bool:
        return "Success" in await self._do(f"pm clear {quote(package)}")

    async def is_running(self, package: str) -> bool:
        return bool((await self._shell.run(f"pidof {quote(package)}")).strip())

    async def screen_texts(self, package: str) -> list[str] | None:
        """Returns the app's texts, by a fresh file: a failed dump leaves the last in place."""
        file = f"/data/local/tmp/biorig-{secrets.token_hex(8)}.xml"
        said = await self._shell.run(f"uiautomator dump {file}; cat {file}; rm -f {file}", SLOW_S)
        texts = dumpsys.screen_texts(said, package)
        self._trace_change("screen", "no dump" if texts is None else f"{len(texts)} texts")
        return texts

    async def _do(self, command: str) -> str:
        self._trace(command)
        return await self._shell.run(command, SLOW_S if " -W " in command else 0)

    def _trace_change(self, what: str, state: str) -> None:
        """Traces a state only when it changes, or polls would crowd all else out."""
        if self._traced.get(what) != state:
            self._traced[what] = state
            self._trace(f"{what}: {state}")


def _in_words(fields: dict[str, object]) -> str:
    return " ".join(f"{name}={value}" for name, value in fields.items() if isinstance(value, int))
