"""Cross-validating the baselines and selection on the same splits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Unpack

from numpy.typing import ArrayLike

import ensel
from ensel._inputs.metric import as_metric
from ensel._inputs.splits import Split
from ensel._output.diagnostics import OUT_OF_DOMAIN, InputError, has_code
from ensel._output.text import text_table
from ensel._output.warnings import warns_once
from ensel.combine._averages import average, bayesian_average, best
from ensel.combine._learners import advisor_perceptron, stack
from ensel.combine._partition import partition
from ensel.combine._training import Inputs, NotApplicableError, check_keywords
from ensel.combine._tuned_stack import tuned_stack
from ensel.combine._votes import rank_average, vote

_SELECTIONS = (ensel.auto_select, ensel.select)
_METHODS: tuple[Callable[..., Any], ...] = (
    ensel.blend,
    *_SELECTIONS,
    best,
    average,
    bayesian_average,
    stack,
    tuned_stack,
    vote,
    rank_average,
    advisor_perceptron,
    partition,
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison:
    """The result of `compare`, which prints as a table. It is not built directly.

    Attributes
    ----------
    results : dict of str to CrossValidation
        By the method's name, best mean score first.
    gains : dict of str to Gain
        Each method's paired gain over the best single model, with its 95% interval.
    skipped : dict of str to str
        For each method that does not apply, the reason.

    Examples
    --------
    >>> from ensel import combine
    >>> combine.compare([[0, 1, 2, 3], [2, 3, 4, 5]], [1, 2, 3, 4], "mae", cv=2).skipped["vote"]
    'vote needs classes, but y holds values; use average'
    """

    results: dict[str, ensel.CrossValidation]
    skipped: dict[str, str]
    _metric_name: str

    @cached_property
    def gains(self) -> dict[str, ensel.Gain]:
        return {name: result.gain(self.results["best"]) for name, result in self.results.items()}

    def __repr__(self) -> str:
        table = [["method", f"mean {self._metric_name}", "pooled"]]
        for name, result in self.results.items():
            table.append([name, f"{result.mean:#.6g}", f"{result.pooled:#.6g}"])
        if self.results["best"]._scorer is not None:  # Some pickles lack it.
            gains = ["gain over best (95% interval)", *map(str, self.gains.values())]
            table = [[*row, gain] for row, gain in zip(table, gains, strict=True)]
        lines = [text_table(table)]
        if self.skipped:
            lines.append(f"skipped: {', '.join(self.skipped)}")
        return "\n".join(lines)


class _Repeated(NamedTuple):
    """A splitter that gives the same splits each time, whatever the groups."""

    splits: list[Split]

    def split(self, *_: Any) -> list[Split]:
        return self.splits


@warns_once
def compare(
    predictions: Any,
    y: ArrayLike,
    metric: str | ensel.Metric,
    *,
    X: Any = None,
    cv: Any = 5,
    **inputs: Unpack[Inputs],
) -> Comparison:
    """Cross-validate ensel and every baseline that applies, with defaults, on the same splits.

    Parameters
    ----------
    predictions, y, metric, **inputs
        As for every baseline of `ensel.combine`.
    X : array or frame of shape (samples, features), optional
        The rows' features, without which `partition` is skipped.
    cv
        As for `ensel.cross_validate`, which also gets any ``groups``.

    Examples
    --------
    >>> comparison = compare([[0, 1, 2, 3], [2, 3, 4, 5]], [1, 2, 3, 4], "mae", cv=2)
    >>> comparison.results["average"].mean, comparison.results["best"].mean
    (0.0, 1.0)
    """
    check_keywords("compare", inputs)
    metric = as_metric(metric)
    if isinstance(names := inputs.get("names"), Iterator):
        inputs["names"] = list(names)
    results, skipped = {}, {}
    for method in _METHODS:
        name = method.__name__
        if method is partition and X is None:
            skipped[name] = "partition needs the rows' features; give X="
            continue
        options: dict[str, Any] = {**inputs, "X": X} if method is partition else {**inputs}
        try:
            results[name] = ensel.cross_validate(
                predictions, y, metric, method=method, cv=cv, **options
            )
        except NotApplicableError as error:
            skipped[name] = str(error)
        except InputError as error:  # Selection takes no logits. A baseline refuses a true fault.
            if method not in _SELECTIONS or not has_code(error, OUT_OF_DOMAIN):
                raise
            skipped[name] = str(error)
        else:
            cv = _Repeated(results[name].splits)
    ranked = sorted(results, key=lambda name: results[name].mean, reverse=metric.greater_is_better)
    return Comparison(
        results={name: results[name] for name in ranked}, skipped=skipped, _metric_name=metric.name
    )
