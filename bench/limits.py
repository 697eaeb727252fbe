"""Memory beyond input and output, and the slowest inputs within the limits. Linux only.

python bench/limits.py
"""

import os
import random
import re
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np

import topomatch as tm


def megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def memory(count, form, work):
    """Runs in a process of its own, so that no earlier call's scratch is counted as input."""
    from topomatch.gazetteers import world_cities

    names = world_cities()["name"]
    rows = np.random.default_rng(0).integers(len(names), size=(2, count))
    a, b = (names.gather(side) for side in rows)
    if form == "lists":
        a, b = a.to_list(), b.to_list()
    time.sleep(11)  # Polars hands its freed memory back late
    Path("/proc/self/clear_refs").write_text("5")
    before = megabytes("VmRSS")
    result = tm.score(a, b) if work == "score" else tm.features(a, b, tm.METRICS)
    extra = megabytes("VmHWM") - before - result.nbytes / 2**20
    print(f"{work}, {count:,} pairs, {form}: {extra:.0f} MB beyond input and output")


def worst_names(rng, letters, token_length):
    tokens = ("".join(rng.choices(letters, k=token_length)) for _ in range(1024))
    return " ".join(tokens)[:1024]


def worst_cases():
    rng = random.Random(0)
    han = [chr(c) for c in range(0x4E00, 0x5000)]
    shapes = {
        "512 Han tokens": partial(worst_names, rng, han, 1),
        "256 Latin tokens": partial(worst_names, rng, "abcdefghijklmnopqrstuvwxyz", 3),
        "5 long Latin tokens": partial(worst_names, rng, "abcdefgh", 204),
        "Hangul tokens": partial(worst_names, rng, "각난달람밥삿앙잦", 5),
        "initials, then one word": lambda: "A " * 256 + "a" + worst_names(rng, "각난달", 511)[:511],
    }
    for shape, make in shapes.items():
        a, b = ([make() for _ in range(100)] for _ in "ab")
        for work, call in (
            ("all metrics", partial(tm.features, metrics=tm.METRICS)),
            ("score", tm.score),
        ):
            start = time.perf_counter()
            call(a, b)
            print(f"100 pairs of {shape}, {work}: {time.perf_counter() - start:.2f} s")
        start = time.perf_counter()
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            tm.features(a * 100, b * 100, tm.METRICS)
        except KeyboardInterrupt:
            print(f"  Ctrl-C took {time.perf_counter() - start - 0.5:.2f} s")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        memory(int(sys.argv[1]), *sys.argv[2:])
    else:
        for count in "1_000_000", "10_000_000":
            for form, work in ("lists", "features"), ("Arrow", "features"), ("Arrow", "score"):
                subprocess.run([sys.executable, __file__, count, form, work], check=True)
        worst_cases()
