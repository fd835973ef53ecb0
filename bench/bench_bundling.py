"""The speed of `ensel.bundling`, and Elder and Lee's comparison of ways to combine algorithms."""

import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import make_hastie_10_2
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import ensel
from ensel import bundling, combine
from harness.ratios import PeerTime, add_ratio
from harness.report import Table, duration, factor, verdict
from harness.timing import best_time
from harness.trained import PROJECT, SHARED

ROUNDS, MAX_SLOWDOWN = 50, 1.5
BOOSTING = Table(
    "Boosting against scikit-learn's AdaBoost",
    f"Fitting {ROUNDS} trees of the same depth to 2,000 rows of make_hastie_10_2, best of several "
    f"runs. The target is at most {MAX_SLOWDOWN} times AdaBoost's time.",
)
BOOSTERS = {
    bundling.RealAdaBoostClassifier: DecisionTreeClassifier,
    bundling.LogLossBoostClassifier: DecisionTreeClassifier,
    bundling.ArcX4Classifier: DecisionTreeClassifier,
    bundling.LogitBoostClassifier: DecisionTreeRegressor,
    bundling.StochasticGradientBoostingClassifier: DecisionTreeRegressor,
}

POSITIVE_CLASSES = {
    "sonar": ["M"],
    "ionosphere": ["good"],
    "htru2": [1],
    "credit_default": [1],
    "covtype": [2],
    "letter": list("ABCDEFGHIJKLM"),
}
ALGORITHMS = {
    "logistic": LogisticRegression(max_iter=500),
    "tree": DecisionTreeClassifier(min_samples_leaf=5, random_state=0),
    "neighbours": KNeighborsClassifier(7),
    "net": MLPClassifier((8,), solver="lbfgs", alpha=1, max_iter=100, random_state=0),
    "LogitBoost": bundling.LogitBoostClassifier(n_estimators=25, learning_rate=0.5),
}
METHODS = ("average", "vote", "rank", "advisor perceptron", "selection")
SIZES = range(1, len(ALGORITHMS) + 1)
N_SPLITS, MAX_TRAIN, MAX_TEST = 5, 600, 3000
PLOT = PROJECT / "build" / "bundling.png"
ALONE = Table(
    "Five algorithms, alone and bundled",
    f"Test error in percent, over {N_SPLITS} random splits with at most {MAX_TRAIN} training rows. "
    "Each method bundles all five, and is fitted to their 5-fold out-of-fold predictions.",
)
BY_SIZE = Table(
    "Error against the number of algorithms bundled",
    "The mean test error of every subset of that size, as a share of the mean error of one "
    f"algorithm, averaged over the data sets. The plot is in {PLOT.relative_to(PROJECT)}.",
)


def read_table(name):
    if not SHARED.is_dir():
        pytest.skip("needs the data in ../shared")
    table = pd.read_csv(SHARED / "data" / f"{name}.csv.gz")
    return table.drop(columns="target"), table["target"]


@pytest.mark.parametrize("depth", [1, 4])
@pytest.mark.parametrize("booster", BOOSTERS, ids=lambda booster: booster.__name__)
def test_boosting(booster, depth, stopwatch, report):
    X, X_test, y, y_test = train_test_split(
        *make_hastie_10_2(4000, random_state=0), test_size=0.5, shuffle=False
    )
    model = booster(BOOSTERS[booster](max_depth=depth), n_estimators=ROUNDS)
    peer = AdaBoostClassifier(DecisionTreeClassifier(max_depth=depth), n_estimators=ROUNDS)
    ours, theirs = stopwatch.time(lambda: model.fit(X, y)), best_time(lambda: peer.fit(X, y))

    assert len(model.estimators_) == len(peer.estimators_) == ROUNDS
    assert model.score(X_test, y_test) > peer.estimators_[0].score(X_test, y_test)
    ratio = ours.seconds / theirs.seconds
    row = {"estimator": booster.__name__, "depth": str(depth), "ensel": duration(ours.seconds)}
    row |= {"AdaBoost": duration(theirs.seconds), "time taken": factor(ratio)}
    report.add(BOOSTING, row | {"met": verdict(ratio <= MAX_SLOWDOWN)})


def inclusion_by_loop(X, y):
    X, y = X - X.mean(axis=0), y - y.mean()
    masks = np.array(list(itertools.product([False, True], repeat=X.shape[1])))
    errors = [np.linalg.lstsq(X[:, mask], y, rcond=None)[1][0] for mask in masks[1:]]
    bics = len(y) * np.log([y @ y, *errors]) + masks.sum(axis=1) * np.log(len(y))
    weights = np.exp((bics.min() - bics) / 2)
    weights[weights < 1 / 20] = 0
    return weights @ masks / weights.sum()


