"""The same picks and the same bits at every thread count, SIMD level and memory layout."""

import functools
import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ensel
from support.fresh_python import run_python
from support.oracle import assert_identical, select
from support.problems import CASES, MAIN_CASES, Problem, make_problem, weights_for

WIDE_LEVELS = ["avx2", "avx512"]

EVERY_RESULT = """
    import json
    import ensel
    from support.oracle import score, select
    from support.problems import CASES, MAIN_CASES, make_problem, weights_for

    results = {}
    for cases, n_rows, n_models, steps in [(CASES, 301, 70, 20), (MAIN_CASES, 9_001, 11, 6)]:
        for case in cases:
            for style, weights in [("near_duplicates", None), (None, weights_for(case))]:
                problem = make_problem(case, n_rows, n_models, style=style, weights=weights)
                ensemble = select(case, problem, steps=steps)
                results[f"{case} {n_rows} {weights}"] = [
                    ensemble.order.tolist(), ensemble.trajectory.tolist(), score(case, problem)
                ]
    print(json.dumps([ensel.build_info()["simd"], results]))
"""


@functools.cache
def results_at(level):
    in_use, results = json.loads(run_python(EVERY_RESULT, ENSEL_SIMD=level))
    assert in_use == level
    return results


@functools.cache
def answer_to(level):
    """Return the level in use when this one is asked for, or the refusal."""
    code = """
        try:
            import ensel
            print(ensel.build_info()["simd"])
        except ValueError as error:
            print(error)
    """
    return run_python(code, ENSEL_SIMD=level)


@pytest.mark.parametrize("level", WIDE_LEVELS)
def test_every_simd_level_gives_the_baselines_bits(level):
    if answer_to(level) != level:
        pytest.skip(f"this CPU lacks {level}")
    assert results_at(level) == results_at("baseline")


@pytest.mark.parametrize("level", WIDE_LEVELS)
def test_a_simd_level_is_used_or_refused_but_never_replaced(level):
    assert answer_to(level) == level or "ENSEL_SIMD" in answer_to(level)


def test_an_unknown_simd_level_is_refused():
    assert "ENSEL_SIMD" in answer_to("sse9")


@pytest.mark.parametrize(("n_rows", "n_models", "steps"), [(600, 500, 12), (70_001, 6, 4)])
@pytest.mark.parametrize("case", MAIN_CASES, ids=str)
def test_the_thread_count_changes_nothing(case, n_rows, n_models, steps):
    problem = make_problem(case, n_rows, n_models, style="near_duplicates")
    expected = select(case, problem, steps=steps, n_jobs=1)
    for n_jobs in (2, 5, None):
        assert_identical(select(case, problem, steps=steps, n_jobs=n_jobs), expected)


@pytest.mark.parametrize("case", MAIN_CASES, ids=str)
def test_the_thread_count_changes_no_weighted_solo_score(case):
    problem = make_problem(case, 70_001, 3, weights=weights_for(case))
    scores = functools.partial(
        ensel.score_models,
        problem.predictions,
        problem.y,
        case.metric,
        sample_weight=problem.sample_weight,
    )
    assert_array_equal(scores(n_jobs=3), scores(n_jobs=1))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_layout_and_width_of_the_same_values_change_nothing(case, weighted):
    weights = weights_for(case) if weighted else None
    problem = make_problem(case, 333, 21, weights=weights).astype(np.float32)
    expected = select(case, problem, steps=10)
    for dtype in (np.float32, np.float64):
        values = problem.predictions.astype(dtype)
        for predictions, model_axis in [
            (values, 1),
            (np.asfortranarray(values), 1),
            (np.ascontiguousarray(values.swapaxes(0, 1)), 0),
        ]:
            laid_out = Problem(predictions, problem.y, problem.sample_weight)
            assert_identical(select(case, laid_out, steps=10, model_axis=model_axis), expected)
