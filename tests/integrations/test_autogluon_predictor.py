"""`WeightedEnsembleModel` inside a real ``TabularPredictor``."""

import numpy as np
import pandas as pd
import pytest
from autogluon.tabular import TabularPredictor

from ensel.integrations.autogluon import EnsembleSelection, WeightedEnsembleModel

FORESTS = [{"n_estimators": 7, "max_depth": depth, "n_jobs": 1} for depth in (2, 6)]
ENSEMBLE = "WeightedEnsemble_L2"


def make_table(problem_type):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 3)), columns=["a", "b", "c"])
    value = table.a + table.b * table.c + rng.normal(0, 0.5, len(table))
    labels = {"binary": ["no", "yes"], "multiclass": ["low", "middle", "high"]}.get(problem_type)
    return table.assign(target=pd.qcut(value, len(labels), labels).astype(str) if labels else value)


def fit_and_load(path, problem_type, metric, **aux_kwargs):
    levels = {"quantile_levels": [0.1, 0.5, 0.9]} if problem_type == "quantile" else {}
    predictor = TabularPredictor(
        "target",
        problem_type=problem_type,
        eval_metric=metric,
        path=str(path),
        verbosity=0,
        **levels,
    )
    predictor.fit(
        make_table(problem_type),
        hyperparameters={"RF": FORESTS, "XT": FORESTS[1:]},
        aux_kwargs=aux_kwargs,
        num_cpus=1,
        num_gpus=0,
        raise_on_model_failure=True,
    )
    return TabularPredictor.load(str(path))


def selection_of(predictor):
    bag = predictor._trainer.load_model(ENSEMBLE)
    return bag.load_child(bag.models[0]).model


@pytest.mark.parametrize(
    ("problem_type", "metric"),
    [
        ("binary", "accuracy"),
        ("multiclass", "log_loss"),
        ("regression", "rmse"),
        ("quantile", "pinball_loss"),
    ],
)
def test_the_predictor_is_the_same_as_with_the_hosts_own_model(tmp_path, problem_type, metric):
    theirs = fit_and_load(tmp_path / "theirs", problem_type, metric)
    ours = fit_and_load(tmp_path / "ours", problem_type, metric, child_cls=WeightedEnsembleModel)
    assert type(selection_of(ours)) is EnsembleSelection
    assert selection_of(ours).n_jobs == 1
    assert selection_of(ours).indices_ == selection_of(theirs).indices_
    table = make_table(problem_type)
    assert ours.predict(table, model=ENSEMBLE).equals(theirs.predict(table, model=ENSEMBLE))


def test_a_hyperparameter_turns_on_the_guards(tmp_path):
    predictor = fit_and_load(
        tmp_path,
        "regression",
        "rmse",
        child_cls=WeightedEnsembleModel,
        child_hyperparameters={"guards": True},
    )
    selection = selection_of(predictor)
    assert selection.guards
    scores = predictor.leaderboard().set_index("model").score_val
    assert -scores[ENSEMBLE] == pytest.approx(selection.train_score_, rel=1e-5)
