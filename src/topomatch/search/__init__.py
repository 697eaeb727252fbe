"""Search of a gazetteer: an index proposes a few dozen names, and the model ranks them."""

from topomatch.search.duplicates import Duplicates
from topomatch.search.gazetteer import Gazetteer
from topomatch.search.matches import Matches
from topomatch.search.settings import MAX_K
from topomatch.search.statuses import STATUSES

__all__ = ["MAX_K", "STATUSES", "Duplicates", "Gazetteer", "Matches"]
