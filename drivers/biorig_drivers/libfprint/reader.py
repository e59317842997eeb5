"""One reader through libfprint. Its calls block, and C code may hang or crash in any of them."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from ctypes import c_int
from math import ceil
from time import monotonic
from typing import Any, NamedTuple

from biorig_drivers.libfprint.library import (
    Failed,
    Failure,
    Judged,
    LibraryError,
    Picture,
    Ready,
    Tick,
    Touched,
    checked,
    deserialised,
    failure,
    items,
    library,
    library_digest,
    owned,
    picture,
    serialised,
)

_FINGER_NEEDED, _FINGER_PRESENT = 1, 2

_CAPTURE, _STORAGE_LIST = 1 << 0, 1 << 4
_WAKE_UP = Tick(lambda _: True)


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
    """One enrolment, verification or capture, which runs while libfprint's main loop is turned."""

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
        with owned(deserialised(template)) as print_:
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
            sample=picture(image) if image else None,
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
        with owned(checked(library().fp_device_enroll_finish, self._device, outcome)) as new:
            return serialised(new)

    def _match(self, outcome: int) -> bool:
        match = c_int()
        checked(library().fp_device_verify_finish, self._device, outcome, match, None)
        return bool(match)

    def _picture(self, outcome: int) -> Picture:
        image = checked(library().fp_device_capture_finish, self._device, outcome)
        with owned(image):
            return picture(image)


class Description(NamedTuple):
    driver: str
    name: str
    id: str
    enrol_stages: int
    gives_pictures: bool
    library: str


class Reader:
    _device: int
    _scan: Scan | None = None

    def open(self, environment: Mapping[str, str]) -> Description:
        """Opens the one reader. `environment`, set for this process, says which drivers to try."""
        os.environ.update(environment)
        fp = library()
        devices = items(fp.fp_context_get_devices(fp.fp_context_new()))
        if len(devices) != 1:
            raise LibraryError(
                f"libfprint finds {len(devices) or 'no'} readers that it can use, and needs one; "
                "`biorig devices` says what is in the way"
            )
        self._device = device = devices[0]
        checked(fp.fp_device_open_sync, device, None)
        getters = fp.fp_device_get_driver, fp.fp_device_get_name, fp.fp_device_get_device_id
        driver, name, id_ = ((get(device) or b"").decode(errors="replace") for get in getters)
        stages = fp.fp_device_get_nr_enroll_stages(device)
        return Description(driver, name, id_, stages, self._can(_CAPTURE), library_digest())

    def close(self) -> None:
        self.cancel()
        checked(library().fp_device_close_sync, self._device, None)

    def check(self) -> None:
        """Reopens it: libfprint has no ping, but most drivers talk to the reader when it opens."""
        self.close()
        checked(library().fp_device_open_sync, self._device, None)

    def begin_enrolment(self, user: str) -> State:
        return self._begin(lambda scan: scan.enrol(user))

    def begin_verification(self, template: bytes) -> State:
        return self._begin(lambda scan: scan.verify(template))

    def begin_capture(self) -> State:
        return self._begin(Scan.capture)

    def poll(self, seen: State, timeout_s: float) -> State:
        """Returns once the scan's state is no longer `seen`, or after the time-out."""
        fp, scan, deadline = library(), self._scan, monotonic() + timeout_s
        assert scan
        alarm = fp.g_timeout_add(ceil(1000 * timeout_s), _WAKE_UP, None)
        while scan.state == seen and monotonic() < deadline:
            fp.g_main_context_iteration(None, True)
        fp.g_source_remove(alarm)
        _catch_up()
        return scan.state

    def cancel(self) -> State:
        if not self._scan:
            return State(is_over=True)
        _catch_up()  # a result that is on its way must not be lost
        self._scan.cancel()
        while not self._scan.state.is_over:
            library().g_main_context_iteration(None, True)
        return self._scan.state

    def holds(self, template: bytes) -> bool:
        """Returns whether the print is still usable. A store that cannot be listed is trusted."""
        fp = library()
        with owned(deserialised(template)) as ours:
            if not fp.fp_print_compatible(ours, self._device):
                return False
            if not (fp.fp_print_get_device_stored(ours) and self._can(_STORAGE_LIST)):
                return True
            with self._stored() as stored:
                return any(fp.fp_print_equal(ours, print_) for print_ in stored)

    def delete(self, template: bytes) -> bool:
        """Deletes a print, and returns whether there was one, on the reader or on the host."""
        with owned(deserialised(template)) as ours:
            return not library().fp_print_get_device_stored(ours) or self._delete(ours)

    def delete_user(self, user: str) -> bool:
        """Deletes a print that the reader stored, though the host never got its template."""
        if not self._can(_STORAGE_LIST):
            return False
        with self._stored() as stored:
            name_of = library().fp_print_get_username
            return any(self._delete(one) for one in stored if name_of(one) == user.encode())

    def _begin(self, start: Callable[[Scan], None]) -> State:
        self.cancel()
        scan = Scan(self._device)
        start(scan)
        self._scan = scan
        _catch_up()
        return scan.state

    def _delete(self, print_: int) -> bool:
        self.cancel()
        try:
            checked(library().fp_device_delete_print_sync, self._device, print_, None)
        except Failed as failed:
            if failed.failure.kind != "not found":
                raise
            return False
        return True

    @contextmanager
    def _stored(self) -> Iterator[list[int]]:
        self.cancel()
        array = checked(library().fp_device_list_prints_sync, self._device, None)
        yield items(array)
        library().g_ptr_array_unref(array)

    def _can(self, feature: int) -> bool:
        return bool(library().fp_device_get_features(self._device) & feature)


def _catch_up() -> None:
    """Does what is due now. It is bounded, since a driver that polls always has more."""
    for _ in range(100):
        if not library().g_main_context_iteration(None, False):
            return
