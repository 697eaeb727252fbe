import numpy as np

ALPHABET_BYTES: int
LETTERS_IN_KEY: int
KEYS_IN_TILE: int
TILE_SHAPE: tuple[int, int]

def encode(names: list[str] | list[str | None]) -> tuple[np.ndarray, np.ndarray]: ...
def decode(data: np.ndarray, offsets: np.ndarray, rows: np.ndarray) -> list[str | None]: ...
def gather(
    data: np.ndarray, offsets: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]: ...
def hashes(data: np.ndarray, offsets: np.ndarray, threads: int) -> np.ndarray: ...
def count_words(data: np.ndarray, offsets: np.ndarray) -> np.ndarray: ...
def codes(
    alphabet: np.ndarray, data: np.ndarray, offsets: np.ndarray, threads: int
) -> np.ndarray: ...
def fill_tiles(
    alphabet: np.ndarray,
    data: np.ndarray,
    offsets: np.ndarray,
    tiles: np.ndarray,
    letters: np.ndarray,
    threads: int,
) -> None: ...
