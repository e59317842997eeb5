"""A vendor's app on a phone, whose result is read from its log lines or its screen."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from biorig.method.profile.fields import any_spelling
from biorig.plugin import (
    BenchFault,
    Capability,
    Decision,
    Detection,
    DetectsAttacks,
    Enrolled,
    FlagsAttacks,
    Identity,
    Pause,
    Request,
    Undecided,
    Unlocks,
)
from biorig.plugin.adapter import MODE_CURES, ModeOptions
from biorig.plugin.base import IF_SET
from biorig.plugin.faults import as_bench_fault
from biorig_adapters import tester
from biorig_adapters.android.base import (
    Pattern,
    Patterns,
    PhoneAdapter,
    PhoneOptions,
    Result,
    Watch,
    dotted_name,
)
from biorig_adapters.shown_score import read_score
from biorig_drivers.android.adb import AdbError


class AppPatterns(Patterns):
    accept: Pattern | None = None
    reject: Pattern | None = None
    attack: Pattern | None = None  # a reject, as an attack
    error: Pattern | None = None
    locked_out: Pattern | None = None
    enrolled: Pattern | None = None
    ready: Pattern | None = None
    bona_fide: Pattern | None = None  # the accept of an app that only detects attacks
    score: Pattern | None = None  # where it is apart from the result

    @model_validator(mode="after")
    def _score_is_named(self) -> Self:
        if self.score and "score" not in re.compile(self.score).groupindex:
            raise ValueError(r"score: mark the number, as in 'Score: (?P<score>\S+)'")
        return self


class AppWatch(Watch):
    """Reads one presentation's result. It keeps no text, since an app may show a name."""

    def __init__(
        self, adapter: PhoneAdapter[Any], package: str, screen: AppPatterns, is_enrolment: bool
    ) -> None:
        super().__init__(adapter)
        self._package = package
        self._screen = screen
        self._is_enrolment = is_enrolment
        self._seen: set[str] = set()
        self._score: float | None = None
        self._score_apart: float | None = None  # the latest
        self._is_ambiguous = False
        self._is_blind = False  # the last dump of the screen failed
        self._has_ended = False

    def read(self, source: str, patterns: AppPatterns, text: str) -> None:
        matches = patterns.matches(text)
        if "score" in matches:
            self._score_apart = self._score_in(matches.pop("score"))
        if "bona_fide" in matches:
            matches["accept"] = matches.pop("bona_fide")
        if "accept" in matches and matches.keys() & {"reject", "attack", "error", "locked_out"}:
            self._is_ambiguous = True  # as "verified" is also in "not verified"
            self.adapter.trace(f"{source}: one text is {' and '.join(matches)}")
            return
        for meaning, match in matches.items():
            if meaning not in self._seen:
                self.adapter.trace(f"{source}: {meaning}")
                self._note_score(match)
            self._seen.add(meaning)

    def _note_score(self, match: re.Match[str]) -> None:
        if "accept" not in self._seen and (score := self._score_in(match)) is not None:
            self._score = score

    def _score_in(self, match: re.Match[str]) -> float | None:
        return read_score(match.groupdict().get("score") or "", self.adapter.options.threshold)

    async def is_ready(self, says_so: bool) -> bool:
        """Returns whether the app awaits a sample. Raises if it already shows an old result."""
        await self.look()
        await self.phone.log.catch_up()
        self._score_apart = None  # nobody has presented yet
        if "accept" in self._seen:
            self.adapter.remember_accept()
        if "locked_out" in self._seen:
            raise Pause("the app is locked out; end that, then resume")
        if self._is_ambiguous or self._seen & {"accept", "reject", "attack", "error"}:
            raise BenchFault("the app showed a result before anyone was asked to present")
        if self._is_enrolment and "enrolled" in self._seen:
            raise Pause("the app holds an enrolment that is not this evaluation's; delete it")
        return "ready" in self._seen if says_so else not self._is_blind

    async def look(self) -> object:
        if any(pattern for _, pattern in self._screen):
            texts = await self.phone.screen_texts(self._package)
            self._is_blind = texts is None
            for text in texts or ():
                self.read("screen", self._screen, text)
        self._has_ended = not await self.phone.is_running(self._package)
        return len(self._seen), self._has_ended

    async def last_look(self) -> None:
        await self.look()
        await self.phone.log.catch_up()
        if isinstance(self.result(), Decision):
            return
        lock = await self.phone.lock_state()
        if lock.showing or not lock.awake:
            raise BenchFault("the phone locked itself; set its screen to stay on")
        if self._is_blind and not self.result():
            raise BenchFault("the app's screen could not be read; it must stand still for a second")

    async def shut(self) -> None:
        await self.phone.stop_app(self._package)
        await self.phone.log.catch_up()

    def result(self) -> Result | None:
        seen, score = self._seen, self._score_apart if self._score is None else self._score
        rejected = bool(seen & {"reject", "attack"})
        if self._is_ambiguous and "accept" not in seen:
            return BenchFault("one text fits the accept pattern and another; make them stricter")
        if self._is_enrolment:
            if "enrolled" in seen:
                return Decision(True)
            if rejected:
                return Undecided("the TOE could not enrol")
        elif "accept" in seen:
            note = "disagreement: the app both accepted and rejected" if rejected else None
            return Decision(True, score, note=note)
        elif rejected:
            return Decision(False, score, attack_detected="attack" in seen)
        if "locked_out" in seen:
            return BenchFault("the app is locked out, and gave no decision")
        if "error" in seen:
            return Undecided("the app reported an error")
        return Undecided("the app ended without a decision") if self._has_ended else None


