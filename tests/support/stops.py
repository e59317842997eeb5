from biorig.runner.watchdog import Watchdog


def shorten_grace(monkeypatch):
    """For a device that hangs for ever, and so has no use for the seconds that a stop gives it."""
    monkeypatch.setattr(Watchdog.call, "__defaults__", (0.1,))
