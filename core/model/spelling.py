"""When two spellings are one name."""

import functools
import re
import unicodedata

_NEEDLESS_POINT = r"(?<=\d)\.0+$|(?<=[^\W\d])\.(?= |$)"


@functools.lru_cache(2**16)
def tidy(text: str) -> str:
    """Return the text without stray spaces, control codes or accents that are stored apart."""
    visible = re.sub(r"\x1b\[[\d;]*m|[\0-\x08\x0e-\x1b\u200b\ufeff]", "", text)
    return " ".join(unicodedata.normalize("NFC", visible).split())


@functools.lru_cache(2**16)
def fold(name: str) -> str:
    """Return what the spellings of one name share.

    >>> fold("Ludhiana 2015.0") == fold("LUDHIANA 2015")
    True
    """
    return re.sub(_NEEDLESS_POINT, "", unicodedata.normalize("NFKC", name).lower())
