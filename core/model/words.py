"""Lists of users' names in messages."""

import re
from collections.abc import Iterable

_CAPITALS = {
    "lai": "LAI",
    "maximum lai": "maximum LAI",
    "bbch": "BBCH",
    "dvs": "DVS",
    "zadoks": "Zadoks",
}
_POWER = re.compile(r"\b([ckm]?m)\^?([23])\b")


def quoted(names: Iterable[str], most: int = 20) -> str:
    """The names in quotation marks, with a count in place of those after the first `most`.

    >>> quoted(["A", "B", "C"], most=2)
    '"A", "B" and 1 more'
    """
    texts = [f'"{name}"' for name in names]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def written(term: str) -> str:
    """A variable's name or a unit, as people write it. Addresses, commands and CSV keep the term.

    >>> written("lai"), written("m2/m2"), written("g/cm3"), written("yield"), written("stem2")
    ('LAI', 'm²/m²', 'g/cm³', 'yield', 'stem2')
    """
    return _CAPITALS.get(term) or _POWER.sub(lambda m: m[1] + "²³"[m[2] == "3"], term)


def as_written(terms: Iterable[str]) -> dict[str, str]:
    """Each term with its `written` form, as a list to pick from takes them."""
    return {term: written(term) for term in terms}
