from topomatch._kernels.trees import Walker
from topomatch.ensembles.slicing import Tables

GROUP_TREES: int
CAN_SHUFFLE: bool

class SlicedTrees:
    def __init__(self, tables: Tables, walker: Walker, link: dict[str, float]) -> None: ...
    def capsule(self) -> object: ...
