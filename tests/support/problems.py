"""Made-up selection problems: each metric with each task it fits, on plain and awkward data."""

from dataclasses import dataclass, field, replace

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import ensel

QUANTILES = (0.1, 0.5, 0.9)
N_CLASSES = 4
RANKING_METRICS = ("roc_auc", "average_precision", "break_even", "lift")
CUT_METRICS = ("accuracy", "f1", "balanced_accuracy", "mcc", "quadratic_kappa")
LOSSES = (
    "rmse",
    "mse",
    "brier",
    "log_loss",
    "calibration_error",
    "mae",
    "rmsle",
    "pinball",
    "mape",
    "smape",
    "median_absolute_error",
    "tweedie_deviance",
    "kl_divergence",
)


@dataclass(frozen=True)
class Case:
    """A metric with its options, and the kind of predictions to give it.

    The tasks are "binary" (probabilities), "scores" (unbounded, with binary labels),
    "multiclass", "regression" and "quantiles".
    """

    name: str
    task: str
    options: dict = field(default_factory=dict)

    def __str__(self):
        return "-".join([self.name, self.task, *(f"{k}={v}" for k, v in self.options.items())])

    @property
    def metric(self):
        return ensel.Metric(self.name, **self.options) if self.options else self.name

    @property
    def needs_whole_weights(self):
        return self.name == "calibration_error" or self.options.get("ties") == "expected"

    @property
    def needs_two_classes(self):
        return self.name in (*RANKING_METRICS, "sar")


DEFAULT_CASES = [
    *(Case(name, "binary") for name in ("rmse", "mse", "brier", "log_loss", *CUT_METRICS)),
    *(Case(name, "binary") for name in (*RANKING_METRICS, "calibration_error", "sar")),
    *(Case(name, "scores") for name in RANKING_METRICS),
    *(Case(name, "multiclass") for name in ("rmse", "brier", "log_loss", "roc_auc", *CUT_METRICS)),
    *(Case(name, "regression") for name in ("rmse", "mse", "mae", "r2", "rmsle", "pinball")),
    *(
        Case(name, "regression")
        for name in (
            "mape",
            "smape",
            "median_absolute_error",
            "tweedie_deviance",
            "pearson",
            "spearman",
        )
    ),
    Case("precision", "binary"),
    *(Case(name, "multiclass") for name in ("recall", "top_k_accuracy", "map_at_k")),
]
CASES = [
    *DEFAULT_CASES,
    *(Case(name, "binary", {"threshold": "best"}) for name in CUT_METRICS),
    *(Case(name, "binary", {"threshold": 0.3}) for name in ("accuracy", "f1", "sar")),
    Case("f1", "binary", {"beta": 2, "average": "weighted"}),
    Case("roc_auc", "scores", {"max_fpr": 0.3}),
    Case("log_loss", "binary", {"eps": 0.05}),
    Case("log_loss", "multiclass", {"eps": 1e-300}),
    Case("average_precision", "binary", {"ties": "expected"}),
    Case("lift", "binary", {"fraction": 0.1}),
    Case("calibration_error", "binary", {"window": 5}),
    Case("pinball", "regression", {"quantiles": 0.8}),
    Case("pinball", "quantiles", {"quantiles": QUANTILES}),
]
# One case for each way in which a step can be computed.
MAIN_CASES = [
    *(Case(name, "binary") for name in ("rmse", "log_loss", "roc_auc", "accuracy", "f1")),
    *(Case(name, "binary") for name in ("average_precision", "lift", "break_even", "sar")),
    Case("calibration_error", "binary"),
    *(Case(name, "multiclass") for name in ("brier", "log_loss", "accuracy")),
    *(Case(name, "regression") for name in ("rmse", "mae")),
]


@dataclass(frozen=True)
class Problem:
    predictions: np.ndarray
    y: np.ndarray
    sample_weight: np.ndarray | None = None

    def rows(self, index):
        weights = None if self.sample_weight is None else self.sample_weight[index]
        return Problem(self.predictions[index], self.y[index], weights)

    def astype(self, dtype):
        return replace(self, predictions=self.predictions.astype(dtype))


def styles_for(case):
    """Name the kinds of awkward data that the case's metric accepts."""
    styles = ["quarters", "tenths", "duplicates", "near_duplicates", "identical", "noise", "tiny"]
    if case.task in ("binary", "multiclass"):
        return [*styles, "certain", "undecided"]
    return [*styles, "offset", "outliers", "huge"]


def make_problem(case, n_rows=120, n_models=12, *, style=None, weights=None, rate=0.35, seed=0):
    """Return models of varied skill whose errors partly cancel, so that blending helps.

    ``weights`` is None, "whole" or "fractional", both with some zeros; ``rate`` is the share of
    positive labels. The first two rows keep a positive weight and hold two classes.
    """
    rng = np.random.default_rng(seed)
    width = {"multiclass": (N_CLASSES,), "quantiles": (len(QUANTILES),)}.get(case.task, ())
    noise = rng.normal(size=(n_rows, 1, *width)) * 0.7
    spread = rng.uniform(0.5, 1.5, size=(n_models, *(1 for _ in width)))
    noise = noise + rng.normal(size=(n_rows, n_models, *width)) * spread
    skill = 0.0 if style == "noise" else 1.0

    if case.task == "multiclass":
        y = rng.integers(N_CLASSES, size=n_rows)
        y[:2] = [1, 0][:n_rows]
        p = np.exp(noise + 2 * skill * np.eye(N_CLASSES)[y][:, None])
        p /= p.sum(axis=2, keepdims=True)
    elif case.task in ("binary", "scores"):
        y = (rng.random(n_rows) < rate).astype(np.int64)
        y[:2] = [1, 0][:n_rows]
        p = noise + skill * (2 * y[:, None] - 1) + np.log(rate / (1 - rate)) / 2
        p = 1 / (1 + np.exp(-p)) if case.task == "binary" else p
    else:
        y = np.abs(rng.normal(5, 2, size=n_rows))
        p = np.abs(noise + (5 + skill * (y - 5)).reshape(-1, 1, *(1 for _ in width)))

    p, y = _restyle(p, y, style, case, rng)
    return Problem(p, y, _make_weights(weights, n_rows, rng))


