"""The turnstile's end of the wire. It knows everybody perfectly, and forgets them when it stops."""

import select
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread

from biorig.plugin import Simulator


class Handler(StreamRequestHandler):
    def handle(self):
        turnstile = self.server.turnstile
        command, _, name = self.rfile.readline().decode().strip().partition(" ")
        if command == "MODEL":
            self.wfile.write(b"simulator\n")
        elif command == "DELETE":
            self.wfile.write(b"YES\n" if turnstile.users.pop(name, None) else b"NO\n")
        elif finger := self.finger(turnstile):
            if command == "ENROL":
                turnstile.users[name] = finger
            self.wfile.write(b"YES\n" if turnstile.users.get(name) == finger else b"NO\n")

    def finger(self, turnstile):
        """Waits for one, unless the host hangs up first."""
        while not select.select([self.connection], [], [], 0.005)[0]:
            if finger := turnstile.finger:
                return finger
        return None


class TurnstileSimulator(Simulator):
    address_option = "address"

    def start(self, memory):
        self.users, self.finger = {}, None
        self.server = ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self.server.turnstile, self.server.daemon_threads = self, True
        Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    @property
    def address(self):
        return f"127.0.0.1:{self.server.server_address[1]}"

    def present(self, cue):
        self.finger = f"a copy in {cue.species}" if cue.species else cue.place.subject

    def lift(self):
        self.finger = None

    def play(self, subject):
        self.finger = subject

    def stop(self):
        self.server.shutdown()
        self.server.server_close()
