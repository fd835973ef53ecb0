"""`blend` as the ensemble of a real bagged ``TabularPredictor``, against the host's own."""

import os

import numpy as np
import pandas as pd
import pytest
from autogluon.tabular import TabularPredictor

from ensel.integrations.autogluon import register
from harness.report import Table, duration
from harness.trained import SHARED

pytestmark = pytest.mark.quality

N_ROWS = 3_000
SEEDS = range(int(os.environ.get("ENSEL_HOST_SEEDS", "3")))
PREDICTORS = Table(
    "Blending inside AutoGluon",
    f"A `TabularPredictor` bags eight quick models over 4 folds of {N_ROWS:,} random rows, and "
    "fits its own ensemble, with its default calibration. `blend` is then fitted to the same "
    "models. Errors are on up to 10,000 other rows, as the mean of the splits; that of "
    "`roc_auc` is 1 - AUC.",
)
MODELS = {
    "GBM": [
        {"num_boost_round": 150, "learning_rate": 0.08},
        {"num_boost_round": 150, "learning_rate": 0.1, "extra_trees": True},
        {"num_boost_round": 150, "learning_rate": 0.15, "num_leaves": 6},
    ],
    "RF": {"n_estimators": 50},
    "XT": {"n_estimators": 50},
    "KNN": [{"weights": "distance"}, {"n_neighbors": 30}],
    "LR": {},
}
RESOURCES = {"num_cpus": 1, "num_gpus": 0}


def compare(table, metric, seed, folder):
    """Return the test error and the seconds to fit, of the host's ensemble and of the blend."""
    table = table.sample(frac=1, random_state=seed)
    predictor = TabularPredictor("target", eval_metric=metric, path=str(folder), verbosity=0).fit(
        table[:N_ROWS],
        hyperparameters=MODELS,
        num_bag_folds=4,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        raise_on_model_failure=True,
        **RESOURCES,
    )
    with register(blend=True):
        (blend,) = predictor.fit_weighted_ensemble(name_suffix="Blend", **RESOURCES)
    test = table[N_ROWS : N_ROWS + 10_000]
    board = predictor.leaderboard(test, score_format="error").set_index("model")
    return board.loc[["WeightedEnsemble_L2", blend], ["metric_error_test", "fit_time_marginal"]]


@pytest.mark.parametrize(
    ("name", "metric"),
    [("adult", "roc_auc"), ("satellite", "log_loss"), ("california_housing", "rmse")],
)
def test_blend_against_the_hosts_ensemble(name, metric, report, tmp_path):
    if not SHARED.is_dir():
        pytest.skip("needs the data in ../shared")
    table = pd.read_csv(SHARED / "data" / f"{name}.csv.gz")
    errors, seconds = np.array([compare(table, metric, s, tmp_path / str(s)) for s in SEEDS]).T
    assert np.isfinite(errors).all()
    row = {
        "data": name,
        "metric": metric,
        "host's error": f"{errors[0].mean():.5g}",
        "blend's": f"{errors[1].mean():.5g}",
        "change in each split": ", ".join(f"{change:+.1%}" for change in errors[1] / errors[0] - 1),
        "host's fit": duration(seconds[0].mean()),
        "blend's fit": duration(seconds[1].mean()),
    }
    report.add(PREDICTORS, row)
