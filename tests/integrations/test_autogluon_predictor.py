"""`WeightedEnsembleModel` inside a real ``TabularPredictor``."""

import numpy as np
import pandas as pd
import pytest
from autogluon.core.callbacks import EarlyStoppingEnsembleCallback
from autogluon.core.models import GreedyWeightedEnsembleModel
from autogluon.tabular import TabularPredictor
from autogluon.tabular.registry import ag_model_registry

from ensel.integrations.autogluon import EnsembleSelection, WeightedEnsembleModel, register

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


def child_of(predictor, name=ENSEMBLE):
    bag = predictor._trainer.load_model(name)
    return bag.load_child(bag.models[0])


def selection_of(predictor):
    return child_of(predictor).model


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


def test_registering_reaches_every_ensemble_and_keeps_a_presets_steps(tmp_path):
    # As presets="extreme" gives them, without its models.
    preset = {"aux_kwargs": {"child_hyperparameters": {"ensemble_size": 40}}}
    resources = {"num_cpus": 1, "num_gpus": 0}
    predictor = TabularPredictor("target", path=str(tmp_path), verbosity=0)
    with register(guards=True):
        predictor.fit(
            make_table("regression"),
            presets=[preset],
            hyperparameters={"RF": FORESTS},
            callbacks=[EarlyStoppingEnsembleCallback(patience=9)],
            **resources,
        )
        predictor.fit_extra({"XT": FORESTS[1:]}, **resources)
        predictor.fit_weighted_ensemble(**resources)
    assert ag_model_registry.key_to_cls("ENS_WEIGHTED") is GreedyWeightedEnsembleModel
    assert not WeightedEnsembleModel._registered_options

    names = [name for name in predictor.model_names() if name.startswith("WeightedEnsemble")]
    assert len(names) == 4
    assert all(child_of(predictor, name).model.guards for name in names)
    assert child_of(predictor).params["ensemble_size"] == 40


def test_a_bad_option_is_refused_before_it_is_registered():
    with pytest.raises(ValueError, match="leave guards out"):
        register(guards=True, blend=True)
    assert ag_model_registry.key_to_cls("ENS_WEIGHTED") is GreedyWeightedEnsembleModel


@pytest.mark.parametrize(
    ("problem_type", "metric"), [("binary", "roc_auc"), ("multiclass", "log_loss")]
)
def test_a_predictor_predicts_by_the_blend_also_after_a_refit(tmp_path, problem_type, metric):
    with register(blend=True):
        predictor = fit_and_load(tmp_path, problem_type, metric)
    table, blend = make_table(problem_type), selection_of(predictor).ensemble_
    predictor.refit_full(ENSEMBLE, num_cpus=1, num_gpus=0)

    def predicted(name):
        return predictor.predict_proba(table, name, as_pandas=False, as_multiclass=False)

    for suffix in ("", "_FULL"):
        members = [predicted(name + suffix) for name in child_of(predictor).base_model_names]
        np.testing.assert_allclose(predicted(ENSEMBLE + suffix), blend.predict(members), atol=1e-6)
