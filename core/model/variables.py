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
class Known:
    unit: str
    after_end: AfterEnd | None = None


KNOWN = {
    "yield": Known("t/ha", "keep"),  # dry matter of the harvested organs
    "biomass": Known("t/ha", "keep"),  # dry matter above ground
    "lai": Known("m2/m2", "zero"),
    "maximum lai": Known("m2/m2"),
    "biomass at anthesis": Known("t/ha"),
    "grain number": Known("1/m2", "keep"),
    "grain nitrogen": Known("kg/ha", "keep"),
    "crop nitrogen": Known("kg/ha", "keep"),  # above ground
    "canopy cover": Known("%", "zero"),
    "stage": Known("", "keep"),  # on the user's own scale: no reader gives this name
    "zadoks": Known("", "keep"),
    "bbch": Known("", "keep"),
    "dvs": Known("", "keep"),  # 0 emergence, 1 anthesis, 2 maturity
    **{f"days to {event}": Known("d") for event in EVENTS},
    **{f"{event} date": Known(DAY_NUMBER) for event in EVENTS},
}
