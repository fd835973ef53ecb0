"""blend, update and predict on files that have issue and due dates."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ensel
from support.panels import assert_same, make_panel

ROLES = {"issued": "cutoff", "due": "ds", "series": "unique_id"}


def weeks(numbers):
    return (np.datetime64("2024-01-06") + np.timedelta64(7, "D") * np.asarray(numbers)).astype(str)


@pytest.fixture
def frame():
    """In the layout and the row order of statsforecast's cross_validation."""
    panel = make_panel("mae", n_dates=20, n_models=3, gaps=0)
    columns = {"unique_id": np.char.add("s", panel["series"].astype(str))}
    columns |= {"ds": weeks(panel["due"]), "cutoff": weeks(panel["issued"]), "y": panel["y"]}
    for name, own in zip("abc", panel["predictions"].T, strict=True):
        columns |= {name: own, f"{name}-lo-80": own * 0.9, f"{name}-hi-80": own * 1.1}
    return pd.DataFrame(columns).sort_values(["unique_id", "cutoff", "ds"], ignore_index=True)


@pytest.mark.parametrize(
    ("metric", "columns"), [("mae", ["mix"]), ("pinball", ["mix-lo-80", "mix", "mix-hi-80"])]
)
def test_blend_update_and_predict_give_what_python_does(ensel_, frame, metric, columns):
    is_late = frame["cutoff"] > frame["cutoff"].sort_values().iloc[150]
    frame[~is_late].assign(
        y=frame["y"].where(frame["ds"] <= frame["cutoff"][~is_late].max())
    ).to_csv("early.csv", index=False)
    frame.to_csv("all.csv", index=False)
    future = frame[frame["cutoff"] == frame["cutoff"].max()].drop(columns=["cutoff", "y"])
    future.to_csv("future.csv", index=False)

    first = ensel_(f"blend early.csv --metric {metric} -o e.json --json")
    assert first["backtest"]["gains"]["over the median"]["estimate"] > 0
    assert "Backtest of" in ensel_("update e.json all.csv").out
    ensel_("predict e.json future.csv --column mix -o out.csv")
    written = pd.read_csv("out.csv")
    assert list(written) == ["unique_id", "ds", *columns]
    expected = ensel.blend_forecasts(frame, "y", metric, **ROLES).predict(future)
    assert_same(written[columns].squeeze(), expected)


def test_the_report_has_the_weights_and_the_coverage(ensel_, frame):
    frame.to_csv("cv.csv", index=False)
    assert "the 80% band held" in ensel_("blend cv.csv --metric pinball --report r.html").out
    assert "Coverage of the bands" in Path("r.html").read_text("utf-8")


def write_hub(frame, lead):
    """One folder a team. Horizons start at `lead` weeks after the reference date."""
    reference = pd.to_datetime(frame["cutoff"]) + pd.Timedelta(weeks=1 - lead)
    ids = pd.DataFrame(
        {"reference_date": reference, "target": "cases", "location": frame["unique_id"]}
    )
    ids["horizon"] = (pd.to_datetime(frame["ds"]) - reference).dt.days // 7
    ids["target_end_date"], ids["output_type"] = frame["ds"], "quantile"
    for team in "abc":
        Path(f"hub/{team}-model").mkdir(parents=True)
        levels = {0.1: f"{team}-lo-80", 0.5: team, 0.9: f"{team}-hi-80"}
        rows = pd.concat(
            ids.assign(output_type_id=level, value=frame[name]) for level, name in levels.items()
        )
        for date, own in rows.groupby("reference_date"):
            own.to_csv(f"hub/{team}-model/{date:%Y-%m-%d}-{team}-model.csv", index=False)
    truth = frame.rename(
        columns={"unique_id": "location", "ds": "target_end_date", "y": "observation"}
    )
    truth[["location", "target_end_date", "observation"]].drop_duplicates().to_csv(
        "truth.csv", index=False
    )


@pytest.mark.parametrize("lead", [1, 0, -1])
def test_a_hub_is_backtested_without_outcomes_that_it_still_asks_for(ensel_, frame, lead):
    frame["y"] = frame.groupby(["unique_id", "ds"])["y"].transform("first")
    write_hub(frame, lead)
    result = ensel_("blend hub --labels truth.csv --metric pinball -o e.json --json")
    expected = ensel.blend_forecasts(frame, "y", "pinball", **ROLES)
    assert result["backtest"]["pooled"] == pytest.approx(expected.backtest.pooled)

    assert "robust middle" in ensel_("predict e.json hub -o out.csv").err
    written = pd.read_csv("out.csv")
    assert set(written) == set(pd.read_csv(next(Path("hub").rglob("*.csv"))))
    last = written[written["reference_date"] == written["reference_date"].max()]
    last = last.sort_values(["location", "target_end_date", "output_type_id"])
    assert_same(
        last["value"],
        expected.backtest.predictions[frame["cutoff"] == frame["cutoff"].max()].ravel(),
    )


@pytest.mark.parametrize("line", ["select", "blend --max-models 2"])
def test_fixed_weights_are_tested_on_later_dates_only(ensel_, frame, line, monkeypatch):
    frame.to_csv("cv.csv", index=False)
    folds, cross_validate = [], ensel.cross_validate
    monkeypatch.setattr(
        ensel,
        "cross_validate",
        lambda *a, cv, **k: folds.extend(cv) or cross_validate(*a, cv=cv, **k),
    )
    assert ensel_(f"{line} cv.csv --metric mae --json")["cross_validation"]["folds_from"] == "time"
    assert folds
    assert all(frame["ds"][train].max() <= frame["cutoff"][test].min() for train, test in folds)


def test_a_refused_update_leaves_the_ensemble_whole(ensel_, frame):
    is_first = frame["cutoff"] == frame["cutoff"].min()
    frame[~is_first].to_csv("later.csv", index=False)
    frame[is_first].to_csv("first.csv", index=False)
    ensel_("blend later.csv --metric mae -o e.json")
    saved = Path("e.json").read_bytes()
    assert "first.csv" in ensel_("update e.json first.csv", code=1).err
    assert "is also the" in ensel_("update e.json later.csv --report e.json", code=1).err
    assert "'ensel update'" in ensel_("score later.csv --metric mae --ensemble e.json", code=1).err
    assert Path("e.json").read_bytes() == saved


def test_fixed_weights_cannot_be_updated(ensel_, frame):
    frame.to_csv("cv.csv", index=False)
    ensel_("select cv.csv --metric mae --cv 0 -o e.json")
    assert "cannot be updated" in ensel_("update e.json cv.csv", code=1).err


def test_an_update_without_issue_dates_names_them_and_the_remedy_works(ensel_, frame):
    frame["y"] = frame.groupby(["unique_id", "ds"])["y"].transform("first")
    is_last = frame["cutoff"] == frame["cutoff"].max()
    frame[~is_last].to_csv("cv.csv", index=False)
    frame[is_last].drop(columns=["cutoff", "y"]).to_csv("future.csv", index=False)
    history = frame[["unique_id", "ds", "y"]].drop_duplicates()
    history[history["ds"] < history["ds"].max()].to_csv("history.csv", index=False)
    ensel_("blend cv.csv --metric mae -o e.json")
    for files in ("future.csv --labels history.csv", "history.csv"):
        refused = ensel_(f"update e.json {files}", code=1).err
        assert "has no issue date" in refused
        assert "--id" not in refused

    frame[is_last].drop(columns="y").to_csv("future.csv", index=False)
    assert "Wrote e.json" in ensel_("update e.json future.csv --labels history.csv").out
