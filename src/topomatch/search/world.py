"""The default gazetteer: the world's cities, indexed once and cached."""

import logging
import os
import zlib
from contextlib import suppress
from pathlib import Path

from topomatch import gazetteers, storage
from topomatch._version import __version__
from topomatch.search.gazetteer import Gazetteer

log = logging.getLogger("topomatch")


def cache_folder() -> Path:
    if chosen := os.environ.get("TOPOMATCH_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "topomatch")


def world_gazetteer() -> Gazetteer:
    source = gazetteers.world_cities_file().stat()
    stamp = zlib.crc32(f"{source.st_size} {source.st_mtime_ns}".encode())
    path = cache_folder() / f"world-{__version__}-{stamp:08x}.index"
    with suppress(OSError, storage.FormatError):
        return Gazetteer.load(path)
    log.warning(f"indexing the world's cities from GeoNames (CC BY 4.0), once, into {path}")
    gazetteer = Gazetteer.from_frame(gazetteers.world_cities().drop("is_main"), weight="population")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        gazetteer.save(path)
    except OSError as error:
        log.warning(f"cannot keep the index for next time ({error}); set TOPOMATCH_CACHE")
    return gazetteer
