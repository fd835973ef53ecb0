"""Embedded cross-validation: candidates in, members and their held-out predictions out."""

import contextlib
import inspect
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sklearn import clone, get_config
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.parallel import Parallel, delayed

from ensel._arguments import Floats
from ensel._warnings import warn
from ensel.calibration import Platt
from ensel.sklearn._data import Data, Rows
from ensel.sklearn._member import Member
from ensel.sklearn._outputs import finite_range, gives_margins, made_finite, read_output

Fold = tuple[Any, Floats]  # A fitted model, and its output for the rows that it did not see.


def train_members(
    candidates: Mapping[str, Any], data: Data, n_jobs: int | None
) -> tuple[dict[str, Member], dict[str, Floats]]:
    """Return each candidate as a member, and its predictions for the rows ``data.held_out``."""
    members, predictions = {}, {}
    for name, folds in fit_folds(candidates, data, n_jobs).items():
        output, limits = pool(candidates[name], folds, data)
        sigmoid = None
        if limits is not None:
            rows = data.held_out
            with _naming(name):
                sigmoid = Platt(n_jobs=n_jobs).fit(
                    output, data.y[rows], data.weights_of(rows), classes=data.classes
                )
            output = sigmoid.predict(output)
        members[name] = Member([model for model, _ in folds], data.classes, limits, sigmoid)
        predictions[name] = output
    return members, predictions


def fit_folds(
    candidates: Mapping[str, Any], data: Data, n_jobs: int | None
) -> dict[str, list[Fold]]:
    """Fit every candidate in every fold. A prefit model is its own only fold."""
    if data.splits is None:
        return {name: [_run(name, model, data, None)] for name, model in candidates.items()}
    if data.sample_weight is not None:
        unweighted = [name for name, model in candidates.items() if not _weight_keyword(model)]
        if unweighted:
            warn(
                f"the fit of {', '.join(map(repr, unweighted))} takes no sample_weight, so only "
                "the held-out rows are weighted; repeat rows instead to weight the training too"
            )
    results = iter(
        Parallel(n_jobs)(
            delayed(_run)(name, candidate, data, split)
            for name, candidate in candidates.items()
            for split in data.splits
        )
    )
    return {name: [next(results) for _ in data.splits] for name in candidates}


def pool(
    candidate: Any, folds: list[Fold], data: Data
) -> tuple[Floats, tuple[float, float] | None]:
    """Return each held-out row's mean over the folds that test it, and the range of any margins."""
    outputs = [output for _, output in folds]
    limits = finite_range(outputs) if _has_margins(candidate, data) else None
    tests = [data.held_out] if data.splits is None else [test for _, test in data.splits]
    places = np.searchsorted(data.held_out, np.concatenate(tests))
    total = np.zeros((len(data.held_out), *outputs[0].shape[1:]))
    np.add.at(total, places, made_finite(np.concatenate(outputs), limits))
    return (total.T / np.bincount(places)).T, limits


def fit_clone(candidate: Any, data: Data, rows: Rows) -> Any:
    """Return a copy of the candidate, fitted to these rows."""
    y = data.y[rows]
    # Many classifiers refuse a single class, and there is only one thing to learn from it.
    has_one_class = data.classes is not None and (y == y[0]).all()
    model = DummyClassifier() if has_one_class else clone(candidate)
    keyword = None if data.sample_weight is None else _weight_keyword(model)
    weights = {} if keyword is None else {keyword: data.weights_of(rows)}
    model.fit(_safe_indexing(data.X, rows), y, **weights)
    return model


def _run(name: str, candidate: Any, data: Data, split: tuple[Rows, Rows] | None) -> Fold:
    with _naming(name):
        model, X = candidate, data.X
        if split is not None:
            model, X = fit_clone(candidate, data, split[0]), _safe_indexing(X, split[1])
        return model, read_output(model, X, data.classes, _has_margins(candidate, data))


def _has_margins(candidate: Any, data: Data) -> bool:
    return data.classes is not None and gives_margins(candidate)


def _weight_keyword(model: Any) -> str | None:
    """Return the keyword by which ``fit`` takes weights; a pipeline's go to its last step."""
    if isinstance(model, Pipeline) and not get_config()["enable_metadata_routing"]:
        step, last = model.steps[-1]
        keyword = _weight_keyword(last)
        return keyword and f"{step}__{keyword}"
    try:
        inspect.signature(model.fit).bind_partial(sample_weight=None)
    except TypeError:
        return None
    return "sample_weight"


@contextlib.contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(f"This came from the estimator {name!r}.")
        raise
