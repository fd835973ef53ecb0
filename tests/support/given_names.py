"""The data that each page of the docs takes for granted. A page that is not here gets nothing.

Only data is given: an example imports whatever it uses.
"""

import numpy as np
import pandas as pd
import polars as pl

NAMES = [f"{family}/{number}" for family in ("tree", "net", "svm") for number in range(4)]


def _library(seed):
    """Return 200 rows of the models' probabilities of class 1, and the labels."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=200)
    noise = rng.normal(size=(len(y), len(NAMES))) * np.linspace(1, 2, len(NAMES))
    return 1 / (1 + np.exp(noise - (2 * y[:, None] - 1))), y


def _predictions(*wanted):
    """Return a function that gives these names."""
    (predictions, y), (test, test_y), (other, other_y) = map(_library, range(3))
    names = {
        "predictions": predictions,
        "held_out": predictions,
        "y": y,
        "p": predictions[:, 0],
        "weights": 1.0 + y,
        "new_predictions": test,
        "test_predictions": test,
        "test_y": test_y,
        "other_predictions": other,
        "other_y": other_y,
        "names": NAMES,
        "families": [name.split("/")[0] for name in NAMES],
        "seconds_to_predict": np.arange(len(NAMES)),
    }
    return lambda: {name: names[name] for name in wanted}


def _features():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(80, 3)), columns=["a", "b", "c"])
    return X, (X.a + X.b + rng.normal(size=len(X)) > 0).astype(int)


def _table_with_text():
    X, y = _features()
    X["review"] = np.where(X.a > 0, "good value", "poor value")
    return {"X": X, "y": y, "X_new": X[:5]}


def _hosts():
    X, y = _features()
    tabarena = {"repo": object(), "task_metrics_metadata": {}}
    return {"X": X, "y": y, "X_new": X[:5], "train": X.assign(target=y), **tabarena}


def _prediction_files():
    """Write two models' held-out and test predictions into the current folder."""
    (held_out, y), (test, _) = _library(0), _library(1)
    ids = np.arange(len(y))
    pl.DataFrame({"id": ids, "label": y, "p": held_out[:, 0]}).write_csv("oof_lgbm.csv")
    pl.DataFrame({"id": ids, "p": held_out[:, 1]}).write_parquet("oof_net.parquet")
    pl.DataFrame({"id": ids, "p": test[:, 0]}).write_csv("sub_lgbm.csv")
    pl.DataFrame({"id": ids, "p": test[:, 1]}).write_parquet("pred_net.parquet")
    return {}


_TESTED = ("predictions", "y", "test_predictions", "test_y")

GIVEN = {
    "analysis.md": _predictions(*_TESTED, "families"),
    "auto_select.md": _predictions("held_out", "y"),
    "calibration.md": _predictions("held_out", "y", "new_predictions"),
    "combine.md": _predictions("predictions", "y", "new_predictions"),
    "files.md": _prediction_files,
    "integrations.md": _hosts,
    "library.md": _table_with_text,
    "metrics.md": _predictions("predictions", "y", "p", "weights"),
    "plots.md": _predictions(*_TESTED, "names", "other_predictions", "other_y"),
    "selection.md": _predictions("held_out", "y", "new_predictions", "seconds_to_predict"),
    "validation.md": _predictions("predictions", "y"),
}
