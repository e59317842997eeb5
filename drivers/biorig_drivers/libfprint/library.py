"""The functions of libfprint and GLib that are called, their data, and the readers it knows."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_size_t, c_uint, c_void_p, string_at
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

SONAME = "libfprint-2.so.2"
MISSING = (
    "libfprint 1.94 or later is not installed; it runs on Linux only, where the package is "
    "libfprint-2-2 (Debian, Ubuntu) or libfprint (Fedora, Arch)"
)


class LibraryError(Exception):
    """The library is missing, finds no reader, or reports a failure."""


class GError(ctypes.Structure):
    _fields_ = (("domain", c_uint), ("code", c_int), ("message", c_char_p))


class GPtrArray(ctypes.Structure):
    _fields_ = (("items", POINTER(c_void_p)), ("length", c_uint))


ErrorPointer = POINTER(GError)
_P, _OUT = c_void_p, POINTER(ErrorPointer)

Ready = CFUNCTYPE(None, _P, _P, _P)
Touched = CFUNCTYPE(None, _P, c_int, _P, _P, ErrorPointer)
Judged = CFUNCTYPE(None, _P, _P, _P, _P, ErrorPointer)
Tick = CFUNCTYPE(c_int, _P)

# The result's type, then the arguments'. GLib's are found through libfprint, which links to it.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "fp_context_new": (_P,),
    "fp_context_get_devices": (POINTER(GPtrArray), _P),
    "fp_device_get_driver": (c_char_p, _P),
    "fp_device_get_name": (c_char_p, _P),
    "fp_device_get_device_id": (c_char_p, _P),
    "fp_device_get_nr_enroll_stages": (c_int, _P),
    "fp_device_get_features": (c_int, _P),
    "fp_device_get_finger_status": (c_int, _P),
    "fp_device_open_sync": (c_int, _P, _P, _OUT),
    "fp_device_close_sync": (c_int, _P, _P, _OUT),
    "fp_device_list_prints_sync": (POINTER(GPtrArray), _P, _P, _OUT),
    "fp_device_delete_print_sync": (c_int, _P, _P, _P, _OUT),
    "fp_device_enroll": (None, _P, _P, _P, Touched, _P, _P, Ready, _P),
    "fp_device_enroll_finish": (_P, _P, _P, _OUT),
    "fp_device_verify": (None, _P, _P, _P, Judged, _P, _P, Ready, _P),
    "fp_device_verify_finish": (c_int, _P, _P, POINTER(c_int), _P, _OUT),
    "fp_device_capture": (None, _P, c_int, _P, Ready, _P),
    "fp_device_capture_finish": (_P, _P, _P, _OUT),
    "fp_device_error_quark": (c_uint,),
    "fp_device_retry_quark": (c_uint,),
    "fp_print_new": (_P, _P),
    "fp_print_set_username": (None, _P, c_char_p),
    "fp_print_get_username": (c_char_p, _P),
    "fp_print_get_device_stored": (c_int, _P),
    "fp_print_get_image": (_P, _P),
    "fp_print_compatible": (c_int, _P, _P),
    "fp_print_equal": (c_int, _P, _P),
    "fp_print_serialize": (c_int, _P, POINTER(_P), POINTER(c_size_t), _OUT),
    "fp_print_deserialize": (_P, c_char_p, c_size_t, _OUT),
    "fp_image_get_width": (c_uint, _P),
    "fp_image_get_height": (c_uint, _P),
    "fp_image_get_data": (_P, _P, POINTER(c_size_t)),
    "g_cancellable_new": (_P,),
    "g_cancellable_cancel": (None, _P),
    "g_error_free": (None, ErrorPointer),
    "g_free": (None, _P),
    "g_io_error_quark": (c_uint,),
    "g_main_context_iteration": (c_int, _P, c_int),
    "g_object_unref": (None, _P),
    "g_ptr_array_unref": (None, _P),
    "g_source_remove": (c_int, c_uint),
    "g_timeout_add": (c_uint, c_uint, Tick, _P),
}


@cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(SONAME)
        for name, (result, *arguments) in _FUNCTIONS.items():
            function = getattr(loaded, name)
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError) as error:
        raise LibraryError(MISSING) from error
    return loaded


def library_digest() -> str:
    """Returns a digest of the library, which decides results but has no version to ask for."""
    mapped = Path("/proc/self/maps").read_text().splitlines()
    file = next(line[line.index("/") :] for line in mapped if SONAME in line)
    return sha256(Path(file).read_bytes()).hexdigest()[:16]


class Failure(NamedTuple):
    kind: str  # "retry" for a bad touch, "cancelled", one of _ERRORS, or "other"
    message: str


_ERRORS = {0: "general", 7: "not found", 8: "full", 9: "duplicate", 0x101: "too hot"}
_CANCELLED = 19


class Failed(LibraryError):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


def failure(error: GError) -> Failure:
    kind = "other"
    if error.domain == library().fp_device_retry_quark():
        kind = "retry"
    elif error.domain == library().fp_device_error_quark():
        kind = _ERRORS.get(error.code, kind)
    elif (error.domain, error.code) == (library().g_io_error_quark(), _CANCELLED):
        kind = "cancelled"
    return Failure(kind, error.message.decode(errors="replace"))


def checked(function: Any, *arguments: Any) -> Any:
    """Calls a function whose last argument takes a GError."""
    error = ErrorPointer()
    result = function(*arguments, error)
    if error:
        failed = Failed(failure(error.contents))
        library().g_error_free(error)
        raise failed
    return result


def items(array: Any) -> list[int]:
    pointers: list[int] = array.contents.items[: array.contents.length]
    return pointers


class Picture(NamedTuple):
    width: int
    height: int
    pixels: bytes  # rows of 8-bit grey


@contextmanager
def owned(pointer: int) -> Iterator[int]:
    try:
        yield pointer
    finally:
        library().g_object_unref(pointer)


def picture(image: int) -> Picture:
    fp, size = library(), c_size_t()
    pixels = string_at(fp.fp_image_get_data(image, size), size.value)
    return Picture(fp.fp_image_get_width(image), fp.fp_image_get_height(image), pixels)


def serialised(print_: int) -> bytes:
    data, size = c_void_p(), c_size_t()
    checked(library().fp_print_serialize, print_, data, size)
    template = string_at(data, size.value)
    library().g_free(data)
    return template


def deserialised(template: bytes) -> int:
    print_: int = checked(library().fp_print_deserialize, template, len(template))
    return print_


# Its udev lists, which are read so as to probe nothing.
# The first is systemd's copy, for systems on which libfprint installs none.
_LISTS = [
    Path(folder, "udev/hwdb.d", f"60-autosuspend-{name}.hwdb")
    for name in ("fingerprint-reader", "libfprint-2")
    for folder in ("/lib", "/usr/lib")
]


def known_readers() -> dict[str, str | None]:
    """Returns drivers by ids such as 04f3:0c88, with None for a reader known to have none."""
    drivers: dict[str, str | None] = {}
    for path in filter(Path.is_file, _LISTS):
        driver = None
        for line in path.read_text("utf-8").splitlines():
            if line.startswith("#"):
                named = re.fullmatch(r"# Supported by libfprint driver (\w+)", line)
                driver = named[1] if named else None
            elif ids := re.match(r"usb:v(\w{4})p(\w{4})", line):
                drivers[f"{ids[1]}:{ids[2]}".lower()] = driver
    return drivers
