"""A scripted bench that can do all that a TOE does, for the tests of what is listed."""

from biorig.method.readiness import Cures
from biorig.plugin import (
    AcceptsUnasked,
    BenchFault,
    Decision,
    Enrolled,
    Undecided,
)
from biorig_adapters import scripted

ANSWERS = {
    "match": Decision(accepted=True),
    "non_match": Decision(accepted=False),
    "flagged": Decision(accepted=False, attack_detected=True),
    "flagged_match": Decision(accepted=True, attack_detected=True),
    "as_another": Decision(accepted=True, as_somebody_else=True),
    "error": Undecided("smudged"),
    "fault": None,
}


def play(monkeypatch, answer, enrols=lambda: True, accepts_unasked=lambda: False):
    """Makes the `scripted` bench ask these. `answer` takes the cue, and gives one of ANSWERS."""

    class Playing(scripted.ScriptedAdapter, AcceptsUnasked):
        cures = Cures()

        def configured_capabilities(self):
            return super().configured_capabilities() if self.options.detects else {}

        async def arm(self, request):
            pass

        async def enrol(self, request):
            return Enrolled(request.pseudonym) if enrols() else Undecided("too faint")

        async def verify(self, request):
            if result := ANSWERS[answer(request.cue)]:
                return result
            raise BenchFault("unplugged")

        async def has_accepted(self, beyond_one):
            return accepts_unasked()

    monkeypatch.setattr(scripted, "ScriptedAdapter", Playing)


def in_turn(words):
    """Returns an `answer` that gives those words, and after them the right one."""
    left = iter(words.split())
    return lambda cue: next(left, None) or cue.kind.right_outcome.lower()