def _restyle(p, y, style, case, rng):
    def with_targets(change):
        return change(p), change(y) if case.task in ("regression", "quantiles") else y

    twins = rng.integers(max(p.shape[1] // 3, 1), size=p.shape[1])
    match style:
        case None | "noise":
            return p, y
        case "quarters":
            return with_targets(lambda values: np.round(values * 4) / 4)
        case "tenths":
            # Sums of tenths round, so that the order of the additions shows.
            return with_targets(lambda values: np.round(values, 1))
        case "duplicates":
            return p[:, twins], y
        case "near_duplicates":
            # Each model rounds to the same float32 values as its twins.
            coarse = p[:, twins].astype(np.float32).astype(np.float64)
            return coarse * (1 - 2e-8 * rng.random(p.shape)), y
        case "identical":
            return p[:, np.zeros_like(twins)], y
        case "tiny":
            return with_targets(lambda values: values * 1e-42)
        case "certain":
            certain = np.round(p) if p.ndim == 2 else np.eye(N_CLASSES)[p.argmax(axis=2)]
            chosen = rng.random(p.shape[:2]) < rng.choice([0.3, 1.0], size=p.shape[1])
            return np.where(chosen if p.ndim == 2 else chosen[..., None], certain, p), y
        case "undecided":
            center = 0.5 if p.ndim == 2 else 1 / N_CLASSES
            return center + (p - center) * 1e-7, y
        case "offset":
            return with_targets(lambda values: values + (1e3 if case.name == "rmsle" else 1e9))
        case "outliers":
            is_outlier = rng.random(p.shape) < 0.5 / p[:, 0].size
            return np.where(is_outlier, p * 1e12, p), y
        case "huge":
            return with_targets(lambda values: values * 1e60)
    raise ValueError(f"unknown style {style!r}")


def _make_weights(kind, n_rows, rng):
    if kind is None:
        return None
    weights = {"whole": rng.integers(1, 4, n_rows) * 1.0, "fractional": rng.uniform(0.1, 3, n_rows)}
    kept = (rng.random(n_rows) > 0.15) | (np.arange(n_rows) < 2)
    return weights[kind] * kept


def weights_for(case):
    """Name the most general kind of sample weights that the case's metric accepts."""
    return "whole" if case.needs_whole_weights else "fractional"


_PROBABILITIES = [0.0, 1.0, 0.5, 0.25, 0.75, 0.1, 0.2, 0.3, 0.7, 0.9, 1e-20, 0.5 + 2**-30]
_NUMBERS = [0.0, 1.0, 2.0, -0.5, -0.0, 0.1, 0.3, 7.0, 1 + 2**-30, 1e6]
_CLASS_ROWS = np.array(
    [
        *np.eye(3),
        [0.5, 0.5, 0],
        [0, 0.5, 0.5],
        [1 / 3, 1 / 3, 1 / 3],
        [0.1, 0.2, 0.7],
        [0.3, 0.4, 0.3],
        [0.6, 0.1, 0.3],
    ]
)


@st.composite
def small_problems(draw, case, max_models=6):
    """Draw a few rows from a few values, so that scores, models and candidates often tie."""

    def array_of(values, shape):
        elements = st.sampled_from(values)
        return draw(arrays(np.asarray(values).dtype, shape, elements=elements, fill=st.nothing()))

    n_rows = draw(st.integers(2 if case.needs_two_classes else 1, 10))
    shape = (n_rows, draw(st.integers(1, max_models)))
    if case.task == "multiclass":
        p, y = _CLASS_ROWS[array_of(range(len(_CLASS_ROWS)), shape)], array_of(range(3), n_rows)
    elif case.task in ("binary", "scores"):
        p = array_of(_PROBABILITIES if case.task == "binary" else _NUMBERS, shape)
        y = array_of(range(2), n_rows)
    else:
        p = array_of(_NUMBERS, (*shape, len(QUANTILES)) if case.task == "quantiles" else shape)
        y = array_of(_NUMBERS, n_rows)

    weights = None
    if draw(st.booleans()):
        whole = case.needs_whole_weights or draw(st.booleans())
        weights = array_of([1.0, 0.0, 2.0, 5.0] if whole else [1.0, 0.0, 0.25, 2.5], n_rows)
    counted = y if weights is None else y[weights > 0]
    assume(len(set(counted)) >= (2 if case.needs_two_classes else 1))
    return Problem(p, y, weights).astype(draw(st.sampled_from([np.float64, np.float32])))
