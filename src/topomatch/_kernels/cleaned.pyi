from collections.abc import Callable

from topomatch._kernels.columns import Column

class Cleaner:
    def __init__(self, function: Callable[[str], str], special: str) -> None: ...

class CleanedColumn:
    def __init__(self, column: Column, cleaner: Cleaner) -> None: ...
    def __len__(self) -> int: ...
