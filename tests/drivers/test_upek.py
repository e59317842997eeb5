"""What is particular to the image sensor."""

from contextlib import closing, contextmanager
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorig_drivers import upek
from biorig_drivers.upek import MODELS, BadScan, Link, Sensor
from biorig_drivers.usb_bus import UsbDevice, UsbError
from biorig_simulators.upek import frame
from tests.adapters.usb.benches import cue, serving


@contextmanager
def awake(**options):
    with (
        serving("upek", **options) as simulator,
        closing(UsbDevice("sensor", MODELS, simulator.address)) as usb,
    ):
        sensor = Sensor(Link(usb, 20, lambda line: None))
        sensor.wake()
        yield simulator, sensor


def scan(sensor):
    while not (result := sensor.poll(20)):
        pass
    return result


@given(st.integers(0, 15), st.binary(max_size=300), st.integers(0, 10_000))
def test_no_flipped_bit_passes(seq, payload, bit):
    sent = bytearray(frame(0, seq, payload))
    assert upek.encode(upek.Kind.DATA, seq, payload) == sent
    assert upek.decode(bytes(sent) + b"padding") == (0, seq, payload)
    sent[bit // 8 % len(sent)] ^= 1 << bit % 8
    with pytest.raises(UsbError):
        upek.decode(bytes(sent))


@pytest.mark.parametrize(("width", "height"), [(192, 270), (156, 216), (108, 384)])
def test_each_size_arrives_whole(width, height):
    pixels = Random(width).randbytes(width * height)
    with awake(width=width, height=height) as (simulator, sensor):
        assert sensor.begin_capture()
        simulator.firmware.put_down(pixels)
        assert scan(sensor) == (width, height, pixels)


@pytest.mark.parametrize("extra", [-1, 1, 5000])
def test_a_picture_of_another_size_is_refused(extra):
    with awake() as (simulator, sensor):
        sensor.begin_capture()
        simulator.firmware.put_down(bytes(96 * 96 + extra))
        with pytest.raises(UsbError, match="picture"):
            scan(sensor)


def test_a_short_swipe_is_a_bad_scan():
    with awake(swipe=True, fta=1) as (simulator, sensor):
        sensor.begin_capture()
        simulator.present(cue("A"))
        assert scan(sensor) == BadScan("the swipe was too short")


def test_a_capture_does_not_begin_under_a_finger():
    with awake() as (simulator, sensor):
        simulator.present(cue("A"))
        assert not sensor.begin_capture()
        assert not sensor.begin_capture()
        simulator.lift()
        assert sensor.begin_capture()
        assert sensor.poll(0.01) is None
