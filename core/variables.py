"""The variables that Stook knows under a common name, whatever each model calls them."""

from dataclasses import dataclass

from .block import AfterEnd


@dataclass(frozen=True)
class Known:
    unit: str
    after_end: AfterEnd | None = None


KNOWN = {
    "yield": Known("t/ha", "keep"),
    "biomass": Known("t/ha", "keep"),
    "lai": Known("m2/m2", "zero"),
    "stage": Known("", "keep"),
}
