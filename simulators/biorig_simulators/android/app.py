"""A simulated phone with a vendor's app, which has a matcher of its own."""

from xml.sax.saxutils import quoteattr

from biorig_simulators.android.phone import SLOTS, Phone
from biorig_simulators.android.simulator import AndroidSimulator
from biorig_simulators.base import Touch

PACKAGE = "com.example.verify"
ACTIVITIES = (".Verify", ".Enrol", ".Liveness")
ADAPTIVE_FAILURES = 5  # in a row, after which Android 15 locks itself


class AppPhone(Phone):
    _activity: str | None = None
    _text = ""
    _score = ""  # in a view of its own
    _is_idle = True
    _failures = 0

    def program(self, words: list[str]) -> str | None:
        match words:
            case ["dumpsys", "package", name]:
                return "    versionCode=7 minSdk=28\n    versionName=1.2\n" * (name == PACKAGE)
            case ["am", "force-stop", name] if name == PACKAGE:
                self._activity = None
            case ["am", "start", "-W", "-n", component]:
                return self._start(component)
            case ["pm", "grant", _, permission]:
                known = permission.startswith("android.permission.")
                return "" if known else f"Unknown permission: {permission}\n"
            case ["pm", "clear", name] if name == PACKAGE:
                self._activity = None
                self.flash.erase(SLOTS["app"])
                return "Success\n"
            case ["pidof", name]:
                return "4242\n" if name == PACKAGE and self._activity else ""
            case ["uiautomator", "dump", file]:
                return self._dump_screen(file)
            case _:
                return super().program(words)
        return ""

    def replay_an_old_accept(self) -> None:
        word = "live" if self._activity == ".Liveness" else "accepted"
        self.log.write("I", "Verify", f"result={word} score=99", age_s=3600)

    def advance(self) -> None:
        super().advance()
        if self._activity and self.touch and self.awake and not self.showing:
            touch, self.touch = self.touch, None
            self._is_idle = touch.fault != "never_idle"
            self._take(touch)

    def _take(self, touch: Touch) -> None:
        if touch.fault == "restart":
            self._activity = None
        elif touch.fault == "screen_off":
            self.press(223)
        elif touch.fault == "locked_out":
            self._show("Too many tries", "result=blocked")
        elif touch.sample and self._activity == ".Enrol":
            self.flash.write(SLOTS["app"], touch.sample.pack())
            self._show("Enrolled", "result=enrolled")
        elif touch.sample and self._activity == ".Liveness":
            self._detect(*self.population.detect(touch.sample))
        elif touch.sample and SLOTS["app"] in self.flash.slots:
            self._decide(*self.matches(touch.sample, "app"), is_attack=touch.sample.likeness >= 0)
        else:
            self._show("Try again", "result=error")

    def _decide(self, accepted: bool, score: float, is_attack: bool) -> None:
        text, word = ("Not live", "spoof") if is_attack else ("Not verified", "rejected")
        if accepted:
            text, word = "Verified", "accepted"
        self._show(text, f"result={word} score={score:.2f}")
        self._failures = 0 if accepted else self._failures + 1
        if self.options.android >= 15 and self._failures % ADAPTIVE_FAILURES == 0 < self._failures:
            self.press(223)

    def _detect(self, is_live: bool, score: float) -> None:
        text, word = ("Live", "live") if is_live else ("Not live", "spoof")
        self._show(text, f"result={word} score={score:.4f}")
        self._score = f"Score: {score:.4f}".replace(".", ",")  # as in most of Europe

    def _show(self, text: str, logged: str) -> None:
        self._text, self._score = text, ""
        self.log.write("I", "Verify", logged)

    def _start(self, component: str) -> str:
        package, _, activity = component.partition("/")
        starting = f"Starting: Intent {{ cmp={component} }}\n"
        if package != PACKAGE or activity not in ACTIVITIES:
            return (
                f"{starting}Error type 3\nError: Activity class {{{component}}} does not exist.\n"
            )
        self._activity, self._is_idle = activity, True
        self._show("Look at the camera", "ready")
        return f"{starting}Status: ok\nLaunchState: COLD\nActivity: {component}\nComplete\n"

    def _dump_screen(self, file: str) -> str:
        if not self._is_idle:
            return "ERROR: could not get idle state.\n"
        in_front = self._activity and not self.showing
        package, text = (PACKAGE, self._text) if in_front else ("com.android.launcher", "Verified")
        self.files[file] = (
            "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation=\"0\">"
            f'<node text="" package="{package}" bounds="[0,0][1080,2400]">'
            f'<node text={quoteattr(text)} package="{package}" content-desc="" />'
            f'<node text="{self._score}" package="{package}" content-desc="" />'
            "</node></hierarchy>"
        )
        return f"UI hierchary dumped to: {file}\n"


class AndroidAppSimulator(AndroidSimulator):
    model = AppPhone
