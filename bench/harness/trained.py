"""Libraries of models, trained once on the public data sets and kept in build/."""

import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray

from .synthetic import Floats

PROJECT = Path(__file__).resolve().parents[2]
SHARED = PROJECT.parent / "shared"


@dataclass(frozen=True)
class DataSet:
    name: str
    file: str
    task: str = "binary"
    positive: str | None = None
    held_out: bool = False  # Not looked at while the recipes were chosen.
    out_of_fold: bool = False  # 36 models and many rows, in place of about 2,000 models.
    most_rows: int | None = None

    def load_apart(self) -> tuple[Floats, NDArray[Any], Floats, NDArray[Any]]:
        """Return the predictions, samples first, and the targets: for fitting, then for testing."""
        path = PROJECT / "build" / "libraries" / f"{'oof_' * self.out_of_fold}{self.name}.npz"
        if not path.exists():
            self._train(path)
        with np.load(path) as arrays:
            return arrays["val"], arrays["y_val"], arrays["test"], arrays["y_test"]

    def load(self) -> tuple[Floats, NDArray[Any]]:
        """Return every held-out row's predictions and targets."""
        predictions, y, new, new_y = self.load_apart()
        return np.concatenate([predictions, new]), np.concatenate([y, new_y])

    def _train(self, path: Path) -> None:
        if not SHARED.is_dir():
            pytest.skip("needs the data and make_library.py in ../shared")
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".unfinished.npz")
        data = SHARED / "data" / f"{self.file}.csv.gz"
        positive = ["--positive", self.positive] if self.positive else []
        rows = ["--rows", self.most_rows] if self.most_rows else []
        script = "make_oof_library.py" if self.out_of_fold else "make_library.py"
        command = [SHARED / script, data, unfinished, self.task, *positive, *rows]
        subprocess.run([sys.executable, *map(str, command)], check=True)
        unfinished.replace(path)


DATA_SETS = [
    DataSet("adult", "adult"),
    DataSet("covtype", "covtype", positive="2"),
    DataSet("letter_o", "letter", positive="O"),
    DataSet("credit_default", "credit_default"),
    DataSet("htru2", "htru2"),
    DataSet("letter_am", "letter", positive=",".join("ABCDEFGHIJKLM"), held_out=True),
    DataSet("bank", "bank", held_out=True),
    DataSet("satellite", "satellite", "multiclass"),
    DataSet("california_housing", "california_housing", "regression"),
]

OUT_OF_FOLD = [
    replace(data, out_of_fold=True)
    for data in [
        *DATA_SETS,
        DataSet("covtype_7", "covtype", "multiclass", held_out=True, most_rows=30_000),
    ]
    if data.name not in ("letter_o", "htru2")
]
