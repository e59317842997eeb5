from contextlib import ExitStack

import pytest

from biorig.plugin import Cue, Place, Presentation, Role
from biorig_drivers.ef01.module import Module
from biorig_drivers.serial_port import SerialPort
from biorig_simulators.ef01.firmware import Ef01SimulatorOptions
from biorig_simulators.ef01.simulator import Ef01Simulator


class Bench:
    """The real driver, on the wire to a simulator."""

    def __init__(self, stack, memory=None, **options):
        options = {"fta": 0, "fnmr": 0, "fmr": 0} | options
        self.simulator = Ef01Simulator(Ef01SimulatorOptions.model_validate(options))
        self.simulator.start(memory)
        stack.callback(self.simulator.stop)
        self._stack = stack

    def connect(self, timeout_s=2.0):
        self.port = SerialPort(self.simulator.address, 57_600)
        self._stack.callback(self.port.close)
        self.module = Module(self.port, reply_timeout_s=timeout_s)
        return self.module

    def present(self, subject, trial=1):
        place = Place("t", "k", subject, Role.TRIAL, trial, 1)
        self.simulator.present(Cue(place, Presentation.MATED, "fingerprint", None, "", 1, 1, 0))


@pytest.fixture
def bench():
    with ExitStack() as stack:
        yield lambda **options: Bench(stack, **options)
