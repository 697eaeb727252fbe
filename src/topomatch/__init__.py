"""Decide whether two place names mean the same place."""

from topomatch._version import __version__

__all__ = ["__version__"]
