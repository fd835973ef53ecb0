"""The labels, folds and weights of the rows, which any file may give and all must agree on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ensel._output.warnings import warn
from ensel.io._cells import differing_labels, label_key, read_labels, read_numbers
from ensel.io._table import Places, Positions, Table, first_true, listing

_MAX_CLASSES = 1000
_REMEDIES = {
    "target": "check --id and --target, or give the file to believe with --labels",
    "fold": "draw new folds with --cv 5, or give the file to believe with --labels",
    "weight": "check --weight, or give the file to believe with --labels",
}


class Fact(NamedTuple):
    cells: pl.Series
    values: NDArray[Any]
    places: Places
    is_trusted: bool


class Facts(dict[str, Fact]):
    """The first account of "target", "fold" and "weight", in the common order of the rows."""

    def add(
        self, role: str, table: Table, name: str, rows: Positions | None, is_trusted: bool = False
    ) -> None:
        """Keep a column, or check it against the one kept."""
        column = Table({name: table.columns[name]}, table.places, table.decimal, table.separator)
        column = column if rows is None else column.take(rows)
        cells, known = column.columns[name], self.get(role)
        if known is not None and cells.equals(known.cells, check_dtypes=True):
            return
        values = _read_weights(column, name) if role == "weight" else read_labels(column, name)
        if known is None:
            self[role] = Fact(cells, values, column.places, is_trusted)
            return
        if role == "fold":  # Folds may be named differently, so long as they hold the same rows.
            differs = _first_of_kind(values) != _first_of_kind(known.values)
        else:
            differs = differing_labels(values, known.values)
        if differs.any():
            row = first_true(differs)
            fault = (
                f"{column.places[row]}: the {role} is {cells[row]!r}, but it is "
                f"{known.cells[row]!r} in {known.places[row]}"
            )
            if role == "fold":
                fault = f"{column.places[row]}: the folds differ from those of {known.places[row]}"
            if not known.is_trusted:
                raise ValueError(f"{fault}; {_REMEDIES[role]}")
            warn(f"{fault}; {known.places.path} is believed")

    def values_of(self, role: str) -> NDArray[Any] | None:
        return self[role].values if role in self else None


def _read_weights(table: Table, name: str) -> NDArray[Any]:
    weights = read_numbers(table, name)
    if (weights < 0).any():
        place = table.places[first_true(weights < 0)]
        raise ValueError(f"{place}: the weight in column {name!r} is negative; check --weight")
    return weights


def _first_of_kind(values: NDArray[Any]) -> NDArray[np.intp]:
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    return first[inverse]


def possible_classes(labels: NDArray[Any]) -> list[Any]:
    """Return the sorted labels, or none if they look like measurements."""
    if labels.dtype.kind == "f":
        return []
    distinct = sorted(set(labels.tolist()))
    return distinct if labels.dtype.kind == "O" or len(distinct) <= _MAX_CLASSES else []


def spelt_as(classes: Sequence[Any], labels: Fact) -> NDArray[Any]:
    """Return the labels as the given classes spell them."""
    spelling = {label_key(label): label for label in classes}
    if len(spelling) != len(classes):
        raise ValueError(f"--classes repeats a class: {listing(classes)}")
    distinct, inverse = np.unique(labels.values, return_inverse=True)
    is_unknown = np.array([label_key(label) not in spelling for label in distinct])
    if is_unknown.any():
        row = first_true(is_unknown[inverse])
        raise ValueError(
            f"{labels.places[row]}: the label {labels.cells[row]!r} is not one of the classes "
            f"{listing(classes)}; check --target and --classes"
        )
    return np.array([spelling[label_key(label)] for label in distinct])[inverse]
