"""Models' predictions read from CSV, TSV, Parquet, .npy and .npz files, and aligned by id."""

from ensel._output.extras import require as _require
from ensel._pickles import publish as _publish

_require("polars", "files")

from ensel.io._read import PredictionFiles, read  # noqa: E402
from ensel.io._write import write  # noqa: E402

__all__ = ["PredictionFiles", "read", "write"]

_publish(__name__)
