"""One reader through libfprint. Its calls block, and C code may hang or crash in any of them."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from math import ceil
from time import monotonic
from typing import NamedTuple

from biorig_drivers.libfprint import prints
from biorig_drivers.libfprint.library import (
    Failed,
    LibraryError,
    Tick,
    checked,
    items,
    library,
    library_digest,
)
from biorig_drivers.libfprint.scan import Scan, State

_CAPTURE, _STORAGE_LIST = 1 << 0, 1 << 4
_WAKE_UP = Tick(lambda _: True)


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
        with prints.owned(prints.deserialised(template)) as ours:
            if not fp.fp_print_compatible(ours, self._device):
                return False
            if not (fp.fp_print_get_device_stored(ours) and self._can(_STORAGE_LIST)):
                return True
            with self._stored() as stored:
                return any(fp.fp_print_equal(ours, print_) for print_ in stored)

    def delete(self, template: bytes) -> bool:
        """Deletes a print, and returns whether there was one, on the reader or on the host."""
        with prints.owned(prints.deserialised(template)) as ours:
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
