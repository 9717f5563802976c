"""Units as people spell them, and the factor between two."""

import functools
import re
import unicodedata
from typing import Any

# The usual ones, in kg/ha. Others go to pint, which takes most of a second to load.
_PER_AREA = {
    "kg/ha": 1, "t/ha": 1000, "mg/ha": 1000, "dt/ha": 100, "q/ha": 100, "g/m2": 10,
    "kg/m2": 10_000, "g/ha": 0.001,
}  # fmt: skip
_RESPELLINGS = [
    (r"[(\[]?\b(dm|dry (matter|weight)|dw)\b[)\]]?(?= ?(/|per|ha|m))|(?<=g)dm(?=/)", ""),
    (r"\b(tonnes?|tons?)\b|^mt(?=/ha)", "t"),
    (r"^lbs?/(a|ac|acre)$", "lb/acre"),
    (r"\bhectares?\b", "ha"),
    (r"^(days?|das|dap)$", "d"),
    (r"\^|\*\*", ""),
    (r"[ .·*_]*\b(ha|m)-1$", r"/\1"),
    (r"[ .·*_]*\bm-2$", "/m2"),
    (r"(?<=[gt])[ _](?=(ha|m2)$)", "/"),
    (r" per | ?/ ?", "/"),
    (r"^(#|no\.?|number|grains)?/", "1/"),
    (r"^(-|unitless|dimensionless)$", ""),
]


@functools.lru_cache(2**12)
def spelt(unit: str) -> str:
    """
    >>> {spelt(unit) for unit in ("kg DM/ha", "KG/HA", "kg ha⁻¹", "kg.ha^-1")}
    {'kg/ha'}
    """
    unit = unicodedata.normalize("NFKC", unit).replace("−", "-").strip()
    for old, new in _RESPELLINGS:
        unit = re.sub(old, new, unit, flags=re.IGNORECASE).strip()
    return unit.lower() if unit.lower() in {*_PER_AREA, "m2/m2"} - {"mg/ha"} else unit


@functools.lru_cache(2**12)
def factor(unit: str, target: str) -> float | None:
    """What turns values in `unit` into `target`; None if no factor does.

    >>> factor("g/m^2", "t/ha"), factor("bu/ac", "t/ha")
    (0.01, None)
    """
    unit, target = spelt(unit), spelt(target)
    if unit == target:
        return 1
    if unit.lower() in _PER_AREA and target.lower() in _PER_AREA:
        return _PER_AREA[unit.lower()] / _PER_AREA[target.lower()]
    if not all(
        re.fullmatch(r"(1/)?([^\W\d]+(-?\d)?[/ ]?){1,4}|%", u) and len(u) < 24
        for u in (unit, target)
    ):
        return None
    from pint.errors import PintError

    source, goal = (re.sub(r"(?<=[^\W\d])(-?\d)", r"**\1", u) for u in (unit, target))
    try:
        zero, one = (_registry().Quantity(x, source).to(goal).magnitude for x in (0.0, 1.0))
    except (PintError, ValueError, TypeError, AssertionError):  # its parser raises all of these
        return None
    return None if zero else float(one)


@functools.cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
