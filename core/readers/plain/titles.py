"""The variable and the unit that a table's title, or its sheet's name, gives its values."""

import re
from dataclasses import replace

from stook.core.model.units import crop_in
from stook.core.readers.sheet import Column
from stook.core.tables.table import Table

from .headings import common_name, variable_and_unit
from .labels import FILLERS, UNKNOWN, is_side, words_in

_TITLE_FILLERS = {"and", "of", "vs", "versus", "final", "spring", "winter", "table"}
TRAIT = re.compile(
    r"(?i)(?<![a-z])(grain|straw|lea(f|ve)|stem|root|shoot|tuber|pod|ear|spike|fruit|seed|tiller"
    r"|yield|biomass|height|weight|mass|number|total|protein|oil|nitrogen|water|moisture|soil"
    r"|rain(fall)?|dry|fresh|green|dead|potential|actual|index|area)s?(?![a-z])"
)
"""Words that show a heading to be a variable's, and not a site's."""


def titled(columns: list[Column], table: Table) -> list[Column]:
    """The columns, with the variable and unit that they lack from the table's title or sheet."""
    if not (stated := titled_variable(table)):
        return columns
    variable, unit = stated
    return [
        replace(column, variable=variable, unit=column.unit or unit or None)
        if column.variable in (variable, UNKNOWN)
        else column
        for column in columns
    ]


def titled_variable(table: Table) -> tuple[str, str] | None:
    """The one variable and unit that the title names or, with no title, the sheet's name does."""
    stated = set(filter(None, map(_variable_of_title, table.title)))
    if not stated and not any(map(TRAIT.search, table.title)):
        return _variable_of_title(table.sheet)
    return min(stated) if len(stated) == 1 else None


def _variable_of_title(title: str) -> tuple[str, str] | None:
    """The known variable and the unit in a title that says no more than those.

    >>> _variable_of_title("Simulated and observed wheat yield, t/ha")
    ('yield', 't/ha')
    >>> _variable_of_title("Straw yield (t/ha)")
    """
    name, unit = variable_and_unit(title)
    words = [w for w in words_in(name) if not (is_side(w) or crop_in(w) or w.isdecimal())]
    common = common_name(" ".join(w for w in words if w.lower() not in _TITLE_FILLERS | FILLERS))
    return (common, unit) if common else None
