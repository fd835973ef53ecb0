"""Each command gives what the Python API gives for the same numbers."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ensel
from ensel import combine
from support.prediction_files import put, put_columns

SELECT = "select oof_*.csv --metric log_loss"


@pytest.mark.parametrize(("flag", "method"), [("", ensel.auto_select), ("--plain", ensel.select)])
def test_select_compares_on_the_files_folds(ensel_, library, flag, method):
    result = ensel_(f"{SELECT} {flag} --json --output e.json")
    problem = library.models, library.y, "log_loss"
    assert result["members"] == method(*problem).members == ensel.load("e.json").members
    cv = [(library.folds != k, library.folds == k) for k in range(3)]
    methods = {
        "ensemble": method,
        "best_single_model": combine.best,
        "plain_average": combine.average,
    }
    for name, rival in methods.items():
        expected = ensel.cross_validate(*problem, method=rival, cv=cv)
        assert result["cross_validation"][name]["folds"] == pytest.approx(
            expected.scores, rel=1e-12
        )


def test_blend_takes_selects_flags_and_shows_signed_weights(ensel_):
    y, shared, *noises = np.random.default_rng(0).normal(size=(4, 400))
    models = {"near": y + shared + 0.1 * noises[0], "far": y + 2 * shared + 0.1 * noises[1]}
    put_columns("oof.csv", {"id": np.arange(400), "y": y, **models})
    line = "blend oof.csv --metric rmse --cv 2 --seed 3 --max-models 2 -o e.json"
    result, expected = (
        ensel_(f"{line} --json"),
        ensel.blend(models, y, "rmse", max_models=2, random_state=3),
    )
    assert result["members"] == expected.members == ensel.load("e.json").members
    judged = result["cross_validation"]
    assert judged["ensemble"]["mean"] < judged["best_single_model"]["mean"]
    assert f"  -{-expected.members['far']:.3f}  far" in ensel_(line).out
    ensel_("predict e.json oof.csv -o blend.csv")
    assert pl.read_csv("blend.csv")["prediction"].to_list() == expected.predict(models).tolist()


def test_new_folds_are_the_same_for_every_method(ensel_, library):
    judged = ensel_(f"{SELECT} --plain --cv 4 --seed 7 --json")["cross_validation"]
    for name, method in {"ensemble": ensel.select, "plain_average": combine.average}.items():
        expected = ensel.cross_validate(
            library.models, library.y, "log_loss", method=method, cv=4, random_state=7
        )
        assert judged[name]["folds"] == pytest.approx(expected.scores, rel=1e-12)


def test_select_prints_members_in_the_order_given_and_the_three_scores(ensel_, library):
    line = "select oof_b.csv --metric log_loss first=oof_a.csv --plain"
    printed, result = ensel_(line), ensel_(f"{line} --json")
    assert list(result["members"]) == ["b", "first"]
    assert f"{result['members']['b']:.1%}  b\n" in printed.out
    for label in ("ensemble", "best single model", "plain average"):
        pooled = result["cross_validation"][label.replace(" ", "_")]["pooled"]
        assert f"{pooled:.5f}  {label}" in printed.out
    gain = ensel.Gain(**result["cross_validation"]["plain_average"]["gain_over_it"])
    assert f"{gain}  over plain average" in printed.out
    assert printed.err == ""


def test_the_evidence_is_that_of_the_functions(ensel_, library):
    line = f"{SELECT} --plain --cv 3 --seed 7 --frontier"
    printed, result = ensel_(line).out, ensel_(f"{line} --json")
    problem = library.models, library.y, "log_loss"
    options = {"method": ensel.select, "cv": 3, "random_state": 7}
    found, points = ensel.contributions(*problem, **options), ensel.frontier(*problem, **options)
    for name, gain in found.gain.items():
        assert ensel.Gain(**result["contributions"][name]["gain"]) == gain
        assert f"{gain}  {name} ({found.twin[name]})" in printed
    assert [point["pooled"] for point in result["frontier"]] == [point.score for point in points]
    assert str(points[-1].validation.gain(points[0].validation)) in printed.partition("fewer")[2]
    assert result["cross_validation"]["ensemble"]["pooled"] == found.validation.pooled


def test_weights_caps_and_metric_options_reach_the_selection(ensel_, library):
    weights = np.arange(120) % 4
    put_columns("y.csv", {"id": library.ids, "target": library.y, "w": weights})
    result = ensel_(
        "select oof_*.csv --labels y.csv --weight w --metric f1 --threshold best --max-models 1 "
        "--plain --cv 0 --json"
    )
    metric = ensel.Metric("f1", threshold="best")
    expected = ensel.select(library.models, library.y, metric, sample_weight=weights, max_models=1)
    assert (result["selection_score"], result["threshold"]) == (expected.score, expected.threshold)
    assert result["cross_validation"] is None


def test_predict_needs_only_the_members_files_and_takes_all(ensel_, library):
    assert list(ensel_(f"{SELECT} --plain --cv 0 -o e.json --json")["members"]) == ["a", "b"]
    ensel_("predict e.json pred_a.csv sub_b.csv --output blend.csv")
    blend = pl.read_csv("blend.csv", schema={"id": pl.String, "prediction": pl.Float64})
    assert blend["id"].to_list() == library.ids.tolist()
    assert blend["prediction"].to_list() == ensel.load("e.json").predict(library.models).tolist()
    printed = ensel_("predict e.json test_c.csv pred_a.csv sub_b.csv")
    assert printed.out == Path("blend.csv").read_text()
    assert "member 'b'" in ensel_("predict e.json pred_a.csv test_c.csv", code=1).err


def test_predict_names_classes_and_can_decide(ensel_):
    put("oof_m.csv", "id,y,z,x,w / 1,x,0.1,0.8,0.1 / 2,z,0.8,0.1,0.1 / 3,w,0.1,0.1,0.8")
    put("test_m.csv", "Id,p_x,p_w,p_z / 1e3,0.25,0.125,0.625")
    ensel_("select oof_m.csv --metric log_loss --plain --cv 0 -o e.json")
    assert ensel_("predict e.json test_m.csv").out == (
        "Id,prob_w,prob_x,prob_z\n1e3,0.125,0.25,0.625\n"
    )
    assert ensel_("predict e.json test_m.csv --decide --column y").out == "Id,y\n1e3,z\n"


def test_predict_takes_an_ensemble_from_python_and_ids_from_another_file(ensel_):
    held_out = np.array([[[0.9, 0.1], [0.5, 0.5]], [[0.2, 0.8], [0.5, 0.5]]])
    ensel.select(held_out, [0, 1], "log_loss").save("e.json")
    np.save("test.npy", held_out)
    put("sample.csv", "id,target / 01,0 / 02,0")
    printed = ensel_("predict e.json test.npy --ids sample.csv")
    assert printed.out == "id,prediction\n01,0.1\n02,0.8\n"


def test_score_ranks_the_models_and_the_ensemble(ensel_, library, forget_rows):
    ensel_(f"{SELECT} --plain --cv 0 -o e.json")
    forget_rows("e.json")
    line = "score oof_*.csv --metric log_loss,auc --ensemble e.json"
    result = ensel_(f"{line} --json")
    assert result["ensemble"]["log_loss"] == ensel.load("e.json").score
    for name, values in library.models.items():
        assert result["models"][name]["roc_auc"] == ensel.metrics.roc_auc(library.y, values)
    rows = ensel_(line).out.splitlines()
    assert rows[2].endswith("(the ensemble)")
    assert rows[-1].endswith("  c")


def test_calibrate_takes_an_ensemble(ensel_, library, forget_rows):
    ensel_(f"{SELECT} --plain --cv 0 -o e.json")
    forget_rows("e.json")
    result = ensel_("calibrate oof_*.csv --ensemble e.json --method beta -o c.json --json")
    expected = ensel.load("e.json").recalibrate(library.models, library.y, "beta")
    assert np.array_equal(*(e.predict(library.models) for e in (ensel.load("c.json"), expected)))
    judged = result["cross_validation"]
    assert judged["calibrated"]["mean"] < judged["original"]["mean"]


def test_calibrate_takes_one_model_of_raw_scores(ensel_, library):
    margins = 10 * library.models["a"] - 3
    put_columns("svm.csv", {"id": library.ids, "y": library.y, "margin": margins})
    ensel_("calibrate svm.csv -o c.json")
    expected = ensel.calibration.Platt().fit(margins, library.y).predict(margins)
    assert ensel.load("c.json").predict({"svm": margins}) == pytest.approx(expected)
    assert "--ensemble" in ensel_("calibrate oof_*.csv", code=1).err


@pytest.mark.parametrize(
    ("task", "target", "metric"),
    [
        ("binary", "hatched", "roc_auc"),
        ("multiclass", "reflex", "log_loss"),
        ("regression", "latency", "rmse"),
    ],
)
def test_tidymodels_files_go_from_select_to_predict(ensel_, shared, task, target, metric):
    files = sorted((shared / "data/oof_tree_frogs" / task).glob("*.csv"))
    result = ensel_(f"select --target {target} --metric {metric} --plain -o e.json --json", *files)
    assert result["cross_validation"]["folds_from"] == "files"
    needed = [f for f in files if any(name.startswith(f.stem) for name in result["members"])]
    ensel_("predict e.json -o blend.csv", *needed)
    scored = ensel_(f"score blend.csv --target {target} --metric {metric} --json", files[0])
    assert scored["models"]["blend"][metric] == pytest.approx(result["selection_score"])


def test_the_demo_runs_and_keeps_to_an_empty_folder(ensel_):
    assert "(the ensemble)" in ensel_("demo kept").out
    assert Path("kept/blend.csv").read_text().startswith("id,prediction\n0")
    assert "not empty" in ensel_("demo kept", code=1).err


def test_the_report_holds_the_cross_validated_scores(ensel_, library):
    ensel_(f"{SELECT} --plain --report report.html")
    assert "best single model" in Path("report.html").read_text(encoding="utf-8")


def test_score_gives_an_option_to_the_metrics_that_take_it(ensel_, library):
    scores = ensel_("score oof_a.csv --metric f1,roc_auc --threshold 0.3 --json")["models"]["a"]
    assert scores == {
        "f1": ensel.metrics.f1(library.y, library.models["a"], threshold=0.3),
        "roc_auc": ensel.metrics.roc_auc(library.y, library.models["a"]),
    }


@pytest.mark.parametrize("labels", [(-1, 1), (1, 2)])
def test_calibrate_takes_any_two_numbers_as_labels(ensel_, library, labels):
    y = np.take(labels, library.y)
    put_columns("m.csv", {"id": library.ids, "y": y, "p": library.models["a"]})
    ensel_("calibrate m.csv --output e.json")
    assert ensel.load("e.json").classes.tolist() == list(labels)


@pytest.mark.parametrize("flag", ["", "--plain"])
def test_predict_refuses_percentages_for_probabilities(ensel_, library, flag):
    ensel_(f"select oof_a.csv --metric log_loss --cv 0 --output e.json {flag}")
    put("pred_a.csv", "id,p / 1,0.5 / 2,60")
    assert (
        "pred_a.csv, row 3: model 'a' holds 60" in ensel_("predict e.json pred_a.csv", code=1).err
    )


def test_score_takes_those_of_a_folders_files_that_the_labels_are_for(ensel_):
    Path("runs").mkdir()
    y, p = np.arange(40) % 2, np.linspace(0, 0.4, 40)
    for part, labels in {"oof": y, "test": 1 - y}.items():
        np.save(f"runs/{part}_a.npy", p + labels / 2)
        np.save(f"y_{part}.npy", labels)
    for part, other in (("oof", "test"), ("test", "oof")):
        printed = ensel_(f"score runs --labels y_{part}.npy --metric roc_auc")
        assert "1.0000" in printed.out
        assert f"held-out: '{other}_a.npy'" in printed.err
