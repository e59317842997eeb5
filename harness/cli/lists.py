"""Lists for people to read. Plain lines, which can be searched and are quick at any length."""

from collections import defaultdict
from typing import TYPE_CHECKING

from harness.method.outstanding import IN_WORDS

if TYPE_CHECKING:
    from harness.lab.overview import Overview
    from harness.lab.pictures import TraceLine
    from harness.lab.reviewing import Case
    from harness.method.log import Entry


def outstanding(found: "Overview") -> None:
    by_subject = defaultdict(list)
    for block in found.blocks:
        by_subject[block.subject].append(block)
    for subject, blocks in by_subject.items():
        print(f"{subject}: {sum(block.trials for block in blocks):,} TRIALs")
        for block in blocks:
            waits = f", waits for {IN_WORDS[block.waits_for]}" if block.waits_for else ""
            until = f" until {block.until:%Y-%m-%d %H:%M} UTC" if block.until else ""
            print(f"  {block.test} > {block.setting}: {block.trials or 'a control'}{waits}{until}")
    if not by_subject:
        print("No presentation is due.")
    print(f"Reserves: {', '.join(found.reserves) or 'none'}")
    if found.pending:
        print(f"TRIALs that wait for an OPERATOR: {found.pending:,}")
    if found.open_points:
        print(f"Open points that wait for an evaluator: {found.open_points:,}")
    for share in found.make_up:
        print(share.in_words + ("" if share.is_met else ": NOT MET"))


def log(entries: list["Entry"]) -> None:
    for each in entries:
        why = f". Reason: {each.reason}" if each.reason else ""
        print(f"{each.seq:>6}  {each.at:%Y-%m-%d %H:%M}  {each.by} ({each.role}) {each.what}{why}")


def queue(cases: list["Case"]) -> None:
    for case in cases:
        answer = "accepted" if case.toe_accepted else "rejected"
        flagged = ", flagged as an attack" if case.attack_detected else ""
        score = "" if case.score is None else f", score {case.score:g}"
        print(f"{case.ticket}  {case.transaction or '-'}  the TOE {answer}{flagged}{score}")
    if not cases:
        print("Nothing waits for a ruling.")


def trace(lines: list["TraceLine"]) -> None:
    for ms, text, times in lines:
        print(f"{ms:>10.1f} ms  {text}{f'  (x{times})' if times > 1 else ''}")
    if not lines:
        print("This adapter left no trace.")
