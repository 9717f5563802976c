"""The models' own formats, in the order in which they are tried."""

from types import ModuleType

READERS: tuple[ModuleType, ...] = ()
