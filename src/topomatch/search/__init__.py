"""Search of a gazetteer: an index proposes a few dozen names, and the model ranks them."""

from topomatch.search.duplicates import Duplicates
from topomatch.search.gazetteer import Gazetteer
from topomatch.search.matches import STATUSES, Matches
from topomatch.search.settings import MAX_K

__all__ = ["MAX_K", "STATUSES", "Duplicates", "Gazetteer", "Matches"]
