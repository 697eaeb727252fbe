from collections.abc import Sequence

NAMES: tuple[str, ...]

class MetricStage:
    def __init__(self, names: Sequence[str], k: float, t: float) -> None: ...
    def capsule(self) -> object: ...
