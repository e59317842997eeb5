"""A UPEK sensor and a matcher as a TOE."""

from adapters.imaging.adapter import ImagingAdapter, ImagingOptions
from adapters.upek.imager import UpekImager
from adapters.usb_connection import UsbOptions


class UpekOptions(UsbOptions, ImagingOptions):
    pass


class UpekAdapter(ImagingAdapter[UpekOptions]):
    schema = UpekOptions
    imager_class = UpekImager
