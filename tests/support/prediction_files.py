"""Small files of predictions, written as the tests need them."""

from pathlib import Path

import numpy as np


def put(name, text, encoding="utf-8"):
    """Write a file in the working folder, with "/" between its rows, and return its name."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes((text.replace(" / ", "\n") + "\n").encode(encoding))
    return name


def put_columns(name, columns, rows=slice(None)):
    cells = zip(*(np.asarray(column)[rows].tolist() for column in columns.values()), strict=True)
    return put(name, "\n".join(",".join(map(str, row)) for row in [columns, *cells]))


def as_lists(found):
    return {name: values.tolist() for name, values in found.predictions.items()}
