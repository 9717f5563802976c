"""What a wide table's columns of numbers are: variables, models, members, dates or years."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from stook.core.model.block import OBSERVED
from stook.core.model.units import crop_in
from stook.core.model.variables import DAY_NUMBER, KNOWN
from stook.core.readers.sheet import Column, Role
from stook.core.tables.cells import is_date
from stook.core.tables.header import is_year
from stook.core.tables.table import Table

from .headings import (
    MODEL_NAMES,
    common_name,
    is_treatment,
    key,
    means_observed,
    means_simulated,
    variable_and_unit,
)
from .summaries import names_statistic, without_summary_columns

UNKNOWN = "value"
"""The variable of values that nothing names."""
_SPREAD = re.compile(r"(?:sd|std|stdev)[ _.]+(.+)|(.+?)[ _.]+(?:sd|std|stdev)", re.IGNORECASE)
_MEMBER = re.compile(
    r"(?:member|mem|run|sim|ens|real[a-z]*|draw|rep|[mrvx])?[ _.-]?(\d+)", re.IGNORECASE
)
_REPLICATE = re.compile(r"(r|rep|replicate|block)? ?\d\d?", re.IGNORECASE)
_ASIDE = {"remarks", "remark", "notes", "note", "comment", "comments", "id", "index", "plot", "x"}
_ASIDE |= {"unnamed0"}  # the index of a frame that pandas has saved twice
_ABOUT_THE_ROW = re.compile(
    r"(plot|case|site|row)?(no|nr|number|id)|row|lat(itude)?|lon(g|gitude)?|.+(date|doy)"
)
_AS_A_NUMBER = " (as a number)"
_FILLERS = {"mean", "average", "avg", "value", "values", "data", "field"}
_TITLE_FILLERS = {"and", "of", "vs", "versus", "final", "spring", "winter", "table"}

Labels = dict[Column, str]
"""Columns of values, with their headings but for the unit."""


def value_columns(
    table: Table, roles: dict[str, Role], variable: str | None, observed: bool
) -> list[Column]:
    """The columns of values and of their sd, among those with no role yet.

    `variable` is the one in the file's name, or None if a column names it.
    """
    numeric = [c for name in table.header if name not in roles and (c := _numeric(table, name))]
    columns = _wide(numeric, set(roles.values()), variable, observed)
    if any(column.model for column in columns):
        columns = without_summary_columns(table, columns) + _observed_spreads(numeric, columns)
    return columns


def names_observations(model: str) -> bool:
    """Whether a name that stands among models' is the observations'.

    >>> [names_observations(name) for name in ("Observed yield", "measured data", "obs weather")]
    [True, True, False]
    """
    name, variable = _whose(_without_fillers(model))
    return means_observed(name) and (not variable or variable in KNOWN)


def titled(columns: list[Column], title: Iterable[str]) -> list[Column]:
    """Columns of one variable take what they lack from a title such as "Wheat yield (t/ha)"."""
    stated = [found for cell in title if (found := _variable_of_title(cell))]
    if len(set(stated)) != 1:
        return columns
    variable, unit = stated[0]
    return [
        replace(column, variable=variable, unit=column.unit or unit or None)
        if column.variable in (variable, UNKNOWN)
        else column
        for column in columns
    ]


def _variable_of_title(title: str) -> tuple[str, str] | None:
    """
    >>> _variable_of_title("Simulated and observed wheat yield, t/ha")
    ('yield', 't/ha')
    >>> _variable_of_title("Straw yield (t/ha)")
    """
    name, unit = variable_and_unit(title)
    words = [w for w in _words(name) if not (_is_side(w) or crop_in(w) or w.isdecimal())]
    common = common_name(" ".join(w for w in words if w.lower() not in _TITLE_FILLERS | _FILLERS))
    return (common, unit) if common else None


def _numeric(table: Table, name: str) -> Column | None:
    """A column of values or of their sd, taking its heading for the variable."""
    heading, unit = variable_and_unit(name)
    spread = _SPREAD.fullmatch(heading)
    variable, inner = variable_and_unit(spread[1] or spread[2]) if spread else (heading, "")
    if variable in KNOWN and KNOWN[variable].unit == DAY_NUMBER:
        if all(map(is_date, table.sample(name))):
            return Column(name, "value", variable, DAY_NUMBER)
        variable = variable + _AS_A_NUMBER  # a day of the year, or after sowing
    # Text among a known variable's numbers is a fault, but a stage may well be given in words.
    numeric = (variable in KNOWN and variable != "stage") or table.holds_numbers(name)
    if key(name) in _ASIDE or not numeric:
        return None
    return Column(
        name, "sd" if spread else "value", variable, unit or inner or table.units.get(name)
    )


def _wide(
    columns: list[Column], roles: set[Role], variable: str | None, observed: bool
) -> list[Column]:
    """Each way of being wide is tried in turn; by variable is what is left."""
    labels = {c: _without_fillers(str(c.variable)) for c in columns if c.role == "value"}
    found = (
        _by_time_or_member(labels, roles, variable)
        or _by_model_and_variable(labels, "model" in roles)
        or _by_side(labels, "model" in roles, variable)
        or ([] if "model" in roles else _by_model(labels, variable, observed))
    )
    if found or variable is not None:
        return found or _told_apart([_sided(column, columns) for column in columns])
    return [replace(column, variable=None) for column in labels] if len(labels) == 1 else []


def _by_time_or_member(labels: Labels, roles: set[Role], variable: str | None) -> list[Column]:
    if dated := [column for column in labels if is_date(column.name)]:
        return [replace(column, variable=variable) for column in dated]
    years = [column for column in labels if is_year(column.name)]
    members = {c: match[1] for c, label in labels.items() if (match := _MEMBER.fullmatch(label))}
    if len(years) == len(members) > 1 and "year" not in roles:
        return [replace(column, variable=variable) for column in years]
    seen = [column for column, label in labels.items() if means_observed(label)]
    # Beside observations, M1 and M2 are models.
    are_models = seen and "model" not in roles and all(re.match(r"M\d", c.name) for c in members)
    if len(members) < 2 or "member" in roles or are_models:
        return []
    runs = [replace(c, variable=variable, member=member) for c, member in members.items()]
    return runs + [replace(c, variable=variable, model=OBSERVED) for c in seen]


def _by_model_and_variable(labels: Labels, has_model: bool) -> list[Column]:
    """Headings such as yield_CERES, but not leaf_biomass."""
    pairs = {c: pair for c, label in labels.items() if (pair := _model_and_variable(label))}
    models, taken = ({pair[i] for pair in pairs.values()} for i in (0, 1))
    named = not has_model and any(MODEL_NAMES.search(m) or means_observed(m) for m in models)
    if len(models) < 2 or not (named or all(map(_is_side, models))):
        return []
    if len(taken) == 1 and not has_model:  # "Observed" needn't say again what is observed
        bare = {c: x for c, x in labels.items() if means_observed(x) or MODEL_NAMES.search(x)}
        pairs = {column: (label, min(taken)) for column, label in bare.items()} | pairs
    paired = [replace(c, model=_model(model), variable=v) for c, (model, v) in pairs.items()]
    return paired + [c for c, x in labels.items() if has_model and x in KNOWN.keys() - taken]


def _by_side(labels: Labels, has_model: bool, variable: str | None) -> list[Column]:
    """A column "simulated" beside one "observed"."""
    sides = {column: label for column, label in labels.items() if _is_side(label)}
    if len(sides) == 1:  # elsewhere "actual" is the yield that falls short of the potential
        sides |= {column: OBSERVED for column, label in labels.items() if key(label) == "actual"}
    if not (has_model or any(map(means_simulated, sides.values()))):
        return []
    return [replace(c, variable=variable, model=_model(side)) for c, side in sides.items()]


def _by_model(labels: Labels, variable: str | None, observed: bool) -> list[Column]:
    """A column for each model, if a heading says so or the file is named for one variable."""
    measured = [pair[1] for pair in map(_side_and_rest, labels.values()) if pair]
    headed = {c: _whose(label, measured) for c, label in labels.items() if _may_be_model(c)}
    sides = [model for model, _ in headed.values() if _is_side(model)]
    no_variables = not any(x in KNOWN and c.unit != DAY_NUMBER for c, x in labels.items())
    unnamed = len(headed) - len(sides)
    if not (
        any(MODEL_NAMES.search(label) or means_observed(label) for label in labels.values())
        or (no_variables and not observed and variable != UNKNOWN and len(headed) > 1)
        or (no_variables and not observed and len(sides) == 1 and unnamed > 1)
    ):
        return []
    stated = {own for _, own in headed.values() if own}
    shared = min(stated) if variable == UNKNOWN and len(stated) == 1 else variable
    return [replace(c, model=_model(m), variable=own or shared) for c, (m, own) in headed.items()]


def _may_be_model(column: Column) -> bool:
    """Not a variable, a date or a treatment that stands beside the models."""
    heading = variable_and_unit(column.name)[0]
    side = _side_and_rest(heading)
    if side and side[1].lower() not in _FILLERS and names_statistic(side[1]):
        return False
    return not (heading in KNOWN or is_treatment(heading) or _ABOUT_THE_ROW.fullmatch(key(heading)))


def _whose(label: str, variables: Collection[str] = ()) -> tuple[str, str | None]:
    """The model in a heading, and the variable if it names a common one or one of these.

    >>> [_whose(label, ["height"]) for label in ("Height DSSAT", "Obs rep 2", "APSIM 7")]
    [('DSSAT', 'height'), ('Obs', None), ('APSIM 7', None)]
    """
    side = _side_and_rest(label)
    if side and means_observed(side[0]) and _REPLICATE.fullmatch(side[1]):
        return side[0], None
    others = [name for name in variables if not _REPLICATE.fullmatch(name)]
    return _model_and_variable(label, others) or side or (label, None)


def cases_in_headings(columns: Iterable[Column]) -> list[str]:
    """The site or year of each column of values, in a table that is wide by them; else nothing."""
    cases = [
        c.case or (c.name if is_year(c.name) and not (c.member or c.model) else "")
        for c in columns
        if c.role == "value"
    ]
    return cases if all(cases) else []


def _observed_spreads(numeric: list[Column], values: list[Column]) -> list[Column]:
    """Columns such as "Observed SD", beside the models."""
    seen = [column.variable for column in values if column.model == OBSERVED]
    spreads = []
    for column in (c for c in numeric if c.role == "sd"):
        model, variable = _whose(str(column.variable))
        if means_observed(model) and (variable in seen or (not variable and len(seen) == 1)):
            spreads.append(replace(column, variable=variable or seen[0]))
    return spreads


def _sided(column: Column, columns: Collection[Column]) -> Column:
    """A heading such as "observed height" says whose values they are, beside another of height."""
    if not (found := _side_and_rest(str(column.variable))):
        return column
    side, name = found
    labels = [str(other.variable) for other in columns if other.role == "value"]
    opposite = [pair[1] for pair in map(_side_and_rest, labels) if pair and pair[0] != side]
    alike = (other for other in (*labels, *opposite) if key(other) == key(name))
    variable = common_name(name) or next(alike, None)
    return replace(column, variable=variable, model=_model(side)) if variable else column


def _without_fillers(label: str) -> str:
    """
    >>> [_without_fillers(label) for label in ("Observed mean wheat yield", "mean height")]
    ['Observed yield', 'mean height']
    """
    words = _words(label)
    kept = [word for word in words if word.lower() not in _FILLERS and not crop_in(word)]
    return " ".join(kept) if kept != words and any(map(_is_side, words)) else label


def _words(label: str) -> list[str]:
    return re.findall(r"[^ _.,:]+", label)


def _is_side(label: str) -> bool:
    return means_observed(label) or means_simulated(label)


def _side_and_rest(label: str) -> tuple[str, str] | None:
    """
    >>> _side_and_rest("plant_height_obs")
    ('obs', 'plant height')
    """
    words = _words(label)
    for side, rest in ((words[0], words[1:]), (words[-1], words[:-1])) if words[1:] else ():
        if _is_side(side):
            return side, " ".join(rest)
    return None


def _model(label: str) -> str | None:
    return OBSERVED if means_observed(label) else None if means_simulated(label) else label


def _model_and_variable(label: str, others: Collection[str] = ()) -> tuple[str, str] | None:
    """
    >>> _model_and_variable("Yield_CERES-Wheat"), _model_and_variable("obs LAI")
    (('CERES-Wheat', 'yield'), ('obs', 'lai'))
    """
    for gap in () if label.removesuffix(_AS_A_NUMBER) in KNOWN else re.finditer(r"[ _.]", label):
        before, after = label[: gap.start()], label[gap.end() :]
        for model, variable in ((after, before), (before, after)):
            alike = (name for name in others if key(name) == key(variable))
            if known := common_name(variable) or next(alike, None):
                return model, known
    return None


def _told_apart(columns: list[Column]) -> list[Column]:
    """Where two columns would be one variable, the later keeps its whole heading."""
    first = {(c.role, c.variable, c.model): c for c in reversed(columns)}
    return [
        c if first[c.role, c.variable, c.model] is c else replace(c, variable=c.name)
        for c in columns
    ]
