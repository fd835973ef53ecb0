"""What the command adds to the bare reading of many large files, and the selection."""

import numpy as np
import polars as pl
import pytest

import ensel
from ensel.cli import main
from harness.report import Table, duration, factor, verdict
from harness.timing import Timing, best_time

N_FILES, N_ROWS, LIMIT = 50, 1_000_000, 1.5
FILES = Table(
    "Prediction files",
    f"ensel select --plain --cv 0 --metric log_loss, on {N_FILES} CSV files of {N_ROWS:,} rows "
    "(id, fold, label, prediction), against polars.read_csv of each and ensel.select. The bare "
    f"reading neither aligns nor checks. The command may take {factor(LIMIT)} as long.",
)


def write_files(folder, shuffled: bool) -> tuple[list[str], Timing[ensel.Ensemble]]:
    """Return the files, and the timed selection on their numbers."""
    random = np.random.default_rng(0)
    y = random.integers(0, 2, N_ROWS)
    rows = pl.DataFrame({"id": np.arange(N_ROWS), "fold": np.arange(N_ROWS) % 5, "target": y})
    signal = 2 * y - 1 + random.normal(size=N_ROWS)
    models, paths = {}, []
    for model in range(N_FILES):
        margin = signal + random.normal(scale=random.uniform(0.5, 1.5), size=N_ROWS)
        models[f"m{model}"] = 1 / (1 + np.exp(-margin))
        table = rows.with_columns(pred=models[f"m{model}"])
        paths.append(str(folder / f"oof_m{model}.csv"))
        (table[random.permutation(N_ROWS)] if shuffled and model else table).write_csv(paths[-1])
    return paths, best_time(lambda: ensel.select(models, y, "log_loss"), budget=0, min_rounds=2)


@pytest.mark.parametrize("shuffled", [False, True], ids=["one order", "shuffled"])
def test_select_from_files(shuffled, tmp_path, report):
    paths, expected = write_files(tmp_path, shuffled)
    output = str(tmp_path / "ensemble.json")
    line = ["select", *paths, "--plain", "--cv", "0", "--metric", "log_loss", "--output", output]

    def bare_read() -> list[np.ndarray]:
        return [pl.read_csv(path)["pred"].to_numpy() for path in paths]

    try:
        command = best_time(lambda: main(line), budget=0, min_rounds=2)
        reading = best_time(bare_read, budget=0, min_rounds=2)
    finally:
        for path in tmp_path.glob("*.csv"):  # They take 1.5 GB.
            path.unlink()

    assert command.result == 0
    assert ensel.load(output).members == expected.result.members
    ratio = command.seconds / (reading.seconds + expected.seconds)
    row = {
        "rows": "each file in its own order" if shuffled else "all in one order",
        "command": duration(command.seconds),
        "bare reading": duration(reading.seconds),
        "selection": duration(expected.seconds),
        "ratio": f"{ratio:.2f}",
        "met": verdict(ratio <= LIMIT),
    }
    report.add(FILES, row)
