"""Pruning, sorted initialisation and the caps, in a single selection."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import ensel
from support.oracle import assert_matches_reference, select
from support.problems import MAIN_CASES, Case, make_problem

RMSE = Case("rmse", "regression")


@pytest.mark.parametrize("case", MAIN_CASES, ids=str)
@settings(max_examples=15)
@given(
    seed=st.integers(0, 99),
    style=st.sampled_from(["duplicates", "near_duplicates"]),
    guards=st.fixed_dictionaries(
        {},
        optional={
            "keep": st.integers(1, 16),
            "init": st.sampled_from([1, 4, 30, "auto"]),
            "max_models": st.integers(1, 6),
            "budget": st.integers(1, 9),
            "replace": st.booleans(),
            "patience": st.integers(1, 3),
        },
    ),
)
def test_guards_and_caps_match_the_reference(case, seed, style, guards):
    if "budget" in guards:
        guards["costs"] = np.random.default_rng(seed).permutation(14) % 5
    problem = make_problem(case, 60, 14, style=style, seed=seed)
    assert_matches_reference(case, problem, steps=8, **guards)


@pytest.mark.parametrize(("share", "count"), [(0.07, 7), (0.001, 1), (0.255, 26), (1.0, 100)])
def test_a_share_is_rounded_up(share, count):
    ensemble = select(RMSE, make_problem(RMSE, 30, 100), keep=share, init=100, steps=0)
    assert len(ensemble.members) == count


def test_the_initial_ensemble_is_kept_even_if_a_prefix_is_better():
    ensemble = ensel.select([[0.0], [4.0], [8.0]], [0.0], "rmse", init=3, steps=1)
    assert_array_equal(ensemble.order, [0, 1, 2, 0])
    assert_array_equal(ensemble.trajectory, [0, 2, 4, 3])
    assert ensemble.members == {0: 0.5, 1: 0.25, 2: 0.25}


@pytest.mark.parametrize("form", [dict, pd.Series])
def test_costs_are_matched_by_name(form):
    models = {"dear": [0.0, 1.0], "cheap": [0.2, 0.8]}
    costs = form({"cheap": 1, "dear": 5})
    assert ensel.select(models, [0, 1], "rmse", costs=costs, budget=2).members == {"cheap": 1}


def test_running_out_of_time_while_initialising_leaves_the_best_model():
    problem = make_problem(RMSE, 200, 40)
    ensemble = select(RMSE, problem, init="auto", time_limit=1e-9)
    assert ensemble.stopped_early
    assert_array_equal(ensemble.order, select(RMSE, problem, steps=1).order)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"keep": 0}, "keep"),
        ({"keep": 2.0}, "keep"),
        ({"keep": True}, "keep"),
        ({"init": -1}, "init"),
        ({"init": "best"}, "init"),
        ({"steps": 0}, "steps"),
        ({"bags": 0}, "bags"),
        ({"bags": 10**9}, "bags"),
        ({"bags": 2, "bag_fraction": 0}, "bag_fraction"),
        ({"bag_fraction": 0.2}, "bag_fraction needs more than one bag"),
        ({"bootstrap": True}, "bootstrap needs more than one bag"),
        ({"max_models": 0}, "max_models"),
        ({"costs": [1, 2]}, "give both"),
        ({"budget": 1}, "give both"),
        ({"costs": [1], "budget": 1}, "costs has 1 entries"),
        ({"costs": [1, -1], "budget": 1}, "costs holds -1 for model 'b'"),
        ({"costs": [np.nan, 1], "budget": 1}, "costs holds"),
        ({"costs": {"a": 1}, "budget": 1}, "costs lacks the model 'b'"),
        ({"costs": [3, 2], "budget": 1}, "no model fits .* model 'b', costs 2"),
    ],
)
def test_bad_guards_are_refused(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ensel.select({"a": [0.1, 0.9], "b": [0.3, 0.6]}, [0, 1], "rmse", **arguments)
