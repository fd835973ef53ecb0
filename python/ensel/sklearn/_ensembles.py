"""Ensemble selection as a scikit-learn classifier and regressor."""

import inspect
import math
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_regressor
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted, validate_data

from ensel import Ensemble, Metric, Selector, auto_select, blend, select
from ensel._inputs.arguments import Floats, check_flag, check_number, count_threads
from ensel._inputs.audit import vouching
from ensel._inputs.metric import as_metric
from ensel._inputs.scoring import score_one_model
from ensel._output.diagnostics import OUT_OF_DOMAIN, suppressing
from ensel._output.progress import Progress, ProgressOption
from ensel._output.warnings import warn
from ensel._training.candidates import named
from ensel._training.data import Data
from ensel._training.deadline import Deadline
from ensel.sklearn._candidates import (
    read_candidates,
    search_candidates,
    search_metric,
    with_inputs_of,
)
from ensel.sklearn._data import read_data, router_for
from ensel.sklearn._leaderboard import leaderboard
from ensel.sklearn._lineup import Lineup
from ensel.sklearn._preset import with_all_columns
from ensel.sklearn._report import HeldOut, write_report
from ensel.sklearn._training import describe_unseen, unseen_classes

_METHODS = (blend, auto_select, select)
_SET_BY_FIT = ("predictions", "y", "sample_weight", "groups", "classes", "names", "model_axis")
_FEW_ROWS = 0.1  # A rare class may be missing from a fold without a word.
_SHARE_OF_THE_MEAN = 1e-3  # The least prediction, where it must be above 0.
_TRAINING_SHARE = 0.9
_REFIT_FOLDS = 1.5
_LEAST_SECONDS = 0.1  # For selection, even if training has used up the time.


