"""`update` gives a history's outcomes to the open rows, as if they came with their forecasts."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import ensel

ROLES = {"issued": "cutoff", "due": "ds", "series": "unique_id"}


def backtest(metric):
    """Return two horizons of three series on 15 dates, and the series' history."""
    random = np.random.default_rng(0)
    history = pd.merge(
        pd.DataFrame({"unique_id": ["a", "b", "c"]}),
        pd.DataFrame({"ds": pd.date_range("2024-01-01", periods=15, tz="Europe/Oslo")}),
        how="cross",
    ).assign(y=random.uniform(size=45), price=1.0)
    rows = history.drop(columns="price")
    frame = pd.concat(rows.assign(cutoff=rows["ds"] - pd.Timedelta(days=h)) for h in (1, 2))
    for name in ("m", "n"):
        frame[name] = (frame["y"] + random.normal(0, 0.2, 90)).clip(0.01, 0.99)
        if metric == "pinball":
            frame[f"{name}-lo-80"], frame[f"{name}-hi-80"] = frame[name] - 0.2, frame[name] + 0.2
    if metric == "log_loss":
        for table in (frame, history):
            table["y"] = np.where(table["y"] > 0.5, "up", "down")
    return frame.reset_index(drop=True), history


@pytest.mark.parametrize(
    ("metric", "options"),
    [
        ("mae", {}),
        ("mae", {"scale": {"a": 1, "b": 2, "c": 3}, "sample_weight": 1 + np.arange(90) % 2}),
        ("pinball", {}),
        ("log_loss", {}),
    ],
)
def test_a_history_teaches_what_the_whole_rows_would(metric, options, tmp_path):
    frame, history = backtest(metric)
    early = frame.assign(y=frame["y"].where(frame["ds"] < history["ds"].iloc[11]))
    ensel.blend_forecasts(early, "y", metric, **ROLES, **options).save(tmp_path / "e.json")
    before = ensel.load(tmp_path / "e.json")
    expected = ensel.blend_forecasts(frame, "y", metric, **ROLES, **options)
    future = frame.drop(columns=["cutoff", "y"])
    assert (before.predict(future) != expected.predict(future)).any()
    for given in (history, pl.from_pandas(history[::-1])):
        updated = before.update(given)
        assert_array_equal(updated.predict(future), expected.predict(future))
        assert np.isfinite(updated.backtest.gain("m").estimate)


def test_outcomes_that_fit_no_row_or_several_are_refused():
    frame, history = backtest("mae")
    ensemble = ensel.blend_forecasts(frame, "y", "mae", **ROLES)
    with pytest.raises(ValueError, match="no outcome for an open row"):
        ensemble.update(history.assign(unique_id="z"))
    with pytest.raises(ValueError, match="same series and dates"):
        ensemble.update(pd.concat([history, history.assign(y=0.0)]))
    unnamed = ensel.blend_forecasts(
        frame.drop(columns="unique_id"), "y", "mae", issued="cutoff", due="ds"
    )
    with pytest.raises(ValueError, match="same series and dates"):
        unnamed.update(history[:15])
