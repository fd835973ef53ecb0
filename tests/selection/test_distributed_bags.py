"""Bags on joblib's back ends."""

import os

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ensel
from support.fresh_python import run_python
from support.problems import Case, make_problem

PROBLEM = make_problem(Case("log_loss", "binary"), 300, 40)
P, Y = PROBLEM.predictions, PROBLEM.y
GUARDS = {"bags": 7, "bootstrap": True, "keep": 30, "init": 2, "steps": 8, "max_models": 9}


def test_joblib_is_not_imported_unasked():
    code = """
        import sys, ensel
        ensel.select([[0.1, 0.9], [0.3, 0.6]], [0, 1], "rmse", bags=4)
        print("joblib" in sys.modules)
    """
    assert run_python(code) == "False"


def test_without_a_back_end_the_bags_stay_here(monkeypatch):
    monkeypatch.delattr(joblib, "Parallel")
    with joblib.parallel_config(n_jobs=2):
        assert ensel.select(P, Y, "log_loss", bags=4).weights.sum() == pytest.approx(1)


def test_worker_processes_give_the_same_weights_and_their_errors():
    here = os.getpid()

    def remote_error(y, blended):
        return np.mean((y - blended) ** 2) if os.getpid() == here else np.nan

    expected = ensel.select(P, Y, "roc_auc", **GUARDS)
    with joblib.parallel_config("loky", n_jobs=2):
        assert_array_equal(ensel.select(P, Y, "roc_auc", **GUARDS).weights, expected.weights)
        with pytest.raises(ValueError, match="metric returned NaN"):
            ensel.select(P, Y, ensel.Metric(remote_error, greater_is_better=False), bags=2)


def test_dask_gives_the_same_ensembles(dask_cluster):
    def run():
        plain = ensel.select(P, Y, "log_loss", calibrate="platt", **GUARDS)
        return plain.predict(P), ensel.auto_select(P, Y, "accuracy").predict(P)

    expected = run()
    with joblib.parallel_config("dask"):
        assert_array_equal(run(), expected)


def test_each_dask_worker_gets_the_data_once(dask_cluster, tmp_path):
    class Traced:
        """A metric travels with the data, and this one notes each arrival."""

        def __call__(self, y, blended):
            return np.mean((y - blended) ** 2)

        def __reduce__(self):
            return arrive, ()

    def arrive():
        with open(tmp_path / str(os.getpid()), "a") as file:
            file.write("x")
        return Traced()

    with joblib.parallel_config("dask"):
        ensel.select(P, Y, ensel.Metric(Traced(), greater_is_better=False), bags=20, steps=3)
    workers = dask_cluster.run(os.getpid).values()
    assert [(tmp_path / str(pid)).read_text() for pid in workers] == ["x"] * len(workers)


def test_a_killed_dask_worker_is_survived(dask_cluster, tmp_path):
    here = os.getpid()

    def kills_once(y, blended):
        if os.getpid() != here:
            try:
                (tmp_path / "killed").touch(exist_ok=False)
                os._exit(1)
            except FileExistsError:
                pass
        return np.mean((y - blended) ** 2)

    metric = ensel.Metric(kills_once, greater_is_better=False)
    expected = ensel.select(P, Y, metric, **GUARDS)
    with joblib.parallel_config("dask"):
        assert_array_equal(ensel.select(P, Y, metric, **GUARDS).weights, expected.weights)
    assert (tmp_path / "killed").exists()
