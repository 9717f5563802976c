"""Tables whose headings name cases: a column for each site, or years above the models."""

import re
from collections.abc import Iterable
from dataclasses import replace

from stook.core.model.variables import KNOWN
from stook.core.readers.sheet import Column
from stook.core.tables.header import is_year

from .headings import variable_and_unit
from .labels import is_side, may_be_model, whose
from .titles import TRAIT

_YEAR = r"(?:19|20)\d\d(?:[-/]\d\d(?:\d\d)?)?"
_WITH_YEAR = re.compile(rf"(?P<year>{_YEAR})[ _.]+(?P<rest>.+)|(.+?)[ _.]+({_YEAR})")
SITE = re.compile(r"(site|location|station|trial|treatment)[ _.-]?(\d+|[a-z])", re.IGNORECASE)


def cases_in_headings(columns: Iterable[Column]) -> list[str]:
    """The site or year of each column of values, in a table that is wide by them; else nothing."""
    cases = [
        c.case or (c.name if is_year(c.name) and not (c.member or c.model) else "")
        for c in columns
        if c.role == "value"
    ]
    return cases if all(cases) else []


def with_years(columns: list[Column], has_model: bool) -> list[Column]:
    """Columns such as "2019 DSSAT" and "yield_2020", each with its year taken for its case."""
    dated = []
    for column in (column for column in columns if column.role == "value"):
        if match := _WITH_YEAR.fullmatch(str(column.variable)):
            variable, unit = variable_and_unit(match["rest"] or match[3])
            year = match["year"] or match[4]
            dated.append(
                replace(column, variable=variable, unit=column.unit or unit or None, case=year)
            )
        elif may_be_model(column) or column.variable in KNOWN:
            return []
    names = {str(column.variable) for column in dated}
    compared = not has_model or any(name in KNOWN or is_side(whose(name)[0]) for name in names)
    repeated = compared and len(names) < len(dated)
    return dated if repeated and len({column.case for column in dated}) > 1 else []


def by_site(columns: list[Column], variable: str | None, named: bool) -> list[Column]:
    """Columns of a table with no cases, with their variables taken for sites if they seem to be.

    They do if they are headed like "Site 1", or with proper names where the variable is `named`.
    """
    columns = [c for c in columns if may_be_model(c) or c.variable in KNOWN]
    names = {str(column.variable) for column in columns}
    proper = all(n[0].isupper() and not n.isupper() and not TRAIT.search(n) for n in names)
    alike = len({c.unit for c in columns}) == 1 and all(
        c.role == "value" and not c.case for c in columns
    )
    if len(names) > 1 and alike and (all(map(SITE.fullmatch, names)) or (named and proper)):
        return [replace(column, variable=variable, case=column.variable) for column in columns]
    return []
