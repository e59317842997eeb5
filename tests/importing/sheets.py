"""Writes an evaluation file with no bench and no crew, and imports a table by it."""

import tomllib

import pytest
import tomli_w

from biorig.errors import BadInput
from tests.support.lab import open_lab


def written(lab, *tests, keep=None, **keys):
    file = tomllib.loads(lab.write(*tests, **keys).file.read_text())
    for key in {"bench", "crew"} - {keep}:
        del file[key]
    lab.file.write_text(tomli_w.dumps(file))
    return lab


async def imported(lab, text, layout=None):
    (table := lab.folder / "table.csv").write_text(text, "utf-8")
    return await open_lab(lab.store).import_table(lab.file, table, layout, by="Ida")


async def refusal(lab, text, layout=None):
    """Returns why a table is refused, once it is seen that nothing was stored."""
    with pytest.raises(BadInput) as refused:
        await imported(lab, text, layout)
    assert not lab.store.exists()
    return str(refused.value)
