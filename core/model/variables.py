"""The variables that Stook knows under a common name, whatever each model calls them.

A name stands for one quantity on one scale. So an event is `days to anthesis` (after sowing)
or, where no file tells the sowing date, `anthesis date`; and each scale of development has a
name of its own. Values under different names are never compared.
"""

from dataclasses import dataclass

from .block import AfterEnd

EVENTS = ("emergence", "anthesis", "maturity", "harvest")
DAY_NUMBER = "days since 1970"
"""The unit of a date that is a value."""


@dataclass(frozen=True)
class KnownVariable:
    """The unit that a known variable is stored in, and its value once a run has ended."""

    unit: str
    after_end: AfterEnd | None = None


KNOWN = {
    "yield": KnownVariable("t/ha", "keep"),  # dry matter of the harvested organs
    "biomass": KnownVariable("t/ha", "keep"),  # dry matter above ground
    "lai": KnownVariable("m2/m2", "zero"),
    "maximum lai": KnownVariable("m2/m2"),
    "biomass at anthesis": KnownVariable("t/ha"),
    "grain number": KnownVariable("1/m2", "keep"),
    "grain nitrogen": KnownVariable("kg/ha", "keep"),
    "crop nitrogen": KnownVariable("kg/ha", "keep"),  # above ground
    "canopy cover": KnownVariable("%", "zero"),
    "stage": KnownVariable("", "keep"),  # on the user's own scale: no reader gives this name
    "zadoks": KnownVariable("", "keep"),
    "bbch": KnownVariable("", "keep"),
    "dvs": KnownVariable("", "keep"),  # 0 emergence, 1 anthesis, 2 maturity
    **{f"days to {event}": KnownVariable("d") for event in EVENTS},
    **{f"{event} date": KnownVariable(DAY_NUMBER) for event in EVENTS},
}
