"""Training a library, and loading one from its folder."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from ensel._inputs.arguments import Seed, as_seed, count_threads
from ensel._output.progress import Progress, ProgressOption
from ensel._output.warnings import warn
from ensel._training.data import Data
from ensel._training.folds import run_folds, run_once
from ensel._training.progress import ProgressBar
from ensel.library._code import code_digest, has_changed
from ensel.library._digests import digests
from ensel.library._fits import (
    Fit,
    Outcome,
    fit_fold,
    fit_whole,
    join_folds,
    one_thread,
    refitted,
    takes_original,
)
from ensel.library._folder import Folder, Outline, is_version_1
from ensel.library._inputs import read_data, read_recipes
from ensel.library._library import Library
from ensel.library._recipes import Recipe
from ensel.library._schema import Schema


def build(
    X: Any,
    y: ArrayLike,
    *,
    preset: str | None = "quick",
    estimators: Any = None,
    task: str | None = None,
    cv: Any = 5,
    groups: ArrayLike | None = None,
    folder: str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    random_state: Seed = 0,
    progress: ProgressOption = False,
) -> Library:
    """Train many varied models, and gather their predictions for rows that they did not see.

    A model that raises an error or predicts NaN is skipped, with a warning.

    Parameters
    ----------
    X : pandas, Polars or Arrow frame, or array of shape (samples, columns)
        Numbers, text, categories and dates, with or without missing values.
    y : array-like of shape (samples,)
        Labels or values.
    preset : {"quick", "medium", "full"} or None, default "quick"
        About 30, 400 or 2,000 models sized to the table, from ten families, and beyond "quick"
        from `ensel.bundling` too; None for only ``estimators``.
    estimators : list of estimators, list of (name, estimator), or dict, optional
        Further scikit-learn models. A ``Pipeline`` gets the rows of ``X`` as they are, and any
        other gets them encoded as numbers.
    task : {"classification", "regression"}, optional
        By default, text or up to 30 different whole numbers are classes, and fractions are values.
        More whole numbers than that need it.
    cv : int, float, splitter or (train, test) pairs, default 5
        A count of shuffled folds, or a share of the rows to hold out; both are stratified.
    groups : array-like of shape (samples,), optional
        Rows of one group stay in one fold.
    folder : path, optional
        Where to store each fit as it finishes. The same call again resumes the run.
    n_jobs : int, optional
        The joblib workers. By default one, or what `joblib.parallel_config` sets.
    random_state : int, Generator, RandomState or None, default 0
        The seed for the folds and the preset. ``estimators`` keep their own.
    progress : bool or function, default False
        Whether to draw a bar on standard error; or ``function(done, planned)``, told of models.

    Returns
    -------
    Library

    Examples
    --------
    >>> import ensel
    >>> X = [[size, colour] for size in range(20) for colour in ("red", "blue", None)]
    >>> y = [size > 9 and colour == "red" for size, colour in X]
    >>> library = ensel.library.build(X, y, cv=0.25)
    >>> len(set(library.families)), len(library.rows), library.failures
    (10, 15, {})
    """
    count_threads(n_jobs)
    reporter = Progress(progress)
    schema = Schema.of(X)
    is_old = is_version_1(folder)
    data = read_data(X, y, task, cv, groups, as_seed(random_state), is_old)
    recipes = read_recipes(preset, estimators, data, is_sized=not is_old)
    return train(data, schema, recipes, folder, n_jobs, reporter, data.looks_forward)


def load(folder: str | os.PathLike[str]) -> Library:
    """Return what is finished of the library in a folder, even while its run goes on.

    Loading unpickles nothing. `Library.predict` and `Library.keep` do, so use them only on a folder
    that you trust; they need the version of scikit-learn that made it.

    Parameters
    ----------
    folder : path
        As given to `build`.

    Returns
    -------
    Library

    Examples
    --------
    >>> import tempfile, ensel
    >>> from sklearn.linear_model import Ridge
    >>> X, y = [[x] for x in range(9)], [x / 2 for x in range(9)]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = ensel.library.build(X, y, preset=None, estimators=[Ridge()], folder=folder)
    ...     ensel.library.load(folder).names
    ['ridge']
    """
    store = Folder.open(folder)
    return _assembled(store.outline(), store.outcomes(), store)


def train(
    data: Data,
    schema: Schema,
    recipes: list[Recipe],
    folder: str | os.PathLike[str] | None,
    n_jobs: int | None,
    progress: Progress,
    refits: bool = False,
) -> Library:
    """Fit the recipes as one run, with a bar of its own."""
    with progress:
        bar = ProgressBar(sum(len(recipe.names) for recipe in recipes), progress)
        return fit_recipes(data, schema, recipes, folder, n_jobs, bar, refits)


def fit_recipes(
    data: Data,
    schema: Schema,
    recipes: list[Recipe],
    folder: str | os.PathLike[str] | None,
    n_jobs: int | None,
    bar: ProgressBar,
    refits: bool = False,
) -> Library:
    """Fit the recipes that the folder, if there is one, does not hold yet.

    If it ``refits``, each is trained once more on every row, and that model predicts new ones.
    """
    data = replace(data, X=schema.read(data.X, any(map(takes_original, recipes))))
    outline = Outline(data.y[data.held_out], data.held_out, data.classes, schema, len(recipes))
    store = None
    outcomes: dict[int, Outcome] = {}
    fits: dict[int, Fit] = {}
    if folder is not None:
        store = Folder.start(folder, outline, digests(data, schema, recipes))
        outcomes = {
            index: outcome
            for index, outcome in store.outcomes().items()
            if store.has_models(index)  # One that failed gets another try: memory may have run out.
            and not has_changed(outcome.code, recipes[index].estimator)
            and (outcome.code or not refits)  # Before version 3, nothing was refitted.
        }

    jobs = {index: (recipe,) for index, recipe in enumerate(recipes) if index not in outcomes}
    if outcomes:
        bar.advance(sum(len(recipes[index].names) for index in outcomes), 0)
    # Workers that are threads share BLAS's limit, and may put it back out of turn.
    with one_thread():
        for index, results in run_folds(fit_fold, jobs, data, n_jobs):
            outcome, fit = join_folds(recipes[index], results, data)
            outcomes[index] = outcome
            if fit is not None and refits:
                fit = refitted(fit, data)
            if store is not None:
                code = code_digest(recipes[index].estimator)
                store.write(index, replace(outcome, code=code), fit and replace(fit, code=code))
            elif fit is not None:
                fits[index] = fit
            bar.advance(len(outcome.predictions), len(outcome.failures))

    library = _assembled(outline, outcomes, fits if store is None else store)
    _report_failures(library)
    return library


def refit(library: Library, data: Data, n_jobs: int | None) -> Library:
    """Return the library with one model for each fit, trained on every row, in place of folds."""
    names = library._by_fit(library.names)
    jobs = {index: (library._fits[index].recipe_for_all_rows(data),) for index in names}
    data = replace(data, X=library._schema.read(data.X, keep_original=False))
    with one_thread():
        fits = run_once(fit_whole, jobs, data, n_jobs)
    return replace(library, _fits={index: fits[index].trimmed(names[index]) for index in names})


def _assembled(
    outline: Outline, outcomes: dict[int, Outcome], fits: Mapping[int, Fit] | Folder
) -> Library:
    predictions, failures, fit_of = {}, {}, {}
    for index in sorted(outcomes):
        predictions.update(outcomes[index].predictions)
        failures.update(outcomes[index].failures)
        fit_of.update(dict.fromkeys(outcomes[index].predictions, index))
    return Library(
        predictions=predictions,
        y=outline.y,
        rows=outline.rows,
        classes=outline.classes,
        failures=failures,
        complete=len(outcomes) == outline.n_fits,
        _schema=outline.schema,
        _fit_of=fit_of,
        _fits=fits,
    )


def _report_failures(library: Library) -> None:
    if not library.failures:
        return
    name, reason = next(iter(library.failures.items()))
    if not library.predictions:
        raise ValueError(f"every model failed; the first, {name!r}, with {reason}")
    n_failed = len(library.failures)
    warn(
        f"{n_failed:,} of {n_failed + len(library.predictions):,} models failed and are skipped; "
        f"the library's .failures has them all. The first, {name!r}: {reason}"
    )
