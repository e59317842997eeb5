"""What each kind of plug-in is. Plug-ins import from here."""

from harness.method.events import Part, Place
from harness.method.words import Offering, Outcome, Presentation, Role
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
from harness.ports.finder import Finder, Found
from harness.ports.imager import Imager
from harness.ports.matcher import Matcher, MatcherIdentity, Template
from harness.ports.owner_thread import OwnerThread
from harness.ports.plugin import WIRING, FilePath, Options, Seconds
from harness.ports.presenter import TIME_OUT, Cue, Presenter, Progress
from harness.ports.simulator import Simulator
from harness.ports.trace import Trace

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
    "Finder",
    "Found",
    "Identity",
    "Imager",
    "Matcher",
    "MatcherIdentity",
    "Offering",
    "Options",
    "Outcome",
    "OwnerThread",
    "Part",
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
    "Template",
    "Trace",
    "Undecided",
]
