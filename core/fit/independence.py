"""Which cases are taken as independent, and what a set of scores then rests on."""

from dataclasses import dataclass

import numpy as np

from stook.core.model.arrays import Ints
from stook.core.model.errors import StookError
from stook.core.model.studies.design import Design, Groups
from stook.core.model.studies.levels import is_factor, name_among
from stook.core.model.studies.places import tiles
from stook.core.model.words import quoted

CASE, SITE_YEAR, BLOCK = "case", "site-year", "block of cells"


@dataclass(frozen=True)
class Basis:
    """How much was observed."""

    observations: int
    cases: int
    groups: int
    """How many independent groups the cases fall into."""
    noun: str = CASE
    """What one group is."""
    plural: str = "cases"
    weighted_by: str = ""
    where: str = ""
    """Which of the study's cases these are, as in "where year ≤ 2005"; empty for all."""

    @staticmethod
    def of(case: Ints, design: Design, groups: Groups, where: str = "") -> "Basis":
        """Of observations in these cases."""
        cases, count = (np.count_nonzero(np.bincount(c)) for c in (case, groups.codes[case]))
        words = (groups.noun, groups.plural) if count < cases else (CASE, "cases")
        return Basis(len(case), int(cases), int(count), *words, design.weighted_by, where)


def group_choices(design: Design) -> list[str]:
    """What can be taken as independent, the design's own choice first."""
    places, year = design.places, design.column("year")
    site = design.column("site") or places
    coordinates = places.names if places else ()
    columns = [
        name
        for name in (*design.factors, *design.covariates)
        if name not in coordinates
        and (is_factor(design.cases[name]) or design.cases[name].dtype.kind != "f" or name == year)
    ]
    gridded = bool(places and places.is_grid)
    paired = [SITE_YEAR] * bool(site and year and not gridded)
    sites = ["site"] * bool(site and not gridded and not design.column("site"))
    named = [design.groups.noun, *[BLOCK] * gridded, *paired, *sites, *columns, CASE]
    return [name for i, name in enumerate(named) if not name_among(name, named[:i])]


def independent_groups(design: Design, choice: str | None = None) -> Groups:
    """The groups of one of the `group_choices`, or by default the design's own."""
    if choice is None:
        return design.groups
    choices = group_choices(design)
    chosen = name_among(BLOCK if choice == "block" else choice, choices)
    if chosen is None:
        raise StookError(
            f'"{choice}" does not group these cases. Choose from {quoted(choices, 12)}.'
        )
    if chosen == design.groups.noun:
        return design.groups
    if chosen == CASE:
        return Groups(np.arange(len(design.cases)))
    if chosen in design.cases:
        return Groups(design.combinations([chosen]), chosen)
    places, site, year = design.places, design.column("site"), design.column("year")
    if places and chosen == BLOCK:
        return Groups(tiles(places), BLOCK)
    where = [site] if site else places.names if places else ()
    return Groups(design.combinations([*where, *[str(year)] * (chosen == SITE_YEAR)]), chosen)