@dataclass(eq=False, repr=False)
class _EnsembleSelection(BaseEstimator):  # type: ignore[misc]
    """What the classifier and the regressor share."""

    _state_version = 2

    estimators: Any = None
    _: KW_ONLY
    metric: str | Metric = "log_loss"
    cv: Any = 5
    method: Callable[..., Ensemble] = blend
    options: Mapping[str, Any] | None = None
    max_models: int | None = None
    preset: str | None = None
    time_limit: float | None = None
    refit: bool | None = None
    progress: ProgressOption = False
    n_jobs: int | None = None
    random_state: Any = 0

    @classmethod
    def from_search(cls, search: Any, **parameters: Any) -> Self:
        """Return an unfitted ensemble whose candidates are a search's configurations.

        A search keeps no fold models, so `fit` trains them anew.

        Parameters
        ----------
        search : GridSearchCV or RandomizedSearchCV
            Fitted or not. "candidate_3" is row 3 of its ``cv_results_``; rows that have no score
            are left out.
        **parameters
            For the constructor. ``cv``, ``n_jobs`` and ``metric`` default to the search's. Of
            several scores, the metric is the one that its ``refit`` names.
        """
        candidates = search_candidates(search)
        inherited = {"n_jobs": search.n_jobs} | ({} if search.cv is None else {"cv": search.cv})
        if "metric" not in parameters and search.scoring is not None:
            inherited["metric"] = search_metric(search)
        return cls(candidates, **(inherited | parameters))

    @vouching()  # The predictions are its own: a model that makes no error is no leak.
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        **metadata: Any,
    ) -> Self:
        """Train the candidates, select on their held-out predictions, and keep the members.

        Parameters
        ----------
        X : array, sparse matrix, frame or list
            Whatever the candidates take. Its rows reach them unconverted.
        y : array-like of shape (samples,)
            Labels or values.
        sample_weight : array-like of shape (samples,), optional
            Counts, for both training and selection.
        groups : array-like of shape (samples,), optional
            Rows of one group stay in one fold, and in one bag of the selection.
        **metadata
            With scikit-learn's metadata routing on, whatever else a candidate's fit requests.

        Returns
        -------
        self
        """
        deadline = self._start_clock()
        candidates = {} if self.estimators is None else read_candidates(self)
        data = read_data(self, candidates.items(), X, y, sample_weight, groups, metadata)
        refits = self._read_refit(data)
        options = self._read_options(data.seed)
        targets = {
            "y": data.y[data.held_out],
            "metric": self.metric,
            "sample_weight": data.weights_of(data.held_out),
            "classes": data.classes,
            "groups": None if data.groups is None else data.groups[data.held_out],
        }
        lineup = Lineup(candidates, self._read_preset(data), data)
        self._rehearse(lineup.names, data, targets, options)
        if (is_unseen := unseen_classes(data)).mean() > _FEW_ROWS:
            warn(describe_unseen(data, is_unseen))

        # A refit takes about as long as one more fold.
        n_folds = len(data.splits or [None])
        before_refit = deadline.share(n_folds / (n_folds + _REFIT_FOLDS * refits))
        with Progress(self.progress) as progress:
            bounds = _scorable_range(targets)
            lineup.train(self.n_jobs, before_refit.share(_TRAINING_SHARE), progress, bounds)
        if self.method is blend and data.classes is None:
            lineup.keep_probabilities()
        options = _for_those_trained(options, lineup, before_refit)
        self.ensemble_ = self.method(lineup.predictions, **targets, **options)
        self._held_out = HeldOut(self.method, lineup.predictions, targets, options)
        self.leaderboard_ = leaderboard(lineup, self.ensemble_, targets, self.n_jobs)

        weights = self.ensemble_.members
        members, self.library_ = lineup.keep(weights, refits, self.n_jobs)
        self.named_estimators_ = Bunch(**members)
        self.estimators_ = list(members.values())
        self.weights_ = np.array(list(weights.values()))
        if data.classes is not None:
            self.classes_ = data.classes
        return self

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the page of `ensel.plot.report`, with the gain, contributions and frontier.

        It cross-validates the selection on the candidates' held-out predictions, and trains no
        model. Those predictions are not pickled, so call it in the process that called `fit`.

        Parameters
        ----------
        path : str or path-like
            The file.
        """
        check_is_fitted(self)
        if not hasattr(self, "_held_out"):
            raise ValueError(
                "an estimator that was pickled or copied has no held-out predictions to report on; "
                "call report before saving it, or fit it again"
            )
        write_report(self.ensemble_, self._held_out, path)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters; if ``deep``, each candidate too, and its own as ``name__key``."""
        parameters: dict[str, Any] = super().get_params(deep=False)
        for name, model in named(self.estimators) if deep else ():
            if isinstance(name, str) and name not in parameters:
                parameters[name] = model
                if hasattr(model, "get_params") and not isinstance(model, type):
                    parameters |= {f"{name}__{key}": v for key, v in model.get_params().items()}
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        """Set ``parameters``. ``name=`` replaces or drops a candidate; ``name__key=`` tunes it."""
        self.estimators = parameters.pop("estimators", self.estimators)
        pairs, own = named(self.estimators), self.get_params(deep=False)
        replaced = {
            name: parameters.pop(name)
            for name, _ in pairs
            if isinstance(name, str) and name in parameters and name not in own
        }
        if replaced:
            pairs = [(name, replaced.get(name, model)) for name, model in pairs]
            self.estimators = dict(pairs) if isinstance(self.estimators, Mapping) else pairs
        super().set_params(**parameters)
        return self

    def get_metadata_routing(self) -> Any:
        """Return what `fit` and the candidates request, for scikit-learn's metadata routing."""
        return router_for(self, [model for _, model in named(self.estimators)])

    def __getstate__(self) -> dict[str, Any]:
        # A model that is shipped should not carry its training targets.
        return {name: own for name, own in super().__getstate__().items() if name != "_held_out"}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "ensemble_")

    def __sklearn_tags__(self) -> Any:
        models = [model for _, model in named(self.estimators)]
        tags = with_inputs_of(models, super().__sklearn_tags__())
        if self.estimators is None or self.preset is not None:
            tags.input_tags.sparse, tags.input_tags.string = False, self.estimators is None
        return tags

    def _start_clock(self) -> Deadline:
        if self.time_limit is None:
            return Deadline()
        if not (seconds := check_number("time_limit", self.time_limit)) > 0:
            raise ValueError(f"time_limit must be above 0 seconds; got {seconds}")
        count_threads(self.n_jobs)
        return Deadline(time.time() + seconds, effective_n_jobs(self.n_jobs))

    def _read_refit(self, data: Data) -> bool:
        if self.refit is None:
            return data.looks_forward
        if check_flag("refit", self.refit) and data.splits is None:
            raise ValueError("refit does not apply with cv='prefit'; leave it out")
        return bool(self.refit)

    def _read_preset(self, data: Data) -> str | None:
        if self.preset is not None and data.splits is None:
            raise ValueError("preset does not apply with cv='prefit'; leave it out")
        return "quick" if self.preset is None and self.estimators is None else self.preset

    def _read_options(self, seed: int) -> dict[str, Any]:
        if not any(self.method is method for method in _METHODS):
            raise ValueError(
                f"method must be the function ensel.auto_select, ensel.blend or ensel.select; "
                f"got {self.method!r}"
            )
        given = {} if self.options is None else self.options
        if not isinstance(given, Mapping):
            raise TypeError(f"options must be a dict of the method's keywords; got {given!r}")
        options = {"max_models": self.max_models, "n_jobs": self.n_jobs, "random_state": seed}
        for key in given:
            if key in (*options, "metric", *_SET_BY_FIT):
                raise ValueError(f"options must not hold {key!r}, which the estimator sets itself")
            if key not in inspect.signature(self.method).parameters:
                takers = [m.__name__ for m in _METHODS if key in inspect.signature(m).parameters]
                remedy = f"it needs method=ensel.{takers[0]}" if takers else "leave it out"
                raise TypeError(f"options: {self.method.__name__} takes no {key!r}; {remedy}")
        if self.method is auto_select and is_regressor(self):
            options["calibrate"] = False  # It would take values of only 0 and 1 for classes.
        return options | dict(given)

    def _rehearse(
        self, names: list[str], data: Data, targets: dict[str, Any], options: dict[str, Any]
    ) -> None:
        """Try the metric and the options on stand-ins, so that a mistake costs no training."""
        if data.classes is not None and not (metric := as_metric(self.metric))._takes_labels:
            raise ValueError(f"{metric.name} is a metric for regression; use one such as log_loss")
        columns = () if data.classes is None else (len(data.classes),)
        even = np.broadcast_to(1 / max((*columns, 2)), (len(data.held_out), *columns))
        Selector([even], **targets, n_jobs=1)
        stand_ins = dict.fromkeys(names, np.array([0.25, 0.75]))
        self.method(stand_ins, [0, 1], "brier", **(options | {"progress": False}))

    def _blend(self, X: Any, decides: bool = False) -> NDArray[Any]:
        check_is_fitted(self)
        # The members go first, since they know better what is wrong with X.
        members, predictions = self.named_estimators_, {}
        if self.library_ is not None and self.library_.names:  # Stages of one fit run together.
            together = with_all_columns(self.library_, self.library_.predict(X))
            predictions = {name: members[name]._bounded(own) for name, own in together.items()}
        predictions |= {
            name: members[name].predict(X) for name in members if name not in predictions
        }
        validate_data(self, X, reset=False, skip_check_array=True)
        # The members predict for themselves, so one unlike the others is only extrapolating.
        apply = self.ensemble_.decide if decides else self.ensemble_.predict
        return apply(predictions, on_unlike="keep", n_jobs=self.n_jobs)


