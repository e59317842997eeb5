"""The `[mobile]` table of an evaluation file."""

from typing import Any

from pydantic import Field

from biorig.files.job import ProseOrDate
from biorig.method.profile.fields import Prose, Schema

MOBILE = "mobile"


def _item(title: str, description: str) -> Any:
    return Field("", title=title, description=description)


class MobileTable(Schema):
    """What the lab says of a mobile TOE (5.3). An Android phone tells some of it by itself."""

    model: Prose = _item("Model", "With its maker.")
    os: Prose = _item("Operating system", "With its version, such as iOS 17.4.")
    build: Prose = _item("Build", "Of the operating system.")
    security_patch: ProseOrDate = _item("Security patch", "Its level, such as 2026-11-05.")
    software: Prose = _item("Software version", "Of the app or the biometric software.")
    sensor: Prose = _item("Sensor", "Its kind, maker and model, and where it is.")
    sensor_version: Prose = _item("Sensor version", "Of its hardware or firmware.")
    posture: Prose = _item("Posture", "How people stood or sat, and held the device.")
    environment: Prose = _item("Environment", "Such as the light and the temperature.")
    retries: Prose = _item("Retries", "How many tries the device allows.")
    lockout: Prose = _item("Lock-out", "When it locks out, and for how long.")


TITLES = {key: str(field.title) for key, field in MobileTable.model_fields.items()}
# Those that tell which device was tested.
OF_THE_DEVICE = "model", "os", "build", "security_patch", "software", "sensor", "sensor_version"
