"""One enrolment, verification or capture, which libfprint runs while its main loop is turned."""

from collections.abc import Callable
from ctypes import c_int
from typing import Any, NamedTuple

from biorig_drivers.libfprint import prints
from biorig_drivers.libfprint.library import (
    Failed,
    Failure,
    Judged,
    Ready,
    Touched,
    checked,
    failure,
    library,
)
from biorig_drivers.libfprint.prints import Picture

_FINGER_NEEDED, _FINGER_PRESENT = 1, 2


class State(NamedTuple):
    wants_finger: bool = False  # not every driver says either of these
    has_finger: bool = False
    touches: int = 0  # of an enrolment, good or bad
    stages_left: int = 0  # after the last of those
    # Whether it matched, a template, or a picture. A verification has it before it is over, since
    # many drivers end only once the finger has gone.
    result: bool | bytes | Picture | Failure | None = None
    sample: Picture | None = None  # of a verification, from a reader that gives pictures
    is_over: bool = False


class Scan:
    def __init__(self, device: int) -> None:
        self._device = device
        self._state = State()
        self._cancellable = library().g_cancellable_new()
        # ctypes frees a callback that only C refers to.
        self._callbacks = Touched(self._touched), Judged(self._judged), Ready(self._ended)
        self._finish: Callable[[int], bool | bytes | Picture]

    @property
    def state(self) -> State:
        status = library().fp_device_get_finger_status(self._device)
        wants, has = bool(status & _FINGER_NEEDED), bool(status & _FINGER_PRESENT)
        return self._state._replace(wants_finger=wants, has_finger=has)

    def enrol(self, user: str) -> None:
        fp, (touched, _, ended) = library(), self._callbacks
        self._finish = self._template
        blank = fp.fp_print_new(self._device)
        fp.fp_print_set_username(blank, user.encode())
        fp.fp_device_enroll(self._device, blank, self._cancellable, touched, 0, 0, ended, 0)

    def verify(self, template: bytes) -> None:
        fp, (_, judged, ended) = library(), self._callbacks
        self._finish = self._match
        with prints.owned(prints.deserialised(template)) as print_:
            fp.fp_device_verify(self._device, print_, self._cancellable, judged, 0, 0, ended, 0)

    def capture(self) -> None:
        self._finish = self._picture
        library().fp_device_capture(self._device, True, self._cancellable, self._callbacks[2], 0)

    def cancel(self) -> None:
        if not self._state.is_over:
            library().g_cancellable_cancel(self._cancellable)

    def _touched(self, device: int, passed: int, *_: Any) -> None:
        left = library().fp_device_get_nr_enroll_stages(device) - passed
        self._state = self._state._replace(touches=self._state.touches + 1, stages_left=left)

    def _judged(self, device: int, match: int, scanned: int, _: int, error: Any) -> None:
        image = scanned and library().fp_print_get_image(scanned)
        self._state = self._state._replace(
            result=failure(error.contents) if error else bool(match),
            sample=prints.picture(image) if image else None,
        )

    def _ended(self, device: int, outcome: int, _: int) -> None:
        result: bool | bytes | Picture | Failure
        try:
            result = self._finish(outcome)
        except Failed as failed:
            result = failed.failure
        early = self._state.result  # which stands, whatever came after it
        self._state = self._state._replace(result=result if early is None else early, is_over=True)
        library().g_object_unref(self._cancellable)

    def _template(self, outcome: int) -> bytes:
        with prints.owned(checked(library().fp_device_enroll_finish, self._device, outcome)) as new:
            return prints.serialised(new)

    def _match(self, outcome: int) -> bool:
        match = c_int()
        checked(library().fp_device_verify_finish, self._device, outcome, match, None)
        return bool(match)

    def _picture(self, outcome: int) -> Picture:
        image = checked(library().fp_device_capture_finish, self._device, outcome)
        with prints.owned(image):
            return prints.picture(image)
