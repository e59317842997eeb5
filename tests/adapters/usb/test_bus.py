"""Finding and claiming a reader, and the cure for each thing that is in the way."""

import os
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from biorig.errors import BadInput, CannotWork
from biorig.plugin import Options
from biorig_adapters import finders
from biorig_drivers import usb_bus
from biorig_drivers.synaptics import MODELS, Link
from biorig_drivers.usb_bus import Attached, UsbDevice, UsbError, choose
from tests.adapters.usb.benches import bench, serving
from tests.support.lab import mated


def opened(simulator):
    return closing(UsbDevice("sensor", MODELS, simulator.address))


def attached(port, vendor=0x06CB, product=0x00BD, release=0):
    return Attached(port, vendor, product, release, SimpleNamespace(bus=1, address=4))


@pytest.mark.parametrize(
    ("obstacle", "cure"),
    [
        ("no_permission", 'udev rule .*"06cb".*"00bd"'),
        ("busy", "busy.*stop fprintd"),
        ("stuck_driver", "kernel driver.*unload"),
        ("twin", "more than one.*set `device`"),
    ],
)
async def test_an_obstacle_is_named_with_its_cure(lab, obstacle, cure):
    with pytest.raises(CannotWork, match=cure):
        await lab.write(mated(), bench=bench("synaptics", {"obstacle": obstacle})).run()


def test_a_kernel_driver_is_detached_and_given_the_reader_back():
    with serving("synaptics", obstacle="kernel_driver") as simulator:
        with opened(simulator) as usb:
            assert Link(usb, 5, print).version().product == "41"
        assert simulator.reader.holder == "kernel_driver"


def test_a_second_opener_is_refused_and_disturbs_nothing():
    with serving("synaptics") as simulator, opened(simulator) as usb:
        with pytest.raises(UsbError, match="busy"):
            opened(simulator)
        assert Link(usb, 5, print).version().product == "41"


def test_a_stale_handle_says_so_and_the_reader_is_found_again():
    with serving("synaptics") as simulator:
        with opened(simulator) as usb:
            simulator.reader.address += 1
            with pytest.raises(UsbError, match="left the bus"):
                Link(usb, 5, print).version()
        with opened(simulator) as again:
            assert again.attached.port == usb.attached.port
            assert Link(again, 5, print).version().product == "41"


def test_each_simulator_is_a_bus_of_its_own():
    with serving("synaptics") as first, serving("upek") as second:
        for simulator, id_ in (first, "06cb:00bd"), (second, "147e:2016"):
            with usb_bus.bus(simulator.address) as devices:
                assert [device.id for device in devices] == [id_]
        with pytest.raises(UsbError, match="no sensor is attached"):
            opened(second)
    with pytest.raises(UsbError, match="no simulator answers"):
        opened(first)


def test_a_port_picks_one_of_two_and_never_the_other():
    readers = [attached("1-2"), attached("1-2.1")]
    assert choose(readers, "1-2.1", "sensor") is readers[1]
    with pytest.raises(UsbError, match="no sensor is on that USB port"):
        choose(readers[:1], "1-2.1", "sensor")


async def test_a_simulator_at_a_plain_address_is_still_marked(lab):
    with serving("synaptics") as simulator:
        lab.write(mated(), bench={"adapter": "synaptics", "device": simulator.address})
        lab.cli("run", lab.file, keys="q\n")
    assert lab.status().simulated


@pytest.mark.parametrize("device", ["/dev/bus/usb/001/004", "06cb:00bd", ""])
async def test_an_address_that_is_no_port_is_refused(lab, device):
    with pytest.raises(BadInput, match=r"bench > device.*such as \"1-9\""):
        await lab.write(mated(), bench={"adapter": "synaptics", "device": device}).run()


@pytest.fixture
def find(monkeypatch, tmp_path):
    """The finder, on a machine whose /sys and /dev lie in `tmp_path`."""

    def on(*devices, libfprint=True):
        known = {"04f3:0c88": "elanmoc", "06cb:009a": None} if libfprint else {}
        monkeypatch.setattr(finders, "bus", contextmanager(lambda: iter([devices])))
        monkeypatch.setattr(finders, "known_readers", lambda: known)
        monkeypatch.setattr(finders, "find_library", lambda name: libfprint)
        monkeypatch.setattr(usb_bus, "Path", lambda root, *rest: tmp_path.joinpath(root[1:], *rest))
        return finders.UsbFinder(Options()).find()

    return on


def test_the_finder_says_which_adapter_drives_what(find):
    mouse, elan = attached("1-1", 0x046D, 0xC077), attached("1-2", 0x04F3, 0x0C88)
    driven, unsupported = find(mouse, elan, attached("1-3", 0x06CB, 0x009A))
    assert (driven.address, driven.adapters, driven.problem) == ("1-2", ("libfprint",), None)
    assert "no adapter drives it" in unsupported.problem
    (other_upek,) = find(attached("1-4", 0x147E, 0x2016, release=1), libfprint=False)
    assert not other_upek.adapters
    assert "libfprint-2-2" in other_upek.problem


@pytest.mark.parametrize(("driver", "cure"), [("usbfs", "stop fprintd"), ("cdc_acm", "-r cdc_acm")])
def test_the_finder_names_what_holds_a_reader(find, tmp_path, driver, cure):
    (interface := tmp_path / "sys/bus/usb/devices/1-9/1-9:1.0").mkdir(parents=True)
    (tmp_path / driver).mkdir()
    (interface / "driver").symlink_to(tmp_path / driver)
    assert cure in find(attached("1-9"))[0].problem


def test_the_finder_gives_the_udev_rule(find, tmp_path, monkeypatch):
    (tmp_path / "dev/bus/usb/001/004").mkdir(parents=True)
    assert find(attached("1-9"))[0].problem is None
    monkeypatch.setattr(os, "access", lambda *_: False)  # since root may open anything
    assert 'ATTR{idProduct}=="00bd"' in find(attached("1-9"))[0].problem
