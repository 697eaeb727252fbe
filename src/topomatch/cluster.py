"""Score and match tables on a Dask distributed cluster."""

# Workers import this module first, and must be able to size Polars' thread pool before it starts.
from __future__ import annotations

import io
import logging
import pickle
import shutil
import tempfile
import threading
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

import numpy as np

import topomatch
from topomatch.extras import require
from topomatch.polars_setup import prepare_polars

if TYPE_CHECKING:
    import distributed

    from topomatch.files import ReadOptions, WriteOptions
    from topomatch.files.base import StrPath
    from topomatch.files.jobs import Job, Result, Task
    from topomatch.model import Model
    from topomatch.search import Gazetteer
    from topomatch.search.settings import Options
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


def match(
    client: distributed.Client | str,
    source: StrPath,
    output: StrPath,
    column: str = "name",
    gazetteer: Gazetteer | None = None,
    *,
    k: int = 1,
    keep: Sequence[str] = (),
    where: Mapping[str, str] | None = None,
    near: Sequence[str] | None = None,
    within_km: float | None = None,
    reading: ReadOptions | None = None,
    writing: WriteOptions | None = None,
    **options: Unpack[Options],
) -> int:
    """`topomatch match` on a cluster, by default against the world's cities.

    The paths are as for `score`, and the settings as for `Gazetteer.match`.
    """
    from topomatch.files.matching import Matching

    job = Matching(column, k, keep, where or {}, near, within_km, options)
    places = topomatch.Gazetteer.world() if gazetteer is None else gazetteer
    return _run(client, source, output, job, places, reading, writing)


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
        connected = stack.enter_context(_connect(client)) if isinstance(client, str) else client
        runner = Workers(connected, tool, threads or 1)
        stack.callback(runner.close)
        if not connected.nthreads():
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

    is_remote: ClassVar[bool] = True

    def __init__(self, client: distributed.Client, tool: Any, threads: int) -> None:
        self._client = client
        self._tool = tool
        self._threads = threads
        self._pending: deque[distributed.Future] = deque()
        self._notes: set[str] = set()
        self._shipped: dict[Any, str] = {}

    def results(self, tasks: Iterable[Task[Result]]) -> Iterator[Result]:
        # Tasks in a list are small, and one slow task should not hold back those behind it.
        ahead = len(tasks) if isinstance(tasks, list) else self._window()
        for task in tasks:
            key = f"topomatch-{uuid.uuid4().hex}"
            self._pending.append(self._client.submit(_perform, self._pack(task), key=key))
            while len(self._pending) > ahead:
                yield self._next_result()
                ahead = self._window()  # Workers come and go.
        while self._pending:
            yield self._next_result()

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError, ValueError):
                self._client.cancel(list(self._pending))
                for name in self._shipped.values():
                    self._client.unregister_worker_plugin(name)

    def _pack(self, task: Task[Any]) -> np.ndarray:
        """The call, pickled with just a name for each model or gazetteer in it.

        Dask passes an array on as it is, where it would copy bytes at each step.
        """
        from cloudpickle import Pickler

        class Packer(Pickler):
            def persistent_id(_, value: object) -> str | None:
                is_tool = isinstance(value, topomatch.Model | topomatch.Gazetteer)
                return self._ship(value) if is_tool else None

        packed = io.BytesIO()
        Packer(packed).dump((task, self._tool, self._threads))
        return np.frombuffer(packed.getbuffer(), np.uint8)

    def _ship(self, tool: Any) -> str:
        if tool not in self._shipped:
            name = self._shipped[tool] = f"topomatch-{uuid.uuid4().hex}"
            try:
                self._client.register_plugin(_Shipment(tool), name=name)
            except ImportError as error:
                raise ValueError(f"the scheduler and workers need topomatch ({error})") from None
        return self._shipped[tool]

    def _window(self) -> int:
        return TASKS_A_THREAD * max(1, sum(self._client.nthreads().values()))

    def _next_result(self) -> Any:
        result, notes = self._pending[0].result()
        self._pending.popleft()
        for note in notes:
            if note not in self._notes:
                self._notes.add(note)
                log.warning(note)
        return result


class _Shipment(distributed.WorkerPlugin):
    """A model or an index as its file's bytes.

    The scheduler sends a plugin once to each worker, including any that joins or restarts later.
    """

    def __init__(self, tool: Any) -> None:
        self.kind = type(tool).__name__
        with tempfile.TemporaryDirectory(prefix="topomatch-") as folder:
            tool.save(Path(folder, "tool"))
            self.content = Path(folder, "tool").read_bytes()

    def setup(self, worker: distributed.Worker) -> None:
        prepare_polars(worker.state.nthreads)
        self.folder = tempfile.mkdtemp(prefix="topomatch-", dir=worker.local_directory)
        Path(self.folder, "tool").write_bytes(self.content)
        self.content = b""
        self.tool = getattr(topomatch, self.kind).load(Path(self.folder, "tool"))

    def teardown(self, worker: distributed.Worker) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


class _Unpacker(pickle.Unpickler):
    def persistent_load(self, name: str) -> Any:
        return distributed.get_worker().plugins[name].tool  # type: ignore[attr-defined]


def _perform(packed: np.ndarray) -> tuple[Any, list[str]]:
    """Runs on a worker. Gives the task's result, and the notes meant for the user."""
    task, tool, threads = _Unpacker(io.BytesIO(packed.data)).load()
    notes = _ThreadNotes()
    log.addHandler(notes)
    try:
        return task(tool, threads), notes.messages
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
