"""The choice of a metric: a built-in one with its options, or the user's function."""

import difflib
import functools
import inspect
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ensel._core import metric as native
from ensel._inputs.arguments import (
    Floats,
    as_real_array,
    check_choice,
    check_count,
    check_flag,
    check_number,
)

_NAMES = native.Metric.names()


class Metric:
    """A built-in metric with options, or a function of your own.

    Parameters
    ----------
    metric : str or callable
        A built-in metric's name or alias, in any letter case; or ``function(y, blended)``, which
        returns a finite number and also gets ``sample_weight=`` if the rows are weighted.
    greater_is_better : bool
        Required for a function.
    task : {"classification", "regression"}, optional
        For a function: get ``y`` as class indices, or as floats. By default it arrives as given.
    threshold : float or "best", default 0.5
        For accuracy, balanced_accuracy, f1, mcc and quadratic_kappa of two classes: rows are
        positive where ``p >= threshold``. sar takes a number only.
    fraction : float, default 0.25
        For lift: the top share of the rows.
    window : int, default 100
        For calibration_error: the rows in each window.
    ties : {"grouped", "expected"}, default "grouped"
        For average_precision: take tied rows together, or average over their orders.
    eps : float, default 1e-15
        For log_loss: the lowest probability that the true class can be given.
    quantiles : float or sequence of float, default 0.5
        For pinball: the level of each column.

    Examples
    --------
    >>> Metric("lft", fraction=0.1)
    Metric('lift', fraction=0.1)
    >>> Metric(lambda y, blended: abs(y - blended).max(), greater_is_better=False).name
    '<lambda>'
    """

    def __init__(
        self,
        metric: str | Callable[..., Any],
        *,
        greater_is_better: bool | None = None,
        task: Literal["classification", "regression"] | None = None,
        threshold: float | Literal["best"] | None = None,
        fraction: float | None = None,
        window: int | None = None,
        ties: Literal["grouped", "expected"] | None = None,
        eps: float | None = None,
        quantiles: ArrayLike | None = None,
    ) -> None:
        for_function = _given(greater_is_better=greater_is_better, task=task)
        for_built_in = _given(
            threshold=threshold,
            fraction=fraction,
            window=window,
            ties=ties,
            eps=eps,
            quantiles=None if quantiles is None else _as_levels(quantiles),
        )
        self._options = for_function | for_built_in
        self._implementation: native.Metric | Callable[..., Any]
        if isinstance(metric, str):
            _refuse_options(for_function, "a function, not to a built-in metric")
            self._implementation = built_in = _make_built_in(metric, **for_built_in)
            self._name, self._greater_is_better = built_in.name, built_in.greater_is_better
            self._takes_labels, self._takes_values = built_in.takes_labels, built_in.takes_values
        elif callable(metric):
            _refuse_options(for_built_in, "a built-in metric, not to a function")
            if greater_is_better is None:
                raise TypeError(
                    "a function as a metric needs its direction: "
                    "ensel.Metric(function, greater_is_better=True or False)"
                )
            if task is not None:
                check_choice("task", task, ("classification", "regression"))
            self._implementation = metric
            self._name = str(getattr(metric, "__name__", type(metric).__name__))
            self._greater_is_better = check_flag("greater_is_better", greater_is_better)
            self._takes_labels, self._takes_values = task != "regression", task != "classification"
        else:
            raise TypeError(f"metric must be a metric's name or an ensel.Metric; got {metric!r}")

    @property
    def name(self) -> str:
        """The built-in metric's full name, or the function's."""
        return self._name

    @property
    def greater_is_better(self) -> bool:
        """Whether selection seeks high scores."""
        return self._greater_is_better

    def __repr__(self) -> str:
        first = self._name if self._is_function else repr(self._name)
        options = "".join(f", {name}={value!r}" for name, value in self._options.items())
        return f"Metric({first}{options})"

    def __getstate__(self) -> dict[str, Any]:
        return {"metric": self._implementation if self._is_function else self._name} | self._options

    def __setstate__(self, state: dict[str, Any]) -> None:
        Metric.__init__(self, **state)

    @property
    def _is_function(self) -> bool:
        return not isinstance(self._implementation, native.Metric)

    @property
    def _reads_order(self) -> bool:
        """Whether only the order of the predictions matters."""
        return isinstance(self._implementation, native.Metric) and self._implementation.reads_order

    def _native(self, y: NDArray[Any], is_weighted: bool) -> native.Metric:
        """Return the native metric. A function is bound to the ``y`` that it is to see."""
        function = self._implementation
        if isinstance(function, native.Metric):
            return function
        if is_weighted:
            _check_takes_weights(function, self._name)
        y = y.view()
        y.flags.writeable = False

        def score(blended: Floats, weights: Floats) -> float:
            if len(blended) > len(y):
                blended = blended.reshape(len(y), -1)
            if len(weights) and not is_weighted:  # A bootstrap sample's counts.
                rows = np.repeat(np.arange(len(y)), weights.astype(np.intp))
                return _as_score(function(y[rows], blended[rows]), self._name)
            keywords = {"sample_weight": weights} if len(weights) else {}
            return _as_score(function(y, blended, **keywords), self._name)

        return native.Metric.from_function(score, self._greater_is_better)


