"""Each host's selection stage through its adapter, against the host's own class."""

import numpy as np
import pytest
from autogluon.core.metrics import get_metric
from autogluon.core.models.greedy_ensemble import ensemble_selection as stock
from tabarena.simulation.ensemble import GreedyEnsembler

from ensel.integrations.autogluon import EnsembleSelection
from ensel.integrations.tabarena import WeightedEnsembler
from harness import libraries
from harness.peers import TABARENA_SCORERS
from harness.report import Table, duration, factor, verdict
from harness.timing import best_time

HOSTS = Table(
    "Selection inside other tools",
    "The whole `fit` on 100 models by 10,000 rows (every other model of adult_tall), best of "
    "several rounds. AutoGluon gets float64 and its stock scorers; TabArena gets float32 and its "
    "fast scorers. Each runs its default number of steps, and the weights are checked to be the "
    "host's.",
)
TARGET = 20
TABARENA_TARGET = 15
PROBLEM_TYPES = {"rmse": "regression", "log_loss": "binary", "roc_auc": "binary"}


def models_and_y(metric, dtype):
    library = libraries.adult_tall()
    y = library.y.astype(np.float64 if metric == "rmse" else np.int64)
    return library.models_first()[::2].astype(dtype), y


def compare(work, weights_by, adapter, host, stopwatch, report, target=None):
    ours = stopwatch.time(lambda: weights_by(adapter), budget=1.0)
    theirs = best_time(lambda: weights_by(host), budget=2.0, min_rounds=1)
    np.testing.assert_array_equal(ours.result, theirs.result)
    ratio = theirs.seconds / ours.seconds
    row = {
        "work": work,
        "ensel": duration(ours.seconds),
        "host": duration(theirs.seconds),
        "ratio": factor(ratio),
        "target": factor(target) if target else "",
        "met": verdict(ratio >= target) if target else "",
    }
    report.add(HOSTS, row, libraries.adult_tall().notes)


@pytest.mark.parametrize("metric", [*PROBLEM_TYPES, "accuracy"])
def test_autogluon(metric, stopwatch, report):
    stack, y = models_and_y(metric, np.float64)
    models, problem_type = list(stack), PROBLEM_TYPES.get(metric, "binary")

    def weights_by(selection_type):
        return selection_type(25, problem_type, get_metric(metric)).fit(models, y).weights_

    work = f"AutoGluon, 25 steps, {metric}"
    target = TARGET if metric in PROBLEM_TYPES else None
    compare(work, weights_by, EnsembleSelection, stock.EnsembleSelection, stopwatch, report, target)


@pytest.mark.parametrize("metric", PROBLEM_TYPES)
def test_tabarena(metric, stopwatch, report):
    models, y = models_and_y(metric, np.float32)
    scorer = TABARENA_SCORERS[metric]
    if hasattr(scorer, "preprocess_bulk"):
        y, models = scorer.preprocess_bulk(y, models)

    def weights_by(ensembler_type):
        ensembler = ensembler_type(problem_type=PROBLEM_TYPES[metric], metric=scorer)
        return ensembler.fit(predictions=models, labels=y).model_weights()

    work = f"TabArena, 100 steps, {metric}"
    compare(
        work, weights_by, WeightedEnsembler, GreedyEnsembler, stopwatch, report, TABARENA_TARGET
    )
