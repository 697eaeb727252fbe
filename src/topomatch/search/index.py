"""The arrays of an index: how they are built, stored and checked.

A key (a folded name) has spellings (names as written), and a spelling has entries (rows of the
gazetteer). Keys are in the order of their codes; see index_key.pxd.
"""

from functools import cached_property

import numpy as np

from topomatch import storage
from topomatch._kernels import index_build, index_search
from topomatch.columns import Column, from_utf8
from topomatch.folding import Folder
from topomatch.search.alphabet import make_alphabet, mark_common_words
from topomatch.search.groups import Groups, owners

MAX_ROWS = 2**31 - 2**13
# Building goes in steps, which spares memory and lets Ctrl-C through.
NAMES_AT_ONCE = 32_768
TILES_AT_ONCE = 128
SIZE_SHIFT = np.uint64(57)
Texts = tuple[np.ndarray, np.ndarray]  # Bytes and offsets.
# Each array's type and number of dimensions.
ARRAYS = {
    "alphabet": (np.uint8, 1),
    "tiles": (np.uint8, 3),
    "letters": (np.uint8, 2),
    "sizes": (np.uint8, 1),
    "codes": (np.uint64, 1),
    "key_starts": (np.int32, 1),
    "spelling_starts": (np.int32, 1),
    "entries": (np.int32, 2),
    "names": (np.uint8, 1),
    "name_offsets": (np.int64, 1),
    "rows": (np.int32, 1),
}


