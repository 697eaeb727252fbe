"""Score and match tables on a Dask distributed cluster."""

# Workers import this module first, and must be able to size Polars' thread pool before it starts.
from __future__ import annotations

import logging
import os
import shutil
import tempfile
import threading
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from topomatch.extras import require

if TYPE_CHECKING:
    import distributed

    from topomatch.files import ReadOptions, WriteOptions
    from topomatch.files.base import StrPath
    from topomatch.files.jobs import Job, Result, Task
    from topomatch.model import Model
else:
    distributed = require("distributed", "dask")

log = logging.getLogger("topomatch")

# Enough that no thread waits for its next task, and few enough to bound the client's memory.
TASKS_A_THREAD = 2
CONNECT_SECONDS = 10


def score(
    client: distributed.Client | str,
    source: StrPath,
    output: StrPath,
    columns: Sequence[str] | None = None,
    *,
    model: Model | None = None,
    metrics: Sequence[str] = (),
    threshold: float = 0.5,
    reading: ReadOptions | None = None,
    writing: WriteOptions | None = None,
) -> int:
    """`topomatch score` on a cluster, given as a client or an address. Returns the rows written.

    `source` is a file, a folder or a pattern. If `output` is a folder (end it in "/"), workers
    read and write the parts themselves, and must see both paths. Otherwise rows pass through
    this process, and the workers need no files.
    """
    from topomatch.files.scoring import Scoring
    from topomatch.model import default_model

    job = Scoring(columns, metrics, threshold)
    return _run(client, source, output, job, model or default_model(), reading, writing)


def _run(
    client: distributed.Client | str,
    source: StrPath,
    output: StrPath,
    job: Job,
    tool: Any,
    reading: ReadOptions | None,
    writing: WriteOptions | None,
) -> int:
    from topomatch.files import ReadOptions, WriteOptions
    from topomatch.files.jobs import Transfer

    transfer = Transfer(source, output, reading or ReadOptions(), writing or WriteOptions())
    with workers(client, tool) as runner:
        return transfer.run(job, runner)


@contextmanager
def workers(
    client: distributed.Client | str, tool: Any, threads: int | None = None
) -> Iterator[Workers]:
    """A runner whose workers hold `tool`, a model or a gazetteer, until the block ends.

    Dask runs a task on each of a worker's threads, so by default a task takes just that one.
    """
    with ExitStack() as stack:
        if isinstance(client, str):
            client = stack.enter_context(_connect(client))
        shipment = _Shipment(tool)
        runner = Workers(client, shipment.name, threads or 1)
        stack.callback(runner.close)
        try:
            client.register_plugin(shipment, name=shipment.name)
        except ImportError as error:
            raise ValueError(f"the scheduler and the workers need topomatch ({error})") from None
        if not client.nthreads():
            log.warning("the cluster has no workers yet; waiting for one")
        try:
            yield runner
        except distributed.KilledWorker as error:
            raise ChildProcessError(
                f"{error.allowed_failures + 1} workers died on one task; they may need more memory"
            ) from None
        except distributed.client.FutureCancelledError as error:
            raise ConnectionError(f"the cluster cancelled the work ({error.reason})") from None


def _connect(address: str) -> distributed.Client:
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError:
        raise ConnectionError(f"no Dask scheduler answers at {address}") from None


class Workers:
    """Runs tasks on a cluster. Dask reruns those of a worker that dies."""

    def __init__(self, client: distributed.Client, shipment: str, threads: int) -> None:
        self._client = client
        self._shipment = shipment
        self._threads = threads
        self._pending: deque[distributed.Future] = deque()

    def results(self, tasks: Iterable[Task[Result]]) -> Iterator[Result]:
        # Tasks in a list are small, and one slow task should not hold back those behind it.
        ahead = len(tasks) if isinstance(tasks, list) else self._window()
        for task in tasks:
            self._pending.append(
                self._client.submit(
                    _perform,
                    _Opaque(task),
                    self._shipment,
                    self._threads,
                    key=f"topomatch-{uuid.uuid4().hex}",
                )
            )
            while len(self._pending) > ahead:
                yield self._next_result()
                ahead = self._window()  # Workers come and go.
        while self._pending:
            yield self._next_result()

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError, ValueError):
                self._client.cancel(list(self._pending))
                self._client.unregister_worker_plugin(self._shipment)

    def _window(self) -> int:
        return TASKS_A_THREAD * max(1, sum(self._client.nthreads().values()))

    def _next_result(self) -> Any:
        result, notes = self._pending[0].result()
        self._pending.popleft()
        for note in notes:
            log.warning(note)
        return result


class _Shipment(distributed.WorkerPlugin):
    """A model or an index as its file's bytes.

    The scheduler sends a plugin once to each worker, including any that joins or restarts later.
    """

    def __init__(self, tool: Any) -> None:
        self.name = f"topomatch-{uuid.uuid4().hex}"
        self.kind = type(tool).__name__
        with tempfile.TemporaryDirectory(prefix="topomatch-") as folder:
            tool.save(Path(folder, "tool"))
            self.content = Path(folder, "tool").read_bytes()

    def setup(self, worker: distributed.Worker) -> None:
        import topomatch

        os.environ.setdefault("POLARS_MAX_THREADS", str(worker.state.nthreads))
        self.folder = tempfile.mkdtemp(prefix="topomatch-", dir=worker.local_directory)
        Path(self.folder, "tool").write_bytes(self.content)
        self.content = b""
        self.tool = getattr(topomatch, self.kind).load(Path(self.folder, "tool"))

    def teardown(self, worker: distributed.Worker) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


class _Opaque:
    """Keeps Dask from searching a task's arguments for tasks of its own."""

    def __init__(self, task: Task[Any]) -> None:
        self.task = task


def _perform(opaque: _Opaque, shipment: str, threads: int) -> tuple[Any, list[str]]:
    """Runs on a worker. Gives the task's result, and the notes meant for the user."""
    tool = distributed.get_worker().plugins[shipment].tool  # type: ignore[attr-defined]
    notes = _ThreadNotes()
    log.addHandler(notes)
    try:
        return opaque.task(tool, threads), notes.messages
    finally:
        log.removeHandler(notes)


class _ThreadNotes(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.thread = threading.get_ident()
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self.thread:
            self.messages.append(record.getMessage())
