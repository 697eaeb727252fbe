from topomatch.engine import Stage

MEASURE_OF: dict[str, int]
KINDS: tuple[str, ...]

class FormStage:
    def __init__(
        self,
        stage: Stage,
        metric: str,
        kind: str,
        cutoff: float | None = None,
        beyond: float = 0,
        multiplier: float = 1,
    ) -> None: ...
    def capsule(self) -> object: ...
    def form_capsule(self) -> object: ...
