"""The study's options, and the order of its work."""

import argparse
import functools
import importlib.util
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ensel.analysis import Table
from ensel.library._presets import PRESETS
from ensel.study._calibration_size import compare_calibrators
from ensel.study._likelihood import compare_losses, paired_recipes
from ensel.study._pool import Pool, train_pool
from ensel.study._report import as_markdown
from ensel.study._selection import run_draw
from ensel.study._store import Tables, as_json, cached, claim_folder, write_text
from ensel.study._summary import TaskResults, summarise
from ensel.study._tasks import TASKS, Labels, digest, load_task


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the study, or finish the one in the output folder."""
    parser = _parser()
    options = parser.parse_args(arguments)
    try:
        _run(options)
    except (ValueError, OSError, ImportError) as error:
        parser.exit(1, f"error: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130, "stopped; the same command resumes the study\n")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m ensel.study",
        description="Rerun the study behind ensemble selection. The same command resumes it.",
    )
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--data",
        type=Path,
        metavar="FOLDER",
        help="read adult, covtype and letter (.csv or .csv.gz, with a column named target)",
    )
    source.add_argument("--openml", action="store_true", help="download the data from OpenML")
    add = parser.add_argument
    add("--output", type=Path, default="study", metavar="FOLDER", help="default: %(default)s")
    add("--tasks", nargs="+", choices=TASKS, default=list(TASKS), help="default: all")
    add("--preset", choices=PRESETS, default=PRESETS[-1], help="the library; default: %(default)s")
    for name, least, default, meaning in [
        ("--train-rows", 50, 4000, "rows to train on"),
        ("--selection-rows", 32, 1000, "rows to calibrate and select on"),
        ("--test-rows", 32, 10_000, "the most rows to test on"),
        ("--draws", 1, 1, "disjoint draws of the selection rows"),
        ("--steps", 1, 100, "steps of each selection"),
        ("--seed", 0, 0, "for the split, the models and the bags"),
    ]:
        text = f"{meaning}; default: {default}"
        add(name, type=_at_least(least), default=default, metavar="N", help=text)
    return parser


def _at_least(least: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not least <= int(text) < 2**31:
            raise argparse.ArgumentTypeError(f"must be from {least} to 2**31 - 1; got {text}")
        return int(text)

    return count


def _run(options: argparse.Namespace) -> None:
    # All the data is checked first, so that a fault does not wait behind minutes of training.
    n_rows = options.train_rows + options.selection_rows + options.test_rows
    data = {
        name: load_task(TASKS[name], options.data, n_rows, options.seed) for name in options.tasks
    }
    for name, (_, y) in data.items():
        _check_rows(name, y, options)
    fixed = ("preset", "train_rows", "selection_rows", "test_rows", "steps", "seed")
    claim_folder(options.output, {name: getattr(options, name) for name in fixed})
    for name, (X, y) in data.items():
        claim_folder(options.output / name, {"data": digest(X, y)})

    results = {name: _run_task(name, *data[name], options) for name in data}
    tables = summarise(results)
    summary = {"tasks": list(data), "draws": options.draws, "tables": as_json(tables)}
    write_text(options.output / "results.json", json.dumps(summary))
    write_text(options.output / "report.md", as_markdown(tables))
    _draw(tables["map"], tables["stress"], options.output / "metric_map.png")
    print(f"{tables['tasks']}\n\nThe full report is {options.output / 'report.md'}")


def _check_rows(name: str, y: Labels, options: argparse.Namespace) -> None:
    pool = y[options.train_rows :]
    size = options.selection_rows
    if len(pool) < max(options.draws * size, size + 32):
        raise ValueError(
            f"{name} leaves {len(pool):,} rows for selection and testing, which is too few; lower "
            "--train-rows, --selection-rows or --draws, or raise --test-rows"
        )
    half = len(pool) // 2
    parts = [y[: options.train_rows], pool[:half], pool[half:], pool[size:]]
    parts += [pool[draw * size :][:size] for draw in range(options.draws)]
    if any(part.all() or not part.any() for part in parts):
        raise ValueError(f"a split of {name} has only one class; use more rows, or another --seed")


def _run_task(name: str, X: Any, y: Labels, options: argparse.Namespace) -> TaskResults:
    folder, size = options.output / name, options.selection_rows

    @functools.cache
    def pool() -> Pool:
        _say(f"{name}: building the library")
        return train_pool(
            X, y, options.train_rows, options.preset, options.seed, folder / "library"
        )

    def draw(index: int) -> Tables:
        ready = pool()
        _say(f"{name}: draw {index + 1} of {options.draws}, from {len(ready.families):,} models")
        rows = slice(index * size, (index + 1) * size)
        return run_draw(ready, rows, options.steps, options.seed)

    def losses() -> Tables:
        _say(f"{name}: training SVMs and boosting by each loss")
        recipes = paired_recipes(options.preset, options.seed)
        pairs = train_pool(X, y, options.train_rows, recipes, options.seed, folder / "pairs")
        return {"scores": compare_losses(pairs, size)}

    draws = [
        cached(folder / f"draw_{index + 1}.json", functools.partial(draw, index))
        for index in range(options.draws)
    ]
    by_size = cached(
        folder / "calibration_size.json",
        lambda: {"rmse": compare_calibrators(pool(), options.seed)},
    )
    return TaskResults(draws, by_size["rmse"], cached(folder / "losses.json", losses)["scores"])


def _draw(coordinates: Table, stress: Table, path: Path) -> None:
    if importlib.util.find_spec("matplotlib") is None:
        _say(f"{path.name} needs Matplotlib: pip install 'ensel[plot]'")
        return
    from ensel.study._figure import draw_metric_map

    draw_metric_map(coordinates, stress, path)


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
