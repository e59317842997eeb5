"""Reads scores that numpy saved, as .npy or .npz. Nothing is ever unpickled."""

import re
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from biorig.errors import BadInput
from biorig.files.scores.cells import label_of, names_a_class, normalised
from biorig.files.scores.columns import columns_of, first_rows
from biorig.files.scores.headerless import MAX_COLUMNS, headerless_table
from biorig.files.scores.score_list import listed_table
from biorig.files.scores.table import LINE, Asked, Content, Table

Arrays = dict[str, NDArray[Any]]

_ZIP = b"PK\x03\x04"


def is_numpy(data: bytes) -> bool:
    """Tells whether a file is one array, or a zip file whose first member is one."""
    name = data[30 : 30 + int.from_bytes(data[26:28], "little")]
    return data.startswith(b"\x93NUMPY") or (data.startswith(_ZIP) and name.endswith(b".npy"))


def read_arrays(path: Path, data: bytes, asked: Asked, max_bytes: int) -> Table:
    """Reads one array as unnamed columns, and several as named columns or as named classes."""
    arrays = _loaded(path, data, max_bytes)
    if len(arrays) == 1:
        return _one(path, arrays.popitem()[1], asked)
    classes = {name: re.sub(r"scores?$|(?<!po)s$", "", normalised(name)) for name in arrays}
    classes = {name: word for name, word in classes.items() if names_a_class(word)}
    if len({*map(label_of, classes.values())}) > 1:
        return _by_class(path, arrays, classes)
    names = list(arrays)
    columns = [pl.Series(name, each.ravel()) for name, each in arrays.items()]
    longest = max(map(len, columns))
    top = [
        each if len(each) == longest else pl.Series(each.name, [None] * longest) for each in columns
    ]
    places = columns_of(path, names, asked, first_rows(pl.DataFrame(top)))
    used = {role: columns[place] for role, place in places.items()}
    if len({len(each) for each in used.values()}) > 1:
        lengths = ", ".join(f"{each.name} has {len(each):,}" for each in used.values())
        raise BadInput(f"{path}: {lengths}; give one value in each for each score")
    frame = pl.DataFrame(used).with_row_index(LINE, 1)
    return Table(path, "named arrays", names, places, [frame], len(frame))


def _loaded(path: Path, data: bytes, max_bytes: int) -> Arrays:
    """Returns the arrays by name. Each field of a structured array counts as one."""
    try:
        loaded = np.load(BytesIO(data), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            loaded = {"": loaded}
        elif sum(member.file_size for member in loaded.zip.infolist()) > max_bytes:
            raise BadInput(f"{path}: over the limit of {max_bytes >> 20} MiB; save it as Parquet")
        arrays = {
            field or name: np.atleast_1d(array[field] if field else array)
            for name, array in loaded.items()
            for field in array.dtype.names or [""]
        }
        if all(array.dtype.kind in "biufUS" for array in arrays.values()):
            return {name: _for_polars(array) for name, array in arrays.items()}
    except BadInput:
        raise
    except Exception as error:  # whatever numpy, zipfile or zlib makes of damage
        raise _unreadable(path) from error
    raise _unreadable(path)


def _for_polars(array: NDArray[Any]) -> NDArray[Any]:
    return array.astype(
        {"f": float, "i": np.int64, "u": np.uint64, "b": bool}.get(array.dtype.kind, str),
        copy=False,
    )


def _unreadable(path: Path) -> BadInput:
    return BadInput(
        f"{path}: damaged, or holds Python objects, which are never loaded; "
        "save arrays of numbers or text"
    )


def _one(path: Path, array: NDArray[Any], asked: Asked) -> Table:
    if not array.size:
        raise BadInput(f"{path}: the array is empty; is it the right file?")
    array = array.squeeze()
    if asked.content is Content.ONE_CLASS and (array.ndim > 2 or array.shape[1:] > (MAX_COLUMNS,)):
        return listed_table(path, pl.DataFrame({"score": array.ravel()}).with_row_index(LINE, 1))
    if array.ndim > 2 or array.shape[1:] > (MAX_COLUMNS,):
        raise BadInput(
            f"{path}: an array of {array.shape} has no ids or labels; give a row to a score"
        )
    columns = array.reshape(len(np.atleast_1d(array)), -1).T
    frame = pl.DataFrame({f"c{place}": each for place, each in enumerate(columns)})
    return headerless_table(path, "an array", frame.with_row_index(LINE, 1), asked)


def _by_class(path: Path, arrays: Arrays, classes: dict[str, str]) -> Table:
    """Reads arrays such as genuine and impostor, each of which has the scores of its class."""
    frames = [
        pl.DataFrame({"score": arrays[name].ravel()})
        .with_row_index(LINE, 1)
        .with_columns(mated=pl.lit(word))
        for name, word in classes.items()
    ]
    places = {f"score:{name}": list(arrays).index(name) for name in classes}
    return Table(
        path, "an array for each class", list(arrays), places, frames, sum(map(len, frames))
    )
