"""A UPEK sensor and a matcher as a TOE."""

from biorig.plugin import ImagingAdapter, ImagingOptions
from biorig_adapters.upek.imager import UpekImager
from biorig_adapters.usb_connection import UsbOptions


class UpekOptions(UsbOptions, ImagingOptions):
    pass


class UpekAdapter(ImagingAdapter[UpekOptions]):
    schema = UpekOptions
    imager_class = UpekImager
