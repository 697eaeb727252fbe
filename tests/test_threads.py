import os
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import made_up
import numpy as np
import pyarrow as pa
import pytest

import topomatch as tm
from topomatch import threads

A, B = made_up.pairs(8, 6000, range(14))


def run_python(script):
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("count", [2, 3, 8])
def test_thread_count_changes_no_bit(count):
    alone = tm.features(A, B, tm.METRICS, dtype=np.float64, threads=1)
    together = tm.features(A, pa.array(B), tm.METRICS, dtype=np.float64, threads=count)
    np.testing.assert_array_equal(together, alone)


def test_calls_from_several_python_threads():
    expected = tm.features(A, B)
    columns = [(A, B), (pa.array(A), pa.array(B))] * 4
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda pair: tm.features(*pair), columns):
            np.testing.assert_array_equal(result, expected)


def test_a_list_that_another_thread_changes():
    names, others, stop = ["Oslo Nord 1"] * 100_000, "Oslo Nord 1", threading.Event()

    def churn():
        while not stop.is_set():
            names[:] = [f"Oslo Nord {1}" for _ in range(1000)] * 100
            names.append(others)

    thread = threading.Thread(target=churn)
    thread.start()
    try:
        for _ in range(5):
            try:
                assert (tm.features(names, others) == 1).all()
            except RuntimeError as error:
                assert "changed size" in str(error)
    finally:
        stop.set()
        thread.join()


@pytest.mark.parametrize(
    "warm_up",
    [
        "import topomatch as tm; tm.features(names, names, threads=2)",
        "from sklearn.cluster import KMeans; KMeans(2).fit([[i] for i in range(2000)])",
    ],
)
def test_a_forked_child_finishes(warm_up):
    script = f"""
        import os, signal
        names = ["Oslo Nord"] * 50_000
        {warm_up}
        if os.fork() == 0:
            signal.alarm(60)
            import topomatch as tm
            os._exit(int(tm.features(names, names, threads=2).min() != 1))
        print(os.wait()[1])
    """
    assert run_python(script) == "0"


@pytest.mark.parametrize("kind", [list, pa.array])
def test_ctrl_c_stops_a_call_that_would_take_hours(kind):
    names = kind(["ab cd ef gh " + "ijklmnopq" * 100] * 20_000)
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        tm.similarity(names, "hg fe dc ba " + "qponmlkji" * 100, "permuted_jaro_winkler")
    assert tm.similarity(["a b"], ["b a"], "permuted_jaro_winkler") == [1]


@pytest.mark.skipif(not tm.info()["openmp"], reason="a build without OpenMP has one thread")
def test_default_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3,1")
    assert tm.info()["threads"] == 3
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2, 3}, raising=False)
    monkeypatch.setattr(threads, "_container_quota", lambda: 6)
    assert tm.info()["threads"] == 4
    monkeypatch.setattr(threads, "_container_quota", lambda: 2)
    assert tm.info()["threads"] == 2


@pytest.mark.parametrize(
    ("files", "quota"),
    [
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "max 100000"}, np.inf),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, np.inf),
        ({}, np.inf),
    ],
)
def test_container_quota(tmp_path, files, quota):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    assert threads._container_quota(str(tmp_path)) == quota
