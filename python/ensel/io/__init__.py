"""Models' predictions read from CSV, TSV, Parquet, .npy and .npz files, and aligned by id."""

from ensel._output.extras import require as _require

_require("polars", "files")

from ensel.io._read import PredictionFiles, read  # noqa: E402
from ensel.io._write import write  # noqa: E402

__all__ = ["PredictionFiles", "read", "write"]

for _public in (PredictionFiles, read, write):
    _public.__module__ = __name__
