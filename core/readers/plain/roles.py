"""A first guess at what a plain table holds, and at what each of its columns is."""

import re
from collections.abc import Mapping

from stook.core.model.block import OBSERVED
from stook.core.model.variables import EVENTS, KNOWN
from stook.core.readers.sheet import Column, Kind, Role
from stook.core.tables.cells import is_date
from stook.core.tables.header import UNNAMED, is_year, split_unit
from stook.core.tables.table import Table

from .factors import CLIMATE_MODEL, COORDINATES, SCENARIO, is_factor_name, meaning
from .headings import (
    MODEL_NAMES,
    ROLES,
    common_name,
    is_treatment,
    key,
    means_observed,
    means_simulated,
    named_as_observations,
    variable_and_unit,
)
from .labels import UNKNOWN
from .summaries import names_statistic
from .titles import titled
from .value_columns import value_columns

_CASES: set[Role] = {"case", "site", "year", "factor"}
_TIMES: set[Role] = {"date", "days", "doy", "month"}
_EVENT_DATES = {f"{event} date" for event in EVENTS}
_PLOT = re.compile(r"(plot)?(no|nr|number|id)|plot")
_NOTE = re.compile(r"remark|note|comment")
_PLACES = ("region", "field", "farm", "county", "district")
"""They stand for the site where nothing else does."""
_WEATHER = {"tmin", "tmax", "srad", "mint", "maxt", "radn"}
_CASES_FILE = re.compile(r"(?<![a-z])(cases|covariates?|sites|treatments)(?![a-z])", re.IGNORECASE)


def guess(
    table: Table, path: str, kind: Kind | None, learnt: Mapping[str, Role]
) -> tuple[Kind | None, tuple[Column, ...]]:
    """The kind, unless it is given (None if nothing tells it), and every column's role.

    `path` is the end of the table's path, with no extension. `learnt` has the roles that other
    tables or the rows have shown, by the columns' meaning.
    """
    roles = key_roles(table)
    roles |= _design_roles(table, roles, learnt)
    found = set(roles.values())
    variable = None if "variable" in found else _variable_in(path)
    if variable in KNOWN:  # a sheet's name is nearer to the table than the file's
        variable = _variable_in(f"{path}/{table.sheet}")
    observed = kind == "observations" or named_as_observations(path)
    values = [] if "value" in found else value_columns(table, roles, variable, observed)
    # Any side table may have names down its first column, so those alone make it no data.
    headed = {role for name, role in roles.items() if not name.startswith(UNNAMED)}
    kind = kind or _kind(found if _CASES_FILE.search(path) else headed, values, path)
    if kind == "cases":
        keys = {name: role for name, role in roles.items() if role in _CASES}
        return kind, tuple(Column(name, keys.get(name, "covariate")) for name in table.header)
    if len({column.model for column in values}) > 1:
        roles |= {n: "covariate" for n in table.header if variable_and_unit(n)[0] in _EVENT_DATES}
        if not found & (_CASES | _TIMES | {"model", "variable"}) and table.sampled > 1:
            roles |= _row_names(table, roles, values)
    roles |= {n: "covariate" for n in table.header if n not in roles and is_treatment(n)}
    columns = {name: Column(name, roles.get(name, "ignore")) for name in table.header}
    for name in (name for name, role in roles.items() if role == "value"):
        values.append(Column(name, "value", variable, split_unit(name)[1] or table.units.get(name)))
    columns |= {column.name: column for column in titled(values, table)}
    return kind, _with_spreads([*columns.values()])


def _design_roles(
    table: Table, roles: dict[str, Role], learnt: Mapping[str, Role]
) -> dict[str, Role]:
    """The roles of coordinates, which name the place where no site does, and of what is learnt."""
    free = {
        name: meaning(name) for name in table.header if roles.get(name, "covariate") == "covariate"
    }
    # They are no results, though 126 and 585 are numbers. The rows will tell what they are.
    found: dict[str, Role] = {
        name: "ignore"
        for name, word in free.items()
        if word in (SCENARIO, CLIMATE_MODEL) and name not in roles
    }
    places = [
        name for name, word in free.items() if word in COORDINATES and table.holds_numbers(name)
    ]
    if len(places) == 2 and any(
        role in ("case", "site") and meaning(n) != "scenario" for n, role in roles.items()
    ):
        found |= dict.fromkeys(places, "covariate")
    elif len(places) == 2:
        found |= dict.fromkeys(filter(is_factor_name, free), "factor")
    return found | {name: learnt[word] for name, word in free.items() if word in learnt}


def _with_spreads(columns: list[Column]) -> tuple[Column, ...]:
    """The columns, where one headed only "sd" among several variables is of the one before it.

    After the models' mean it is their spread, and not the observations'.
    """
    values = [column for column in columns if column.role == "value"]
    several = len({column.variable for column in values}) > 1
    bare = [at for at, c in enumerate(columns) if c.role == "sd" and not c.variable]
    for at in bare:
        name, before = columns[at].name, columns[at - 1]
        if several and at and before.role == "value" and bare != [len(columns) - 1]:
            columns[at] = Column(name, "sd", before.variable)
        elif several or (before.role == "ignore" and names_statistic(before.name)):
            columns[at] = Column(name, "ignore")
    return tuple(columns)


