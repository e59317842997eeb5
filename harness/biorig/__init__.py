"""biorig: a hardware-in-the-loop test harness for biometric testing labs."""

__version__ = "0.2.0"
