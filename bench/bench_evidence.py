"""What cross-validation and contributions cost, and how much of the gain a few members keep."""

import numpy as np
import pytest

import ensel
from harness import libraries, stackers, trained
from harness.report import Table, duration, verdict
from harness.timing import best_time

FOLDS = Table(
    "Cross-validating blend",
    "Five folds, in fits of `LogisticRegressionCV` to all the rows.",
)
FEW_MEMBERS = Table(
    "Few members",
    "The share of `blend`'s gain over the best single model that it keeps under `max_models`, "
    "which is how `frontier` fits its points. By log loss or squared error on the test rows.",
)
TARGETS = {"cross_validate": 0.35, "contributions": 0.7, "frontier": 2}


def practitioners_library():
    (data,) = (data for data in trained.OUT_OF_FOLD if data.name == "covtype")
    return libraries.Library("36 models, 30,000 rows", *data.load_apart()[:2])


@pytest.mark.parametrize("metric", ["log_loss", "roc_auc"])
@pytest.mark.parametrize("load", [practitioners_library, libraries.many_rows])
def test_folds(load, metric, report):
    library = load()
    problem = library.predictions, library.y, metric
    fit = best_time(lambda: ensel.blend(*problem), min_rounds=2)
    folds = best_time(lambda: ensel.cross_validate(*problem, method=ensel.blend), min_rounds=1)
    each = best_time(lambda: ensel.contributions(*problem), min_rounds=1)
    assert folds.result.pooled == pytest.approx(fit.result.score, rel=0.03)
    assert each.result.validation.pooled == folds.result.pooled
    points = best_time(lambda: ensel.frontier(*problem), min_rounds=1)
    assert points.result[-1].score == folds.result.pooled
    stacker = best_time(lambda: stackers.logistic(*problem[:2]), min_rounds=1)
    row = {"work": f"{library.label}, {metric}", "stacker": duration(stacker.seconds)}
    for (name, target), own in zip(TARGETS.items(), (folds, each, points), strict=True):
        fits = own.seconds / stacker.seconds
        met = (
            verdict(fits <= target) if (load, metric) == (practitioners_library, "log_loss") else ""
        )
        row |= {name: f"{fits:.2f}", f"within {target}": met}
    report.add(FOLDS, row, library.notes)


@pytest.mark.parametrize("data", trained.OUT_OF_FOLD, ids=lambda data: data.name)
def test_few_members(data, report):
    predictions, y, new, new_y = data.load_apart()
    metric = "mse" if data.task == "regression" else "log_loss"
    best = ensel.select(predictions, y, metric, steps=1)
    *capped, whole = (ensel.blend(predictions, y, metric, max_models=cap) for cap in (5, 10, None))
    assert [len(fit.members) <= cap for fit, cap in zip(capped, (5, 10), strict=True)] == [True] * 2
    losses = ensel.score_models([fit.predict(new) for fit in (best, *capped, whole)], new_y, metric)
    five, ten, gain = 1 - np.divide(losses[1:], losses[0])
    row = {
        "library": data.name,
        "members": str(len(whole.members)),
        "gain": f"{gain:.1%}",
        "kept by 5": f"{five / gain:.0%}",
        "kept by 10": f"{ten / gain:.0%}",
    }
    report.add(FEW_MEMBERS, row)