def as_metric(metric: str | Metric) -> Metric:
    """Return the Metric that an argument stands for."""
    if isinstance(metric, str):
        return _metric_named(metric)
    return metric if isinstance(metric, Metric) else Metric(metric)


@functools.lru_cache(maxsize=64)
def _metric_named(name: str) -> Metric:
    return Metric(name)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _refuse_options(options: dict[str, Any], applies_to: str) -> None:
    if options:
        raise ValueError(f"{next(iter(options))} applies to {applies_to}; leave it out")


def _as_levels(quantiles: ArrayLike) -> list[float]:
    levels = as_real_array("quantiles", quantiles)
    if levels.ndim > 1 or levels.size == 0:
        raise ValueError(f"quantiles must be a level, or one level a column; got {quantiles!r}")
    return [float(level) for level in levels.flat]


def _make_built_in(name: str, **options: Any) -> native.Metric:
    if name.lower() not in _NAMES:
        nearest = difflib.get_close_matches(name.lower(), _NAMES, n=1, cutoff=0.5)
        hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(_NAMES)}"
        raise ValueError(f"unknown metric {name!r}; {hint}")

    def checked(option: str, check: Callable[..., Any], *limits: Any) -> Any:
        return check(option, options[option], *limits) if option in options else None

    threshold = options.get("threshold")
    best_threshold = isinstance(threshold, str)
    if best_threshold and threshold != "best":
        raise ValueError(f"threshold must be a number or 'best'; got {threshold!r}")
    ties = checked("ties", check_choice, ("grouped", "expected"))
    return native.Metric(
        name,
        threshold=None if best_threshold else checked("threshold", check_number),
        best_threshold=best_threshold,
        fraction=checked("fraction", check_number),
        window=checked("window", check_count, 1, 2**31 - 1),
        expected_ties=None if ties is None else ties == "expected",
        eps=checked("eps", check_number),
        quantiles=options.get("quantiles", []),
    )


def _check_takes_weights(function: Callable[..., Any], name: str) -> None:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return  # Some compiled functions have no signature; calling them will tell.
    try:
        signature.bind_partial(sample_weight=None)
    except TypeError:
        raise TypeError(
            f"sample_weight is given, but the metric {name} has no sample_weight argument; add one"
        ) from None


def _as_score(result: Any, name: str) -> float:
    value = np.asarray(result)
    if value.ndim != 0 or value.dtype.kind not in "biuf":
        raise TypeError(f"the metric {name} must return one number; got {result!r}")
    return float(value)
