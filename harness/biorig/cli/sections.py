"""`biorig --help`, with the commands in the order in which a lab needs them."""

from typing import Any

from biorig.cli.exit_codes import Commands

SECTIONS = {
    "Getting ready": "demo profiles init check crew-size",
    "Running": "run outstanding pause abort",
    "Changing an evaluation": "withdraw skip top-up rule amend",
    "OPERATORs": "queue review",
    "Results": "status attempts rates multimodal log trace pictures",
    "Reports and evidence": "report notes authorise issued verify signing-key",
    "Scores": "scores export-scores",
    "People's data, and backups": "withdraw-consent export erase strike backup restore",
    "Devices": "devices calibrate capture android simulate",
    "The server": "serve token",
}


class Sections(Commands):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width, left = max(map(len, self.commands)), dict(self.commands)
        sections = {title: names.split() for title, names in SECTIONS.items()}
        for title, names in (sections | {"Other": left}).items():
            chosen = [(name, left.pop(name)) for name in list(names)]
            if chosen:
                with formatter.section(title):
                    formatter.write_dl(
                        [(name.ljust(width), each.get_short_help_str(200)) for name, each in chosen]
                    )
