"""What a wide table's columns of numbers are: variables, models, members, dates, years or sites."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from stook.core.model.block import OBSERVED
from stook.core.model.variables import DAY_NUMBER, KNOWN
from stook.core.readers.sheet import Column, Role
from stook.core.tables.cells import is_date
from stook.core.tables.header import is_year
from stook.core.tables.table import Table

from .case_headings import SITE, by_site, with_years
from .headings import (
    MODEL_NAMES,
    common_name,
    key,
    may_mean_observed,
    means_observed,
    means_simulated,
    variable_and_unit,
)
from .labels import (
    AS_A_NUMBER,
    REPLICATE,
    UNKNOWN,
    halves,
    is_side,
    may_be_model,
    model_and_variable,
    model_named,
    side_and_rest,
    whose,
    without_fillers,
)
from .summaries import names_statistic, without_summary_columns
from .titles import titled_variable

_SPREAD = re.compile(r"(?:sd|std|stdev)[ _.]+(.+)|(.+?)[ _.]+(?:sd|std|stdev)", re.IGNORECASE)
_MEMBER = re.compile(
    r"(?:member|mem|run|sim|ens|real[a-z]*|draw|rep|[mrvx])?[ _.-]?(\d+)", re.IGNORECASE
)
_ASIDE = {"remarks", "remark", "notes", "note", "comment", "comments", "id", "index", "plot", "x"}
_ASIDE |= {"unnamed0"}  # the index of a frame that pandas has saved twice

Labels = dict[Column, str]
"""Columns of values, with their headings but for the unit."""


def value_columns(
    table: Table, roles: dict[str, Role], variable: str | None, observed: bool
) -> list[Column]:
    """The columns of values and of their sd, among those with no role yet.

    `variable` is the one in the file's name, or None if a column names it.
    """
    numeric = [c for name in table.header if name not in roles and (c := _numeric(table, name))]
    taken = set(roles.values())
    if not taken & {"year", "date", "doy"}:
        numeric = with_years(numeric, "model" in taken) or numeric
    columns = _wide(numeric, taken, variable, observed)
    if not taken & {"case", "site", "factor"}:
        named = variable != UNKNOWN or bool(titled_variable(table))
        candidates = numeric if variable is None and not columns else columns
        columns = by_site(candidates, variable, named) or columns
    if any(column.model for column in columns):
        columns = without_summary_columns(table, columns) + _observed_spreads(numeric, columns)
    return columns


def _numeric(table: Table, name: str) -> Column | None:
    """A column of values or of their sd, taking its heading for the variable."""
    heading, unit = variable_and_unit(name)
    spread = _SPREAD.fullmatch(heading)
    variable, inner = variable_and_unit(spread[1] or spread[2]) if spread else (heading, "")
    if variable in KNOWN and KNOWN[variable].unit == DAY_NUMBER:
        if all(map(is_date, table.sample(name))):
            return Column(name, "value", variable, DAY_NUMBER)
        variable = variable + AS_A_NUMBER  # a day of the year, or after sowing
    elif _holds_compared_dates(table, name):
        return Column(name, "value", variable, DAY_NUMBER)
    # Text among a known variable's numbers is a fault, but a stage may well be given in words.
    numeric = (variable in KNOWN and variable != "stage") or (
        table.holds_numbers(name) and not table.holds_names_later(name)
    )
    if key(name) in _ASIDE or not numeric:
        return None
    return Column(
        name, "sd" if spread else "value", variable, unit or inner or table.units.get(name)
    )


def _holds_compared_dates(table: Table, name: str) -> bool:
    """Whether a column such as "Observed heading date" has dates, and a simulated counterpart."""
    if not (sample := table.sample(name)) or not all(map(is_date, sample)):
        return False
    events = {}
    for heading in table.header:
        model, event = whose(heading)
        if event and key(event) != "date" and (is_side(model) or MODEL_NAMES.search(model)):
            events[heading] = key(event)
    return name in events and [*events.values()].count(events[name]) > 1


def _wide(
    columns: list[Column], roles: set[Role], variable: str | None, observed: bool
) -> list[Column]:
    """The columns in the first way of being wide that fits them; by variable is what is left."""
    labels = {c: without_fillers(str(c.variable)) for c in columns if c.role == "value"}
    labels |= _observed_by_another_word(labels)
    found = (
        _by_time_or_member(labels, roles, variable)
        or _by_model_and_variable(labels, "model" in roles)
        or _by_side(labels, "model" in roles, variable)
        or ([] if "model" in roles else _by_model(labels, variable, observed))
    )
    if found or variable is not None:
        return found or _told_apart([_sided(column, columns) for column in columns])
    return [replace(column, variable=None) for column in labels] if len(labels) == 1 else []


def _observed_by_another_word(labels: Labels) -> Labels:
    """New labels for columns such as "Actual" or "Reported yield", that stand beside models."""
    parts = {column: whose(label) for column, label in labels.items()}
    models = [model for model, _ in parts.values()]
    simulated = [model for model in models if means_simulated(model) or MODEL_NAMES.search(model)]
    if not simulated or any(map(means_observed, models)):
        return {}
    found = {
        column: f"{OBSERVED} {variable or ''}".strip()
        for column, (model, variable) in parts.items()
        # A bare "Field" or "Experiment" numbers the rows.
        if may_mean_observed(model) and key(column.name) not in ("field", "exp", "experiment")
    }
    return found if len(set(found.values())) == len(found) else {}


def _by_time_or_member(labels: Labels, roles: set[Role], variable: str | None) -> list[Column]:
    """The columns, if they are headed by dates, by years or by members' numbers."""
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
    """The columns, if they are headed like yield_CERES (but not like leaf_biomass)."""
    pairs = {c: pair for c, label in labels.items() if (pair := model_and_variable(label))}
    models, taken = ({pair[i] for pair in pairs.values()} for i in (0, 1))
    named = not has_model and any(MODEL_NAMES.search(m) or means_observed(m) for m in models)
    if len(models) < 2 or not (named or all(map(is_side, models))):
        return []
    rest = {c: p for c, x in labels.items() if c not in pairs and (p := _of_a_model(x, models))}
    counts = Counter(key(variable) for _, variable in rest.values())
    pairs |= {c: p for c, p in rest.items() if is_side(p[0]) or counts[key(p[1])] > 1}
    if len(taken) == 1 and not has_model:  # "Observed" needn't say again what is observed
        bare = {c: x for c, x in labels.items() if means_observed(x) or MODEL_NAMES.search(x)}
        pairs = {column: (label, min(taken)) for column, label in bare.items()} | pairs
    paired = [replace(c, model=model_named(model), variable=v) for c, (model, v) in pairs.items()]
    return paired + [c for c, x in labels.items() if has_model and x in KNOWN.keys() - taken]


