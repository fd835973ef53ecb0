"""Libraries of about 2,000 models, trained once on the public data sets and kept in build/."""

import subprocess
import sys
from dataclasses import dataclass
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

    def load(self) -> tuple[Floats, NDArray[Any]]:
        """Return every held-out row's predictions, samples first, and the targets."""
        path = PROJECT / "build" / "libraries" / f"{self.name}.npz"
        if not path.exists():
            self._train(path)
        with np.load(path) as arrays:
            return (
                np.concatenate([arrays["val"], arrays["test"]]),
                np.concatenate([arrays["y_val"], arrays["y_test"]]),
            )

    def _train(self, path: Path) -> None:
        if not SHARED.is_dir():
            pytest.skip("needs the data and make_library.py in ../shared")
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".unfinished.npz")
        data = SHARED / "data" / f"{self.file}.csv.gz"
        positive = ["--positive", self.positive] if self.positive else []
        command = [SHARED / "make_library.py", data, unfinished, self.task, *positive]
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
