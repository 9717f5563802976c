"""What an import is asked to do."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from stook.core.readers.sheet import Kind
from stook.core.storage.study import Study

from .mapping import Mapping


@dataclass(frozen=True)
class Inputs:
    files: Sequence[Path] = ()
    """Simulations, or anything that tells by itself what it is. A folder or zip is its files."""
    observations: Sequence[Path] = ()
    cases: Sequence[Path] = ()
    mapping: Mapping = field(default_factory=Mapping)
    variables: Collection[str] = ()
    """The only ones to import, if any are given."""
    base: Study | None = None
    """A study to add to."""
    replacing: bool = False
    """Whether a model in the files replaces the base's model of that name, and observations
    those of the same variable and case."""
    needs_simulations: bool = True
    frames: dict[Kind, pd.DataFrame] = field(default_factory=dict)
    """Tables from Python, beside the files."""
