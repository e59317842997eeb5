"""The SETTING by SUBJECT grid, cut down to the SUBJECTs that fit a page."""

from heapq import nlargest

from biorig.lab.read.grid import Cell, Grid

ACROSS = 10

Column = tuple[Cell, ...]  # one SUBJECT, in each SETTING


def columns_of(grid: Grid) -> list[Column]:
    return list(zip(*(row.cells for row in grid.rows), strict=True))


def concern(column: Column) -> tuple[int, ...]:
    """The higher, the more it needs a look. All are 0 where nothing went amiss."""
    return (
        sum(cell.limit_reached or cell.test_error for cell in column),
        max(cell.adverse for cell in column),
        sum(cell.failed_control for cell in column),
        sum(cell.errors for cell in column),
        sum(cell.skipped for cell in column),
    )


def foremost(grid: Grid) -> list[Column]:
    """Everybody if they fit, or else those who are closest to a limit."""
    columns = columns_of(grid)
    return columns if len(columns) <= ACROSS else nlargest(ACROSS, columns, key=concern)
