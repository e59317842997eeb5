"""An imaginary turnstile on HTTP. It knows everybody perfectly, and forgets them when it stops."""

import json
import select
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from biorig.plugin import Simulator


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        turnstile = self.server.turnstile
        command, _, name = self.path[1:].partition("/")
        if command == "model":
            self.answer("simulator")
        elif command == "delete":
            self.answer(turnstile.users.pop(name, None) is not None)
        elif finger := self.finger(turnstile):
            if command == "enrol":
                turnstile.users[name] = finger
            self.answer(name if command == "enrol" else turnstile.users.get(name) == finger)

    def answer(self, value):
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def finger(self, turnstile):
        """Waits for one, unless the host hangs up first."""
        while not select.select([self.connection], [], [], 0.005)[0]:
            if finger := turnstile.finger:
                return finger
        return None


class TurnstileSimulator(Simulator):
    address_option = "url"

    def start(self, memory):
        self.users, self.finger = {}, None
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.turnstile = self
        Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    @property
    def address(self):
        return f"http://127.0.0.1:{self.server.server_address[1]}"

    def present(self, cue):
        self.finger = f"a copy in {cue.species}" if cue.species else cue.place.subject

    def lift(self):
        self.finger = None

    def play(self, subject):
        self.finger = subject

    def stop(self):
        self.server.shutdown()
        self.server.server_close()
