"""Students: what they learn, the rows that they take, and their report."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit, softmax
from sklearn.datasets import load_iris
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import export_text

import ensel
from ensel import compress
from ensel._training.logistic import logistic_regression
from ensel.compress import distill
from ensel.sklearn import EnsembleSelectionClassifier

X, NEW = np.random.default_rng(0).uniform(-2, 2, (2, 300, 2))
NET = {"n_samples": 3000, "hidden_layers": [16], "epochs": 6}
TREE = {"n_samples": 3000, "student": "tree"}
both_students = pytest.mark.parametrize("options", [NET, TREE], ids=["net", "tree"])


def value(rows):
    return 1e9 + 100 * np.abs(rows[:, 0])


def chance(rows):
    return expit(rows[:, 0] - rows[:, 1])


def chances(rows):
    return softmax(rows @ [[1, 0, -1], [0, 1, 0]], axis=1)


def people(n, seed):
    rng = np.random.default_rng(seed)
    age = np.where(rng.random(n) < 0.2, np.nan, rng.integers(20, 60, n))
    colour = rng.choice(np.array(["red", "blue", None]), n)
    return {"age": age, "colour": colour.tolist(), "member": rng.random(n) < 0.5}


def price(frame):
    colour = [{"red": 3, "blue": 1}.get(cell, 0) for cell in frame["colour"]]
    return np.nan_to_num(frame["age"].to_numpy() / 20, nan=-1) + colour + frame["member"].to_numpy()


@both_students
def test_a_student_learns_soft_probabilities(options):
    binary = distill(chance, X, classes=["no", "yes"], **options)
    assert np.abs(binary.predict_proba(NEW)[:, 1] - chance(NEW)).mean() < 0.02
    assert binary.predict([[1, -1], [-1, 1]]).tolist() == ["yes", "no"]
    multiclass = distill(chances, X, **options)
    assert np.abs(multiclass.predict_proba(NEW) - chances(NEW)).mean() < 0.02
    assert multiclass.predict_proba(NEW).sum(axis=1) == pytest.approx(1)
    assert multiclass.predict([[2, 0], [0, 2], [-2, 0]]).tolist() == [0, 1, 2]


@both_students
def test_a_student_learns_values_of_any_scale(options):
    student = distill(value, X, **options)
    assert np.abs(student.predict(NEW) - value(NEW)).mean() < 3
    assert distill(lambda rows: np.full(len(rows), 7), X, **options).predict(NEW) == pytest.approx(
        7
    )
    with pytest.raises(TypeError, match="call predict"):
        student.predict_proba(NEW)


def test_a_net_minimises_cross_entropy():
    # With no hidden layer it is a logistic regression, here of a step that it cannot fit. Squared
    # error would give a far steeper slope.
    def step(rows):
        return np.where(rows[:, 0] > 0, 0.9, 0.1)

    student = distill(step, X, n_samples=0, hidden_layers=[], epochs=20, classes=[0, 1])
    weights = np.concatenate([1 - step(X), step(X)])
    exact = logistic_regression(C=1e9).fit(np.vstack([X, X]), np.repeat([0, 1], 300), weights)
    assert student.predict_proba(NEW) == pytest.approx(exact.predict_proba(NEW), abs=0.003)


@both_students
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_student_takes_raw_mixed_rows(options, frame):
    student = distill(price, frame(people(300, 0)), **options)
    new = frame(people(100, 1))
    predictions = student.predict(new)
    assert np.abs(predictions - price(new)).mean() < 0.1
    others = [
        pd.DataFrame(people(100, 1)).convert_dtypes().assign(extra=1).iloc[:, ::-1],
        pl.DataFrame(people(100, 1), nan_to_null=True),
        pd.DataFrame(people(100, 1)).to_numpy().tolist(),
    ]
    for other in others:
        assert student.predict(other) == pytest.approx(predictions, abs=1e-5)
    assert student.predict([[30, "green", True]]) == student.predict([[30, None, True]])
    assert pickle.loads(pickle.dumps(student)).predict(new).tolist() == predictions.tolist()


def test_many_rows_are_predicted_like_few():
    student = distill(chances, X, **NET)
    expected = np.tile(student.predict_proba(NEW), (30, 1))
    assert np.allclose(student.predict_proba(np.tile(NEW, (30, 1))), expected, atol=1e-6)


def test_a_tree_can_be_read():
    def is_red(frame):
        return frame["colour"] == "red"

    student = distill(is_red, pd.DataFrame(people(99, 0)), student="tree", n_samples=99)
    assert "colour is red <=" in export_text(student.tree, feature_names=student.feature_names)
    assert repr(distill(value, X, **TREE, max_leaves=5)) == "<Student: a tree of 5 leaves>"


@pytest.mark.parametrize(
    ("options", "more"),
    [
        ({"unlabeled": NEW}, NEW),
        ({"n_samples": 50}, compress.smear(X, 50, random_state=2)),
        (
            {"unlabeled": NEW, "n_samples": 50, "generator": partial(compress.munge, p=0.9)},
            np.vstack([NEW, compress.munge(X, 50, p=0.9, random_state=2)]),
        ),
    ],
)
def test_a_student_learns_from_the_rows_asked_for(options, more):
    rows = np.vstack([X, more])
    student = distill(chance, X, student="tree", random_state=2, **options)
    assert student.tree.tree_.n_node_samples[0] == len(rows)
    assert student.predict(rows) == pytest.approx(chance(rows))


def test_the_seed_decides_the_net():
    first, again, other = (distill(value, X, **NET, random_state=s).predict(NEW) for s in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()


def test_a_classifier_without_probabilities_teaches_its_labels():
    rows, y = load_iris(return_X_y=True)
    teacher = SVC().fit(rows, np.array(["c", "a", "b"])[y])
    assert distill(teacher, rows, **TREE).predict(rows).tolist() == teacher.predict(rows).tolist()


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline], ids=["bare", "pipeline"])
def test_an_ensemble_passes_on_its_threshold(wrap):
    y = np.random.default_rng(0).random(300) < chance(X)
    metric = ensel.Metric("f1", threshold=0.2)
    teacher = wrap(EnsembleSelectionClassifier([GaussianNB()], metric=metric)).fit(X, y)
    assert np.mean(distill(teacher, X, **TREE).predict(X) == teacher.predict(X)) > 0.99
    assert np.mean((teacher.predict_proba(X)[:, 1] > 0.5) == teacher.predict(X)) < 0.9


def test_an_ensemble_passes_on_its_class_weights():
    y = np.random.default_rng(0).binomial(2, chance(X) / 2)
    teacher = EnsembleSelectionClassifier([GaussianNB()], metric="balanced_accuracy").fit(X, y)
    assert np.mean(distill(teacher, X, **TREE).predict(X) == teacher.predict(X)) > 0.97
    assert np.mean(teacher.predict_proba(X).argmax(axis=1) == teacher.predict(X)) < 0.8


def test_the_report_holds_both_sides():
    y, y_test = (np.where(chance(rows) > 0.5, "yes", "no") for rows in (X, NEW))
    teacher = GaussianNB().fit(X, y)
    student = distill(teacher, X, X_test=NEW, y_test=y_test, **NET)
    report = student.report
    for model, measures in [(teacher, report.teacher), (student, report.student)]:
        assert measures.score == pytest.approx(log_loss(y_test, model.predict_proba(NEW)))
        assert measures.size == pytest.approx(len(pickle.dumps(model, 5)), abs=400)
        assert min(measures.latency, measures.time_per_row) > 0
    assert repr(report).splitlines()[-1].split()[:2] == ["log_loss", f"{report.teacher.score:#.4g}"]
    ranked = distill(teacher, X, X_test=NEW, y_test=y_test, metric="auc", **TREE).report
    assert (ranked.metric, ranked.teacher.score > 0.9) == ("roc_auc", True)


def test_the_report_leaves_out_what_cannot_be_known():
    unpicklable = GaussianNB().fit(X, X[:, 0] > 0)
    unpicklable.hook = lambda: None
    for teacher in (value, unpicklable):
        report = distill(teacher, X, **TREE).report
        assert (report.teacher.size, report.student.score, report.metric) == (None, None, None)
        assert repr(report).splitlines()[1].split()[2] == "-"


def test_ctrl_c_stops_the_training(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPRegressor, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        distill(value, X, **NET)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"teacher": 3}, TypeError, "teacher must be a fitted model"),
        ({"teacher": GaussianNB()}, ValueError, "not fitted"),
        ({"teacher": lambda rows: rows}, ValueError, "sum to 1"),
        ({"teacher": lambda rows: [1.0]}, ValueError, r"must have shape \(300,\)"),
        ({"teacher": lambda rows: value(rows) * np.nan}, ValueError, "NaN or inf"),
        ({"teacher": chances, "classes": [0, 1]}, ValueError, "must have shape"),
        ({"teacher": GaussianNB().fit(X, X[:, 0] > 0), "classes": [0, 1]}, ValueError, "classes_"),
        ({"classes": [1, 1]}, ValueError, "distinct"),
        ({"student": "forest"}, ValueError, "'net' or 'tree'"),
        ({"student": "tree", "epochs": 3}, ValueError, "epochs does not apply"),
        ({"max_leaves": 3}, ValueError, "max_leaves does not apply"),
        ({"hidden_layers": 8}, TypeError, "hidden_layers"),
        ({"hidden_layers": [0]}, ValueError, "hidden_layers"),
        ({"generator": "munge"}, TypeError, "generator must be a function"),
        ({"generator": partial(compress.nbe, random_state=1)}, ValueError, "must not fix"),
        ({"generator": compress.nbe, "unlabeled": NEW}, ValueError, "generator does not apply"),
        ({"unlabeled": NEW[:, :1]}, ValueError, "unlabeled has 1 columns"),
        ({"X_test": NEW}, ValueError, "go together"),
        ({"X_test": NEW, "y_test": [1, 2]}, ValueError, "X_test has 300 rows"),
        ({"metric": "mae"}, ValueError, "metric does not apply"),
    ],
)
def test_bad_arguments_are_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        distill(**{"teacher": value, "X": X} | arguments)


def test_a_student_refuses_rows_that_it_cannot_read():
    student = distill(price, pd.DataFrame(people(50, 0)), **TREE)
    many = pd.DataFrame(people(9000, 0))
    with pytest.raises(ValueError, match="no column 'age'"):
        student.predict(many.drop(columns="age"))
    with pytest.raises(TypeError, match="column 'age' holds text"):
        student.predict(many.assign(age="old"))


@pytest.mark.parametrize("cell", [np.nan, 7.0])
def test_a_net_ignores_a_column_that_never_varied(cell):
    frame = pd.DataFrame({"a": X[:, 0], "idle": cell})
    student = distill(lambda rows: rows["a"].to_numpy(), frame, **NET)
    assert np.array_equal(student.predict(frame.assign(idle=5e4)), student.predict(frame))


def test_a_tree_can_cut_a_column_far_from_zero():
    times = 1.7e9 + 25 * X[:, :1]
    student = distill(lambda rows: rows[:, 0] - 1.7e9, times, **TREE)
    assert np.abs(student.predict(times) - 25 * X[:, 0]).max() < 1
    assert student.feature_names == [f"x0 -{times.mean():.0f}"]


def test_a_gap_is_read_alike_among_numbers_and_among_categories_of_them():
    X = pd.DataFrame({"a": np.arange(40), "b": np.arange(40) % 7})
    student = distill(lambda rows: rows["a"].to_numpy(float), X, n_samples=0, student="tree")
    numbers = pd.DataFrame({"a": [3, np.nan], "b": [1, 2]})
    categories = numbers.assign(a=pd.Categorical([3, None]))
    np.testing.assert_array_equal(student.predict(categories), student.predict(numbers))
