"""Fitting in every fold through joblib, and pooling what the folds predict."""

import functools
import inspect
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn import clone, get_config
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed

from ensel._inputs.arguments import Floats
from ensel._training.data import Data
from ensel._training.delivery import Parcel, delivered

_Key = TypeVar("_Key")
_Result = TypeVar("_Result")


def run_folds(
    function: Callable[..., _Result],
    jobs: Mapping[_Key, tuple[Any, ...]],
    data: Data,
    n_jobs: int | None,
) -> Iterator[tuple[_Key, list[_Result]]]:
    """Call ``function(*job, data, fold)`` for each job and fold; yield each job as it finishes."""
    folds = range(len(data.splits or ()))
    results: dict[_Key, dict[int, _Result]] = defaultdict(dict)
    with delivered(data) as parcel:
        calls = (
            delayed(_run_task)(key, fold, functools.partial(function, *job), parcel)
            for key, job in jobs.items()
            for fold in folds
        )
        for key, fold, result in _streaming(n_jobs)(calls):
            results[key][fold] = result
            if len(results[key]) == len(folds):
                finished = results.pop(key)
                yield key, [finished[fold] for fold in folds]


def pooled(outputs: Sequence[NDArray[Any]], data: Data) -> Floats:
    """Return each held-out row's mean over the folds that test it. Rows are the first axis."""
    tests = [data.held_out] if data.splits is None else [test for _, test in data.splits]
    places = np.searchsorted(data.held_out, np.concatenate(tests))
    total = np.zeros((len(data.held_out), *outputs[0].shape[1:]))
    np.add.at(total, places, np.concatenate(outputs, dtype=np.float64))
    mean: Floats = (total.T / np.bincount(places)).T
    return mean


def fit_clone(candidate: Any, X: Any, y: NDArray[Any], weights: Floats | None) -> Any:
    """Return a fitted copy of the candidate, weighted if it takes weights."""
    # Many classifiers refuse a single class, and there is only one thing to learn from it.
    has_one_class = is_classifier(candidate) and (y == y[0]).all()
    model = DummyClassifier() if has_one_class else clone(candidate)
    keyword = None if weights is None else weight_keyword(model)
    model.fit(X, y, **({} if keyword is None else {keyword: weights}))
    return model


def weight_keyword(model: Any) -> str | None:
    """Return the keyword by which ``fit`` takes weights; a pipeline's go to its last step."""
    if isinstance(model, Pipeline) and not get_config()["enable_metadata_routing"]:
        step, last = model.steps[-1]
        keyword = weight_keyword(last)
        return keyword and f"{step}__{keyword}"
    try:
        inspect.signature(model.fit).bind_partial(sample_weight=None)
    except TypeError:
        return None
    return "sample_weight"


def _streaming(n_jobs: int | None) -> Any:
    try:
        return Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    except ValueError:  # Some back ends can only return everything at the end.
        return Parallel(n_jobs)


def _run_task(
    key: _Key, fold: int, function: Callable[[Data, int], _Result], parcel: Parcel
) -> tuple[_Key, int, _Result]:
    return key, fold, function(parcel.open(), fold)
