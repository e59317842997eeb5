"""A robot or a rig presents: it is told by an HTTP hook or a command, and answers when done."""

import asyncio
import json
import os
import signal
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from biorig.plugin import BenchFault, Cue, FilePath, Options, Pause, Presenter, Seconds
from biorig_adapters.http.endpoint import Headers, Url, connect
from biorig_drivers.http import HttpError

_DONE = (200, 201, 204)  # not 202, by which the move has only begun


class RobotOptions(Options):
    url: Url | None = None
    headers: Annotated[Headers, Field(default_factory=dict, repr=False)]
    ca_file: FilePath | None = None
    command: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    folder: Annotated[FilePath, Field(validate_default=True)] = Path()  # in which the command runs
    timeout_s: Seconds = 20

    @model_validator(mode="after")
    def _has_one_hook(self) -> Self:
        if (self.url is None) == (self.command is None):
            raise ValueError('give either url, or a command such as ["python", "arm.py"]')
        return self


class RobotPresenter(Presenter[RobotOptions]):
    schema = RobotOptions

    async def present(self, cue: Cue) -> None:
        place = cue.place
        await self._tell(
            {
                "action": "present",
                "test": place.test,
                "setting": place.setting,
                "subject": place.subject,
                "claim": place.claim,
                "role": place.role,
                "trial": place.trial,
                "attempt": place.attempt,
                "voids": cue.voids,
                "presentation": cue.presentation,
                "modality": cue.modality,
                "species": cue.species,
                "artefact": cue.artefact,
                "modalities": dict(cue.modalities),
                "instructions": cue.instructions,
            }
        )
        await super().present(cue)

    async def lift(self) -> None:
        await self._tell({"action": "lift"})
        await super().lift()

    async def _tell(self, order: dict[str, Any]) -> None:
        options = self.options
        try:
            async with asyncio.timeout(options.timeout_s):
                failure = await (
                    self._post(options.url, order) if options.url else self._run(order)
                )
        except TimeoutError:
            failure = f"not done within {options.timeout_s:g} s"
        except HttpError as error:
            failure = str(error)
        if failure:
            raise BenchFault(f"the robot could not {order['action']}: {failure}")

    async def _post(self, url: str, order: dict[str, Any]) -> str | None:
        client = await connect(url, self.options.headers, self.options.ca_file)
        try:
            status = (await client.send("POST", "", order)).status
        finally:
            await client.close()
        return None if status in _DONE else f"HTTP {status}"

    async def _run(self, order: dict[str, Any]) -> str | None:
        """Runs the command. The order goes to standard input, so no user's text is an argument."""
        try:
            process = await asyncio.create_subprocess_exec(
                *self.options.command or (),
                stdin=PIPE,
                stdout=DEVNULL,  # ours may be carrying JSON
                cwd=self.options.folder,
                start_new_session=True,  # so that Ctrl-C does not stop an arm in mid-air
            )
        except OSError as error:
            raise Pause(
                f"the robot's command did not start ({error.strerror}); "
                "correct it under [bench.presenter]"
            ) from None
        try:
            await process.communicate(json.dumps(order).encode() + b"\n")
        finally:
            if process.returncode is None:  # or it might still present, in a later ATTEMPT
                _kill(process)
                await process.wait()
        return f"exit status {process.returncode}" if process.returncode else None


def _kill(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
