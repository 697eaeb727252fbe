from collections.abc import Sequence

import numpy as np

from topomatch._kernels.folding import Folder
from topomatch.engine import Stage

class FullStage:
    def __init__(
        self, folder: Folder, metric_stages: Sequence[Stage], **tables: np.ndarray
    ) -> None: ...
    def capsule(self) -> object: ...
    def tables_capsule(self) -> object: ...

def hash_word(word: str) -> int: ...
