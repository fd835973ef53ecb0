"""Writing a file so that readers see the old contents or the new, and never a part."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from typing import BinaryIO


@contextlib.contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a new binary file, which takes the place of ``path`` if the block succeeds.

    A symbolic link is followed, and a file that is replaced keeps its permissions.
    """
    target = os.path.realpath(os.fsdecode(path))
    exists = os.path.exists(target)
    if exists and not os.path.isfile(target):
        raise ValueError(f"{os.fsdecode(path)!r} is not a regular file; give a file's name")
    draft = os.path.join(os.path.dirname(target), f".ensel-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if exists:
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.remove(draft)
        if isinstance(error, OSError) and error.filename == draft:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
