"""Metrics of every kind of target, against a greedy loop over another library's function."""

from functools import cache, partial

import numba
import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics
from sksurv.metrics import concordance_index_censored

import ensel
from harness import libraries, synthetic
from harness.ratios import PeerTime, add_ratio
from harness.report import Table, duration, factor, verdict
from harness.timing import best_time

N_ROWS, N_MODELS, N_STEPS = 10_000, 100, 100
PER_CELL = Table(
    "Many labels",
    f"{N_STEPS} steps among {N_MODELS} synthetic models: {N_ROWS:,} rows of ten labels, against "
    f"the same cells as {10 * N_ROWS:,} rows of one. A cell may cost {factor(1.5)}.",
)
GROWTH = Table(
    "Growth in the targets",
    f"Ten times the outputs, groups, classes or rows may cost {factor(15)}, allowing for a sort.",
)


@cache
def workload(task, n_rows=N_ROWS, n_models=N_MODELS, width=5):
    """Return the predictions, y and the keywords of one kind of target."""
    if task in ("classes", "soft"):
        p, y = synthetic.multiclass(n_rows, n_models, width)
        return (
            p,
            y if task == "classes" else 0.5 * np.eye(width)[y] + 0.5 * p[:, ::7].mean(axis=1),
            {},
        )
    if task == "labels":
        p, y = synthetic.binary(n_rows * width, n_models)
        by_row = p.reshape(n_rows, width, n_models).swapaxes(1, 2)
        return np.ascontiguousarray(by_row), y.reshape(n_rows, width), {}
    p, y = synthetic.binary(n_rows, n_models)
    if task == "binary":
        return p, y, {}
    rng = np.random.default_rng(1)
    scores = special.logit(p.clip(1e-6, 1 - 1e-6)) / 4
    truth = np.median(scores, axis=1) + rng.normal(0, 0.3, n_rows)
    grades = np.clip(np.round(2 * truth + 3), 0, 4).astype(int)
    events = np.rec.fromarrays([rng.random(n_rows) < 0.7, np.exp(-truth)], names=["event", "time"])
    return {
        "values": (np.exp(scores / 2), np.exp(truth / 2), {}),
        "ordered": (2 * scores + 3, grades, {}),
        "ranking": (scores, grades, {"groups": np.arange(n_rows) // 20}),
        "survival": (scores, events, {}),
        "densities": (-4 * (scores - truth[:, None]).astype(np.float32) ** 2, None, {}),
    }[task]


def of_classes(function, **options):
    return lambda y, p: function(y, p >= 0.5, **options)


def map_at_3(y, p):
    return (np.argsort(-p, axis=1, kind="stable")[:, :3] == y[:, None]).mean(axis=0) @ [
        1,
        1 / 2,
        1 / 3,
    ]


def rounded_kappa(y, p):
    return metrics.cohen_kappa_score(y, np.clip(np.round(p), 0, 4).astype(int), weights="quadratic")


M = ensel.Metric
# The peers take float64 blends. All the queries have 20 rows, so ndcg_score takes them in one call.
PEERS = [
    ("binary", M("precision"), "scikit-learn", of_classes(metrics.precision_score)),
    ("binary", M("recall"), "scikit-learn", of_classes(metrics.recall_score)),
    ("binary", M("f1", beta=2), "scikit-learn", of_classes(metrics.fbeta_score, beta=2)),
    (
        "binary",
        M("roc_auc", max_fpr=0.1),
        "scikit-learn",
        partial(metrics.roc_auc_score, max_fpr=0.1),
    ),
    ("classes", M("top_k_accuracy"), "scikit-learn", metrics.top_k_accuracy_score),
    ("classes", M("map_at_k"), "NumPy", map_at_3),
    ("values", M("mape"), "scikit-learn", metrics.mean_absolute_percentage_error),
    ("values", M("smape"), "NumPy", lambda y, p: np.mean(2 * abs(y - p) / (abs(y) + abs(p)))),
    ("values", M("median_absolute_error"), "scikit-learn", metrics.median_absolute_error),
    ("values", M("tweedie_deviance", power=1), "scikit-learn", metrics.mean_poisson_deviance),
    (
        "values",
        M("tweedie_deviance", power=1.5),
        "scikit-learn",
        partial(metrics.mean_tweedie_deviance, power=1.5),
    ),
    ("values", M("pearson"), "SciPy", lambda y, p: stats.pearsonr(y, p)[0]),
    ("values", M("spearman"), "SciPy", lambda y, p: stats.spearmanr(y, p)[0]),
    ("soft", M("kl_divergence"), "SciPy", lambda y, p: special.rel_entr(y, p).sum() / len(y)),
    ("ordered", M("qwk"), "scikit-learn", rounded_kappa),
    (
        "ranking",
        M("ndcg"),
        "scikit-learn",
        lambda y, p: metrics.ndcg_score(y.reshape(-1, 20), p.reshape(-1, 20), k=10),
    ),
    (
        "survival",
        M("concordance"),
        "scikit-survival",
        lambda y, p: concordance_index_censored(y["event"], y["time"], p, tied_tol=0)[0],
    ),
    (
        "densities",
        M("log_score"),
        "SciPy",
        lambda _, p: special.logsumexp([p, p], axis=0).mean() - np.log(2),
    ),
]


@pytest.mark.parametrize(
    ("task", "metric", "peer", "function"), PEERS, ids=[repr(row[1]) for row in PEERS]
)
def test_against_a_loop(task, metric, peer, function, stopwatch, report):
    p, y, rows = workload(task)
    ours = stopwatch.time_for_ratio(partial(ensel.select, p, y, metric, steps=N_STEPS, **rows))
    blend, model = ours.result.predict(p), p[:, 0].astype(np.float64)
    assert ours.result.score == pytest.approx(function(y, blend), rel=1e-9)

    candidate = best_time(lambda: function(y, (9 * blend + model) / 10), min_rounds=1)
    peers = {peer: PeerTime(candidate.seconds * N_MODELS * N_STEPS)}
    note = "A loop over a metric's function is timed on one candidate, and scaled."
    add_ratio(report, f"select, {task}, {metric!r}", ours, peers, target=20, notes=[note])


@pytest.mark.parametrize("metric", ["log_loss", "brier", "roc_auc", "average_precision", "f1"])
def test_many_labels(metric, stopwatch, report):
    many = stopwatch.time(partial(ensel.select, *workload("labels", width=10)[:2], metric))
    one = best_time(partial(ensel.select, *workload("binary", 10 * N_ROWS)[:2], metric))
    if metric in ("log_loss", "brier"):
        assert many.result.score == pytest.approx(one.result.score)
    ratio = many.seconds / one.seconds
    times = {"ten labels": duration(many.seconds), "one label": duration(one.seconds)}
    report.add(
        PER_CELL, {"metric": metric, **times, "ratio": factor(ratio), "met": verdict(ratio <= 1.5)}
    )


@pytest.mark.parametrize(
    ("task", "metric", "axis"),
    [
        ("labels", "log_loss", "outputs"),
        ("labels", "roc_auc", "outputs"),
        ("classes", "roc_auc", "classes"),
        ("classes", "qwk", "classes"),
        ("ranking", "ndcg", "groups"),
        ("survival", "concordance", "rows"),
    ],
)
def test_growth(task, metric, axis, stopwatch, report):
    def call(scale):
        sizes = (2_000, 10, 100 * scale) if axis in ("outputs", "classes") else (20_000 * scale, 10)
        p, y, rows = workload(task, *sizes)
        return partial(
            ensel.auto_select if metric == "qwk" else partial(ensel.select, steps=5),
            p,
            y,
            metric,
            **rows,
        )

    base, large = stopwatch.time(call(1)).seconds, best_time(call(10), min_rounds=1).seconds
    row = {
        "work": f"{'auto_select' if metric == 'qwk' else 'select'}, {metric}",
        "in": axis,
        "base": duration(base),
        "growth": factor(large / base),
    }
    report.add(GROWTH, row | {"met": verdict(large / base <= 15)})


def test_log_score_of_many_models(stopwatch, report):
    p, _, _ = workload("densities", 100, 10_000)
    ours = stopwatch.time(partial(ensel.select, p, None, "log_score"))
    assert ours.result.score > p.mean(axis=0).max()
    row = {"work": "10,000 models by 100 rows, 100 steps", "ensel": duration(ours.seconds)}
    table = Table("Bayesian stacking", "select under log_score, which may take a second.")
    report.add(table, row | {"met": verdict(ours.seconds < 1)})


def test_a_compiled_metric(stopwatch, report):
    def loss(y, blended, n_rows):
        total = 0.0
        for row in range(n_rows):
            error = y[row] - blended[row]
            total += error * error * (3.0 if error > 0 else 1.0)
        return total / n_rows

    jitted = numba.njit(fastmath=True)(loss)
    pointers = "float64(CPointer(float64), CPointer(float64), CPointer(float64), int64, int64)"
    compiled = numba.cfunc(pointers)(lambda y, blended, _w, n_rows, _c: jitted(y, blended, n_rows))

    def in_numpy(y, blended):
        errors = y - blended
        return errors @ np.where(errors > 0, 3 * errors, errors) / len(y)

    def call(function):
        metric = M(function, greater_is_better=False, task="regression")
        return partial(ensel.select, library.predictions, library.y, metric, steps=20)

    library = libraries.adult_wide()
    ours = stopwatch.time_for_ratio(call(compiled))
    for form, function in [("NumPy", in_numpy), ("numba", lambda y, p: jitted(y, p, len(y)))]:
        theirs = best_time(call(function))
        assert ours.result.score == pytest.approx(theirs.result.score)
        peers = {"called from Python": PeerTime(theirs.seconds)}
        add_ratio(report, f"select, adult_wide, a cfunc against {form}", ours, peers, target=10)
