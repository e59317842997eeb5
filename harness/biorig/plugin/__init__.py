"""What each kind of plug-in is. Plug-ins import from here."""

from biorig.method.events import Part, Place
from biorig.method.vocabulary import Offering, Outcome, Presentation, Role
from biorig.plugin.adapter import (
    Adapter,
    AdapterOptions,
    Decision,
    Enrolled,
    Identity,
    Request,
    Undecided,
)
from biorig.plugin.base import WIRING, FilePath, Options, Seconds
from biorig.plugin.faults import BenchFault, Pause, ReferenceLost
from biorig.plugin.finder import Finder, Found
from biorig.plugin.imager import Imager
from biorig.plugin.isolation.thread import OwnerThread
from biorig.plugin.matcher import Matcher, MatcherIdentity, Template
from biorig.plugin.presenter import TIME_OUT, Cue, Presenter, Progress
from biorig.plugin.simulator import Simulator
from biorig.plugin.trace import Trace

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
