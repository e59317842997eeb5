"""EF01 opcodes and confirmation codes."""

from enum import IntEnum


class Op(IntEnum):
    CAPTURE = 0x01
    EXTRACT = 0x02
    COMPARE = 0x03
    SEARCH = 0x04
    MERGE = 0x05
    STORE = 0x06
    LOAD = 0x07
    TEMPLATE_TO_HOST = 0x08
    IMAGE_TO_HOST = 0x0A
    DELETE = 0x0C
    SET_PARAMETER = 0x0E
    READ_PARAMETERS = 0x0F
    VERIFY_PASSWORD = 0x13
    OCCUPANCY = 0x1F
    PRODUCT_INFO = 0x3C


class Code(IntEnum):
    OK = 0x00
    BAD_PACKET = 0x01
    NO_FINGER = 0x02
    CAPTURE_FAILED = 0x03
    FINGER_TOO_DRY = 0x04
    FINGER_TOO_WET = 0x05
    NOISY_IMAGE = 0x06
    TOO_FEW_FEATURES = 0x07
    NO_MATCH = 0x08
    NOT_FOUND = 0x09
    MERGE_FAILED = 0x0A
    SLOT_OUT_OF_RANGE = 0x0B
    SLOT_UNREADABLE = 0x0C
    TEMPLATE_UPLOAD_FAILED = 0x0D
    IMAGE_UPLOAD_FAILED = 0x0F
    DELETE_FAILED = 0x10
    WRONG_PASSWORD = 0x13
    NO_IMAGE_HELD = 0x15
    RESIDUAL_FINGER = 0x17
    FLASH_ERROR = 0x18
    UNDEFINED_ERROR = 0x19
    BAD_REGISTER = 0x1A
    BAD_REGISTER_VALUE = 0x1B
    LIBRARY_FULL = 0x1F
    PASSWORD_NEEDED = 0x21
    TEMPLATE_EMPTY = 0x22
    LIBRARY_EMPTY = 0x24
    TIMED_OUT = 0x26
    DUPLICATE_FINGER = 0x27
    SENSOR_FAULT = 0x29
    UNSUPPORTED = 0xFC
    HARDWARE_FAULT = 0xFD
    EXECUTION_FAILED = 0xFE


def in_words(code: int) -> str:
    known = code in Code.__members__.values()
    return Code(code).name.lower().replace("_", " ") if known else f"code {code:02X}"
