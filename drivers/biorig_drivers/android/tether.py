"""Runs a program until standard input ends, as it does when the parent dies in whatever way."""

import os
import subprocess
import sys
from threading import Thread


def main() -> None:
    if not os.read(0, 1):  # the parent's word that it now has hold of this process
        return
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)

    def cut() -> None:
        os.read(0, 1)
        child.kill()

    Thread(target=cut, daemon=True).start()
    child.wait()


if __name__ == "__main__":
    main()
