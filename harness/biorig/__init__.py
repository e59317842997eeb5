"""biorig: a hardware-in-the-loop test harness for biometric testing labs.

Begin with `Lab`. The public modules are this one, `biorig.plugin`, `biorig.testing` and
`biorig.scores`. All others may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from biorig.version import __version__ as __version__

if TYPE_CHECKING:
    from biorig.errors import (
        BadInput,
        BiorigError,
        CannotWork,
        NeedsEvaluator,
        NotAllowed,
        NotFound,
        UnsoundJournal,
    )
    from biorig.lab.change.amendments import Pause, Rule, Skip, TopUp, Withdraw, WithdrawConsent
    from biorig.lab.change.reviews import ImportRulings, Review
    from biorig.lab.change.revision import Amend
    from biorig.lab.core.attempt_record import AttemptRecord
    from biorig.lab.core.reasons import Why
    from biorig.lab.evaluation import Evaluation
    from biorig.lab.lab import Lab
    from biorig.lab.privacy.strike import Strike
    from biorig.lab.run.sitting import Listener
    from biorig.method.status import Status
    from biorig.method.vocabulary import Outcome, Verdict
    from biorig.runner.control import Control, SittingOptions

__all__ = [
    "Amend",
    "AttemptRecord",
    "BadInput",
    "BiorigError",
    "CannotWork",
    "Control",
    "Evaluation",
    "ImportRulings",
    "Lab",
    "Listener",
    "NeedsEvaluator",
    "NotAllowed",
    "NotFound",
    "Outcome",
    "Pause",
    "Review",
    "Rule",
    "SittingOptions",
    "Skip",
    "Status",
    "Strike",
    "TopUp",
    "UnsoundJournal",
    "Verdict",
    "Why",
    "Withdraw",
    "WithdrawConsent",
]

# A name is loaded when it is first asked for, so that `biorig --help` starts quickly.
_NAMES = {
    "errors": "BadInput BiorigError CannotWork NeedsEvaluator NotAllowed NotFound UnsoundJournal",
    "lab.change.amendments": "Pause Rule Skip TopUp Withdraw WithdrawConsent",
    "lab.change.reviews": "ImportRulings Review",
    "lab.change.revision": "Amend",
    "lab.core.attempt_record": "AttemptRecord",
    "lab.core.reasons": "Why",
    "lab.evaluation": "Evaluation",
    "lab.lab": "Lab",
    "lab.privacy.strike": "Strike",
    "lab.run.sitting": "Listener",
    "method.status": "Status",
    "method.vocabulary": "Outcome Verdict",
    "runner.control": "Control SittingOptions",
}

if not TYPE_CHECKING:  # so that a type checker still finds a misspelt name

    def __getattr__(name: str) -> object:
        for module, names in _NAMES.items():
            if name in names.split():
                return getattr(import_module(f"biorig.{module}"), name)
        raise AttributeError(f"module 'biorig' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
