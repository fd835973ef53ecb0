"""Going on from earlier picks, and adding models to a Selector."""

import gc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import ensel
from support.oracle import assert_identical, select
from support.problems import MAIN_CASES, Case, make_problem
from support.targets import EACH_TARGET, make_inputs

pytestmark = pytest.mark.filterwarnings("ignore:.*calibration_error:UserWarning")

MODELS = {"a": [3.0], "b": [1.0], "c": [-2.0], "d": [-1.0], "e": [8.0]}


def toy(**arguments):
    return ensel.select(MODELS, [0.0], "rmse", **arguments)


def step(selector, n_steps):
    for _ in range(n_steps):
        selector.add(selector.best()[0])


def assert_same_state(selector, fresh):
    assert_array_equal(selector.scores(), fresh.scores())
    for within in (1e-3, 0, 0, 0):
        assert_array_equal(selector.best(within), fresh.best(within))
        step(selector, 1)
        step(fresh, 1)
    assert_identical(selector.ensemble(), fresh.ensemble())


@pytest.mark.parametrize("case", MAIN_CASES, ids=str)
def test_going_on_makes_the_picks_of_one_long_run(case):
    problem = make_problem(case, style="tenths")
    first = select(case, problem, steps=5)
    more = select(case, problem, steps=6, start=first)
    assert len(more.order) <= 11
    assert_identical(more, select(case, problem, steps=len(more.order)))


def test_a_start_is_matched_by_name_among_other_models(tmp_path):
    ensel.select({"c": [-2.0], "b": [1.0]}, [0.0], "rmse", steps=5).save(tmp_path / "first.json")
    first = ensel.load(tmp_path / "first.json")
    assert_array_equal(toy(start=first, steps=0).order, [1, 2, 1])
    assert ensel.Selector(MODELS, [0.0], "rmse", start=first).ensemble().members == {
        "b": 2 / 3,
        "c": 1 / 3,
    }


def test_a_poor_start_is_kept_whatever_the_pruning_and_the_time():
    assert toy(start={"b": 1, "e": 2, "a": 0}, steps=0).members == {"b": 1 / 3, "e": 2 / 3}
    assert_array_equal(toy(start={"e": 1}, keep=1, steps=2).order, [4, 1, 1])
    assert_array_equal(toy(start={"e": 3}, time_limit=1e-9).order[:3], [4, 4, 4])


