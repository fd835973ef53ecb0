"""Many outputs, soft labels, ordered classes, rankings, survival and densities, in every call."""

import pickle

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ensel
from ensel import reference
from support.oracle import assert_identical, assert_same_selection, assert_scores_close
from support.targets import EACH_TARGET, TARGET_CASES, make_inputs


def rows_of(y, rows, index):
    return None if y is None else y[index], {name: values[index] for name, values in rows.items()}


@pytest.mark.parametrize("weights", [False, True])
@pytest.mark.parametrize("case", TARGET_CASES, ids=str)
def test_scores_equal_the_references(case, weights):
    for ties in (False, True):
        p, y, rows = make_inputs(case, 300, 2, weights=weights, ties=ties)
        expected = [reference.score(y, p[:, m], case.name, **rows, **case.options) for m in (0, 1)]
        assert_scores_close(case, ensel.score_models(p, y, case.metric, **rows), expected)
        function = getattr(ensel.metrics, case.name)
        assert_scores_close(case, function(y, p[:, 0], **rows, **case.options), expected[0])


@pytest.mark.parametrize(("weights", "ties", "dtype"), [(False, False, "f4"), (True, True, "f8")])
@pytest.mark.parametrize("case", TARGET_CASES, ids=str)
def test_picks_equal_the_references(case, weights, ties, dtype):
    p, y, rows = make_inputs(case, 40, 8, weights=weights, ties=ties, dtype=dtype)
    expected = reference.select(p, y, case.name, steps=5, **rows, **case.options)
    assert_same_selection(case, ensel.select(p, y, case.metric, steps=5, **rows), expected)


@pytest.mark.parametrize("case", TARGET_CASES, ids=str)
def test_screens_keep_the_best_candidate_in_any_layout_and_after_a_removal(case):
    for weights, dtype, axis in [(False, "f4", 0), (False, "f4", 1), (True, "f8", 1)]:
        p, y, rows = make_inputs(case, 700, 40, weights=weights, dtype=dtype)
        p = np.ascontiguousarray(p.swapaxes(0, 1 - axis))
        selector = ensel.Selector(p, y, case.metric, model_axis=axis, **rows)
        sign = 1 if ensel.Metric(case.name).greater_is_better else -1
        for step in range(12):
            best, scores = selector.best()[0], sign * selector.scores()
            assert scores[best] >= scores.max() - 1e-11 * abs(scores.max())
            near = np.flatnonzero(scores >= scores.max() - 2e-3)
            assert set(selector.best(within=2e-3)) == set(near)
            selector.add(best)
            if step == 6:
                selector.remove(np.argmax(selector.counts))


@pytest.mark.parametrize("case", TARGET_CASES, ids=str)
def test_the_score_is_that_of_the_prediction_and_survives_saving(case, tmp_path):
    p, y, rows = make_inputs(case, weights=True)
    for ensemble in (
        ensel.select(p, y, case.metric, steps=6, **rows),
        ensel.auto_select(p, y, case.metric, **rows),
    ):
        blend = ensemble.predict(p)
        expected = reference.score(y, blend, case.name, **rows, **case.options)
        assert_scores_close(case, ensemble.score, expected)
        ensemble.save(tmp_path / "ensemble.json")
        for copy in (ensel.load(tmp_path / "ensemble.json"), pickle.loads(pickle.dumps(ensemble))):
            assert_array_equal(copy.predict(p), blend)
            assert_array_equal(copy.cuts, ensemble.cuts)
            assert repr(copy._origin.metric) == repr(ensemble._origin.metric)


@pytest.mark.parametrize("case", EACH_TARGET, ids=str)
def test_auto_select_beats_the_best_model_on_new_rows(case):
    p, y, rows = make_inputs(case, 2_400)
    (y_old, old), (y_new, new) = (rows_of(y, rows, half) for half in (np.s_[:1200], np.s_[1200:]))
    blend = ensel.auto_select(p[:1200], y_old, case.metric, **old).predict(p[1200:])
    scores = ensel.score_models([blend, *p[1200:].swapaxes(0, 1)], y_new, case.metric, **new)
    assert (np.argmax if ensel.Metric(case.name).greater_is_better else np.argmin)(scores) == 0


@pytest.mark.parametrize("case", TARGET_CASES, ids=str)
def test_cross_validate_tests_each_fold_at_the_cuts_of_its_training_rows(case):
    p, y, rows = make_inputs(case, 150, 5, weights=True)
    result = ensel.cross_validate(p, y, case.metric, cv=2, steps=3, **rows)
    train, test = result.splits[0]
    (y_train, of_train), (y_test, of_test) = rows_of(y, rows, train), rows_of(y, rows, test)
    ensemble = ensel.select(p[train], y_train, case.metric, steps=3, **of_train)
    options = case.options | ({} if ensemble.cuts is None else {"threshold": ensemble.cuts})
    expected = reference.score(y_test, ensemble.predict(p[test]), case.name, **of_test, **options)
    assert_scores_close(case, result.scores[0], expected)


@pytest.mark.parametrize("case", EACH_TARGET, ids=str)
def test_bags_depend_on_neither_threads_nor_workers(case):
    p, y, rows = make_inputs(case, 600)
    rows.setdefault("groups", np.arange(600) // 4)
    settings = {"bags": 4, "bootstrap": True, "steps": 4, **rows}
    here = ensel.select(p, y, case.metric, n_jobs=1, **settings)
    assert_identical(ensel.select(p, y, case.metric, n_jobs=3, **settings), here)
    with joblib.parallel_config("loky", n_jobs=2):
        assert_allclose(ensel.select(p, y, case.metric, **settings).weights, here.weights)


@pytest.mark.parametrize("case", EACH_TARGET, ids=str)
def test_rows_of_weight_0_may_hold_nan(case):
    p, y, rows = make_inputs(case, weights=True)
    left_out = rows["sample_weight"] == 0
    y_kept, kept = rows_of(y, rows, ~left_out)
    expected = ensel.select(p[~left_out], y_kept, case.metric, steps=5, **kept)
    p[left_out, ::2] = np.nan
    if y is not None:
        y = y.copy() if y.dtype.names else y.astype(float)
        (y["days"] if y.dtype.names else y)[left_out] = np.nan
    assert_same_selection(case, ensel.select(p, y, case.metric, steps=5, **rows), expected)
    assert np.isfinite(ensel.auto_select(p, y, case.metric, **rows).score)
    result = ensel.cross_validate(p, y, case.metric, cv=2, steps=2, **rows)
    assert_array_equal(np.isnan(result.predictions).reshape(len(p), -1).any(axis=1), left_out)
