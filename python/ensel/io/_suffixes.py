"""The endings of file names, by format. Any other is read as text."""

TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat")
PARQUET = (".parquet", ".pq")
ARROW = (".feather", ".ftr", ".arrow", ".arrows", ".ipc")
JSON_LINES = (".jsonl", ".ndjson")
WORKBOOKS = (".xlsx", ".xlsm")
ARRAYS = (".npy", ".npz")
TABLES = (*TEXT, *PARQUET, *ARROW, *JSON_LINES, *WORKBOOKS, *ARRAYS)
PACKED = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zip")
UNSUPPORTED = (
    *(".json", ".xml", ".html", ".yaml", ".yml", ".arff", ".xls", ".xlsb", ".ods", ".pdf"),
    *(".pkl", ".pickle", ".joblib", ".pt", ".h5", ".hdf5", ".mat", ".rds", ".rda", ".rdata"),
    *(".dta", ".sav", ".orc", ".avro", ".db", ".sqlite", ".tar", ".tgz", ".7z", ".rar", ".lz4"),
)
