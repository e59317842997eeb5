"""Where an imported evaluation's ATTEMPTs come from, and what is missing, in words."""

from collections.abc import Iterator, Mapping, Sequence

from biorig.method.status import Missing, Source, Status
from biorig.method.vocabulary import counted

MARK = "the ATTEMPTs come from a table, and were not recorded as they were made."

MAX_ROWS_NAMED = 10

_MISSING: dict[Missing, tuple[str, str]] = {
    "enrolments": ("the enrolments of {}", "SUBJECT"),
    "controls": ("the controls around {} of attacks", "block"),
    "interleaving": ("bona fide presentations at the set ratio in {} of attacks", "block"),
    "ends": ("the last ATTEMPTs of {}", "TRIAL"),
    "conditions": ("the measured conditions of {}", "block"),
    "dates": ("the dates of {}", "ATTEMPT"),
    "times": ("the times of day of {}", "ATTEMPT"),
    "durations": ("the durations of {}", "ATTEMPT"),
    "testers": ("the testers of {}", "ATTEMPT"),
    "artefacts": ("the ARTEFACTs of {}", "attack"),
}
_IN_BRIEF: dict[Missing, str] = {
    "interleaving": "bona fide presentations at the set ratio",
    "ends": "the ends of TRIALs",
    "times": "times of day",
    "artefacts": "which ARTEFACTs were used",
}


def missing_in_words(missing: Mapping[Missing, int]) -> str:
    """Returns a list of what the table lacks, or "" if it lacks nothing."""
    parts = ((key, *words) for key, words in _MISSING.items() if key in missing)
    return "; ".join(text.format(counted(missing[key], unit)) for key, text, unit in parts)


def in_brief(missing: Mapping[Missing, int]) -> str:
    """Returns the sentence that stands beside the verdict."""
    lacking = ", ".join(_IN_BRIEF.get(key, key) for key in _MISSING if key in missing)
    return "The ATTEMPTs were imported from a table." + f" Missing: {lacking}." * bool(lacking)


def practice_in_words(status: Status) -> str:
    rows = counted(status.practice_rows, "row")
    return (
        f"Not counted: {rows} of practice, of which the TOE rejected {status.practice_rejected:,}."
    )


def row_numbers(rows: Sequence[int]) -> str:
    more = f" and {len(rows) - MAX_ROWS_NAMED:,} more" * (len(rows) > MAX_ROWS_NAMED)
    return ", ".join(map(str, rows[:MAX_ROWS_NAMED])) + more


def how_it_was_read(source: Source) -> Iterator[tuple[str, str]]:
    """Yields a heading and a text for each thing that was decided in reading the table."""
    if source.sheet:
        yield "Sheet", _quoted(source.sheet)
    if source.other_sheets:
        yield "Sheets with rows, not read", "; ".join(map(_quoted, source.other_sheets))
    yield "Rows", f"{source.rows:,}, below the header in row {source.header}"
    if rows := source.passed_over:
        yield "Rows that are no ATTEMPT", f"{row_numbers(rows)}: headers, totals or comments"
    columns = (
        name if names == (name,) else f"{name} from {' and '.join(map(_quoted, names))}"
        for name, names in source.columns.items()
    )
    yield "Columns", "; ".join(columns)
    if source.ignored:
        yield "Ignored", "; ".join(source.ignored)
    if source.constants:
        yield "In every row", "; ".join(f"{k} is {v}" for k, v in source.constants.items())
    for name, words in source.words.items():
        yield f"Words for {name}", "; ".join(f"{_quoted(k)} is {v}" for k, v in words.items())
    if source.assumptions:
        yield "Taken as given", " ".join(source.assumptions)


def _quoted(text: str) -> str:
    return f"“{text}”"
