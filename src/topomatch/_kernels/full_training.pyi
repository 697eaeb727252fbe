import numpy as np

from topomatch._kernels.full import FullStage

class Trainer:
    def __init__(self, stage: FullStage, vectors: np.ndarray, style_pairs: np.ndarray) -> None: ...
    def learn(
        self,
        chars: np.ndarray,
        offsets: np.ndarray,
        labels: np.ndarray,
        rate: float,
        decay: float,
        renamed: float,
        namesakes: float,
    ) -> np.ndarray: ...
