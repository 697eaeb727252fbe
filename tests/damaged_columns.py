"""One round each of fuzzing the UTF-8 decoder and the Arrow reader, against Python's decoder."""

import numpy as np
import pyarrow as pa

import topomatch as tm
from topomatch.columns import as_column, from_utf8

PIECES = [c.encode() for c in "a \0é\u07ff\u0800東\uffff𐀀\U0010ffff"] + [b"abcdefghijklmnop" * 3]
ODD_BYTES = [0x80, 0xBF, 0xC0, 0xC1, 0xC2, 0xDF, 0xE0, 0xED, 0xEF, 0xF0, 0xF4, 0xF5, 0xF8, 0xFF]


def random_names(random):
    sizes = random.integers(random.choice([3, 12, 70]), size=random.choice([1, 5, 600]))
    pieces = PIECES[: random.integers(2, len(PIECES) + 1)]
    return [b"".join(pieces[i] for i in random.integers(len(pieces), size=n)) for n in sizes]


def overwrite(random, array, values):
    if array.size:
        for _ in range(random.choice([0, 1, 1, 4])):
            array[random.integers(array.size)] = random.choice(values)


def decoded(names):
    """What the kernels should read, or None if they should refuse."""
    try:
        texts = [name.decode("utf-8", "surrogatepass") for name in names]
    except UnicodeDecodeError:
        return None
    return texts if all(len(text) <= 1024 for text in texts) else None


def read(column):
    try:
        names = as_column(column).to_list()
    except ValueError:
        return None
    assert not (tm.similarity(column, names, "levenshtein") < 1).any()
    return names


def utf8_round(random):
    """Says whether the bytes were refused."""
    names = random_names(random)
    data = np.frombuffer(b"".join(names), np.uint8).copy()
    overwrite(random, data, [*ODD_BYTES, random.integers(256)])
    offsets = np.cumsum([0, *map(len, names)])
    overwrite(random, offsets[1:-1], [random.integers(data.size + 1)])
    offsets.sort()
    expected = decoded([part.tobytes() for part in np.split(data, offsets[1:-1])])
    assert read(from_utf8(data, offsets)) == expected
    return expected is None


def arrow_round(random):
    """Damages offsets, views or dictionary codes under a live array. Says if it was refused."""
    kind = random.choice([pa.string(), pa.large_string(), pa.string_view()])
    names = [None if random.random() < 0.1 else name.decode() for name in random_names(random)]
    array = pa.array(names, kind)
    is_coded = random.random() < 0.3
    if is_coded:
        array = pa.array(names, pa.string()).dictionary_encode()
    plain = array.indices if is_coded else array
    # Exact-size copies let AddressSanitizer see any read past an end.
    copies = [part and np.frombuffer(part, np.uint8).copy() for part in plain.buffers()]
    buffers = [pa.py_buffer(copy) if isinstance(copy, np.ndarray) else copy for copy in copies]
    damaged = pa.Array.from_buffers(plain.type, len(plain), buffers)
    if is_coded:
        damaged = pa.DictionaryArray.from_arrays(damaged, array.dictionary)
    start = int(random.integers(len(names)))
    damaged = damaged[start:]

    # Arrow passes no size for the text of a string array, so its last offset has to be trusted.
    numbers = copies[1].view(np.int32)
    numbers = numbers if is_coded or kind == pa.string_view() else numbers[:-2]
    before = numbers.copy()
    overwrite(random, numbers, [-1, 0, 1, 12, 13, 2**31 - 1, -(2**31), random.integers(5000)])
    found = read(damaged)
    if (numbers == before).all() and decoded(name.encode() for name in names if name) is not None:
        assert found == names[start:]
    return found is None
