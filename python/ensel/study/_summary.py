"""The study's tables, from the results of every task and draw."""

from collections.abc import Hashable, Sequence
from typing import Final, NamedTuple

import numpy as np

from ensel._inputs.arguments import Floats
from ensel.analysis import METRICS, Table, metric_correlations, metric_map
from ensel.study._selection import CALIBRATIONS, GUARDED_METRICS, GUARDS
from ensel.study._store import Tables

DISTANCES: Final = ("score", "std", "rank")


class TaskResults(NamedTuple):
    """What the experiments found on one task."""

    draws: list[Tables]
    calibration_size: Table
    losses: Table


Results = dict[str, TaskResults]


def summarise(results: Results) -> Tables:
    """Average over the tasks and draws."""
    tables = {"tasks": _by_task(results), "calibration": _before_and_after(results)}
    for name in ("families", "methods_platt", "methods_raw", "weights"):
        tables[name] = _best_first(_with_mean(*_gather(results, name), METRICS))
    tables["guards"] = _with_mean(*_gather(results, "guards"), GUARDED_METRICS)
    tables["gains"] = _gains(results)
    tables["calibration_size"] = _mean_table([r.calibration_size for r in results.values()])
    tables["losses"] = _mean_table([result.losses for result in results.values()])
    return tables | _metric_space([result.draws[0]["models"] for result in results.values()])


def _gather(results: Results, name: str) -> tuple[list[Hashable], Floats]:
    """Return the rows that every task has, and their values by task, draw, row and metric."""
    tables = [[draw[name] for draw in result.draws] for result in results.values()]
    rows = _common_rows([draws[0] for draws in tables])
    return rows, np.array([[_take(table, rows) for table in draws] for draws in tables])


def _common_rows(tables: list[Table]) -> list[Hashable]:
    return [row for row in tables[0].rows if all(row in table.rows for table in tables)]


def _take(table: Table, rows: Sequence[Hashable]) -> Floats:
    return table.values[[table.rows.index(row) for row in rows]]


def _with_mean(rows: Sequence[Hashable], values: Floats, metrics: Sequence[str]) -> Table:
    columns = dict(zip(metrics, values.mean(axis=(0, 1)).T, strict=True))
    by_draw = values.mean(axis=(0, 3))
    columns["mean"] = by_draw.mean(axis=0)
    if len(by_draw) > 1:
        columns["sd"] = by_draw.std(axis=0, ddof=1)
    return Table(np.column_stack(list(columns.values())), rows, columns)


def _best_first(table: Table) -> Table:
    rows = sorted(table.rows, key=lambda row: -table[row, "mean"])
    return Table(_take(table, rows), rows, table.columns)


def _by_task(results: Results) -> Table:
    rows, values = _gather(results, "methods_platt")
    return Table(values.mean(axis=(1, 3)).T, rows, results)


def _before_and_after(results: Results) -> Table:
    rows, values = _gather(results, "families")
    means = dict(zip(rows, values.mean(axis=(0, 1, 3)), strict=True))
    ranked = sorted(rows, key=lambda row: -means[row])
    families = dict.fromkeys(str(row).rpartition(", ")[0] for row in ranked)
    cells = [[means[f"{family}, {method}"] for method in CALIBRATIONS] for family in families]
    return Table(cells, families, CALIBRATIONS)


def _gains(results: Results) -> Table:
    rows, values = _gather(results, "guards")
    score = dict(zip(rows, values.mean(axis=0).swapaxes(0, 1), strict=True))
    gains = {f"{guard}, alone": score[f"only {guard}"] - score["none"] for guard in GUARDS}
    gains |= {f"{guard}, last": score["all"] - score[f"all but {guard}"] for guard in GUARDS}
    gains["all five"] = score["all"] - score["none"]
    return _with_mean(list(gains), np.stack(list(gains.values()), axis=1)[None], GUARDED_METRICS)


def _mean_table(tables: list[Table]) -> Table:
    rows = _common_rows(tables)
    mean = np.mean([_take(table, rows) for table in tables], axis=0)
    return Table(mean, rows, tables[0].columns)


def _metric_space(tables: list[Table]) -> Tables:
    values = np.vstack([table.values for table in tables])
    # Scores have no floor, so a few useless models would otherwise decide the distances.
    useful = values[values.min(axis=1) >= 0]
    if len(useful) < 2:
        raise ValueError(
            "too few models reach the baseline for a metric map; use more --train-rows"
        )
    scores = Table(useful, range(len(useful)), METRICS)
    maps = {by: metric_map(scores, by) for by in DISTANCES}
    stress = np.hstack([found.stress.values for found in maps.values()])
    return {
        "pearson": metric_correlations(scores),
        "rank": metric_correlations(scores, "rank"),
        "stress": Table(stress, maps["score"].stress.rows, DISTANCES),
        "map": Table(
            np.hstack([found.coordinates.values for found in maps.values()]),
            METRICS,
            [f"{by} {axis}" for by in DISTANCES for axis in (1, 2)],
        ),
    }