def test_a_start_counts_towards_the_caps_and_is_not_picked_again_without_replacement():
    assert set(toy(start={"e": 1}, max_models=2).members) == {"c", "e"}
    assert_array_equal(toy(start={"c": 1, "e": 1}, replace=False).order, [2, 4, 3, 1, 0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"start": {"z": 1}}, "'z', which predictions lacks"),
        ({"start": {"a": -1}}, r"start\['a'\]"),
        ({"start": {"a": 0.5}}, r"start\['a'\]"),
        ({"start": [1, 2]}, "must be an Ensemble, or a dict"),
        ({"start": {"a": 10**6, "b": 1}}, "the limit is"),
        ({"start": {"a": 10**6}}, "start and steps would make"),
        ({"start": {}, "steps": 0}, "steps"),
        ({"start": {"a": 1}, "init": 2}, "start and init"),
        ({"start": {"a": 1}, "bags": 2}, "does not go with bags"),
        ({"start": {"a": 1, "b": 1}, "max_models": 1}, "start already exceeds"),
    ],
)
def test_a_bad_start_is_refused(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        toy(**arguments)


def test_a_dropped_model_cannot_start():
    with pytest.raises(ValueError, match="start holds model 0, which holds NaN"):
        ensel.select([[np.nan], [1.0]], [0.0], "rmse", start={0: 1}, on_invalid="drop")


def test_a_bagged_ensemble_starts_once_it_is_rounded_as_the_message_says():
    bagged = toy(bags=3)
    with pytest.raises(ValueError, match=r"round\(100 \* weight\)"):
        toy(start=bagged)
    counts = {name: round(100 * weight) for name, weight in bagged.members.items()}
    assert toy(start=counts, steps=0).members == pytest.approx(bagged.members, abs=0.02)


@pytest.mark.parametrize("dtypes", ["ff", "fd", "df", "dd"])
@pytest.mark.parametrize("model_axis", [0, 1])
@pytest.mark.parametrize("case", [*MAIN_CASES, Case("roc_auc", "scores")], ids=str)
def test_an_extended_selector_equals_one_made_with_all_the_models(case, model_axis, dtypes):
    problem = make_problem(case, 150, 40)
    # The best models come last, so that they change the picks and the scale of ties.
    alone = ensel.score_models(problem.predictions, problem.y, case.metric)
    rising = np.argsort(alone if ensel.Metric(case.name).greater_is_better else -alone)
    models = problem.predictions.swapaxes(0, 1)[rising]
    batches = [models[:30].astype(dtypes[0]), *np.split(models[30:].astype(dtypes[1]), [9])]
    first, *later = (np.ascontiguousarray(batch.swapaxes(0, model_axis)) for batch in batches)

    selector = ensel.Selector(first, problem.y, case.metric, model_axis=model_axis)
    for n_given, batch in enumerate(later, 2):
        step(selector, 5)
        selector.extend(batch)
        given = [model for batch in batches[:n_given] for model in batch]
        fresh = ensel.Selector(given, problem.y, case.metric, start=selector.ensemble())
        assert_same_state(selector, fresh)
        selector.remove(np.argmax(selector.counts))


@pytest.mark.parametrize("case", EACH_TARGET, ids=str)
def test_every_kind_of_target_can_be_extended(case):
    p, y, rows = make_inputs(case, 100, 20, weights=True)
    selector = ensel.Selector(p[:, :15], y, case.metric, **rows)
    step(selector, 4)
    selector.extend(p[:, 15:])
    fresh = ensel.Selector(p, y, case.metric, start=selector.ensemble(), **rows)
    assert_same_state(selector, fresh)


def test_new_models_outlive_the_callers_reference_and_predict_by_name():
    selector = ensel.Selector({"low": [0.0, 1.0]}, [1.0, 2.0], "rmse", start={"low": 1})
    selector.extend(np.array([[9.0, 2.0], [9.0, 3.0]]), names=["far", "high"])
    gc.collect()
    step(selector, 1)
    assert selector.score == 0
    assert_array_equal(selector.ensemble().predict({"low": [4], "high": [6]}), [5])


def test_a_new_model_may_be_dropped():
    selector = ensel.Selector([[1.0]], [0.0], "rmse", on_invalid="drop")
    with pytest.warns(UserWarning, match="dropped 1 of 2 models.*: 1"):
        selector.extend([[np.nan]])
    selector.extend([[0.5]])
    assert_array_equal(selector.scores(), [1, np.inf, 0.5])


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"b": [0.5, np.nan]}, "model 'b' holds NaN at row 1"),
        ({"b": [0.5, 2.0]}, "model 'b' holds 2 at row 1"),
        ({"b": [0.5]}, "same rows and columns"),
        ({"a": [0.5, 0.5]}, "already has a model named 'a'"),
        ([[0.5, 0.5]], "names="),
        ({"b": pd.Series([0.5, 0.4], index=[1, 0])}, "indexes"),
    ],
)
def test_refused_models_leave_the_selector_as_it_was(more, message):
    selector = ensel.Selector({"a": [0.4, 0.6]}, pd.Series([0, 1]), "log_loss", start={"a": 1})
    with pytest.raises(ValueError, match=message):
        selector.extend(more)
    selector.extend({"b": [0.1, 0.9]})
    step(selector, 1)
    assert selector.ensemble().members == {"a": 0.5, "b": 0.5}
