"""What an adapter, a presenter and a simulator are. Plug-ins import from here."""

from harness.method.events import Place
from harness.method.words import Outcome, Presentation, Role
from harness.ports.adapter import (
    Adapter,
    AdapterOptions,
    Decision,
    Enrolled,
    Identity,
    Request,
    Undecided,
)
from harness.ports.failures import BenchFault, Pause, ReferenceLost
from harness.ports.owner_thread import OwnerThread
from harness.ports.plugin import WIRING, FilePath, Options, Seconds
from harness.ports.presenter import TIME_OUT, Cue, Presenter, Progress
from harness.ports.simulator import Simulator

__all__ = [
    "TIME_OUT",
    "WIRING",
    "Adapter",
    "AdapterOptions",
    "BenchFault",
    "Cue",
    "Decision",
    "Enrolled",
    "FilePath",
    "Identity",
    "Options",
    "Outcome",
    "OwnerThread",
    "Pause",
    "Place",
    "Presentation",
    "Presenter",
    "Progress",
    "ReferenceLost",
    "Request",
    "Role",
    "Seconds",
    "Simulator",
    "Undecided",
]
