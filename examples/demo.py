"""Train a small library on scikit-learn's digits, select an ensemble, and test it on new rows."""

import timeit

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import ensel
from ensel import reference

METRIC = "log_loss"
STEPS = 100


def untrained_models() -> dict[str, BaseEstimator]:
    """Many kinds of model at many settings, none of them tuned."""
    models: dict[str, BaseEstimator] = {}
    for c in np.logspace(-2, 3, 11):
        models[f"logistic regression, C={c:.3g}"] = LogisticRegression(C=c, max_iter=2000)
    for share in (0.01, 0.03, 0.1, 0.3, 0.6, 0.9):
        models[f"discriminant, shrinkage={share}"] = LinearDiscriminantAnalysis("lsqr", share)
        models[f"naive Bayes, smoothing={share}"] = GaussianNB(var_smoothing=share)
    for k in (1, 2, 3, 5, 8, 13, 21, 34):
        for weights in ("uniform", "distance"):
            models[f"{k} neighbours, {weights}"] = KNeighborsClassifier(k, weights=weights)
    for n_features in (2, 4, 8, 16):
        for leaf in (1, 3, 9):
            settings = {"max_features": n_features, "min_samples_leaf": leaf, "random_state": 0}
            label = f"{n_features} features, leaf={leaf}"
            models[f"tree, {label}"] = DecisionTreeClassifier(**settings)
            models[f"random forest, {label}"] = RandomForestClassifier(30, **settings)
            models[f"extra trees, {label}"] = ExtraTreesClassifier(30, **settings)
    return models


def main() -> None:
    pixels, digits = load_digits(return_X_y=True)
    X_train, X_rest, y_train, y_rest = train_test_split(
        pixels / 16, digits, train_size=600, stratify=digits, random_state=0
    )
    X_held_out, X_test, y_held_out, y_test = train_test_split(
        X_rest, y_rest, train_size=600, stratify=y_rest, random_state=0
    )

    models = untrained_models()
    print(f"Training {len(models)} models on {len(y_train)} handwritten digits.")
    for model in models.values():
        model.fit(X_train, y_train)
    names = list(models)
    held_out = np.stack([model.predict_proba(X_held_out) for model in models.values()], axis=1)

    def select() -> ensel.Ensemble:
        return ensel.select(held_out, y_held_out, METRIC, steps=STEPS, names=names)

    ensemble = select()
    print(f"\nMembers after {STEPS} steps on {len(y_held_out)} held-out rows:")
    for name, weight in sorted(ensemble.members.items(), key=lambda member: -member[1]):
        print(f"  {weight:6.1%}  {name}")

    # Only the members need to be run on new rows.
    blend = ensemble.predict(
        {name: models[name].predict_proba(X_test) for name in ensemble.members}
    )
    best_name = names[ensemble.order[0]]
    best_single = models[best_name].predict_proba(X_test)
    print(f"\nLog loss on {len(y_test)} test rows (lower is better):")
    print(f"  ensemble           {ensel.metrics.log_loss(y_test, blend):.4f}")
    print(f"  best single model  {ensel.metrics.log_loss(y_test, best_single):.4f}  ({best_name})")

    def select_in_python() -> None:
        reference.select(held_out, y_held_out, METRIC, steps=STEPS)

    native = min(timeit.repeat(select, number=1, repeat=3))
    python = min(timeit.repeat(select_in_python, number=1, repeat=3))
    print("\nTime to select (best of 3):")
    print(f"  ensel.select     {native * 1e3:8.1f} ms")
    print(f"  ensel.reference  {python * 1e3:8.1f} ms  ({python / native:.0f} times as long)")


if __name__ == "__main__":
    main()
