"""libfprint's prints and images, as bytes."""

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_size_t, c_void_p, string_at
from typing import NamedTuple

from biorig_drivers.libfprint.library import checked, library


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
