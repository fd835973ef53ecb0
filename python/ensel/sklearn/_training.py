"""Embedded cross-validation: candidates in, members and their held-out predictions out."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.utils import _safe_indexing

from ensel._inputs.arguments import Floats
from ensel._inputs.splits import Rows
from ensel._output.warnings import warn
from ensel._training.data import Data
from ensel._training.folds import fit_clone, pooled, run_folds, weight_keyword
from ensel._training.outputs import finite_range, gives_margins, made_finite, read_output
from ensel.calibration import Platt
from ensel.sklearn._member import Member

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
        unweighted = [name for name, model in candidates.items() if not weight_keyword(model)]
        if unweighted:
            warn(
                f"the fit of {', '.join(map(repr, unweighted))} takes no sample_weight, so only "
                "the held-out rows are weighted; repeat rows instead to weight the training too"
            )
    jobs = {name: (name, model) for name, model in candidates.items()}
    folds = dict(run_folds(_run, jobs, data, n_jobs))
    return {name: folds[name] for name in candidates}


def pool(
    candidate: Any, folds: list[Fold], data: Data
) -> tuple[Floats, tuple[float, float] | None]:
    """Return each held-out row's mean over the folds that test it, and the range of any margins."""
    outputs = [output for _, output in folds]
    limits = finite_range(outputs) if _has_margins(candidate, data) else None
    return pooled([made_finite(output, limits) for output in outputs], data), limits


def fit_rows(candidate: Any, data: Data, rows: Rows) -> Any:
    """Return a copy of the candidate, fitted to these rows."""
    return fit_clone(candidate, _safe_indexing(data.X, rows), data.y[rows], data.weights_of(rows))


def _run(name: str, candidate: Any, data: Data, fold: int | None) -> Fold:
    with _naming(name):
        model, X = candidate, data.X
        if data.splits is not None and fold is not None:
            train, test = data.splits[fold]
            model, X = fit_rows(candidate, data, train), _safe_indexing(X, test)
        return model, read_output(model, X, data.classes, _has_margins(candidate, data))


def _has_margins(candidate: Any, data: Data) -> bool:
    return data.classes is not None and gives_margins(candidate)


@contextlib.contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(f"This came from the estimator {name!r}.")
        raise
