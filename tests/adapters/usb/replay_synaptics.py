"""Run under umockdev: the real driver goes through what the real sensor was asked."""

import json

from biorig_drivers.synaptics import MODELS, Command, Link, Sensor
from biorig_drivers.usb_bus import UsbDevice

USER = b"FP1-00000000-0-00000000-nobody"
PATIENCE_S = 20

usb = UsbDevice("Synaptics sensor", MODELS, "1-9")
usb.reset()
sensor = Sensor(Link(usb, PATIENCE_S, lambda line: None))
seen = {"version": sensor.greet(), "progress": []}
sensor.initialise()  # which the sensor refuses the second time
sensor.call(Command("erase all", 0x84, 0x86, 0x85, (0x87,)))  # recorded, but not in the driver
sensor.begin_enrolment(USER)
while not sensor.result:
    seen["progress"] += sensor.poll(PATIENCE_S) or []
seen["stored"] = sensor.result.user == USER
sensor.begin_verification(USER)
while not sensor.result:
    sensor.poll(PATIENCE_S)
seen["matched"] = sensor.result.user == USER, sensor.result.score
seen["deleted"] = sensor.delete(USER)
sensor.power_down()
usb.close()
print(json.dumps(seen))
