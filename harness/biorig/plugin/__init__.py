"""All that a plug-in needs: the base classes, the capabilities, and what they take and give."""

from biorig.method.events import Attempt, Part, Place
from biorig.method.profile.fusion import Fusion
from biorig.method.vocabulary import Offering, Outcome, Presentation, Role
from biorig.paths import FilePath
from biorig.plugin.adapter import Adapter, AdapterOptions
from biorig.plugin.base import WIRING, Options, Seconds
from biorig.plugin.capabilities import (
    AcceptsUnasked,
    Capability,
    DetectsAttacks,
    Enrols,
    FlagsAttacks,
    Fuses,
    Identifies,
    Unlocks,
    Verifies,
)
from biorig.plugin.detector import Detector, DetectorIdentity
from biorig.plugin.embedding import EmbeddingMatcher
from biorig.plugin.faults import BenchFault, Pause, PausedByTester, ReferenceLost
from biorig.plugin.finder import Finder, Found
from biorig.plugin.imager import Imager
from biorig.plugin.imaging import ImagingAdapter, ImagingOptions
from biorig.plugin.isolation import OwnerThread
from biorig.plugin.matcher import Matcher, MatcherIdentity, Template, unbundle
from biorig.plugin.presenter import Presenter
from biorig.plugin.request import Cue, Progress, Request
from biorig.plugin.results import (
    TIME_OUT,
    Decision,
    Detection,
    Enrolled,
    Higher,
    Identity,
    PadScale,
    Threshold,
    Undecided,
)
from biorig.plugin.sample import Sample, SampleFile
from biorig.plugin.simulator import Simulator
from biorig.plugin.trace import Trace

__all__ = [
    "TIME_OUT",
    "WIRING",
    "AcceptsUnasked",
    "Adapter",
    "AdapterOptions",
    "Attempt",
    "BenchFault",
    "Capability",
    "Cue",
    "Decision",
    "Detection",
    "Detector",
    "DetectorIdentity",
    "DetectsAttacks",
    "EmbeddingMatcher",
    "Enrolled",
    "Enrols",
    "FilePath",
    "Finder",
    "FlagsAttacks",
    "Found",
    "Fuses",
    "Fusion",
    "Higher",
    "Identifies",
    "Identity",
    "Imager",
    "ImagingAdapter",
    "ImagingOptions",
    "Matcher",
    "MatcherIdentity",
    "Offering",
    "Options",
    "Outcome",
    "OwnerThread",
    "PadScale",
    "Part",
    "Pause",
    "PausedByTester",
    "Place",
    "Presentation",
    "Presenter",
    "Progress",
    "ReferenceLost",
    "Request",
    "Role",
    "Sample",
    "SampleFile",
    "Seconds",
    "Simulator",
    "Template",
    "Threshold",
    "Trace",
    "Undecided",
    "Unlocks",
    "Verifies",
    "unbundle",
]
