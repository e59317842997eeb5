"""`biorig.Lab`: a lab's store, and the work that is not about one evaluation.

Each method imports its use case when it is called, so that a command loads only what it needs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from biorig.lab import DEFAULT_STORE
from biorig.lab.evaluation import Evaluation

if TYPE_CHECKING:
    from biorig.lab.calibration import Calibration
    from biorig.lab.core.reasons import Why
    from biorig.lab.devices import Device, Probe
    from biorig.lab.importing.table import Reading
    from biorig.lab.reports.signing_key import SigningKey
    from biorig.lab.reports.verify import Audit
    from biorig.lab.run.sitting import Listener
    from biorig.lab.setup.check import Plan
    from biorig.lab.setup.load import Setup
    from biorig.lab.setup.templates import Bundled
    from biorig.lab.tokens import Tokens
    from biorig.method.quote.quote import Quote
    from biorig.method.status import Status
    from biorig.method.verdict.multimodal import Summary
    from biorig.plugin import Identity
    from biorig.runner.control import Control, SittingOptions


class Lab:
    """A lab's evaluations, in the store at a folder or a database URL.

    Use it in a `with` block, or `close` it. Nothing is written until an evaluation is created.
    Iterating over it gives the ids, the oldest first.
    """

    def __init__(self, store: str | Path = DEFAULT_STORE) -> None:
        from biorig.lab.core.stored import Evaluations
        from biorig.store.store import Store

        self._store = Store(store)
        self._evaluations = Evaluations(self._store)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the store's connections."""
        self._store.close()

    def __getitem__(self, key: str | Path) -> Evaluation:
        """Returns an evaluation by its id, or by its evaluation file. Raises NotFound."""
        if isinstance(key, str) and not (key.lower().endswith(".toml") and Path(key).is_file()):
            return Evaluation(self._evaluations[key])
        from biorig.files.evaluation import read_evaluation

        return Evaluation(self._evaluations[read_evaluation(Path(key)).id], Path(key))

    def __contains__(self, id_: str) -> bool:
        return self._evaluations.get(id_) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._store.keys())

    def create(
        self, file: str | Path, *, by: str | None = None, role: str = "tester"
    ) -> Evaluation:
        """Stores the evaluation that the file defines, ready to run. No device is touched."""
        from biorig.lab.core.reasons import actor
        from biorig.lab.setup.create import NewEvaluation
        from biorig.lab.setup.load import load

        new = NewEvaluation(self._store, setup := load(file), actor(by, role))
        with new.claimed():
            new.write()
        return Evaluation(self._evaluations[setup.file.id], setup.path)

    async def run(
        self,
        file: str | Path | Setup,
        options: SittingOptions | None = None,
        *,
        by: str | None = None,
        role: str = "tester",
        control: Control | None = None,
        listener: Listener | None = None,
    ) -> Status:
        """Runs the file's evaluation until it ends or pauses, or resumes it if its id is known.

        A new one is stored only once its device has opened.
        """
        from biorig.lab.core.reasons import actor
        from biorig.lab.run.sitting import run
        from biorig.lab.setup.load import load

        return await run(self._evaluations, load(file), actor(by, role), options, control, listener)

    async def import_table(
        self,
        file: str | Path,
        table: str | Path,
        layout: Mapping[str, Any] | None = None,
        *,
        by: str | None = None,
        role: str = "tester",
        control: Control | None = None,
        listener: Listener | None = None,
        on_reading: Callable[[Reading], None] | None = None,
    ) -> Status:
        """Makes the file's evaluation from a table of ATTEMPTs, and judges it.

        `layout` has the keys of the file's `[table]`, and overrides them.
        """
        from biorig.lab.core.reasons import actor
        from biorig.lab.importing.importing import import_table
        from biorig.lab.setup.load import load_for_table

        given = load_for_table(file), Path(table), layout or {}, actor(by, role)
        return await import_table(self._evaluations, *given, control, listener, on_reading)

    def read_table(
        self, file: str | Path, table: str | Path, layout: Mapping[str, Any] | None = None
    ) -> Reading:
        """Returns how `import_table` would read a table, and why it would refuse it."""
        from biorig.lab.core.reasons import actor, reader
        from biorig.lab.importing.importing import read_table
        from biorig.lab.setup.load import load_for_table

        given = load_for_table(file), Path(table), layout or {}, actor(reader(), "tester")
        return read_table(self._evaluations, *given)

    async def demo(
        self,
        out: str | Path | None = None,
        *,
        control: Control | None = None,
        listener: Listener | None = None,
    ) -> tuple[Status, Path]:
        """Runs a simulated evaluation. Returns its status, and the path of its report's page."""
        from biorig.lab.demo import demo

        return await demo(self._evaluations, out, control, listener)

    def plan(
        self,
        source: str | Path,
        true: Mapping[str, float | str] | None = None,
        *,
        times: Mapping[str, float | str] | None = None,
        times_from: str | None = None,
        correlation: float = 0,
        spread: float = 0,
        level: str | None = None,
    ) -> Quote:
        """Quotes a job: its work, its hours, and the chance that a product with these rates passes.

        `source` is an evaluation's file or id, a profile's file, or a bundled profile's name.
        Nothing is written, and no device is touched.
        """
        from biorig.lab.read.quotes import plan
        from biorig.method.quote.quote import Assumptions
        from biorig.method.quote.true_rates import People

        assumptions = Assumptions(true or {}, times or {}, People(correlation, spread))
        return plan(self._evaluations, source, assumptions, times_from, level)

    def multimodal(self, *ids: str, test: str | None = None) -> Summary:
        """Returns the rates of a TOE with several modalities, or only those of one `test`.

        Repeats on a bench are pooled.
        """
        from biorig.lab.read.multimodal import summary

        return summary([self._evaluations[id_] for id_ in ids], test)

    def backup(self, out: str | Path, *, keys: str | Path) -> int:
        """Copies the store to a new file, and its keys to another. Returns how many evaluations."""
        from biorig.lab.backup import backup

        return backup(self._store, out, keys)

    def restore(self, file: str | Path, why: Why, *, keys: str | Path) -> int:
        """Fills this store, which must be empty, from a backup. Returns how many evaluations."""
        from biorig.lab.backup import restore

        return restore(self._store, file, keys, why)

    @property
    def signing_key(self) -> SigningKey:
        """The key that signs the lab's evidence."""
        from biorig.lab.reports.signing_key import SigningKey

        return SigningKey(self._store)

    @property
    def tokens(self) -> Tokens:
        """The tokens by which people sign in to a server on this store."""
        from biorig.lab.tokens import Tokens

        return Tokens(self._store)

    async def calibrate(self, file: str | Path, *, control: Control | None = None) -> Calibration:
        """Tries the file's bench with a genuine and an impostor presentation. Neither counts."""
        from biorig.lab.calibration import calibrate

        return await calibrate(self._store, file, control)

    # The rest need no store.

    @staticmethod
    def profiles() -> list[Bundled]:
        """Returns the bundled profiles."""
        from biorig.lab.setup.templates import profiles

        return profiles()

    @staticmethod
    def init(folder: str | Path = ".", profile: str | None = None) -> list[Path]:
        """Writes a starting set of files. Returns their paths, the evaluation file first."""
        from biorig.lab.setup.templates import init

        return init(folder, profile)

    @staticmethod
    def check(file: str | Path) -> Plan:
        """Validates an evaluation file, or a profile alone, and returns the plan."""
        from biorig.lab.setup.check import check

        return check(file)

    @staticmethod
    def blank_sheet(file: str | Path) -> str:
        """Returns a table of the planned ATTEMPTs as CSV, to fill in and to import."""
        from biorig.lab.importing.blank_sheet import blank_sheet
        from biorig.lab.setup.load import load_for_table

        return blank_sheet(load_for_table(file))

    @staticmethod
    def verify_bundle(file: str | Path, key: str | Path | None = None) -> Audit:
        """Checks an evidence.zip. `key` is the signer's fingerprint, or their public key's file."""
        from biorig.lab.reports.verify import verify_bundle

        return verify_bundle(file, key)

    @staticmethod
    def devices() -> dict[str, list[Device]]:
        """Returns what is attached to this computer, by kind. Nothing is sent to any device."""
        from biorig.lab.devices import attached

        return attached()

    @staticmethod
    async def probe(file: str | Path, *, control: Control | None = None) -> Probe:
        """Opens the file's bench, and makes its health check."""
        from biorig.lab.devices import probe

        return await probe(file, control)

    @staticmethod
    async def capture(
        adapter: str,
        out: str | Path,
        options: Sequence[str] = (),
        *,
        timeout_s: float = 30,
        control: Control | None = None,
        on_ready: Callable[[], None] = lambda: None,
    ) -> Identity:
        """Takes one picture with an imaging device. An option is such as `source=0`."""
        from biorig.lab.devices import capture

        return await capture(
            adapter, out, options, timeout_s=timeout_s, control=control, on_ready=on_ready
        )

    @staticmethod
    def read_android_capture(file: str | Path, user: int = 0) -> dict[str, Any]:
        """Returns what the android adapter sees in saved logcat or dumpsys output."""
        from biorig.lab.devices import read_capture

        return read_capture(file, user)

    @staticmethod
    def simulate(
        kind: str, options: Sequence[str] = (), *, subject: str = "S01", memory: Path | None = None
    ) -> AbstractContextManager[str]:
        """Serves a simulator for the length of a `with` block, which gets its address."""
        from biorig.lab.devices import simulate

        return simulate(kind, options, subject=subject, memory=memory)
