"""biorig: a hardware-in-the-loop test harness for biometric testing labs.

Begin with `Lab`. The public modules are this one, `biorig.plugin`, `biorig.testing` and
`biorig.scores`. All others may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from biorig.version import __version__ as __version__

if TYPE_CHECKING:
    from biorig.errors import BadInput as BadInput
    from biorig.errors import BiorigError as BiorigError
    from biorig.errors import CannotWork as CannotWork
    from biorig.errors import NeedsEvaluator as NeedsEvaluator
    from biorig.errors import NotAllowed as NotAllowed
    from biorig.errors import NotFound as NotFound
    from biorig.errors import Outdated as Outdated
    from biorig.errors import UnsoundJournal as UnsoundJournal
    from biorig.lab.change.amendments import Pause as Pause
    from biorig.lab.change.amendments import Rule as Rule
    from biorig.lab.change.amendments import Skip as Skip
    from biorig.lab.change.amendments import TopUp as TopUp
    from biorig.lab.change.amendments import Withdraw as Withdraw
    from biorig.lab.change.amendments import WithdrawConsent as WithdrawConsent
    from biorig.lab.change.artefacts import CorrectArtefact as CorrectArtefact
    from biorig.lab.change.artefacts import RegisterArtefact as RegisterArtefact
    from biorig.lab.change.descriptions import SetJob as SetJob
    from biorig.lab.change.descriptions import SetMobile as SetMobile
    from biorig.lab.change.illustrations import AddPicture as AddPicture
    from biorig.lab.change.illustrations import DescribeSpecies as DescribeSpecies
    from biorig.lab.change.illustrations import RemovePicture as RemovePicture
    from biorig.lab.change.illustrations import ReplacePicture as ReplacePicture
    from biorig.lab.change.reviews import ImportRulings as ImportRulings
    from biorig.lab.change.reviews import Review as Review
    from biorig.lab.change.revision import Amend as Amend
    from biorig.lab.change.work import LogWork as LogWork
    from biorig.lab.change.work import TakeBackWork as TakeBackWork
    from biorig.lab.core.attempt_record import AttemptRecord as AttemptRecord
    from biorig.lab.core.counted_attempt import CountedAttempt as CountedAttempt
    from biorig.lab.core.reasons import Why as Why
    from biorig.lab.evaluation import Evaluation as Evaluation
    from biorig.lab.lab import Lab as Lab
    from biorig.lab.privacy.strike import Strike as Strike
    from biorig.lab.reports.excerpt import Excerpt as Excerpt
    from biorig.lab.run.sitting import Listener as Listener
    from biorig.method.status import Status as Status
    from biorig.method.vocabulary import Outcome as Outcome
    from biorig.method.vocabulary import Verdict as Verdict
    from biorig.runner.control import Control as Control
    from biorig.runner.control import Explore as Explore
    from biorig.runner.control import SittingOptions as SittingOptions

# A name is loaded when it is first asked for, so that `biorig --help` starts quickly.
_NAMES = {
    "errors": (
        "BadInput BiorigError CannotWork NeedsEvaluator NotAllowed NotFound Outdated UnsoundJournal"
    ),
    "lab.change.amendments": "Pause Rule Skip TopUp Withdraw WithdrawConsent",
    "lab.change.artefacts": "CorrectArtefact RegisterArtefact",
    "lab.change.descriptions": "SetJob SetMobile",
    "lab.change.illustrations": "AddPicture DescribeSpecies RemovePicture ReplacePicture",
    "lab.change.reviews": "ImportRulings Review",
    "lab.change.revision": "Amend",
    "lab.change.work": "LogWork TakeBackWork",
    "lab.core.attempt_record": "AttemptRecord",
    "lab.core.counted_attempt": "CountedAttempt",
    "lab.core.reasons": "Why",
    "lab.evaluation": "Evaluation",
    "lab.lab": "Lab",
    "lab.privacy.strike": "Strike",
    "lab.reports.excerpt": "Excerpt",
    "lab.run.sitting": "Listener",
    "method.status": "Status",
    "method.vocabulary": "Outcome Verdict",
    "runner.control": "Control Explore SittingOptions",
}

if not TYPE_CHECKING:  # so that a type checker still finds a misspelt name
    __all__ = sorted(name for names in _NAMES.values() for name in names.split())

    def __getattr__(name: str) -> object:
        for module, names in _NAMES.items():
            if name in names.split():
                return getattr(import_module(f"biorig.{module}"), name)
        raise AttributeError(f"module 'biorig' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
