"""The keys of [bench.simulator] for a phone."""

from typing import Annotated, Literal

from pydantic import Field

from biorig.method.profile.fields import Count, Share, any_spelling
from biorig.plugin import WIRING, Seconds
from biorig_simulators.base import Faults
from biorig_simulators.population import PopulationOptions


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
