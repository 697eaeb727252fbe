import numpy as np
import pytest

from topomatch import storage
from topomatch.storage import Contents, FormatError

ARRAYS = {
    "strided": np.arange(40, dtype=np.int32).reshape(5, 8)[:, ::2],
    "empty": np.zeros((0, 3)),
    "flags": np.array([True, False]),
    "bytes": np.arange(200, dtype=np.uint8),
}


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "places.index"
    storage.write(path, "index", {"name": "Омск"}, ARRAYS)
    return path


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("mapped", [False, True])
def test_round_trip(path, compress, mapped):
    storage.write(path, "model", {"name": "Омск"}, ARRAYS, compress=compress)
    contents = storage.read(path, "model", mapped=mapped, max_bytes=1000)
    assert contents.meta == {"name": "Омск"}
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(contents.arrays[name], array, strict=True)
        assert not contents.arrays[name].flags.writeable


def test_mapped_arrays_are_aligned(path):
    assert storage.read(path, "index", mapped=True).arrays["bytes"].ctypes.data % 64 == 0


def test_every_cut_is_named(path):
    whole = path.read_bytes()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(FormatError, match="cut short" if size else "empty"):
            storage.read(path, "index")


def test_a_changed_byte_is_refused_or_is_padding(path):
    whole = path.read_bytes()
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        try:
            contents = storage.read(path, "index")
        except FormatError:
            continue
        assert whole[at] == 0
        assert all(np.array_equal(contents.arrays[name], ARRAYS[name]) for name in ARRAYS)


def test_other_files_are_named(path):
    whole = path.read_bytes()
    with pytest.raises(FormatError, match="kind 'index', and not 'model'"):
        storage.read(path, "model")
    path.write_bytes(whole[:16] + b"\2" + whole[17:])
    with pytest.raises(FormatError, match=r"version 2.*upgrade"):
        storage.read(path, "index")
    path.write_text("name,id\n")
    with pytest.raises(FormatError, match="not a topomatch index file"):
        storage.read(path, "index")


def test_size_is_checked_before_unpacking(path):
    storage.write(path, "model", {}, {"zeros": np.zeros(3 << 20, np.uint8)}, compress=True)
    with pytest.raises(FormatError, match=r"holds 3 MB.*is 1 MB"):
        storage.read(path, "model", max_bytes=1 << 20)
    with pytest.raises(FormatError, match="never compressed"):
        storage.read(path, "model")


def test_sections_and_accessors():
    part = storage.join(first=Contents({"k": 3}, ARRAYS), second=Contents({}, {})).section("first")
    assert part.field("k", int) == 3
    assert part.array("strided", np.int32, 2).shape == (5, 4)
    with pytest.raises(FormatError, match="field 'k'"):
        part.field("k", str)
    with pytest.raises(FormatError, match="array 'bytes'"):
        part.array("bytes", np.int64)


def test_objects_are_never_stored(path):
    with pytest.raises(TypeError, match="object"):
        storage.write(path, "index", {}, {"names": np.array(["a"], object)})
