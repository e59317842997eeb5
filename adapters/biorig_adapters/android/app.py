"""A vendor's app on a phone, whose result is read from its log lines or its screen."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from biorig.plugin import (
    BenchFault,
    Capability,
    Decision,
    Enrolled,
    FlagsAttacks,
    Identity,
    Pause,
    Request,
    Undecided,
)
from biorig_adapters import tester
from biorig_adapters.android.app_watch import AppPatterns, AppWatch
from biorig_adapters.android.base import PhoneAdapter, as_bench_fault
from biorig_adapters.android.options import PhoneOptions, dotted_name

_Dotted = Annotated[str, AfterValidator(dotted_name)]


class AndroidAppOptions(PhoneOptions):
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
        for meaning in ("accept", "reject"):
            if not self.reads(meaning):
                raise ValueError(f"give a pattern for {meaning}, in [bench.log] or [bench.screen]")
        return self


class AndroidAppAdapter(PhoneAdapter[AndroidAppOptions]):
    schema = AndroidAppOptions
    _watch: AppWatch | None = None

    def configured_capabilities(self) -> Mapping[type[Capability], bool]:
        return {FlagsAttacks: self.options.reads("attack")}

    async def identify(self, facts: dict[str, str]) -> Identity:
        if not (version := await self.phone.app_version(self.options.package)):
            raise Pause("the app is not on the phone; install it, or correct `package`")
        return Identity(facts | {"app_version": version}, simulated=self.is_simulator)

    def on_log_line(self, line: str) -> None:
        if self._watch:
            self._watch.read("log", self.options.log, line)

    async def arm(self, request: Request) -> None:
        options, phone, is_enrolment = self.options, self.phone, request.reference is None
        self._watch = None
        with as_bench_fault():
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

    async def remove(self, reference: str, template: bytes | None) -> bool:
        if not self.options.clear_data:
            return await tester.remove(self.presenter, "Delete the enrolment in the app.")
        with as_bench_fault():
            if not await self.phone.clear_app(self.options.package):
                raise Pause("the phone does not let adb clear the app's data; allow that")
        return True
