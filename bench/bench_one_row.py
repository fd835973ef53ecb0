"""`Ensemble.predict_one` against a NumPy dot product of the same dozen numbers."""

import timeit

import numpy as np
import pytest

import ensel
from harness import synthetic
from harness.report import Table, factor, verdict

ONE_ROW = Table(
    "One row",
    "predict_one for a dozen members, against weights.dot(row) on ready arrays. Each is the "
    "best of 30 runs of 1,000 calls, taken in turns. The target is at most 4 times, if calibrated.",
)
N_MEMBERS = 12


def mean_of_all(p, y, calibrate):
    start = dict.fromkeys(range(N_MEMBERS), 1)
    return ensel.select(p, y, "log_loss", start=start, steps=0, calibrate=calibrate)


@pytest.mark.parametrize("calibrate", [None, "platt", "isotonic", "beta"])
def test_one_row(calibrate, report):
    p, y = synthetic.binary(2_000, N_MEMBERS)
    ensemble = mean_of_all(p, y, calibrate)
    row, weights = p[0].astype(np.float64), ensemble.weights
    forms = {"array": row, "list": row.tolist(), "dict": dict(enumerate(row.tolist()))}
    timers = {"dot": timeit.Timer("weights.dot(row)", globals={"weights": weights, "row": row})}
    for form, given in forms.items():
        assert ensemble.predict_one(given) == ensemble.predict(p[:1])[0]
        timers[form] = timeit.Timer("e.predict_one(row)", globals={"e": ensemble, "row": given})

    rounds = [[timer.timeit(1_000) for timer in timers.values()] for _ in range(30)]
    dot, *ours = 1e3 * np.min(rounds, axis=0)
    cells = {form: f"{us:.2f} µs, {factor(us / dot)}" for form, us in zip(forms, ours, strict=True)}
    met = verdict(max(ours) <= 4 * dot) if calibrate else ""
    report.add(ONE_ROW, {"calibrator": str(calibrate), "dot": f"{dot:.2f} µs", **cells, "met": met})
