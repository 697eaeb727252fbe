"""Damages model files at random. The tests and fuzz/models.py share it."""

import json
import zlib

import numpy as np

from topomatch import Model, storage

NUMBERS = [0, 1, -1, 2, 254, 255, 256, 2**24, 2**31 - 1, -(2**31), 2**63, 10**30]
FLOATS = [0.0, -0.0, 1e-45, -1e-45, 3.4e38, -3.4e38, 1e308, 5e-324, np.inf, -np.inf, np.nan]
VALUES = [*NUMBERS, *FLOATS, None, True, "", "jaro", "trees", "linear", "full", "<f8", [], [0], {}]
A = ["Omsk", "St. Ives", "東京", "Newcastle upon Tyne", "", None, "Köln 2", "ลำโดมน้อย"] * 3
B = ["Омск", "Saint Ives", "Tokyo", "Newcastle", "x", "y", "Cologne", "la dom nxy"] * 3


def pick(random, options):
    return options[random.integers(len(options))]


def change_json(random, node):
    """Replaces or removes one value, at any depth."""
    if not node:
        return
    key = pick(random, list(node) if isinstance(node, dict) else range(len(node)))
    if isinstance(node[key], dict | list) and random.random() < 0.85:
        change_json(random, node[key])
    elif random.random() < 0.15:
        del node[key]
    else:
        node[key] = pick(random, VALUES)


def change_array(random, array):
    array = array.copy()
    flat, how = array.reshape(-1), random.integers(6)
    if not len(flat) or how == 0:
        return array[: random.integers(len(array) + 1)]
    at = random.integers(len(flat), size=pick(random, [1, 1, 2, 20]))
    with np.errstate(all="ignore"):
        if how == 1:
            return pick(random, [array[None], array.astype(np.int16), np.concatenate([array] * 2)])
        if how == 2:
            flat[at] = flat[at[::-1]]
        elif how == 3:
            flat.view(np.uint8)[at * flat.itemsize + random.integers(flat.itemsize)] ^= 1 << 6
        elif how == 4:
            flat[at] = np.roll(flat, 1)[at]
        else:
            value = pick(random, FLOATS if flat.dtype.kind == "f" else NUMBERS[:-2])
            flat[at] = np.array(value).astype(flat.dtype)
    return array


def mutate(random, source, target):
    """Most changes come with fresh checksums, so that they reach the checks behind those."""
    how = random.integers(6)
    if how < 4:
        contents = storage.read(source, "model", max_bytes=1 << 28)
        for name in random.choice(list(contents.arrays), random.integers(1, 3)).tolist():
            contents.arrays[name] = change_array(random, contents.arrays[name])
        storage.write(target, "model", contents.meta, contents.arrays)
        return
    data = bytearray(source.read_bytes())
    if how == 4:
        *first, length, _ = storage.PREFIX.unpack_from(data)
        end = storage.PREFIX.size + length
        layout = json.loads(data[storage.PREFIX.size : end])
        change_json(random, pick(random, [layout, layout["meta"]]))
        header = json.dumps(layout).encode()
        data[:end] = storage.PREFIX.pack(*first, len(header), zlib.crc32(header)) + header
    else:
        at = random.integers(pick(random, [storage.PREFIX.size, len(data)]))
        data[at : at + pick(random, [0, 1, 1, len(data)])] = random.bytes(1)
    target.write_bytes(data)


def is_refused(path):
    """A file must either be refused by name, or give probabilities."""
    try:
        model = Model.load(path)
    except storage.FormatError as error:
        assert str(path) in str(error)
        return True
    scores = model.score(A, B)
    assert not ((scores < 0) | (scores > 1)).any()
    np.testing.assert_array_equal(model.score(A[:3], B[:3]), scores[:3])
    return False
