import numpy as np

ANY_CODE: int
SAME_KEY: int

class Queries:
    def __init__(
        self, names: tuple[np.ndarray, np.ndarray], folded: tuple[np.ndarray, np.ndarray]
    ) -> None: ...
    def restrict(
        self,
        entry_keys: np.ndarray,
        codes: list[np.ndarray],
        wanted: np.ndarray,
        points: np.ndarray,
        entry_points: np.ndarray,
        balls: np.ndarray,
        orders: list[np.ndarray],
        possible: np.ndarray,
    ) -> None: ...

class Searcher:
    def __init__(
        self,
        alphabet: np.ndarray,
        tiles: np.ndarray,
        letters: np.ndarray,
        sizes: np.ndarray,
        codes: np.ndarray,
        key_starts: np.ndarray,
        spelling_starts: np.ndarray,
        entries: np.ndarray,
        names: np.ndarray,
        name_offsets: np.ndarray,
    ) -> None: ...
    def shortlist(
        self, queries: Queries, keys: int, size: int, for_each_place: int, threads: int
    ) -> tuple[np.ndarray, np.ndarray]: ...
    def rank(
        self, queries: Queries, spellings: np.ndarray, scores: np.ndarray, k: int, threads: int
    ) -> list[np.ndarray]: ...
