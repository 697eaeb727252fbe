from topomatch.ensembles.slicing import Tables

GROUP_TREES: int
CAN_SHUFFLE: bool

class SlicedTrees:
    def __init__(self, tables: Tables, width: int, link: dict[str, float]) -> None: ...
    def capsule(self) -> object: ...
