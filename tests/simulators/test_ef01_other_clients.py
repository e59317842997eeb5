"""Libraries that were written against real modules, as witnesses for the simulator."""

import sys
from types import SimpleNamespace

import pytest
import serial
from PIL import Image
from pyfingerprint.pyfingerprint import PyFingerprint


@pytest.fixture
def address(lab):
    with lab.start("simulate", "ef01", "--set", "fta=0", "--set", "fnmr=0") as served:
        yield served.stdout.readline().decode().strip()
        served.terminate()
        assert served.wait() == 0


def touch(capture):
    """The simulated SUBJECT lifts between touches."""
    assert capture() or capture()


def test_pyfingerprint(address, tmp_path):
    sensor = PyFingerprint(address)
    assert sensor.verifyPassword()
    for buffer in (1, 2):
        touch(sensor.readImage)
        sensor.convertImage(buffer)
    assert sensor.compareCharacteristics() >= 50
    assert sensor.createTemplate()
    assert sensor.storeTemplate(7) == 7
    assert sensor.getTemplateIndex(0)[6:9] == [False, True, False]

    touch(sensor.readImage)
    sensor.convertImage(1)
    slot, score = sensor.searchTemplate()
    assert (slot, score >= 50) == (7, True)
    sensor.downloadImage(str(tmp_path / "finger.png"))
    with Image.open(tmp_path / "finger.png") as image:
        assert (image.size, image.getextrema()) == ((256, 288), (0, 255))

    assert sensor.deleteTemplate(7)
    assert (sensor.getTemplateCount(), sensor.searchTemplate()) == (0, (-1, -1))


def test_adafruit(address, monkeypatch):
    # Its board support is of no use on a pty, and would probe this machine's hardware.
    monkeypatch.setitem(sys.modules, "busio", SimpleNamespace(UART=object))
    monkeypatch.setitem(sys.modules, "micropython", SimpleNamespace(const=int))
    from adafruit_fingerprint import NOTFOUND, OK, Adafruit_Fingerprint

    with serial.Serial(address, 57_600, timeout=5) as port:
        sensor = Adafruit_Fingerprint(port)
        for buffer in (1, 2):
            touch(lambda: sensor.get_image() == OK)
            assert sensor.image_2_tz(buffer) == OK
        assert (sensor.create_model(), sensor.store_model(300)) == (OK, OK)
        assert (sensor.read_templates(), sensor.templates) == (OK, [300])

        touch(lambda: sensor.get_image() == OK)
        assert (sensor.image_2_tz(1), sensor.finger_search(), sensor.finger_id) == (OK, OK, 300)
        image = sensor.get_fpdata("image")
        assert len(image) == 256 * 288 // 2

        sensor.send_fpdata(image, "image")
        assert (sensor.image_2_tz(1), sensor.finger_search()) == (OK, OK)
        assert (sensor.empty_library(), sensor.finger_search()) == (OK, NOTFOUND)
