"""Serves the simulated camera on loopback, with a thread for each viewer."""

from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Annotated, Any

from pydantic import Field

from biorig.plugin import WIRING, Cue
from biorig_simulators.camera.stream import BOUNDARY, CameraFaults, InjectedFault, stream
from biorig_simulators.pictures import ImagerSimulator, PictureOptions, blank

PATH = "/biorig-simulated.mjpg"  # it serves no other, so its address gives it away
POLL_S = 0.01

_Side = Annotated[int, Field(ge=96, le=4096)]


class CameraSimulatorOptions(PictureOptions):
    resolution: tuple[_Side, _Side] = (320, 240)
    faults: Annotated[CameraFaults, Field(default_factory=CameraFaults), WIRING]


class CameraSimulator(ImagerSimulator[CameraSimulatorOptions]):
    schema = CameraSimulatorOptions
    address_option = "source"

    def start(self, memory: Path | None) -> None:
        self._scene = self._earlier = self._nobody = blank(*self.options.resolution, colour=True)
        self._injected: InjectedFault | None = None  # for the next viewer
        self._server = _Server(self)
        Thread(
            target=self._server.serve_forever, args=[POLL_S], name="biorig-mjpeg", daemon=True
        ).start()

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self._server.server_port}{PATH}"

    def present(self, cue: Cue) -> None:
        faults = self.options.faults
        sample, fault, random = self.touch(cue, faults)
        self._injected = (
            InjectedFault(fault, random, self._earlier, faults.delay_s) if fault else None
        )
        self._scene = self.picture(cue, sample, *self.options.resolution, colour=True)
        self._earlier = self._scene

    def lift(self) -> None:
        self._scene = self._nobody

    def stop(self) -> None:
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()

    def watch(self) -> Iterator[bytes]:
        injected, self._injected = self._injected, None
        for part in stream(lambda: self._scene, injected):
            if isinstance(part, bytes):
                yield part
            elif self.stopping.wait(part):
                return


class _Server(ThreadingHTTPServer):
    daemon_threads = False  # closing waits for them: one left in OpenCV at exit aborts the program

    def __init__(self, camera: CameraSimulator) -> None:
        super().__init__(("127.0.0.1", 0), _Viewer)
        self.camera = camera


class _Viewer(BaseHTTPRequestHandler):
    server: _Server
    timeout = 5  # for a viewer that neither asks nor reads
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        with suppress(OSError):  # the viewer has left
            if self.path.partition("?")[0] != PATH:
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", f"multipart/x-mixed-replace; boundary={BOUNDARY}")
            self.end_headers()
            for part in self.server.camera.watch():
                self.wfile.write(part)

    def log_message(self, format: str, *args: Any) -> None:  # noqa: A002
        """Logs nothing, since a request's line may hold a password."""
