"""As much of a shell as adb's clients use. It runs nothing of this machine."""

import re
import shlex
from collections.abc import Callable, Iterator

# Gets a command's words, and gives its output; None if there is no such program.
Programs = Callable[[list[str]], str | None]


def commands(line: str) -> Iterator[tuple[str, list[str]]]:
    """Yields each command of a line, with the operator that joins it to the one before."""
    words = shlex.shlex(line, posix=True, punctuation_chars=";&|")
    words.whitespace_split = True
    joint, command = ";", list[str]()
    for word in [*words, ";"]:
        if word in (";", "&&", "|"):
            if command:
                yield joint, command[command[0] == "exec" :]
            joint, command = word, []
        else:
            command.append(word)


def run(line: str, programs: Programs) -> tuple[str, int]:
    outputs, status = [""], 0
    for joint, words in commands(line):
        if joint == "&&" and status:
            outputs.append("")
        elif joint == "|" and words[0] == "grep":
            outputs[-1], status = _grep(outputs[-1], words[1:])
        elif words[0] == "echo":
            outputs.append(" ".join(words[1:]) + "\n")
        else:
            output = "" if words[0] in ("export", "sleep") else programs(words)
            missing = f"sh: {words[0]}: inaccessible or not found\n"
            outputs.append(missing if output is None else output)
            status = 127 if output is None else 0
    return "".join(outputs), status


def _grep(text: str, arguments: list[str]) -> tuple[str, int]:
    pattern = ".*".join(map(re.escape, arguments[-1].split(".*")))
    lines = [line for line in text.splitlines(keepends=True) if re.search(pattern, line)]
    return "" if "-q" in arguments else "".join(lines), int(not lines)
