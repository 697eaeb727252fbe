"""Damages saved indexes at random. Each must be refused with a ValueError, or be safe to use.

    python fuzz/index_files.py SECONDS [SEED]

Most changes are written with valid checksums, so that they reach the checks behind those.
"""

import copy
import datetime
import faulthandler
import logging
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import topomatch as tm
from topomatch import storage

NAMES = ["Oslo", "OSLO", "Омск", "津", "San José", "San Jose", "Oslo", "Ward 12", "x" * 70, None]
ODD_FIELDS = [None, -1, 0, 3, 2**40, 2**70, 1.5, "", "lat", [], [1], ["lat", "c"], [[]], {}, True]


def sample() -> tm.Gazetteer:
    rows = range(len(NAMES))
    columns = {
        "c": [["NO", "RU", None][row % 3] for row in rows],
        "lat": [row // 2 * 10.0 for row in rows],
        "lon": [str(row) for row in rows],
        "day": [datetime.date(2000, 1, 1 + row) if row % 2 else row for row in rows],
    }
    return tm.Gazetteer(NAMES, [f"id{row // 2}" for row in rows], columns=columns, weights=rows)


def damage_array(array: np.ndarray, rng: random.Random) -> np.ndarray:
    choice = rng.random()
    if choice < 0.1 or not array.size or not array.ndim:
        return rng.choice([array.ravel()[:-1], array.ravel()[:0], array[None], np.array(1, "i4")])
    if choice < 0.15:
        return array.astype(rng.choice(sorted(storage.DTYPES)))
    if choice < 0.3:
        return np.frombuffer(rng.randbytes(array.nbytes), array.dtype).reshape(array.shape)
    array = array.copy()
    for _ in range(rng.choice([1, 1, 3, 50])):
        at = rng.randrange(min(array.size, rng.choice([1400, array.size])))
        value = rng.choice([0, 1, -1, -2, 127, 255, 2**31 - 1, 2**31, 2**62, rng.randrange(20)])
        array.flat[at] = np.array(value).astype(array.dtype)
    return array


def damage_field(meta: dict, rng: random.Random) -> None:
    key = rng.choice(sorted(meta))
    if isinstance(meta[key], dict) and meta[key] and rng.random() < 0.8:
        damage_field(meta[key], rng)
    else:
        meta[key] = copy.deepcopy(rng.choice(ODD_FIELDS))


def write_damaged(original: storage.Contents, path: Path, rng: random.Random) -> None:
    meta, arrays = copy.deepcopy(original.meta), dict(original.arrays)
    for _ in range(rng.choice([1, 1, 2, 4])):
        name, choice = rng.choice(sorted(arrays)), rng.random()
        if choice < 0.1:
            damage_field(meta, rng)
        elif choice < 0.13:
            del arrays[name]
        else:
            arrays[name] = damage_array(arrays[name], rng)
    storage.write(path, "index", meta, arrays)
    if rng.random() < 0.1:
        data = bytearray(path.read_bytes())
        data[rng.randrange(rng.choice([200, len(data)]))] ^= 1 << rng.randrange(8)
        path.write_bytes(data[: rng.choice([len(data), rng.randrange(len(data))])])


def use(path: Path) -> None:
    gazetteer = tm.Gazetteer.load(path)
    found = gazetteer.search(NAMES, 3)
    assert found.ids.shape == found.names.shape == (len(NAMES), 3)
    gazetteer.search(NAMES, where={"c": "NO"}, near=(10, 2), within_km=3000, metric="jaro")
    gazetteer.duplicates(same=["c"], metric="jaro")
    for name in gazetteer.columns:
        found.column(name)


def outcomes(folder: Path, seed: int) -> Iterator[str]:
    """Yields "refused" or "used" for one damaged file after another."""
    rng, path = random.Random(seed), folder / "fuzzed.index"
    sample().save(path)
    original = storage.read(path, "index")
    while True:
        with np.errstate(all="ignore"):
            write_damaged(original, path, rng)
            try:
                use(path)
                yield "used"
            except ValueError:
                yield "refused"


if __name__ == "__main__":
    faulthandler.enable()
    logging.disable()
    end = time.monotonic() + float(sys.argv[1])
    seed = int(sys.argv[2]) if len(sys.argv) > 2 else random.randrange(10**6)
    print(f"seed {seed}", flush=True)
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for outcome in outcomes(Path(folder), seed):
            counts[outcome] += 1
            if time.monotonic() > end:
                break
    print(dict(counts))
