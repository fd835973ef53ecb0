"""A fitted estimator's report."""

import pickle

import pytest
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

from ensel.sklearn import EnsembleSelectionRegressor


def test_it_reports_until_it_is_pickled(tmp_path):
    X, y = make_regression(120, 4, noise=30, random_state=0)
    candidates = {"ridge": Ridge(), "neighbours": KNeighborsRegressor()}
    model = EnsembleSelectionRegressor(candidates).fit(X, y)
    model.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    for text in ("gain of ensemble", "Which models matter", "twin: <bdi>ridge", "Residuals"):
        assert text in page
    with pytest.raises(ValueError, match="before saving it"):
        pickle.loads(pickle.dumps(model)).report(tmp_path / "report.html")
    model.report(tmp_path / "again.html")
