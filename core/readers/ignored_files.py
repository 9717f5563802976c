"""The inputs and logs that lie among models' outputs, and that might pass for tables.

They have no signature, so these alone are told by name.
"""

import re
from collections.abc import Iterator

from stook.core.tables.source import NothingToImport, Source

from .sheet import Sheet

_NAMES = {
    "DSSAT": r".*\.(cde|err|inp|inh|lst|[sw]da|ctr|[lv]4\d(\.in)?|wth|cul|eco|spe)|fort\.\d+"
    r"|(runlist|measured|warning|info|error)\.out",
    "APSIM": r".*\.(apsimx?|sum|sim|met|con|db-wal|db-shm|bak)",
    "STICS": r".*\.(xml|mod|usm|lai|tmp|(19|20)\d\d)|(fic(ini|plt\d|tec\d)|climat|station)\.txt"
    r"|(mod_?(b.*|profil.*|history)|tempopar.*)\.sti|snow_variables\.txt",
    "AquaCrop": r".*\.(pr[om]|cro|sol|cli|tnx|eto|plu|co2|irr|man|sw0|cal|gwt|off)"
    r"|(listprojectsloaded|alldone)\.out|listprojects\.txt",
    "Expert-N": r".*\.(xp[in]|xn[dpmw]|ini|log)",
}
_ANY = re.compile("|".join(_NAMES.values()), re.IGNORECASE)


def recognises(source: Source) -> bool:
    return bool(_ANY.fullmatch(source.path.name))


def read(source: Source) -> Iterator[Sheet]:
    raise NothingToImport(source.name, "by its name it is a model's input, log or working file.")