class Index:
    """`places`, `precedences` and `rows` have an element for each entry.

    The entries whose precedence is below `prominent` outweigh nine in ten entries.
    """

    def __init__(self, arrays: dict[str, np.ndarray], folder: Folder, prominent: int) -> None:
        self.arrays = arrays
        self.prominent = prominent
        self.folder = folder
        self.places, self.precedences = arrays["entries"].T
        self.rows = arrays["rows"]
        self.searcher = index_search.Searcher(**{k: v for k, v in arrays.items() if k != "rows"})

    @classmethod
    def build(
        cls,
        names: Column,
        places: np.ndarray,
        weights: np.ndarray | None,
        folder: Folder,
        threads: int,
    ) -> "Index":
        """Rows whose name has no letter or digit are left out."""
        if len(names) > MAX_ROWS:
            raise ValueError(f"{len(names):,} names pass the limit of {MAX_ROWS:,}")
        alphabet = make_alphabet()
        written, folded = _read(names, folder)
        rows = np.flatnonzero(folded[1][1:] > folded[1][:-1])
        prominent = 0
        if weights is not None and len(rows):
            weights = np.nan_to_num(weights, nan=-np.inf)
            rows = rows[np.argsort(-weights[rows], kind="stable")]
            prominent = int((weights[rows] > weights[rows[len(rows) // 10]]).sum())
        # From here a row goes by its precedence, which is its position in `rows`.
        codes = index_build.codes(alphabet, *folded, threads)[rows]
        keys = Groups.of(codes)
        codes = codes[keys.firsts]
        spellings, key_starts = keys.split(index_build.hashes(*written, threads)[rows])
        rows = rows[spellings.members]
        spelling_rows = rows[spellings.starts[:-1]]
        folded = index_build.gather(*folded, spelling_rows[key_starts[:-1]])

        mark_common_words(alphabet, index_build.count_words(*folded), len(codes))
        tile_count = -(-len(codes) // index_build.KEYS_IN_TILE)
        tiles = np.zeros((tile_count, *index_build.TILE_SHAPE), np.uint8)
        letters = np.zeros((len(codes), index_build.LETTERS_IN_KEY), np.uint8)
        for tile in range(0, tile_count, TILES_AT_ONCE):
            first = tile * index_build.KEYS_IN_TILE
            part = tiles[tile : tile + TILES_AT_ONCE]
            index_build.fill_tiles(
                alphabet, folded[0], folded[1][first:], part, letters[first:], threads
            )
        padding = -len(codes) % index_build.KEYS_IN_TILE
        data, offsets = index_build.gather(*written, spelling_rows)
        arrays = {
            "alphabet": alphabet,
            "tiles": tiles,
            "letters": letters,
            "sizes": np.pad((codes >> SIZE_SHIFT).astype(np.uint8), (0, padding), "edge"),
            "codes": codes,
            "key_starts": key_starts,
            "spelling_starts": spellings.starts.astype(np.int32),
            "entries": np.stack([places[rows], spellings.members], axis=1, dtype=np.int32),
            "names": data,
            "name_offsets": offsets,
            "rows": rows.astype(np.int32),
        }
        return cls(arrays, folder, prominent)

    def __reduce__(self) -> tuple[type, tuple[dict[str, np.ndarray], Folder, int]]:
        return Index, (self.arrays, self.folder, self.prominent)

    def pack(self) -> storage.Contents:
        return storage.join(
            keys=storage.Contents({"prominent": self.prominent}, self.arrays),
            folding=storage.Contents({}, self.folder.tables),
        )

    @classmethod
    def unpack(cls, contents: storage.Contents, row_count: int, place_count: int) -> "Index":
        """Checks every number that a kernel will use as a position."""
        stored = contents.section("keys")
        arrays = {name: stored.array(name, *form) for name, form in ARRAYS.items()}
        keys, entries = len(arrays["codes"]), len(arrays["rows"])
        spellings = len(arrays["name_offsets"]) - 1
        tiles = -(-keys // index_build.KEYS_IN_TILE)
        shapes = {
            "alphabet": (index_build.ALPHABET_BYTES,),
            "tiles": (tiles, *index_build.TILE_SHAPE),
            "letters": (keys, index_build.LETTERS_IN_KEY),
            "sizes": (tiles * index_build.KEYS_IN_TILE,),
            "key_starts": (keys + 1,),
            "spelling_starts": (spellings + 1,),
            "entries": (entries, 2),
        }
        for name, shape in shapes.items():
            if arrays[name].shape != shape:
                raise contents.damaged(f"its array {name!r} has the wrong shape")
        ends = {
            "name_offsets": len(arrays["names"]),
            "spelling_starts": entries,
            "key_starts": spellings,
        }
        for name, end in ends.items():
            starts = arrays[name]
            if (
                not len(starts)
                or (starts[0], starts[-1]) != (0, end)
                or (starts[1:] <= starts[:-1]).any()
            ):
                raise contents.damaged(f"its array {name!r} is out of order")
        for name, limit in (("rows", row_count), ("entries", place_count)):
            numbers = arrays[name].view(np.uint32)
            if entries and (numbers[:, 0] if name == "entries" else numbers).max() >= limit:
                raise contents.damaged(f"its array {name!r} points out of range")
        tables = contents.section("folding").arrays
        try:
            folder = Folder(tables)
        except ValueError as error:
            raise contents.damaged(str(error)) from None
        return cls(arrays, folder, stored.field("prominent", int))

    @cached_property
    def spellings(self) -> Column:
        return from_utf8(self.arrays["names"], self.arrays["name_offsets"])

    def names(self, spellings: np.ndarray) -> np.ndarray:
        """The text of each of these spellings, or None for -1."""
        texts = index_build.decode(
            self.arrays["names"], self.arrays["name_offsets"], spellings.astype(np.int64).ravel()
        )
        return np.array(texts, object).reshape(spellings.shape)

    def keys_of(self, spellings: np.ndarray) -> np.ndarray:
        return self.arrays["key_starts"].searchsorted(spellings.astype(np.int32), "right") - 1

    def spellings_of(self, entries: np.ndarray) -> np.ndarray:
        return self.arrays["spelling_starts"].searchsorted(entries.astype(np.int32), "right") - 1

    @cached_property
    def main_entries(self) -> np.ndarray:
        """For each place, the entry of its first row."""
        firsts = np.full(int(self.places.max()) + 1, MAX_ROWS << 32)
        for start in range(0, len(self.rows), NAMES_AT_ONCE):
            part = slice(start, start + NAMES_AT_ONCE)
            packed = self.rows[part].astype(np.int64) << 32
            packed |= np.arange(start, start + len(packed))
            np.minimum.at(firsts, self.places[part], packed)
        return firsts.astype(np.int32)

    @cached_property
    def entry_spellings(self) -> np.ndarray:
        return owners(self.arrays["spelling_starts"])

    @cached_property
    def entry_keys(self) -> np.ndarray:
        return owners(self.arrays["key_starts"])[self.entry_spellings]


def _read(names: Column, folder: Folder) -> tuple[Texts, Texts]:
    """The names as written, and folded."""
    data = bytearray(), bytearray()
    offsets = np.zeros((2, len(names) + 1), np.int64)
    for start in range(0, len(names), NAMES_AT_ONCE):
        end = min(start + NAMES_AT_ONCE, len(names))
        part = names.take(np.arange(start, end)).to_list()
        for form, texts in enumerate([index_build.encode(part), fold(folder, part)]):
            offsets[form, start : end + 1] = texts[1] + len(data[form])
            data[form].extend(texts[0].data)
    written, folded = (np.frombuffer(each, np.uint8) for each in data)
    return (written, offsets[0]), (folded, offsets[1])


def fold(folder: Folder, names: list[str | None]) -> Texts:
    """As `folder.fold_all`, but a name of silent letters alone, such as ع, gets a stand-in."""
    data, offsets = folder.fold_all(names)
    rows = (offsets[1:] == offsets[:-1]).nonzero()[0]
    if not len(rows):
        return data, offsets
    extra, ends = index_build.encode(
        ["".join(f"{ord(c):x}" for c in names[row] or "" if c.isalnum()) for row in rows.tolist()]
    )
    data = np.insert(data, np.repeat(offsets[rows], np.diff(ends)), extra)
    return data, offsets + ends[np.searchsorted(rows, np.arange(len(offsets)))]
