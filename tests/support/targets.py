"""Made-up problems whose target is more than one class or value a row."""

import numpy as np

from support.problems import Case

N_OUTPUTS = 3

_OF_LABELS = ("log_loss", "brier", "roc_auc", "average_precision", "lift", "sar", "f1", "mcc")
TARGET_CASES = [
    *(Case(name, "labels") for name in _OF_LABELS),
    *(Case("f1", "labels", {"average": kind}) for kind in ("micro", "weighted", "samples")),
    Case("f1", "labels", {"threshold": "best"}),
    Case("precision", "labels", {"threshold": [0.3, 0.5, 0.6]}),
    *(Case(name, "values") for name in ("mse", "rmse", "r2", "mae", "mape", "smape", "spearman")),
    Case("median_absolute_error", "values"),
    Case("pinball", "values", {"quantiles": 0.8}),
    *(Case("tweedie_deviance", "values", {"power": power}) for power in (-1, 1, 1.5, 2, 3)),
    Case("kl_divergence", "soft"),
    Case("quadratic_kappa", "ordered"),
    Case("quadratic_kappa", "ordered", {"threshold": "best"}),
    Case("ndcg", "ranking", {"k": 3}),
    Case("concordance", "survival"),
    Case("log_score", "densities"),
]
# One for each form of y.
EACH_TARGET = list({case.task: case for case in reversed(TARGET_CASES)}.values())


def make_inputs(case, n_rows=90, n_models=14, *, weights=False, ties=False, dtype=float, seed=0):
    """Return the predictions, y, and the keywords that describe the rows."""
    rng = np.random.default_rng(seed)
    shape = (n_rows, N_OUTPUTS) if case.task in ("labels", "values", "soft") else (n_rows,)
    signal = rng.normal(size=shape)
    seen = np.stack(
        [signal + rng.normal(0, rng.uniform(0.4, 1.2), shape) for _ in range(n_models)], axis=1
    )
    seen = np.round(seen) if ties else seen
    truth = signal + rng.normal(0, 0.4, shape)
    rows = {}
    groups = rng.integers(n_rows // 6, size=n_rows)
    match case.task:
        case "labels":
            p, y = 1 / (1 + np.exp(0.5 - 2 * seen)), (truth > 0.3).astype(int)
        case "values":
            p, y = np.exp(seen / 2), np.exp(truth / 2)
        case "soft":
            p, y = (
                np.exp(seen),
                np.exp(2 * truth) * (truth >= np.minimum(truth.max(1), -1)[:, None]),
            )
            p, y = p / p.sum(axis=2, keepdims=True), y / y.sum(axis=1, keepdims=True)
        case "ordered":
            p, y = 3 + 0.75 * seen, np.clip(np.round(3 + 1.3 * truth), 1, 5).astype(int)
        case "ranking":
            p, y, rows["groups"] = seen, np.clip(np.round(truth), 0, 3), groups
        case "survival":
            p, y = seen, np.empty(n_rows, [("status", bool), ("days", float)])
            y["status"], y["days"] = rng.random(n_rows) < 0.7, np.round(5 * np.exp(-truth))
        case "densities":
            p, y = rng.normal(-900, 300, (n_rows, 1)) - (seen - truth[:, None]) ** 2, None
    if weights:
        rows["sample_weight"] = rng.uniform(0.2, 3, n_rows)[groups] * (rng.random(n_rows) > 0.1)
    return p.astype(dtype), y, rows
