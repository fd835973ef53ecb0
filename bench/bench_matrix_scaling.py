"""Matrix scaling against temperature scaling, on the libraries of many classes."""

import numpy as np
import pytest

import ensel
from ensel.calibration import calibrate_models
from harness.report import Table, duration
from harness.timing import best_time
from harness.trained import OUT_OF_FOLD

pytestmark = pytest.mark.quality

MATRIX = Table(
    "Matrix against temperature scaling",
    "Log loss on the test rows, of calibrators fitted to the out-of-fold rows: the median "
    "over the models, each calibrated alone, and that of a plain selection's calibrated output.",
)
METHODS = ("temperature", "matrix")


@pytest.mark.parametrize(
    "data", [data for data in OUT_OF_FOLD if data.task == "multiclass"], ids=lambda data: data.name
)
def test_matrix_against_temperature(data, report):
    p, y, new, new_y = data.load_apart()
    ensemble = ensel.select(p, y, "log_loss")
    losses = {}
    for method in METHODS:
        fit = best_time(lambda method=method: calibrate_models(p, y, method), min_rounds=1)
        losses[method] = ensel.score_models(fit.result.predict(new), new_y, "log_loss")
        output = ensemble.recalibrate(p, y, method).predict(new)
        wins = np.sum(losses[method] < losses[METHODS[0]])
        row = {
            "data": data.name,
            "method": method,
            "models": f"{np.median(losses[method]):.4f}",
            "better than temperature": f"{wins} of {p.shape[1]}" if method == "matrix" else "",
            "ensemble": f"{ensel.metrics.log_loss(new_y, output):.4f}",
            "fitting all models": duration(fit.seconds),
        }
        report.add(MATRIX, row)