def _scorable_range(targets: dict[str, Any]) -> tuple[float, float]:
    """Return the bounds that predictions are held to, where the metric cannot score every one."""
    metric = as_metric(targets["metric"])._built_in_of_its_domain
    if targets["classes"] is not None or metric is None:
        return -np.inf, np.inf
    highest = 1.0 if metric._needs_probabilities else np.inf
    y, weights, groups = targets["y"], targets["sample_weight"], targets["groups"]
    least = min(float(y.min()), 0.0)
    for probe, lowest in ((least - 2, -np.inf), (least, least)):
        with suppressing(OUT_OF_DOMAIN):
            score_one_model(metric, y, np.full(len(y), probe), weights, groups=groups)
            return lowest, highest
    return _SHARE_OF_THE_MEAN * float(y.mean()), highest


def _for_those_trained(options: dict[str, Any], lineup: Lineup, end: Deadline) -> dict[str, Any]:
    """Return the method's options for the candidates that finished, and the time that is left."""
    options = dict(options)
    if isinstance(options.get("costs"), list | tuple | np.ndarray):
        options["costs"] = dict(zip(lineup.names, options["costs"], strict=True))
    if math.isfinite(end.seconds_left):
        left = max(end.seconds_left, _LEAST_SECONDS)
        options["time_limit"] = min(left, options.get("time_limit") or left)
    return options


