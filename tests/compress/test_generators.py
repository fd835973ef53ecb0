"""The generators: each one's definition, and what they share."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from ensel.compress import munge, nbe, random_columns, smear

every_generator = pytest.mark.parametrize("generator", [munge, nbe, random_columns, smear])


def mixed_columns(n=60):
    rng = np.random.default_rng(0)

    def gappy(values):
        return [None if i % 5 == 0 else value for i, value in enumerate(values.tolist())]

    return {
        "real": rng.normal(size=n).tolist(),
        "count": rng.integers(0, 256, n).tolist(),
        "gappy real": gappy(rng.normal(size=n)),
        "gappy count": gappy(rng.integers(0, 99, n)),
        "flag": (rng.random(n) < 0.3).tolist(),
        "gappy flag": gappy(rng.random(n) < 0.5),
        "text": gappy(rng.choice(["a", "b", "=c"], n)),
        "level": rng.choice(["low", "high"], n).tolist(),
        "identifier": (2**62 + np.arange(n)).tolist(),
        "constant": [1.5] * n,
        "nothing": [None] * n,
    }


def pandas_frame():
    levels = pd.CategoricalDtype(["low", "unused", "high"], ordered=True)
    types = {"real": "float32", "count": "uint8", "gappy count": "Int64", "level": levels}
    return pd.DataFrame(mixed_columns(), index=range(100, 160)).astype(types)


def polars_frame():
    types = {"real": pl.Float32, "count": pl.UInt8, "level": pl.Enum(["low", "unused", "high"])}
    return pl.DataFrame(mixed_columns()).cast(types)


FORMS = {
    "pandas": pandas_frame,
    "nullable": lambda: pandas_frame().convert_dtypes(),
    "pandas objects": lambda: pandas_frame().astype(object),
    "polars": polars_frame,
    "objects": lambda: np.array(list(mixed_columns().values()), object).T,
    "integers": lambda: np.arange(60, dtype=np.int16).reshape(20, 3) ** 2,
    "floats": lambda: np.sqrt(np.arange(60, dtype=np.float32)).reshape(20, 3),
    "text": lambda: np.array([["a", "b"], ["a", "c"], ["d", "c"]]),
}


def columns_of(X):
    if isinstance(X, pl.DataFrame):
        return [column.to_list() for column in X]
    cells = pd.DataFrame(X).astype(object).to_numpy().T.tolist()
    return [[None if pd.isna(cell) else cell for cell in column] for column in cells]


def types_of(X):
    if isinstance(X, np.ndarray):
        return X.dtype
    return type(X), list(X.columns), list(X.dtypes)


@every_generator
@pytest.mark.parametrize("form", FORMS)
def test_rows_come_back_in_the_types_and_ranges_given(generator, form):
    X = FORMS[form]()
    made = generator(X, 500)
    assert made.shape == (500, X.shape[1])
    assert types_of(made) == types_of(X)
    assert columns_of(X) == columns_of(FORMS[form]())
    for given, new in zip(columns_of(X), columns_of(made), strict=True):
        assert set(map(type, new)) == set(map(type, given))
        known = set(given) - {None}
        if invented := set(new) - set(given):
            assert len(known) > 3
            assert min(known) <= min(invented) <= max(invented) <= max(known) < 2**53


@every_generator
@pytest.mark.parametrize("form", ["pandas", "polars", "objects"])
def test_the_rows_depend_on_the_seed_and_not_on_the_batches(generator, form):
    X = FORMS[form]()
    batches = list(generator(X, 150, batch_size=64, random_state=3))
    assert [len(batch) for batch in batches] == [64, 64, 22]
    joined = {"pandas": pd.concat, "polars": pl.concat, "objects": np.concatenate}[form](batches)
    assert columns_of(joined) == columns_of(generator(X, 150, random_state=3))
    assert columns_of(joined) != columns_of(generator(X, 150, random_state=4))
    assert form != "pandas" or list(joined.index) == list(range(150))


@every_generator
def test_batches_are_made_on_demand(generator):
    assert next(generator(FORMS["floats"](), 10**12, batch_size=5)).shape == (5, 3)


@every_generator
def test_codes_and_numeric_flags_take_no_new_values(generator):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"zip": rng.choice([10.0, 50.0, 90.0], 9), "flag": np.arange(9.0) % 2})
    made = generator(X, 500, categorical=["zip"])
    assert (set(made["zip"]), set(made["flag"])) == ({10, 50, 90}, {0, 1})


def test_decimals_are_numbers():
    assert len(set(munge([[Decimal(i) / 4] for i in range(9)], 99)[:, 0])) > 9


@pytest.mark.parametrize("n_levels", [3, 5000])
def test_munge_copies_from_the_nearest_row(n_levels):
    rng = np.random.default_rng(0)
    numbers, codes = rng.normal(size=(200, 6)) * 10.0 ** np.arange(6), rng.integers(0, 2, (200, 6))
    codes[:, 2:] = rng.integers(0, n_levels, (200, 4))
    X = np.hstack([numbers, codes])
    scaled = numbers / np.ptp(numbers, axis=0)
    distances = ((scaled[:, None] - scaled) ** 2).sum(axis=2) + (codes[:, None] != codes).sum(
        axis=2
    )
    np.fill_diagonal(distances, np.inf)

    own = munge(X, 200, p=0, categorical=range(6, 12))
    sources = [X.tolist().index(row) for row in own.tolist()]
    assert sorted(sources) == list(range(200))
    exchanged = munge(X, 200, p=1, s=np.inf, categorical=range(6, 12))
    assert exchanged.tolist() == X[distances.argmin(axis=1)[sources]].tolist()


def test_munge_draws_around_the_neighbour_with_the_gap_over_s():
    X = np.array([[-100.0], [-99], [0], [2], [99], [100]])
    own = munge(X, 60_000, p=0)[:, 0]
    made = munge(X, 60_000, p=0.3, s=4)[own == 0, 0]
    drawn = made[made != 0]
    assert len(drawn) / len(made) == pytest.approx(0.3, abs=0.02)
    assert (drawn.mean(), drawn.std()) == pytest.approx((2, 0.5), abs=0.03)


def test_random_columns_keeps_the_margins_and_loses_the_dependence():
    X = np.repeat([[0, 0], [1, 1]], [30, 10], axis=0)
    made = random_columns(X, 20_000)
    assert [*made.mean(axis=0), made.all(axis=1).mean()] == pytest.approx(
        [0.25, 0.25, 0.0625], abs=0.01
    )


def test_smear_replaces_each_column_from_its_own_row():
    X = np.repeat(np.arange(1000), 2).reshape(-1, 2)
    made = smear(X, 20_000, replace_probability=0.3)
    assert np.mean(made[:, 0] == made[:, 1]) == pytest.approx(0.7**2, abs=0.02)


def test_nbe_recovers_a_mixture():
    rng = np.random.default_rng(0)
    is_high = rng.random(3000) < 0.3
    x, z = rng.normal(np.where(is_high, 6, 0), np.where(is_high, 0.5, 1), (2, 3000))
    z[is_high & (rng.random(3000) < 0.4)] = np.nan
    colour = np.where(rng.random(3000) < np.where(is_high, 0.9, 0.2), "red", "blue")
    made = nbe(pd.DataFrame({"x": x, "z": z, "colour": colour}), 20_000, n_components=2)
    for rows, expected in [
        (made[made.x > 4], (0.3, 6, 0.5, 0.4, 0.9)),
        (made[made.x < 4], (0.7, 0, 1, 0, 0.2)),
    ]:
        found = len(rows) / len(made), rows.z.mean(), rows.z.std(), rows.z.isna().mean()
        assert (*found, (rows.colour == "red").mean()) == pytest.approx(expected, abs=0.06)


GOOD = [[1.0, 2.0], [3.0, 4.0], [5.0, 7.0]]


@pytest.mark.parametrize(
    ("generator", "arguments", "error", "message"),
    [
        (munge, {"X": [1, 2, 3]}, ValueError, r"shape \(samples, features\)"),
        (munge, {"X": [[1, 2], [3]]}, ValueError, "rows of one length"),
        (munge, {"X": np.empty((0, 2))}, ValueError, "X is empty"),
        (munge, {"X": [[1, 2]]}, ValueError, "no neighbour"),
        (munge, {"X": sparse.eye(3)}, TypeError, "toarray"),
        (munge, {"X": pd.DataFrame(GOOD, columns=["a", "a"])}, ValueError, "'a' 2 times"),
        (munge, {"X": np.array(GOOD, complex)}, TypeError, "column 0 holds complex"),
        (munge, {"n_samples": 0}, ValueError, "n_samples"),
        (munge, {"p": 1.5}, ValueError, "p must be from 0 to 1"),
        (munge, {"s": 0}, ValueError, "s must be above 0"),
        (munge, {"batch_size": 0}, ValueError, "batch_size"),
        (munge, {"random_state": "a"}, TypeError, "random_state"),
        (munge, {"categorical": "a"}, TypeError, "list of columns"),
        (munge, {"categorical": [2]}, ValueError, "no column of X"),
        (munge, {"categorical": [True, False]}, ValueError, "no column of X"),
        (smear, {"replace_probability": -1}, ValueError, "replace_probability"),
        (nbe, {"n_components": 0}, ValueError, "n_components"),
    ],
)
def test_bad_input_is_refused_before_the_first_batch(generator, arguments, error, message):
    with pytest.raises(error, match=message):
        generator(**{"X": GOOD, "n_samples": 10, "batch_size": 5} | arguments)
