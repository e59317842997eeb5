"""A TEST's grid of SUBJECTs and SETTINGs. Of a large crew it shows those who fared worst."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from biorig.method.profile.scenario_test import Test
from biorig.report.blocks import Block, Cell, Column, Content, cut, table
from biorig.report.data.model import BlockResult
from biorig.report.render import formatting

MAX_SUBJECTS = 30
WORST_SHOWN = 15  # where there are more than that
SETTINGS_ACROSS = 5


def grid(test: Test, blocks: list[BlockResult]) -> Iterator[Block]:
    rows: dict[str, dict[str, BlockResult]] = defaultdict(dict)
    against: Counter[str] = Counter()
    for block in blocks:
        rows[block.subject][block.setting] = block
        against[block.subject] += _against(test, block)
    subjects, caption = sorted(rows), "MATCH / NON_MATCH / ERROR TRIALs of each SUBJECT."
    if len(subjects) > MAX_SUBJECTS:
        yield from _distribution(test, against)
        noted = {s: sum(len(block.flags) for block in rows[s].values()) for s in subjects}
        subjects = [s for s in subjects if against[s] or noted[s] or _errors(rows[s])]
        subjects.sort(key=lambda s: (-noted[s], -against[s], -_errors(rows[s])))
        subjects = subjects[:WORST_SHOWN]
        caption += (
            f" These are the {len(subjects)} of {len(rows):,} with whom the TOE did worst; "
            "report.json has them all."
        )
    names = [setting.id for setting in test.planned_settings]
    for start in range(0, len(names), SETTINGS_ACROSS):
        across = names[start : start + SETTINGS_ACROSS]
        lines: list[list[Content]] = [
            [Cell(formatting.short(s), mono=True), *(_cell(test, rows[s].get(n)) for n in across)]
            for s in subjects
        ]
        columns = [
            Column("SUBJECT", 17),
            *(Column(cut(name, 40), 17, numeric=True) for name in across),
        ]
        panels = (SETTINGS_ACROSS + 1) // len(columns) if len(lines) > 6 else 1
        is_last = start + SETTINGS_ACROSS >= len(names)
        yield from table(columns * panels, _folded(lines, panels), caption * is_last)


def _folded(lines: list[list[Content]], panels: int) -> Iterator[list[Content]]:
    """Sets a narrow grid in panels side by side, so that it fills the page."""
    height = -(-len(lines) // panels)
    for row in range(height):
        cells = [cell for line in lines[row::height] for cell in line]
        yield cells + [""] * (panels * len(lines[0]) - len(cells))


def _against(test: Test, block: BlockResult) -> int:
    if test.kind.has_limits:
        return block.adverse
    return block.trials.match if test.kind.wants_reject else block.trials.non_match


def _errors(row: dict[str, BlockResult]) -> int:
    return sum(block.trials.error for block in row.values())


def _cell(test: Test, block: BlockResult | None) -> Content:
    if not block:
        return Cell("not run", tone="quiet")
    trials, flags = block.trials, ", ".join(block.flags)
    text = f"{trials.match:,} / {trials.non_match:,} / {trials.error:,}"
    return Cell(text, flags, "bad" if _against(test, block) else "open" if flags else "plain")


def _distribution(test: Test, against: Counter[str]) -> list[Block]:
    bands = {"0": 0, "1": 1, "2": 2, "3 to 4": 4, "5 to 9": 9, "10 or more": float("inf")}
    counts = Counter(next(b for b, most in bands.items() if n <= most) for n in against.values())
    return table(
        [Column(test.kind.heading, 28), *(Column(b, 12, True) for b in bands)],
        [["SUBJECTs with that many", *(counts[band] for band in bands)]],
    )
