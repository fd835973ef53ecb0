"""`blend` against `auto_select`, plain selection and a stacker, on rows that none has seen."""

from collections import defaultdict

import numpy as np
import pytest

import ensel
from harness import stackers
from harness.report import Table, verdict
from harness.trained import DATA_SETS, OUT_OF_FOLD, SHARED

pytestmark = pytest.mark.quality

MATBENCH = ["dielectric", "expt_gap", "log_gvrh", "mp_gap", "phonons", "steels"]
PUBLISHED = {  # Whether each was held out.
    **{f"matbench_{name}": False for name in MATBENCH},
    **{f"matbench_{name}": True for name in ("jdft2d", "log_kvrh", "mp_e_form", "perovskites")},
    **{f"electricity_{name}": name == "PJM" for name in ("BE", "DE", "PJM")},
}
# The fall in loss from 25 plain steps that the published recipe gives on 1,000 rows, in percent.
RECIPE_ON_CUT_LIBRARIES = np.mean([1.1, -0.1, -0.5, -0.1, 12.1, 30.3, 7.3, 2.5])


def plain(predictions, y, metric):
    return ensel.select(predictions, y, metric, steps=25)


METHODS = {"blend": ensel.blend, "auto_select": ensel.auto_select, "plain": plain}


def measure(splits, metric, with_stacker=False):
    """Each method's mean test loss, AUC, error rate and members, over (P, y, new P, new y)."""
    found = defaultdict(lambda: defaultdict(list))
    for predictions, y, new, new_y in splits:
        blends = {}
        for name, method in METHODS.items():
            ensemble = method(predictions, y, metric)
            blends[name] = ensemble.predict(new)
            found[name]["members"].append(len(ensemble.members))
        if with_stacker:
            stacker = stackers.logistic if metric == "log_loss" else stackers.ridge
            blends["stacker"] = stacker(predictions, y)(new)
        for name, blend in blends.items():
            found[name]["loss"].append(getattr(ensel.metrics, metric)(new_y, blend))
            if metric == "log_loss":
                found[name]["AUC"].append(ensel.metrics.roc_auc(new_y, blend))
                found[name]["errors"].append(1 - ensel.metrics.accuracy(new_y, blend))
    return {name: {key: np.mean(all_) for key, all_ in own.items()} for name, own in found.items()}


def summarise(report, table, results, peers, least_mean, worst_allowed, averaged=""):
    """Add a row for each (name, held out) of the results, and their means. Returns the mean."""
    falls = {}
    for (name, held_out), methods in results.items():
        ours = methods["blend"]
        peer = min((methods[peer] for peer in peers), key=lambda scores: scores["loss"])
        falls[name, held_out] = fall = 100 * (1 - ours["loss"] / peer["loss"])
        row = {"data": name + " (held out)" * held_out, "fall": f"{fall:+.2f}%"}
        row |= {key: f"{ours[key]:.5g}, {peer[key]:.5g}" for key in peer if key != "members"}
        row["members"] = ", ".join(f"{methods[method]['members']:.0f}" for method in METHODS)
        report.add(table, row)
    for label, kinds in [("design sets", [False]), ("held out", [True]), ("all", [False, True])]:
        mean = np.mean(
            [f for (name, kind), f in falls.items() if kind in kinds and averaged in name]
        )
        report.add(table, {"data": f"mean, {label}", "fall": f"{mean:+.2f}%"})
    met = verdict(mean >= least_mean), verdict(min(falls.values()) >= -worst_allowed)
    note = f"Mean of at least {least_mean:.2g}%: {met[0]}. None {worst_allowed}% worse: {met[1]}."
    report.add(table, {"data": "worst", "fall": f"{min(falls.values()):+.2f}%"}, [note])
    return mean


def table_for(title, peer):
    return Table(
        title,
        f"The fall in test loss from {peer} to blend. Pairs are blend's figure, then the peer's. "
        "Members are those of blend, auto_select and 25 plain steps.",
    )


def loss_for(data):
    return "mse" if data.task == "regression" else "log_loss"


def test_out_of_fold_libraries(report):
    results = {
        (data.name, data.held_out): measure([data.load_apart()], loss_for(data), with_stacker=True)
        for data in OUT_OF_FOLD
    }
    table = table_for("36 models, all rows", "the better of auto_select and the stacker")
    assert summarise(report, table, results, ["auto_select", "stacker"], 1, 0.3) > 0


def test_cut_libraries(report):
    def samples(predictions, y, new, new_y):
        for seed in range(6):
            rows = np.random.default_rng(seed).choice(len(y), 1000, replace=False)
            yield predictions[rows], y[rows], new, new_y

    results = {
        (data.name, data.held_out): measure(samples(*data.load_apart()), loss_for(data))
        for data in OUT_OF_FOLD
    }
    table = table_for("36 models, 1,000 rows, six samples", "25 plain steps")
    assert summarise(report, table, results, ["plain"], RECIPE_ON_CUT_LIBRARIES, 0.5) > 0


def random_splits(predictions, y, n_fitted, n_splits):
    for seed in range(n_splits):
        rows, new = np.split(np.random.default_rng(seed).permutation(len(y)), [n_fitted])
        yield predictions[rows], y[rows], predictions[new], y[new]


def test_wide_libraries(report):
    # Training each takes minutes, so five of the data sets stand for all.
    names = ("adult", "covtype", "california_housing", "letter_am", "bank")
    results = {
        (data.name, data.held_out): measure(random_splits(*data.load(), 1000, 6), loss_for(data))
        for data in DATA_SETS
        if data.name in names
    }
    table = table_for("2,000 models, 1,000 rows, six splits", "auto_select")
    assert summarise(report, table, results, ["auto_select"], 0.4, 0.3) > -0.3


@pytest.mark.parametrize("metric", ["mae", "mse"])
def test_published_predictions(metric, report):
    if not SHARED.is_dir():
        pytest.skip("needs the published predictions in ../shared")
    results = {}
    for name, held_out in PUBLISHED.items():
        with np.load(SHARED / "libraries" / "published" / f"{name}.npz") as arrays:
            predictions, y = arrays["predictions"], arrays["y"]
        half = len(y) // 2
        by_time = [(predictions[:half], y[:half], predictions[half:], y[half:])]
        splits = by_time if "electricity" in name else random_splits(predictions, y, half, 8)
        results[name, held_out] = measure(splits, metric)
    table = table_for(f"Published predictions by {metric}, in halves", "25 plain steps")
    least = 2.5 if metric == "mae" else 0
    assert summarise(report, table, results, ["plain"], least, 1, averaged="matbench") > 0
