from topomatch._kernels.metrics import MetricStage

MEASURE_OF: dict[str, int]
KINDS: tuple[str, ...]

class FormStage:
    def __init__(
        self,
        stage: MetricStage,
        metric: str,
        kind: str,
        cutoff: float | None = None,
        beyond: float = 0,
        multiplier: float = 1,
    ) -> None: ...
    def capsule(self) -> object: ...
    def form_capsule(self) -> object: ...
