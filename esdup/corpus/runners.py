"""Where a job's tasks run: in this machine's processes, or on the workers of a Dask cluster."""

import gc
import operator
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

from xxhash import xxh3_64_hexdigest

import esdup
from esdup.corpus.storage import WorkFolder, absolute
from esdup.errors import EsdupError, InputError, UsageError
from esdup.extras import require
from esdup.pipelines import ahead

Work = Callable[[int], Any]
Runner = Callable[[Work, Sequence[int]], Iterator[tuple[int, Any]]]
"""Calls a task with each number, and gives the numbers with their results, in any order."""

OnProgress = Callable[[str, int, int], None]
"""Takes a stage's name, how many of its tasks are done, and their total."""

_CONNECT_SECONDS = 10
_OBJECTS_PER_COLLECTION = 50_000


class Job:
    """Runs one stage after another. A task's result is saved, so that no later run does that task again."""

    def __init__(self, folder: WorkFolder, runner: Runner, on_progress: OnProgress) -> None:
        self.folder, self._runner, self._on_progress = folder, runner, on_progress
        self.resumed: list[str] = []
        """The stages that an earlier run had finished."""

    def start_over(self) -> None:
        """Forget what any earlier run did."""
        self.folder.remove()
        self.folder.save("job", None)

    def run(self, name: str, task: Work, count: int) -> list[Any]:
        """The results of `task(0)` to `task(count - 1)`. They come to the client, so they must be small."""
        if self.folder.has(f"done/{name}"):
            self.resumed.append(name)
            return list(self.folder.load(f"done/{name}"))
        results = self.run_afresh(name, partial(_once, self.folder, name, task), count)
        self.folder.save(f"done/{name}", results)
        return results

    def run_afresh(self, name: str, task: Work, count: int) -> list[Any]:
        """For a stage whose work lies outside the work folder, where it may have been undone since."""
        results: dict[int, Any] = {}
        self._on_progress(name, 0, count)
        for number, result in self._runner(
            partial(_checked, self.folder, esdup.__version__, task), range(count)
        ):
            results[number] = result
            self._on_progress(name, len(results), count)
        return [results[number] for number in range(count)]


def _checked(folder: WorkFolder, version: str, task: Work, number: int) -> Any:
    if version != esdup.__version__:
        raise EsdupError(f"a worker has esdup {esdup.__version__}, and the client {version}; they must agree")
    if not folder.has("job"):
        raise EsdupError("a worker cannot see the work folder; name one that all machines share with --work")
    with _rare_collections():
        return task(number)


@contextmanager
def _rare_collections() -> Iterator[None]:
    """A task makes millions of objects and few cycles, which Python would search for all the time."""
    usual = gc.get_threshold()
    gc.set_threshold(max(usual[0], _OBJECTS_PER_COLLECTION))
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _once(folder: WorkFolder, stage: str, task: Work, number: int) -> Any:
    marker = f"tasks/{stage}-{number}"
    if folder.has(marker):
        return folder.load(marker)
    result = task(number)
    folder.save(marker, result)
    return result


@contextmanager
def open_job(
    identity: object, work: str | None, cluster: Any, processes: int, on_progress: OnProgress
) -> Iterator[Job]:
    """A job in a folder of its own inside `work`, or with None, inside the system's temporary folder.

    The folder is named after the job's `identity`, and outlasts an interruption, so the same job resumes.
    """
    with ExitStack() as stack:
        runner = stack.enter_context(_open_runner(cluster, processes))
        work = work or stack.enter_context(TemporaryDirectory(prefix="esdup-"))
        name = xxh3_64_hexdigest(repr((esdup.__version__, identity)).encode(errors="backslashreplace"))
        folder = WorkFolder(f"{absolute(work).rstrip('/')}/.esdup-work-{name}")
        folder.save("job", None)
        try:
            yield Job(folder, runner, on_progress)
        except (InputError, UsageError):  # the same job would only fail again
            folder.remove()
            raise
        folder.remove()


@contextmanager
def _open_runner(cluster: Any, processes: int) -> Iterator[Runner]:
    """`cluster` is a scheduler's address, a Dask client or cluster, or None for this machine."""
    if cluster is None:
        yield partial(ahead, processes=processes)
        return
    distributed = require("distributed")
    with ExitStack() as stack:
        if not isinstance(cluster, distributed.Client):
            cluster = stack.enter_context(_connected(distributed, cluster))
        yield partial(_on_cluster, distributed, cluster)


def _connected(distributed: Any, address: Any) -> Any:
    if address == "":  # Dask would start a cluster of its own
        raise UsageError("--cluster needs the scheduler's address, such as tcp://scheduler:8786")
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EsdupError(f"cannot reach the Dask scheduler at {address}: {error}") from None


def _on_cluster(
    distributed: Any, client: Any, task: Work, numbers: Sequence[int]
) -> Iterator[tuple[int, Any]]:
    """The scheduler gives a lost worker's tasks to the others. All that they made is in the work folder."""
    # A task names every shard. As a result of its own it travels only once to each worker, and as bytes it
    # passes through a scheduler that lacks esdup.
    shared = client.submit(pickle.loads, pickle.dumps(task), pure=False)
    futures = client.map(operator.call, [shared] * len(numbers), numbers, pure=False, key="esdup")
    number_of = {future.key: number for future, number in zip(futures, numbers, strict=True)}
    try:
        for future in distributed.as_completed(futures, loop=client.loop):
            yield number_of[future.key], future.result()
    except ImportError as error:
        raise EsdupError(f"every worker needs esdup[corpus] {esdup.__version__} ({error})") from None
    except distributed.KilledWorker:
        raise EsdupError(
            "one task killed several workers, perhaps for want of memory; try more --partitions"
        ) from None
    except (distributed.CancelledError, distributed.comm.CommClosedError):
        raise EsdupError("the Dask scheduler was lost; run the same command again to resume") from None
    finally:
        for future in futures:
            future.release()