def test_enumeration(stopwatch, report):
    features, target = read_table("us_crime")
    X = features.apply(lambda column: column if column.name == "So" else np.log(column)).to_numpy()
    y = np.log(target.to_numpy())
    ours = stopwatch.time_for_ratio(lambda: bundling.BayesianModelAveragingRegressor().fit(X, y))
    theirs = best_time(lambda: inclusion_by_loop(X, y))

    np.testing.assert_allclose(ours.result.inclusion_probabilities_, theirs.result)
    peers = {"NumPy loop": PeerTime(theirs.seconds)}
    add_ratio(report, "model averaging, all 32,768 US crime models", ours, peers, target=20)


def classify(held_out, y, new):
    """Return the new rows' classes by each method, in the order of METHODS."""
    if held_out.shape[1] == 1:
        return [new[:, 0] >= 0.5] * len(METHODS)
    average = combine.average(held_out, y, "brier").predict(new) >= 0.5
    votes = combine.vote(held_out, y, "accuracy").predict(new)
    ranks = combine.rank_average(held_out, y, ensel.Metric("accuracy", threshold="best"))
    return [
        average,
        np.where(votes == 0.5, average, votes > 0.5),
        ranks.predict(new) >= ranks.threshold,
        combine.advisor_perceptron(held_out, y, "brier").predict(new) >= 0.5,
        ensel.select(held_out, y, "brier").predict(new) >= 0.5,
    ]


def errors_of_split(X, y, seed):
    """Return each algorithm's error, and (sizes, methods) mean errors, in percent."""
    n_train = min(2 * len(y) // 3, MAX_TRAIN)
    n_test = min(len(y) - n_train, MAX_TEST)
    X, X_test, y, y_test = train_test_split(
        X, y, train_size=n_train, test_size=n_test, stratify=y, random_state=seed
    )
    models = [make_pipeline(StandardScaler(), model) for model in ALGORITHMS.values()]
    held_out = np.array([cross_val_predict(m, X, y, method="predict_proba")[:, 1] for m in models])
    new = np.array([model.fit(X, y).predict_proba(X_test)[:, 1] for model in models])
    by_size = []
    for size in SIZES:
        subsets = map(list, itertools.combinations(range(len(models)), size))
        classes = np.array([classify(held_out[s].T, y, new[s].T) for s in subsets])
        by_size.append(100 * np.mean(classes != y_test, axis=(0, 2)))
    return 100 * np.mean((new >= 0.5) != y_test, axis=1), by_size


def draw(alone, bundled):
    figure = Figure(figsize=(10, 6), layout="constrained")
    for name, panel in zip(bundled, figure.subplots(2, 3, sharex=True).flat, strict=True):
        panel.plot(np.ones(len(ALGORITHMS)), alone[name], "_", c="0.4", ms=12, label="alone")
        for method, errors, marker in zip(METHODS, bundled[name].T, "osv^D", strict=True):
            panel.plot(SIZES, errors, marker=marker, markersize=4, label=method)
        panel.set(title=name, xticks=SIZES)
    figure.supxlabel("number of algorithms bundled")
    figure.supylabel("test error, %")
    figure.legend(*panel.get_legend_handles_labels(), loc="outside upper center", ncols=6)
    PLOT.parent.mkdir(exist_ok=True)
    figure.savefig(PLOT, dpi=90)


@pytest.mark.quality
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_bundling_five_algorithms(report):
    alone, bundled = {}, {}
    for name, positives in POSITIVE_CLASSES.items():
        features, target = read_table(name)
        X, y = features.to_numpy(float), target.isin(positives).to_numpy()
        splits = [errors_of_split(X, y, seed) for seed in range(N_SPLITS)]
        alone[name], bundled[name] = (np.mean(part, axis=0) for part in zip(*splits, strict=True))
        errors = zip([*ALGORITHMS, *METHODS], [*alone[name], *bundled[name][-1]], strict=True)
        report.add(ALONE, {"data": name} | {column: f"{error:.1f}" for column, error in errors})
    shares = np.mean([errors / errors[0] for errors in bundled.values()], axis=0)
    for method, row in zip(METHODS, shares.T, strict=True):
        cells = {str(size): f"{share:.3f}" for size, share in zip(SIZES, row, strict=True)}
        report.add(BY_SIZE, {"method": method} | cells)
    draw(alone, bundled)
    assert (shares[-1] < 1).all()
