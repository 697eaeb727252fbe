"""Read and write in other threads while this one computes, and so still hears Ctrl-C."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Full, Queue
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def made_ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
    """The items, none of which is None, each made while the one before it is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(lambda: next(items, None))
        while (item := coming.result()) is not None:
            coming = pool.submit(lambda: next(items, None))
            yield item


def used_behind(use: Callable[[Iterator[Item]], Result], items: Iterable[Item]) -> Result:
    """`use(items)` in another thread, while this one makes the items."""
    queue: Queue[Item | None] = Queue(maxsize=1)

    def received() -> Iterator[Item]:
        while (item := queue.get()) is not None:
            yield item

    with ThreadPoolExecutor(1) as pool:
        using = pool.submit(use, received())
        try:
            for item in items:
                if not _offer(queue, item, using):
                    break
        finally:
            _offer(queue, None, using)
    return using.result()


def _offer(queue: Queue[Item | None], item: Item | None, taker: Future[Result]) -> bool:
    """Wait for room in the queue, unless the taker has failed and will never make any."""
    while True:
        with suppress(Full):
            queue.put(item, timeout=0.05)
            return not taker.done()
        if taker.done():
            return False
