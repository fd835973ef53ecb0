"""The calls that train scikit-learn's models, on a table of features."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ensel import bundling, compress, library
from ensel.sklearn import (
    CalibratedClassifier,
    EnsembleSelectionClassifier,
    EnsembleSelectionRegressor,
)

from .call import Call, Yardstick
from .inputs import Inputs, one_read

ROUNDS = 10
CLASSIFIERS = [
    ("linear", LogisticRegression()),
    ("bayes", GaussianNB()),
    ("tree", DecisionTreeClassifier(max_depth=4)),
]
REGRESSORS = [("linear", Ridge()), ("tree", DecisionTreeRegressor(max_depth=4))]


def fit(estimator: Any, X: Any, y: Any) -> Any:
    return clone(estimator).fit(X, y)


def of_estimators(data: Inputs) -> Iterator[Call]:
    X, y, values = data.table
    pairs = [
        (EnsembleSelectionClassifier(CLASSIFIERS), ensemble.StackingClassifier(CLASSIFIERS), y),
        (EnsembleSelectionRegressor(REGRESSORS), ensemble.StackingRegressor(REGRESSORS), values),
        (CalibratedClassifier(GaussianNB()), CalibratedClassifierCV(GaussianNB(), cv=3), y),
    ]
    for own, other, target in pairs:
        name, peer = (
            f"sklearn.{type(own).__name__}",
            Yardstick("scikit-learn", partial(fit, other, X, target)),
        )
        least = peer.timing.result.score(X, target) - 0.1
        is_as_good = partial(
            lambda target, least, model: model.score(X, target) > least, target, least
        )
        yield Call(name, "fit", partial(fit, own, X, target), peer, is_as_good)
        peer = Yardstick("scikit-learn", partial(peer.timing.result.predict, X))
        yield Call(name, "predict", partial(fit(own, X, target).predict, X), peer)
    stacking = Yardstick("scikit-learn", partial(fit, pairs[0][1], X, y))
    yield Call(
        "library.build",
        "",
        partial(library.build, X, y, preset=None, estimators=dict(CLASSIFIERS)),
        stacking,
    )
    built = library.build(
        X, y, preset=None, estimators=dict(CLASSIFIERS), folder=data.folder / "library"
    )
    yield Call("library.load", "", partial(library.load, data.folder / "library"), one_read(X))
    yield Call(
        "Library.predict",
        "",
        partial(built.predict, X),
        Yardstick("scikit-learn", partial(stacking.timing.result.predict, X)),
    )


def of_bundling(data: Inputs) -> Iterator[Call]:
    X, y, values = data.table
    boosting = ensemble.GradientBoostingRegressor(n_estimators=ROUNDS)
    peer = Yardstick("ten rounds of boosting", partial(fit, boosting, X, values))
    survival = np.rec.fromarrays([X[:, 7] < 1, np.exp(values)], names="event,time")
    for name in bundling.__all__:
        kind = getattr(bundling, name)
        if not hasattr(kind, "fit"):
            continue
        model = kind()
        if "n_estimators" in model.get_params():
            model.set_params(n_estimators=ROUNDS)
        features = X.round() if name.startswith("Graphical") else X
        target = survival if "Survival" in name else y if is_classifier(model) else values
        yield Call(f"bundling.{name}", "", partial(fit, model, features, target), peer)
    tree = DecisionTreeRegressor(max_depth=3)
    run = partial(bundling.bias_variance, tree, X, values, X, values, n_resamples=ROUNDS)
    yield Call("bundling.bias_variance", "", run, peer)


def of_compression(data: Inputs) -> Iterator[Call]:
    X, _, values = data.table
    for generate in (compress.munge, compress.nbe, compress.random_columns, compress.smear):
        run = partial(generate, X, len(X))
        yield Call(
            f"compress.{generate.__name__}",
            "",
            run,
            one_read(X),
            lambda rows: rows.shape == X.shape,
        )
    teacher = EnsembleSelectionRegressor(REGRESSORS).fit(X, values)
    net = MLPRegressor(early_stopping=True, random_state=0)
    peer = Yardstick("scikit-learn's net", partial(fit, net, X, teacher.predict(X)))
    run = partial(compress.distill, teacher, X, n_samples=len(X))
    yield Call("compress.distill", "", run, peer)
    yield Call(
        "Student.predict",
        "",
        partial(run().predict, X),
        Yardstick(peer.name, partial(peer.timing.result.predict, X)),
    )
