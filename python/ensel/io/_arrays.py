"""NumPy's arrays as columns."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ensel.io._ledger import Page
from ensel.io._places import Places
from ensel.io._request import Request
from ensel.io._roles import USUAL, matches
from ensel.io._sheet import Sheet

_MODEL_NAMES = ("names", "models", "model_names", "columns")


def read_arrays(path: str, data: bytes, request: Request, page: Page) -> Sheet:
    """Read the one array of an .npy file, or those of an .npz that have a value for each row."""
    try:
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        loaded = {"": loaded} if isinstance(loaded, np.ndarray) else loaded
        ignored = [key for key in loaded if key and matches(key, request.wishes.ignore)]
        arrays = {key: np.asarray(loaded[key]) for key in loaded if key not in ignored}
    except (ValueError, MemoryError) as error:
        raise ValueError(
            f"{path} is damaged, or holds Python objects, which are not safe to load; save "
            "numbers, or text with .astype(str), or leave the array out with --ignore"
        ) from error
    page.leave_out(ignored, "named by --ignore")
    lengths = {key: len(array) for key, array in arrays.items() if array.ndim}
    n_rows = _count_rows(path, lengths, request)
    others = {key: arrays.pop(key) for key in list(arrays) if lengths.get(key, -1) != n_rows}
    page.pass_over(others, "of another length than the rows")

    columns: dict[str, pl.Series] = {}
    for key, array in arrays.items():
        names: list[str] = []
        for other in _MODEL_NAMES:
            listed = others.get(other, np.empty(0))
            if (
                listed.dtype.kind == "U"
                and listed.shape == array.shape[1:2] == np.unique(listed).shape
            ):
                names = listed.tolist()
                page.use([other], "models' names")
        columns.update(split(path, key, array, () if set(names) & set(arrays) else names))
    if "" in columns:
        columns = {"values": columns[""]}
    return Sheet(columns, Places(path), page, is_array=True)


def _count_rows(path: str, lengths: dict[str, int], request: Request) -> int:
    """Go by the arrays of predictions, or else of labels, if their lengths differ."""
    wishes = request.wishes
    chosen = [*wishes.prediction, *(pattern.removesuffix("_*") for pattern in wishes.prediction)]
    labels = [*(wishes.target or USUAL["target"]), "*oof*"]
    for patterns in (["*"], chosen, labels if request.needs_labels else ["*test*", "sub*"]):
        found = {length for key, length in lengths.items() if matches(key, patterns)}
        if len(found) == 1 or not lengths:
            return max(found, default=0)
    listed = ", ".join(f"{key!r} has {length:,}" for key, length in lengths.items())
    raise ValueError(
        f"{path}: the arrays differ in their numbers of rows ({listed}); name the wanted one with "
        "--prediction, or leave the others out with --ignore"
    )


def split(
    path: str, name: str, array: NDArray[Any], names: Sequence[str] = ()
) -> Iterator[tuple[str, pl.Series]]:
    """Yield an array's columns, which are called by ``names`` or else by their indices."""
    if array.dtype.kind not in "biufSUM" or array.ndim > 3:
        raise ValueError(
            f"{path} holds {array.dtype} of shape {array.shape}; give numbers of shape (rows,), "
            "(rows, classes), (rows, models) or (rows, models, classes)"
        )
    if array.ndim > 1 and array.shape[1] > max(len(array), 10_000):
        raise ValueError(f"{path} has the shape {array.shape}; transpose it, to put the rows first")
    if array.ndim == 1:
        kind = array.dtype.kind
        plain = float if kind == "f" else str if kind in "SUM" else array.dtype.newbyteorder("=")
        yield name, pl.Series(array.astype(plain))
    elif array.shape[1] == 1:
        yield from split(path, name, array[:, 0])
    else:
        for i in range(array.shape[1]):
            own = names[i] if names else f"{name}_{i}" if name else str(i)
            yield from split(path, own, array[:, i])
