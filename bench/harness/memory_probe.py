"""A script that runs one selection and prints, as JSON, the anonymous memory that it added.

Linux keeps a high-water mark only for all resident memory together. So a mapped input is paged in
first, and any file pages that arrive later (code, mostly) are taken off the rise in the mark.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

import ensel


def resident_bytes(*fields: str) -> int:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return sum(int(status[field].split()[0]) * 1024 for field in fields)


def main(folder: str, mapped: bool, options: dict[str, Any]) -> None:
    predictions = np.load(Path(folder, "predictions.npy"), mmap_mode="r" if mapped else None)
    y = np.load(Path(folder, "y.npy"))
    predictions.max()

    anonymous_before = resident_bytes("RssAnon")
    start = time.perf_counter()
    ensel.select(predictions, y, **options)
    seconds = time.perf_counter() - start
    anonymous_peak = resident_bytes("VmHWM") - resident_bytes("RssFile", "RssShmem")
    print(json.dumps({"bytes": max(0, anonymous_peak - anonymous_before), "seconds": seconds}))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
