"""The fingerprint readers on this machine's USB, from their descriptors alone."""

from ctypes.util import find_library

from biorig.plugin import Finder, Found
from biorig_drivers import synaptics, upek
from biorig_drivers.libfprint.library import MISSING, known_readers
from biorig_drivers.usb_bus import Attached, UsbError, access_problem, bus, holder

_OURS = {
    "synaptics": ("Synaptics match-on-chip sensor", synaptics.MODELS),
    "upek": ("UPEK TouchChip image sensor", upek.MODELS),
}
# Makers of nothing but fingerprint readers, so that one is seen even without libfprint's list:
# DigitalPersona, AuthenTec, Fingerprint Cards, Validity, UPEK and EgisTec.
_MAKERS = {0x05BA, 0x08FF, 0x10A5, 0x138A, 0x147E, 0x1C7A}


class UsbFinder(Finder):
    def find(self) -> list[Found]:
        try:
            with bus() as attached:
                known, has_libfprint = known_readers(), bool(find_library("fprint-2"))
                found = [_reader(device, known, has_libfprint) for device in attached]
        except UsbError as error:
            return [Found(None, "USB", problem=str(error))]
        return sorted(filter(None, found), key=lambda reader: str(reader.address))


def _reader(device: Attached, known: dict[str, str | None], has_libfprint: bool) -> Found | None:
    driver = known.get(device.id)
    adapters = [name for name, (_, models) in _OURS.items() if any(m.fits(device) for m in models)]
    if not (adapters or device.id in known or device.vendor in _MAKERS):
        return None
    kind = _OURS[adapters[0]][0] if adapters else f"{driver or 'unknown'} fingerprint reader"
    if driver and has_libfprint:
        adapters.append("libfprint")

    problem = access_problem(device)
    if not adapters:
        problem = (
            'no adapter drives it; try a newer libfprint, or use adapter = "manual"'
            if has_libfprint
            else MISSING
        )
    elif not problem and (name := holder(device)):
        problem = f"the kernel driver {name} holds it; if opening fails, run: modprobe -r {name}"
    return Found(device.port, f"{kind} ({device.id})", tuple(adapters), problem)
