"""Sorting and grouping of whole numbers."""

from typing import NamedTuple

import numpy as np


def stable_order(values: np.ndarray) -> np.ndarray:
    """As a stable argsort of whole numbers from 0, but several times as fast.

    A plain sort orders each value's top bits with its position in the bits below.
    """
    low_bits = len(values).bit_length()
    lost_bits = max(0, int(values.max(initial=0)).bit_length() + low_bits - 64)
    packed = values.astype(np.uint64)
    packed >>= lost_bits
    packed <<= low_bits
    packed |= np.arange(len(values), dtype=np.uint64)
    packed.sort()
    order = (packed & ((1 << low_bits) - 1)).view(np.int64)
    if lost_bits:
        packed >>= low_bits
        ties = np.flatnonzero(packed[1:] == packed[:-1])
        unsettled = np.unique(packed[ties[values[order[ties]] > values[order[ties + 1]]]])
        for start, end in zip(
            packed.searchsorted(unsettled), packed.searchsorted(unsettled, "right"), strict=True
        ):
            run = order[start:end]
            run[:] = run[np.argsort(values[run], kind="stable")]
    return order


class Groups(NamedTuple):
    """Equal values gathered: groups in rising order of value, members in their first order."""

    members: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "Groups":
        members = stable_order(values)
        ordered = values[members]
        is_start = np.ones(len(values) + 1, bool)
        is_start[1:-1] = ordered[1:] != ordered[:-1]
        return cls(members, np.flatnonzero(is_start))

    @property
    def firsts(self) -> np.ndarray:
        return self.members[self.starts[:-1]]

    @property
    def labels(self) -> np.ndarray:
        """The group of each value."""
        labels = np.empty(len(self.members), np.int64)
        labels[self.members] = owners(self.starts)
        return labels

    def take(self, groups: np.ndarray) -> "Groups":
        sizes = np.diff(self.starts)[groups]
        starts = np.concatenate([[0], np.cumsum(sizes)])
        shifts = np.repeat(self.starts[groups] - starts[:-1], sizes)
        return Groups(self.members[np.arange(starts[-1]) + shifts], starts)

    def split(self, values: np.ndarray) -> tuple["Groups", np.ndarray]:
        """Divides the groups by their members' values, of which no two groups share any.

        Gives the parts, in the order of their first members, and where each group's parts start.
        """
        is_start = np.zeros(len(self.members) + 1, bool)
        is_start[self.starts] = True
        # A group of one needs no sorting, and in a list of distinct names nearly all are.
        shared = np.flatnonzero(~(is_start[:-1] & is_start[1:]))
        members = self.members.copy()
        parts = Groups.of(values[members[shared]])
        parts = parts.take(stable_order(parts.firsts))
        members[shared] = members[shared[parts.members]]
        is_start[shared[parts.starts[:-1]]] = True
        first_parts = np.cumsum(is_start, dtype=np.int32)[self.starts] - 1
        return Groups(members, np.flatnonzero(is_start)), first_parts


def owners(starts: np.ndarray) -> np.ndarray:
    """The group of each member, from where the groups start."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))