def key_roles(table: Table) -> dict[str, Role]:
    """The roles of the columns that say what a row is about."""
    names = {key(split_unit(name)[0]): name for name in reversed(table.header)}
    roles: dict[str, Role] = {}
    for role, words in ROLES:
        if name := next((names[word] for word in words if word in names), None):
            roles[name] = role
    if not {"case", "site"} & set(roles.values()):
        roles |= dict.fromkeys([names[word] for word in _PLACES if word in names][:1], "site")
    if _is_a_models_values(table, names):
        del roles[names["model"]]
    elif (
        "model" not in names and (first := table.header[0]) in roles and _lists_models(table, first)
    ):
        roles[first] = "model"  # "Site" in the corner may head the row of sites, not the column
    roles |= _corner_roles(table, set(roles.values()))
    _settle_time(table, roles)
    # A heading that stands twice is in doubt, so neither column may be passed over.
    roles |= {n: roles[first] for n in table.header if (first := n.partition(" #")[0]) in roles}
    if whole := next((name for name in roles if key(name).startswith("case")), None):
        dated_by_year = {"doy", "month"} & set(roles.values())
        parts = ("case", "site") if dated_by_year else ("case", "site", "year")
        roles |= {name: "covariate" for name in roles if roles[name] in parts and name != whole}
    return roles


def _is_a_models_values(table: Table, names: dict[str, str]) -> bool:
    """Whether "Model" beside "Observed" heads what it simulated, as no other column does."""
    if "model" not in names or not any(map(means_observed, names)):
        return False
    others = any(means_simulated(word) or word == "value" or common_name(word) for word in names)
    return not others and table.holds_numbers(names["model"])


def _lists_models(table: Table, name: str) -> bool:
    """Whether a column has a well-known model in it, and "observed" or a second one."""
    cells = set(table.sample(name))
    known = sum(bool(MODEL_NAMES.fullmatch(cell)) for cell in cells)
    return known > 0 and known + any(map(means_observed, cells)) > 1


def _settle_time(table: Table, roles: dict[str, Role]) -> None:
    """Leave one way to tell the date, and one to count days after sowing."""
    named = {role: name for name, role in roles.items()}
    in_parts = "date" not in named and {"year", "month", "day"} <= named.keys()
    doubtful: list[Role] = ["date"] if in_parts else ["date", "day"]
    for role in doubtful:
        if name := named.get(role):
            sample = table.sample(name)
            counts = sample and all(re.fullmatch(r"-?\d{1,3}([.,]\d+)?", cell) for cell in sample)
            meant: Role = "days" if counts else "date"
            roles[name] = "ignore" if meant != role and meant in named else meant
            named.setdefault(meant, name)
    if "month" in named and not in_parts:
        roles[named["month"]] = "ignore"
    if "doy" in named and (
        in_parts or "date" in named or ("days" in named and "year" not in named)
    ):
        roles[named["doy"]] = "ignore"


def _corner_roles(table: Table, taken: set[Role]) -> dict[str, Role]:
    """What the columns with no heading hold, where the table has none for that yet."""
    roles: dict[str, Role] = {}
    for name in (name for name in table.header if name.startswith(UNNAMED)):
        if not (sample := [cell for cell in table.sample(name) if not names_statistic(cell)]):
            continue
        if all(map(is_date, sample)):
            roles |= {} if taken & _TIMES else {name: "date"}
        elif all(map(is_year, sample)):
            roles |= {} if taken & {"case", "year"} else {name: "year"}
        elif "model" not in taken and any(map(MODEL_NAMES.search, sample)):
            roles[name] = "model"
        elif not taken & {"case", "site"}:
            roles[name] = "site"
    return roles


def _row_names(table: Table, roles: dict[str, Role], values: list[Column]) -> dict[str, Role]:
    """The role "case" for a column, such as "plot", that tells apart rows of paired values."""
    if members := [name for name, role in roles.items() if role == "member"]:
        # Members share one observation, and replicates one simulation.
        varied = all(len(set(table.sample(column.name))) > 1 for column in values)
        paired = varied and any(column.model == OBSERVED for column in values)
        return dict.fromkeys(members if paired else [], "case")
    taken = {*roles, *(column.name for column in values)}
    for name in (name for name in table.header if name not in taken):
        is_text = not (table.holds_numbers(name) or _NOTE.match(key(name)))
        if (is_text or _PLOT.fullmatch(key(name))) and table.tells_rows_apart(name):
            return {name: "case"}
    return {}


def _variable_in(path: str) -> str:
    """The last known variable among a path's words."""
    return next(filter(None, map(common_name, reversed(re.split(r"[\W_]+", path)))), UNKNOWN)


def _kind(roles: set[Role], values: list[Column], path: str) -> Kind | None:
    """What a table holds, judging by its columns and its path; None if they don't tell."""
    if "model" in roles or any(column.model not in (None, OBSERVED) for column in values):
        return "simulations"
    measured = bool(roles & {"value", "variable"}) or any(c.variable in KNOWN for c in values)
    if len({column.model for column in values}) > 1:  # simulated beside observed
        return "simulations"
    if named_as_observations(path) and (values or measured):
        return "observations"
    of_runs = "member" in roles or any(c.member for c in values) or MODEL_NAMES.search(path)
    timed = roles & _TIMES
    listed = not measured or (_CASES_FILE.search(path) and "value" not in roles)
    if roles & _CASES and listed and not timed and not of_runs:
        return "cases"
    weather = any(key(column.variable or "") in _WEATHER for column in values)
    if measured or (values and (timed or (of_runs and roles)) and not weather):
        spread = "sd" in roles or any(column.role == "sd" for column in values)
        return "observations" if spread else "simulations"
    return None
