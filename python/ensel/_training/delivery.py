"""Getting the data to joblib's workers.

Left to itself, joblib gives a large argument to one Dask worker, and the run is lost if that worker
dies. A worker plugin stays with the scheduler, which sends it once to each worker, present or new.
"""

import contextlib
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from joblib.parallel import get_active_backend

from ensel._training.data import Data


@dataclass(frozen=True, eq=False)
class Parcel:
    """The data for a task. If a plugin holds it, only the plugin's name is pickled."""

    data: Data | None
    plugin: str | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self.data if self.plugin is None else None, self.plugin)

    def open(self) -> Data:
        """Return the data, wherever the task runs."""
        if self.data is not None:
            return self.data
        data: Data = _distributed().get_worker().plugins[self.plugin].data
        return data


@contextlib.contextmanager
def delivered(data: Data) -> Iterator[Parcel]:
    """Make the data available to the active back end's tasks."""
    backend, _ = get_active_backend()
    if type(backend).__name__ != "DaskDistributedBackend":
        yield Parcel(data)
        return
    name, plugin = f"ensel-{uuid.uuid4().hex}", _distributed().WorkerPlugin()
    plugin.data = data
    backend.client.register_plugin(plugin, name=name)
    try:
        yield Parcel(data, name)
    finally:
        # The results stand even if a worker is out of reach by now.
        with contextlib.suppress(OSError):
            backend.client.unregister_worker_plugin(name)


def _distributed() -> Any:
    import distributed

    return distributed