@dataclass(eq=False, repr=False)
class EnsembleSelectionClassifier(ClassifierMixin, _EnsembleSelection):  # type: ignore[misc]
    """A blend of the classifiers that together score best on held-out rows.

    Each candidate is fitted once a fold, and its fold models are one member: a training row is
    predicted by the model that did not see it, and a new row by their mean.

    Parameters
    ----------
    estimators : list of (name, estimator), list of estimators, or dict, optional
        The candidates. One with only ``decision_function`` is Platt-scaled on its held-out scores.
        By default, the models of ``preset``.
    metric : str or ensel.Metric, default "log_loss"
        What to optimise.
    cv : int, splitter, (train, test) pairs or "prefit", default 5
        A count gives shuffled folds, stratified for classes. With "prefit" nothing is trained, and
        `fit` takes rows that the candidates have not seen.
    method : ensel.blend, ensel.auto_select or ensel.select, default ensel.blend
        The function that combines them. The other two give a weighted mean.
    options : dict, optional
        Its further keywords, such as ``steps`` and ``bags``, or ``costs`` and ``budget``.
    max_models : int, optional
        The most members to keep.
    preset : {"quick", "medium", "full"}, optional
        Models of `ensel.library`, which take text and missing values, beside any ``estimators``.
        Without those, "quick".
    time_limit : float, optional
        Seconds for the whole fit. Candidates are trained in order, a preset's most promising
        first, and those that it leaves unfinished are left out. The first always finishes.
    refit : bool, optional
        Whether to train each member again on all the rows, in place of its fold models. By
        default, only if the folds look forward in time, so that none trains on the latest rows.
    progress : bool or function, default False
        Whether to draw a bar on standard error; or ``function(done, planned)``, told of models.
    n_jobs : int, optional
        The joblib workers for training, by default one, and the most threads for selection, by
        default every usable CPU.
    random_state : int, Generator, RandomState or None, default 0
        The seed for the folds and the selection. The candidates keep their own.

    Attributes
    ----------
    estimators_ : list of Member
        The candidates that have weight, in the order given. No others are kept.
    named_estimators_ : Bunch
        The same, by name.
    weights_ : ndarray
        Their signed mean slopes; under the other two methods, weights that sum to 1.
    ensemble_ : ensel.Ensemble
        The selection, which blends the members and holds any calibrators and threshold.
    leaderboard_ : dict of dicts
        For "score", "weight", "fit_time" and "predict_time", each candidate's by name, best
        first. The score is on the held-out rows, and the times are seconds over all the folds.
    library_ : ensel.library.Library or None
        The members that come from the preset, if there is one.
    classes_ : ndarray
        The labels, sorted.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True)
    >>> candidates = {"bayes": GaussianNB(), "prior": DummyClassifier()}
    >>> model = EnsembleSelectionClassifier(candidates, max_models=1).fit(X, y)
    >>> list(model.ensemble_.members), model.predict(X[::50]).tolist()
    (['bayes'], [0, 1, 2])
    """

    def predict_proba(self, X: Any) -> Floats:
        """Return one column of probabilities for each of ``classes_``."""
        return self._blend(X)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class that serves the metric best, as ``ensemble_.decide`` does."""
        return np.asarray(self._blend(X, decides=True), self.classes_.dtype)


@dataclass(eq=False, repr=False)
class EnsembleSelectionRegressor(RegressorMixin, _EnsembleSelection):  # type: ignore[misc]
    """A blend of the regressors that together score best on held-out rows.

    Parameters
    ----------
    metric : str or ensel.Metric, default "rmse"
        What to optimise.
    estimators, cv, method, options, max_models, preset, time_limit, refit, progress, n_jobs, \
random_state
        As for `EnsembleSelectionClassifier`.

    Attributes
    ----------
    estimators_, named_estimators_, weights_, ensemble_, leaderboard_, library_
        As for `EnsembleSelectionClassifier`.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> from sklearn.linear_model import LinearRegression
    >>> model = EnsembleSelectionRegressor([DummyRegressor(), LinearRegression()], cv=3)
    >>> model.fit([[x] for x in range(9)], range(0, 18, 2)).ensemble_.members
    {'linearregression': 1.0}
    """

    metric: str | Metric = field(default="rmse", kw_only=True)

    def predict(self, X: Any) -> Floats:
        """Return the blend of the members' predictions."""
        return self._blend(X)
