"""The result of `blend_forecasts`."""

import os
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ensel._core import forecasts as native
from ensel._ensemble import saving
from ensel._forecasts.backtest import Backtest, BacktestRows, without_rows
from ensel._forecasts.kept_models import KeptModels
from ensel._forecasts.metadata import ForecastMetadata, describe, read_description
from ensel._forecasts.outcomes import holds_outcomes_alone, open_rows_with_outcomes
from ensel._forecasts.rows import ForecastRows, read_rows
from ensel._inputs.arguments import Floats, count_threads
from ensel._output.html import heaviest_first, notebook_table
from ensel._output.progress import Progress, ProgressOption
from ensel._output.text import counted
from ensel._output.warnings import warn

_MEMBERS_SHOWN = 8


@dataclass(frozen=True, eq=False, repr=False)
class ForecastEnsemble:
    """Forecasts combined by `blend_forecasts`. It is not built directly, and never changes.

    It holds the rows of its last few issue dates, so that their outcomes can still come. It pickles
    with its `backtest`, and is saved without.

    Attributes
    ----------
    backtest : Backtest
        Of the rows of the call that made it. It has no rows after `ensel.load`.

    Examples
    --------
    >>> import ensel
    >>> models = {"low": [0, 1], "high": [2, 3]}
    >>> ensemble = ensel.blend_forecasts(models, [1, 2], "mae", issued=[0, 1], due=[1, 2])
    >>> ensemble = ensemble.update({"low": [2], "high": [4]}, [3], issued=2, due=3)
    >>> ensemble.predict({"low": [4], "high": [6]})
    array([5.])
    """

    _native: native.ForecastEnsemble
    _metadata: ForecastMetadata
    backtest: Backtest

    @property
    def weights(self) -> Floats:
        """Each model's average part in the next forecast, in the order of their first appearance.

        They sum to 1, and may be negative. They describe it; use `predict` to apply it.
        """
        return self._native.weights

    @property
    def members(self) -> dict[Any, float]:
        """`weights` by name or index. `predict` reads every model that it is given."""
        return dict(zip(self._metadata.keys, self.weights.tolist(), strict=True))

    @property
    def classes(self) -> NDArray[Any] | None:
        """The classes in order, the last of two being positive; None if ``y`` held values."""
        return self._metadata.classes

    @property
    def quantiles(self) -> list[float] | None:
        """The level of each column of a forecast, under the pinball loss."""
        return self._metadata.levels

    def predict(
        self,
        predictions: Any,
        *,
        issued: Any = None,
        due: Any = None,
        series: Any = None,
        n_jobs: int | None = None,
    ) -> Floats:
        """Combine the models' forecasts for new rows.

        Parameters
        ----------
        predictions : array, list, dict or frame
            As for `blend_forecasts`. A dict or frame may lack models, and have new ones.
        issued, due, series : optional
            As for `blend_forecasts`; by default, the columns that it was told of, if the frame has
            them. With ``issued``, a row uses only the outcomes that were due by then. Without
            ``series``, nothing that was learned of single series is used.
        n_jobs : int, optional
            The most threads to use. By default, every usable CPU.

        Returns
        -------
        ndarray of float64
            Values, quantiles or probabilities, in the shape of one model's.
        """
        n_threads = count_threads(n_jobs)
        rows, _ = read_rows(
            predictions, None, self._metadata, issued=issued, due=due, series=series
        )
        forecasts = self._native.predict(rows.models.native(), rows.native(), n_threads)
        return forecasts.reshape(-1, *rows.models.row_shape)

    def update(
        self,
        predictions: Any,
        y: Any = None,
        *,
        issued: Any = None,
        due: Any = None,
        series: Any = None,
        scale: Any = None,
        sample_weight: ArrayLike | str | None = None,
        names: Iterable[Hashable] | None = None,
        n_jobs: int | None = None,
        progress: ProgressOption = False,
    ) -> "ForecastEnsemble":
        """Return a new ensemble that has seen these rows too, as if it were fitted to them all.

        A row stays open until eight issue dates have passed its due date. Until then, giving it
        again replaces its outcome and predictions, except by NaN. After that, it changes nothing.
        A frame with no issue dates and none of the models, such as the series' history, gives its
        outcomes to the open rows of the same series and due dates.

        Parameters
        ----------
        predictions, y, issued, due, series, scale, sample_weight, names, n_jobs, progress
            As for `blend_forecasts`. The columns that it was told of, and its ``scale`` by series,
            need not be given again.

        Returns
        -------
        ForecastEnsemble
            Its `backtest` is of these rows, but for those that were closed.

        Raises
        ------
        ValueError
            If a row is new, but its issue date is before the last and is not that of open rows.
        """
        n_threads = count_threads(n_jobs)
        known, of_rows = self._metadata, {"y": y, "issued": issued, "due": due, "series": series}
        of_rows |= {"scale": scale, "sample_weight": sample_weight}
        if holds_outcomes_alone(predictions, known, of_rows):
            rows, metadata = open_rows_with_outcomes(self._native, predictions, known, of_rows)
        else:
            rows, metadata = read_rows(predictions, names, known, **of_rows)
        models, given = rows.models.native(), rows.native()
        return learn(
            lambda report: self._native.update(models, given, report, n_threads),
            rows,
            metadata,
            progress,
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the ensemble as JSON, for `ensel.load`. The file is replaced whole or not at all.

        Parameters
        ----------
        path : str or path-like
            The file.

        Raises
        ------
        TypeError
            If a name or class is not text, a finite number, a bool, None or a tuple of them.
        """
        data = self._native.to_json(describe(self._metadata))
        saving.write_text(data, path, "fit one ensemble to each part of the series")

    def __getstate__(self) -> dict[str, Any]:
        return {
            "json": self._native.to_json("{}"),
            "backtest": self.backtest,
            **vars(self._metadata),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        fitted, backtest = (
            native.ForecastEnsemble.from_json(state.pop("json")),
            state.pop("backtest"),
        )
        vars(self).update(_native=fitted, _metadata=ForecastMetadata(**state), backtest=backtest)

    def __repr__(self) -> str:
        members = list(heaviest_first(self.members).items())
        shown = [f"{key!r}: {weight:.3g}" for key, weight in members[:_MEMBERS_SHOWN]]
        shown += ["..."] * (len(members) > _MEMBERS_SHOWN)
        return f"<{self._caption}: {{{', '.join(shown)}}}>"

    def _repr_html_(self) -> str:
        return notebook_table(self.members, self._caption)

    @property
    def _caption(self) -> str:
        models = counted(len(self._metadata.keys), "model")
        return f"ForecastEnsemble of {models}, by {self._metadata.metric.name}"


def from_json(text: bytes) -> ForecastEnsemble:
    """Return the ensemble that a saved file's text holds."""
    fitted = native.ForecastEnsemble.from_json(text)
    return without_backtest(fitted, read_description(fitted))


def without_backtest(
    fitted: native.ForecastEnsemble, metadata: ForecastMetadata
) -> ForecastEnsemble:
    """Name a native ensemble, and give it a backtest of no rows."""
    backtest = without_rows(metadata.metric, metadata.row_shape or (), len(metadata.keys))
    return ForecastEnsemble(fitted, metadata, backtest)


def learn(
    call: Callable[[Callable[[int, int], object] | None], "native._Fit"],
    rows: ForecastRows,
    metadata: ForecastMetadata,
    option: ProgressOption,
) -> ForecastEnsemble:
    """Make a native call that learns from the rows, and name what it returns."""
    with Progress(option) as progress:

        def report(done: int, planned: int) -> None:
            progress.report(done, planned, f"date {done:,} of {planned:,}")

        fitted, forecasts, dates, weights, repeats, n_too_late = call(report if progress else None)
    if n_too_late:
        warn(
            f"{counted(n_too_late, 'outcome')} came for rows that are closed, and changed nothing; "
            "to learn from any that are new, fit afresh to all the rows",
            code="closed_rows",
        )
    if len(repeats):
        counts = np.ones(rows.models.n_rows) if rows.weights is None else rows.weights
        counts[repeats] = 0
        rows = replace(rows, weights=counts)
    models = rows.models
    of_rows: list[Any] = [rows.y, rows.issued, rows.due, rows.weights, rows.scales]
    given = BacktestRows(
        metadata.metric,
        metadata.classes,
        metadata.time_kind or "numbers",
        dates,
        weights.reshape(len(dates), -1),
        KeptModels.of(models.names or metadata.keys, models.models),
        forecasts.reshape(-1, *models.row_shape),
        *of_rows,
    )
    return ForecastEnsemble(fitted, metadata, Backtest(given))
