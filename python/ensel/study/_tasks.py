"""The four public tasks, from a folder of CSV files or from OpenML."""

import gzip
import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import fetch_openml

from ensel._output.extras import require

Labels = NDArray[np.int8]


class Task(NamedTuple):
    """Some classes of a data set against the rest."""

    data_set: str
    openml_id: int
    positive: tuple[str, ...]


TASKS = {
    "adult": Task("adult", 1590, (">50K",)),
    "covtype": Task("covtype", 1596, ("2",)),
    "letter_o": Task("letter", 6, ("O",)),
    "letter_am": Task("letter", 6, tuple("ABCDEFGHIJKLM")),
}


def load_task(task: Task, folder: Path | None, n_rows: int, seed: int) -> tuple[Any, Labels]:
    """Return features and 0/1 labels for up to ``n_rows`` random rows. No folder means OpenML."""
    pandas = require("pandas", "study")
    if folder is None:
        X, target = fetch_openml(data_id=task.openml_id, as_frame=True, return_X_y=True)
    else:
        path = _find_file(folder, task.data_set)
        try:
            X = pandas.read_csv(path)
        except (ValueError, EOFError, gzip.BadGzipFile) as error:
            raise ValueError(f"{path} is not a readable CSV file: {error}") from None
        if "target" not in X:
            raise ValueError(f"{path} has no column named target; give the classes that name")
        target = X.pop("target")
    if target.isna().any():
        raise ValueError(f"the target of {task.data_set} has empty cells; drop those rows")
    y = target.astype(str).isin(task.positive).to_numpy(np.int8)
    if y.all() or not y.any():
        raise ValueError(
            f"the target of {task.data_set} must hold {' or '.join(task.positive)} and another "
            f"class; it starts with {target.unique()[:5].tolist()}"
        )
    order = np.random.default_rng(seed).permutation(len(y))[:n_rows]
    return X.iloc[order].reset_index(drop=True), y[order]


def digest(X: Any, y: Labels) -> str:
    """Return a short text that changes with the rows."""
    return hashlib.sha256(X.to_csv(lineterminator="\n").encode() + y.tobytes()).hexdigest()[:16]


def _find_file(folder: Path, name: str) -> Path:
    for path in (folder / f"{name}.csv.gz", folder / f"{name}.csv"):
        if path.is_file():
            return path
    raise ValueError(
        f"{folder} has neither {name}.csv.gz nor {name}.csv; add one, or choose other --tasks"
    )