_Dotted = Annotated[str, AfterValidator(dotted_name)]


class AndroidAppOptions(PhoneOptions, ModeOptions):
    mode: Annotated[Literal["unlocks", "detects"], any_spelling(), IF_SET] = "unlocks"
    package: _Dotted
    activity: _Dotted
    enrol_activity: _Dotted | None = None
    permissions: tuple[_Dotted, ...] = ()
    clear_data: bool = False  # remove an enrolment by wiping all of the app's data
    log: AppPatterns = Field(default_factory=AppPatterns)
    screen: AppPatterns = Field(default_factory=AppPatterns)

    def reads(self, meaning: str) -> bool:
        return bool(getattr(self.log, meaning) or getattr(self.screen, meaning))

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        if self.detects:
            for key in ("enrol_activity", "clear_data"):
                if getattr(self, key):
                    raise ValueError(f'{key}: nobody enrols with mode = "detects"; remove it')
            for meaning in filter(self.reads, ("accept", "reject", "enrolled")):
                raise ValueError(
                    f'{meaning}: with mode = "detects", the results are bona_fide, attack and error'
                )
        elif self.reads("bona_fide"):
            raise ValueError(
                'bona_fide: it is for an app that matches nobody; add mode = "detects"'
            )
        for meaning in ("bona_fide", "attack") if self.detects else ("accept", "reject"):
            if not self.reads(meaning):
                raise ValueError(f"give a pattern for {meaning}, in [bench.log] or [bench.screen]")
        return self


class AndroidAppAdapter(PhoneAdapter[AndroidAppOptions], DetectsAttacks):
    schema = AndroidAppOptions
    cures = MODE_CURES._replace(flags_attacks="give the bench a pattern for `attack`")
    _watch: AppWatch | None = None

    def configured_capabilities(self) -> Mapping[type[Capability], bool]:
        options = self.options
        return options.capabilities | {
            Unlocks: not options.detects,
            FlagsAttacks: options.reads("attack"),
        }

    async def identify(self, facts: dict[str, str]) -> Identity:
        if not (version := await self.phone.app_version(self.options.package)):
            raise Pause("the app is not on the phone; install it, or correct `package`")
        scale = self.options.scale.facts() if self.options.detects else {}
        return Identity(facts | {"app_version": version} | scale, simulated=self.is_simulator)

    def on_log_line(self, line: str) -> None:
        if self._watch:
            self._watch.read("log", self.options.log, line)

    async def arm(self, request: Request) -> None:
        options, phone, is_enrolment = self.options, self.phone, request.task == "enrol"
        self._watch = None
        with as_bench_fault(AdbError):
            await self.unlock()  # each time: Android 15 locks itself after failures in an app
            await phone.stop_app(options.package)
            for permission in options.permissions:
                if not await phone.grant(options.package, permission):
                    raise Pause(f"the app cannot be granted {permission}; correct `permissions`")
            if is_enrolment:
                await request.storing(request.pseudonym)
            await phone.fence()
            self._watch = watch = AppWatch(self, options.package, options.screen, is_enrolment)
            activity = (is_enrolment and options.enrol_activity) or options.activity
            if not await phone.start_app(options.package, activity):
                raise BenchFault(f"the app's {activity} did not start; is it exported?")
            if not await self.comes_true(lambda: watch.is_ready(options.reads("ready"))):
                raise BenchFault("the app did not get ready, or its screen cannot be read")

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        if self.options.reads("enrolled"):
            result = await self.verify(request)
            failure = result if isinstance(result, Undecided) else None
        else:
            failure = await tester.enrol(self.presenter, "Enrol them in the app. Did it work?")
        return failure or Enrolled(request.pseudonym)

    async def verify(self, request: Request) -> Decision | Undecided:
        assert self._watch
        return await self._watch.finish(request)

    async def detect(self, request: Request) -> Detection | Undecided:
        if isinstance(seen := await self.verify(request), Undecided):
            return seen
        note = seen.note or self.options.scale.remark(seen.accepted, seen.score)
        return Detection(bona_fide=seen.accepted, score=seen.score, note=note)

    async def remove(self, reference: str, template: bytes | None) -> bool:
        if not self.options.clear_data:
            return await tester.remove(self.presenter, "Delete the enrolment in the app.")
        with as_bench_fault(AdbError):
            if not await self.phone.clear_app(self.options.package):
                raise Pause("the phone does not let adb clear the app's data; allow that")
        return True
