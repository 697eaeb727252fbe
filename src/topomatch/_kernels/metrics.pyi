from collections.abc import Sequence

NAMES: tuple[str, ...]

class MetricStage:
    def __init__(
        self, names: Sequence[str], k: float, t: float, rounds_once: bool = False
    ) -> None: ...
    @property
    def rounds_once(self) -> bool: ...
    def capsule(self) -> object: ...
