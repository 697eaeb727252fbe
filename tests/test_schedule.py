import threading

import numpy as np

import topomatch as tm


def test_python_stands_still_while_threads_read_a_list():
    names, stop = ["Oslo"] * 50_000 + ["Bergen"] * 50_000, threading.Event()
    expected = tm.similarity(names, "Oslo")

    def reverse_and_restore():
        # With no bytecode between the two, only a thread without the GIL sees the list reversed.
        while not stop.is_set():
            list(map(list.reverse, [names] * 20))

    thread = threading.Thread(target=reverse_and_restore)
    thread.start()
    try:
        for _ in range(10):
            np.testing.assert_array_equal(tm.similarity(names, "Oslo", threads=2), expected)
    finally:
        stop.set()
        thread.join()
