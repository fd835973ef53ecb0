"""Peak memory of a selection, each in a process of its own."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from harness import memory_probe, synthetic
from harness.report import Table, duration, megabytes, verdict

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc/self/status")

ROW_BYTES = 32
CACHE_BYTES = 32e6
READ_IN_PLACE = ("rmse", "log_loss")
MEMORY = Table(
    "Peak memory",
    "Anonymous memory that the call adds; the input and mapped files do not count. Allowed: one "
    "float32 copy (none for rmse and log_loss on float32, models first), "
    f"{ROW_BYTES} bytes a row for the call and as many for each thread, "
    f"and {megabytes(CACHE_BYTES)} of caches. The time is of one round.",
)


@dataclass(frozen=True)
class Case:
    n_rows: int
    n_models: int
    steps: int
    dtype: str = "float32"
    mapped: bool = False  # A mapped library is models first; the others are samples first.

    def __str__(self) -> str:
        layout = "memory map, models first" if self.mapped else "samples first"
        return f"{self.n_models:,} models, {self.n_rows:,} rows, {self.dtype}, {layout}"

    @property
    def input_bytes(self) -> int:
        return self.n_rows * self.n_models * np.dtype(self.dtype).itemsize

    def allowed_bytes(self, metric: str) -> float:
        in_place = self.mapped and self.dtype == "float32" and metric in READ_IN_PLACE
        working_copy = 0 if in_place else 4 * self.n_rows * self.n_models
        n_threads = len(os.sched_getaffinity(0))
        return working_copy + ROW_BYTES * self.n_rows * (1 + n_threads) + CACHE_BYTES


CASES = {
    "wide": Case(1_000, 20_000, steps=100),
    "tall": Case(250_000, 200, steps=10),
    "float64": Case(250_000, 200, steps=10, dtype="float64"),
    "mapped": Case(5_000_000, 200, steps=5, mapped=True),
}


@pytest.fixture(scope="module", params=CASES)
def case(request: pytest.FixtureRequest) -> Case:
    return CASES[request.param]


@pytest.fixture(scope="module")
def folder(case: Case) -> Iterator[str]:
    """The case's library on disk, removed as soon as its tests end."""
    with tempfile.TemporaryDirectory() as name:
        if shutil.disk_usage(name).free < 1.2 * case.input_bytes:
            pytest.skip(f"needs {megabytes(case.input_bytes)} of temporary disk space")
        path = Path(name, "predictions.npy")
        if case.mapped:
            models, y = synthetic.binary_models(case.n_rows, case.n_models)
            stored = np.lib.format.open_memmap(path, "w+", case.dtype, (case.n_models, case.n_rows))
            for index, model in enumerate(models):
                stored[index] = model
            stored.flush()
            del stored
        else:
            predictions, y = synthetic.binary(case.n_rows, case.n_models)
            np.save(path, predictions.astype(case.dtype))
        np.save(Path(name, "y.npy"), y)
        yield name


@pytest.mark.parametrize("metric", ["rmse", "log_loss", "roc_auc", "accuracy"])
def test_peak_memory(case, folder, metric, report):
    options = {"metric": metric, "steps": case.steps, "model_axis": 0 if case.mapped else 1}
    request = json.dumps({"folder": folder, "mapped": case.mapped, "options": options})
    probe = [sys.executable, "-P", memory_probe.__file__, request]
    used = json.loads(subprocess.check_output(probe))

    allowed = case.allowed_bytes(metric)
    row = {
        "library": str(case),
        "work": f"{case.steps} steps, {metric}",
        "time": duration(used["seconds"]),
        "input": megabytes(case.input_bytes),
        "peak": megabytes(used["bytes"]),
        "allowed": megabytes(allowed),
        "met": verdict(used["bytes"] <= allowed),
    }
    report.add(MEMORY, row)