def _of_a_model(label: str, models: Collection[str]) -> tuple[str, str] | None:
    """The model and the variable in a heading such as "DSSAT protein", given the table's models."""
    words = set(map(key, models))
    named = (pair for pair in halves(label) if key(pair[0]) in words)
    pair = side_and_rest(label) or next(named, None)
    if not pair or REPLICATE.fullmatch(pair[1]) or names_statistic(pair[1]):
        return None
    return pair


def _by_side(labels: Labels, has_model: bool, variable: str | None) -> list[Column]:
    """The columns "simulated" and "observed", with any pairs of other variables beside them."""
    sides = {column: label for column, label in labels.items() if is_side(label)}
    if has_model and len(sides) == 1:  # elsewhere "actual" falls short of the potential yield
        sides |= {column: OBSERVED for column, label in labels.items() if key(label) == "actual"}
    simulated = any(map(means_simulated, sides.values()))
    beside_models = any(map(MODEL_NAMES.search, labels.values()))
    if not sides or not (has_model or (simulated and not beside_models)):
        return []
    paired = [_sided(column, labels) for column in labels]
    others = [c for c in paired if c not in labels and not names_statistic(str(c.variable))]
    return [replace(c, variable=variable, model=model_named(s)) for c, s in sides.items()] + others


def _by_model(labels: Labels, variable: str | None, observed: bool) -> list[Column]:
    """The columns as models, if a heading says so or the file is named for one variable."""
    measured = [pair[1] for pair in map(side_and_rest, labels.values()) if pair]
    headed = {c: whose(label, measured) for c, label in labels.items() if may_be_model(c)}
    sides = [model for model, _ in headed.values() if is_side(model)]
    no_variables = not any(x in KNOWN and c.unit != DAY_NUMBER for c, x in labels.items())
    may_be_models = no_variables and not observed and not all(map(SITE.fullmatch, labels.values()))
    unnamed = len(headed) - len(sides)
    if not (
        any(MODEL_NAMES.search(label) or means_observed(label) for label in labels.values())
        or (may_be_models and variable != UNKNOWN and len(headed) > 1)
        or (may_be_models and len(sides) == 1 and unnamed > 1)
    ):
        return []
    stated = {own for _, own in headed.values() if own}
    shared = min(stated) if variable == UNKNOWN and len(stated) == 1 else variable
    return [
        replace(c, model=model_named(m), variable=own or shared) for c, (m, own) in headed.items()
    ]


def _observed_spreads(numeric: list[Column], values: list[Column]) -> list[Column]:
    """The columns of the observations' sd, such as "Observed SD", among the models' columns."""
    seen = [column.variable for column in values if column.model == OBSERVED]
    spreads = []
    for column in (c for c in numeric if c.role == "sd"):
        model, variable = whose(str(column.variable))
        if means_observed(model) and (variable in seen or (not variable and len(seen) == 1)):
            spreads.append(replace(column, variable=variable or seen[0]))
    return spreads


def _sided(column: Column, columns: Collection[Column]) -> Column:
    """A column such as "observed height" with its side as its model, if another is of height."""
    if not (found := side_and_rest(str(column.variable))):
        return column
    side, name = found
    labels = [str(other.variable) for other in columns if other.role == "value"]
    opposite = [pair[1] for pair in map(side_and_rest, labels) if pair and pair[0] != side]
    alike = (other for other in (*labels, *opposite) if key(other) == key(name))
    variable = common_name(name) or next(alike, None)
    return replace(column, variable=variable, model=model_named(side)) if variable else column


def _told_apart(columns: list[Column]) -> list[Column]:
    """The columns; of two that would be one variable, the later keeps its whole heading."""
    first = {*{(c.role, c.variable, c.model, c.case): c for c in reversed(columns)}.values()}
    return [c if c in first else replace(c, variable=c.name) for c in columns]
