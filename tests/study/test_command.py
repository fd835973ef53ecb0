"""A tiny study from end to end, on made-up data."""

import json
import runpy
import shutil
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from ensel.analysis import METRICS, Table
from ensel.study._command import main

TINY = "--tasks adult --preset quick --train-rows 100 --selection-rows 100 --steps 5"


def make_frame(seed=0):
    random = np.random.default_rng(seed)
    age, job = random.normal(40, 10, 500), random.choice(["clerk", "chief", None], 500)
    rich = (age - 40) / 5 + 2 * (job == "chief") + random.logistic(size=500) > 1
    return pd.DataFrame({"age": age, "job": job, "target": np.where(rich, ">50K", "<=50K")})


def run(folder, *extra):
    main([*TINY.split(), "--data", str(folder), "--output", str(folder / "out"), *extra])


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    make_frame().to_csv(folder / "adult.csv", index=False)
    run(folder)
    return folder


@pytest.fixture
def copy(finished, tmp_path):
    with mock.patch("ensel.study._command._draw"):
        yield shutil.copytree(finished, tmp_path / "copy")


def test_the_report_the_json_and_the_picture_hold_the_results(finished):
    saved = json.loads((finished / "out/results.json").read_text())
    tables = {name: Table(**table) for name, table in saved["tables"].items()}
    assert len(tables["calibration"].rows) == 10
    methods = tables["methods_platt"]
    assert methods.columns == (*METRICS, "mean")
    assert {"selection", "best", "average", "bayesian_average", "stack"} < set(methods.rows)
    assert 0.5 < methods["selection", "roc_auc"] <= 1
    for family in ("svm", "svm_by_likelihood", "adaboost_stumps", "log_loss_stumps"):
        assert tables["losses"][f"{family}, platt", "roc_auc"] > 0.75
    report = (finished / "out/report.md").read_text()
    assert report.count("\n## ") == len(tables)
    assert f"| selection | {methods['selection', 'accuracy']:.3f} |" in report
    assert (finished / "out/metric_map.png").read_bytes().startswith(b"\x89PNG")


def test_a_stopped_run_resumes_without_training_again(finished, copy):
    for name in ("results.json", "adult/draw_1.json"):
        (copy / "out" / name).unlink()
    with mock.patch("sklearn.linear_model.LogisticRegression.fit", autospec=True) as fit:
        fit.side_effect = KeyboardInterrupt
        with pytest.raises(SystemExit, match="130"):
            run(copy)
    assert fit.call_args.args[1].shape[1] > 50, "only stacking is fitted"
    run(copy)
    assert (copy / "out/results.json").read_text() == (finished / "out/results.json").read_text()


def test_a_finished_task_is_not_run_again_even_from_openml(finished, copy):
    X = pd.read_csv(copy / "adult.csv")
    y = X.pop("target").astype("category")
    (copy / "out/report.md").unlink()
    with (
        mock.patch("ensel.study._tasks.fetch_openml", return_value=(X, y)),
        mock.patch("ensel.study._pool.train", side_effect=AssertionError),
    ):
        main([*TINY.split(), "--openml", "--output", str(copy / "out")])
    assert (copy / "out/report.md").read_text() == (finished / "out/report.md").read_text()


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("--seed 1", "holds a study with seed 0, not 1"),
        ("--draws 9", "adult leaves 400 rows"),
        ("--steps 0", "--steps: must be from 1"),
        ("--tasks covtype", "neither covtype.csv.gz nor covtype.csv"),
    ],
)
def test_options_that_cannot_work_are_explained(copy, capsys, extra, message):
    with pytest.raises(SystemExit, match=r"[12]"):
        run(copy, *extra.split())
    assert message in capsys.readouterr().err


def test_other_data_a_damaged_file_and_a_foreign_folder_are_refused(copy, capsys):
    def refusal(*extra):
        with pytest.raises(SystemExit, match="1"):
            run(copy, *extra)
        return capsys.readouterr().err

    assert "holds other files" in refusal("--output", str(copy))
    (copy / "out/adult/draw_1.json").write_text("{")
    assert "draw_1.json is damaged" in refusal()
    make_frame(seed=1).to_csv(copy / "adult.csv", index=False)
    assert "holds a study with data" in refusal()
    make_frame().assign(target=[">50K"] + ["<=50K"] * 499).to_csv(copy / "adult.csv", index=False)
    assert "has only one class" in refusal()


def test_the_module_runs_as_a_command(capsys):
    with mock.patch("sys.argv", ["study"]), pytest.raises(SystemExit, match="2"):
        runpy.run_module("ensel.study", run_name="__main__")
    assert "--data --openml is required" in capsys.readouterr().err
