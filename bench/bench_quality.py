"""`auto_select` against AutoGluon's default of 25 plain steps, on rows that neither has seen."""

from collections import defaultdict

import numpy as np
import pytest

import ensel
from harness import peers
from harness.libraries import Library
from harness.report import Table
from harness.trained import DATA_SETS, DataSet

SELECTION_ROWS = 1_000
PEER_STEPS = 25
LOSSES = {
    "rmse": "squared error",
    "log_loss": "log loss",
    "roc_auc": "1 - AUC",
    "accuracy": "errors",
}

pytestmark = pytest.mark.quality


def loss(metric, y, blend):
    score = getattr(ensel.metrics, metric)(y, blend)
    return {"rmse": score**2, "log_loss": score}.get(metric, 1 - score)


def compare(data: DataSet, n_models: int | None, n_splits: int) -> dict[str, tuple[float, ...]]:
    """For each metric: the fall in the mean test loss, the splits won, and both sides' members."""
    predictions, y = data.load()
    # AutoGluon has no squared error of class probabilities, nor a fast AUC of many classes.
    metrics = {"binary": LOSSES, "multiclass": ["log_loss", "accuracy"]}.get(data.task, ["rmse"])
    results = defaultdict(list)
    for split in range(n_splits):
        rng = np.random.default_rng(split)
        rows, test = np.split(rng.permutation(len(y)), [SELECTION_ROWS])
        models = predictions
        if n_models is not None:
            models = predictions[:, rng.choice(predictions.shape[1], n_models, replace=False)]
        library = Library(data.name, models[rows], y[rows])
        for metric in metrics:
            ours = ensel.auto_select(library.predictions, library.y, metric)
            weights = peers.quickest(library, metric)(PEER_STEPS).weights
            members = np.flatnonzero(weights)
            theirs = np.tensordot(models[:, members].astype(float), weights[members], (1, 0))
            if data.task != "regression":
                theirs = theirs.clip(0, 1)
            losses = [
                loss(metric, y[test], blend[test]) for blend in (ours.predict(models), theirs)
            ]
            results[metric].append((*losses, len(ours.members), len(members)))
    summary = {}
    for metric, splits in results.items():
        ours, theirs, our_members, their_members = np.transpose(splits)
        fall = 100 * (1 - ours.mean() / theirs.mean())
        summary[metric] = fall, (ours < theirs).sum(), our_members.mean(), their_members.mean()
    return summary


@pytest.mark.parametrize(("n_models", "n_splits"), [(None, 8), (20, 40)], ids=["whole", "cut"])
def test_quality(n_models, n_splits, report):
    table = Table(
        "Test loss on " + ("whole libraries" if n_models is None else f"{n_models} random models"),
        f"The fall in test loss from AutoGluon's {PEER_STEPS} steps to auto_select, each selecting "
        f"on the column's metric with {SELECTION_ROWS:,} rows, over {n_splits} random splits; in "
        "brackets, the splits won. Members are auto_select's, then AutoGluon's.",
    )
    found = {data: compare(data, n_models, n_splits) for data in DATA_SETS}
    for data, summary in found.items():
        cells = {LOSSES[m]: f"{fall:+.1f}% ({won})" for m, (fall, won, *_) in summary.items()}
        members = "{:.0f}, {:.0f}".format(*np.mean(list(summary.values()), axis=0)[2:])
        name = data.name + " (held out)" * data.held_out
        report.add(table, {"data": name, **cells, "members": members})
    for name, held_out in [("design sets", [False]), ("held out", [True]), ("all", [False, True])]:
        binary = [s for d, s in found.items() if d.task == "binary" and d.held_out in held_out]
        means = {LOSSES[m]: np.mean([summary[m][0] for summary in binary]) for m in LOSSES}
        cells = {column: f"{mean:+.2f}%" for column, mean in means.items()}
        report.add(table, {"data": f"binary mean, {name}", **cells})
    assert min(means.values()) > 0
