"""One presentation's result: from the counters, with the log and the keyguard as witnesses."""

from dataclasses import dataclass, field

from biorig.plugin import BenchFault, Decision, Undecided
from biorig_drivers.android import logcat
from biorig_drivers.android.dumpsys import Counters
from biorig_drivers.android.logcat import Event, Kind

Result = Decision | Undecided | BenchFault


@dataclass
class Evidence:
    """All that was seen since the phone was armed. Nothing that came later takes from it."""

    modality: str
    before: Counters
    logs_rejects: bool  # Android 9 does not
    events: list[Event] = field(default_factory=list)
    rise: Counters = field(default_factory=lambda: Counters(0, 0, 0, 0, 0, 0, 0))
    restarted: bool = False
    unlocked: bool = False
    locked_out: bool = False
    has_listened: bool = False
    has_stopped: bool = False  # it is not listening now

    def count(self, now: Counters | None) -> None:
        """Notes how far the counters have risen, or that the service has restarted."""
        rise = now and Counters(*(new - old for new, old in zip(now, self.before, strict=True)))
        if rise is None or min(rise[1:]) < 0:
            self.restarted = True
        elif not self.restarted:
            self.rise, self.restarted = rise, rise.hal_deaths > 0

    def result(self, cut_short: bool = False) -> Result | None:
        """Returns the result so far. It is None for silence, which is never a reject."""
        rise, accepts = self.rise, self._logged(Kind.ACCEPT)
        if rise.accept or accepts:
            return self._decision(True, cut_short)
        if self.unlocked:
            if self._logged(Kind.CREDENTIAL) and not rise.reject:
                return BenchFault("somebody unlocked the phone with its PIN")
            return self._decision(True, cut_short)
        if rise.reject:
            if self.modality == "face" and not rise.acquire:  # how one provider times out
                return Undecided("the phone rejected without having seen a face")
            return self._decision(False, cut_short)
        if self.is_locked_out:
            # An AIDL sensor gives the touch that locks it no verdict of its own.
            if rise.acquire and self.has_listened and not self._logged(Kind.REFUSED):
                return Decision(False, note="it began a lockout")
            return BenchFault("the phone was already locked out")
        return self._without_a_decision()

    def _without_a_decision(self) -> Undecided | BenchFault | None:
        if self.restarted:
            return Undecided("the phone's biometric service restarted")
        if self._logged(Kind.REJECT):
            return BenchFault("disagreement: the log shows a reject, and the counters none")
        if codes := [code for code in self._errors if code not in logcat.CANCEL_ERRORS]:
            name = logcat.ERRORS.get(codes[0], "see its log")
            return Undecided(f"the phone reported error {codes[0]} ({name})")
        bad = logcat.bad_samples(self.events, self.modality)
        # A face gives a stream of complaints on its way to an accept.
        if bad and (self.modality == "fingerprint" or self.has_stopped):
            return Undecided(f"bad sample: {bad[-1]}")
        if self.has_stopped and self.rise.acquire:
            return Undecided("the phone took a sample, and stopped without a decision")
        if self.has_stopped:
            return BenchFault("the phone stopped listening before anything was presented")
        return None

    def _decision(self, accepted: bool, cut_short: bool) -> Decision:
        rise = self.rise
        counted = rise.accept, rise.reject
        logged = self._logged(Kind.ACCEPT), self._logged(Kind.REJECT)
        compared = 2 if self.logs_rejects else 1
        notes = []
        if counted[:compared] != logged[:compared] or self.unlocked != bool(rise.accept):
            heading = "as read until the link failed" if cut_short else "disagreement"
            notes.append(
                f"{heading}: the counters show {_words(*counted)}, the log {_words(*logged)}, "
                f"and the keyguard {'an' if self.unlocked else 'no'} unlock"
            )
        elif sum(counted) > 1:
            notes.append(f"several decisions: {_words(*counted)}")
        if self.is_locked_out and not accepted:
            notes.append("it began a lockout")
        return Decision(accepted, note="; ".join(notes) or None)

    def _logged(self, kind: Kind) -> int:
        return logcat.count(self.events, kind)

    @property
    def _errors(self) -> list[int]:
        return [event.code or 0 for event in self.events if event.kind is Kind.ERROR]

    @property
    def is_locked_out(self) -> bool:
        counted = self.rise.lockout + self.rise.permanent_lockout
        logged = self._logged(Kind.LOCKOUT) + self._logged(Kind.REFUSED)
        reported = logcat.LOCKOUT_ERRORS.intersection(self._errors)
        return bool(self.locked_out or counted or logged or reported)


def _words(accepts: int, rejects: int) -> str:
    parts = [f"{n} {word}" for n, word in ((accepts, "accept"), (rejects, "reject")) if n]
    return " and ".join(parts) or "no decision"
