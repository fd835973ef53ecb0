"""`WeightedEnsembler` through the real TabArena's ``ensembler_cls`` hook."""

from types import SimpleNamespace

import numpy as np
import pytest
from autogluon.core.metrics import make_scorer
from autogluon.core.models.greedy_ensemble.ensemble_selection import EnsembleSelection
from tabarena.metrics._fast_log_loss import fast_log_loss
from tabarena.simulation.ensemble import GreedyEnsembler
from tabarena.simulation.ensemble_selection_config_scorer import EnsembleScorer

from ensel.integrations.tabarena import WeightedEnsembler
from support.host_problems import host_problem

TASKS = [
    ("binary", "roc_auc"),
    ("binary", "log_loss"),
    ("multiclass", "log_loss"),
    ("regression", "rmse"),
]


def evaluate(ensembler_cls, problem_type, metric, seed, fast=True, **options):
    """Run the host's scorer on a repository of one task, stored in float32 like its own."""
    models, y, _ = host_problem(problem_type, seed, n_rows=200)
    models = np.array(models, np.float32)
    repository = SimpleNamespace(
        labels_val=lambda **_: y[:100],
        labels_test=lambda **_: y[100:],
        predict_val_multi=lambda **_: models[:, :100],
        predict_test_multi=lambda **_: models[:, 100:],
    )
    scorer = EnsembleScorer(
        repository,
        {"task": {"metric": metric, "problem_type": problem_type}},
        ensembler_cls=ensembler_cls,
        ensembler_kwargs={"ensemble_size": 15, **options},
        use_fast_metrics=fast,
    )
    return scorer.evaluate_task("task", 0, [f"model {m}" for m in range(len(models))])


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize(("problem_type", "metric"), TASKS)
def test_the_results_are_those_of_the_greedy_ensembler(problem_type, metric, fast, monkeypatch):
    seeds = range(8 if fast else 2)
    theirs = [evaluate(GreedyEnsembler, problem_type, metric, seed, fast) for seed in seeds]
    monkeypatch.delattr(EnsembleSelection, "_fit")  # Each of these scorers has a native form.
    ours = [evaluate(WeightedEnsembler, problem_type, metric, seed, fast) for seed in seeds]
    np.testing.assert_equal(ours, theirs)


@pytest.mark.parametrize(("problem_type", "metric"), TASKS)
def test_an_option_turns_on_the_guards(problem_type, metric):
    plain = evaluate(WeightedEnsembler, problem_type, metric, 0)
    guarded = evaluate(WeightedEnsembler, problem_type, metric, 0, guards=True)
    assert guarded["ensemble_weights"].sum() == pytest.approx(1)
    assert not np.allclose(guarded["ensemble_weights"], plain["ensemble_weights"])
    assert guarded["metric_error"] == pytest.approx(plain["metric_error"], rel=0.25)


def test_another_scorer_of_true_class_probabilities_is_called_back():
    scorer = make_scorer("log_loss", lambda _, p: p.min(), needs_proba=True)
    scorer.post_problem_type = "binary"
    models, y, _ = host_problem("multiclass", 0)
    y, models = fast_log_loss.preprocess_bulk(y, np.array(models))

    def weights(ensembler_cls, metric):
        ensembler = ensembler_cls(problem_type="binary", metric=metric, ensemble_size=10)
        return list(ensembler.fit(predictions=models, labels=y).model_weights())

    assert weights(WeightedEnsembler, scorer) == weights(GreedyEnsembler, scorer)
    assert weights(WeightedEnsembler, scorer) != weights(WeightedEnsembler, fast_log_loss)


@pytest.mark.parametrize(("problem_type", "metric"), TASKS)
def test_an_option_makes_blend_the_ensemble(problem_type, metric):
    plain = evaluate(WeightedEnsembler, problem_type, metric, 0, fast=False)
    blended = evaluate(WeightedEnsembler, problem_type, metric, 0, fast=False, blend=True)
    assert blended["metric_error"] != plain["metric_error"]
    assert blended["metric_error"] == pytest.approx(plain["metric_error"], rel=0.25)


def test_the_host_does_not_give_blend_the_probabilities_of_the_true_class():
    with pytest.raises(ValueError, match="use_fast_metrics=False"):
        evaluate(WeightedEnsembler, "multiclass", "log_loss", 0, blend=True)
