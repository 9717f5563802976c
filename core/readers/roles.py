"""A first guess at what a plain table holds, and at what each of its columns is."""

import functools
import re
from collections import Counter
from dataclasses import replace

from ..block import OBSERVED
from ..variables import DAY_NUMBER, EVENTS, KNOWN
from .cells import fold, is_date
from .header import split_unit
from .sheet import Column, Kind, Role
from .table import Table

# Of the names on one line, the first that a table has takes the role.
_HEADINGS: list[tuple[Role, str]] = [
    ("model", "model, model name, crop model, models, simulator, model id"),
    ("model", "version, model version"),
    ("case", "case, case name, case id, cases"),
    ("site", "site, site name, location, station, site id"),
    ("year", "year, harvest year, season, yr"),
    ("case", "site year, environment, situation, usm, simulation name, experiment, exname, trial"),
    ("case", "treatment name, treatment, trt, treatment number, trno"),
    ("case", "cultivar, variety, genotype"),
    ("case", "scenario"),
    ("member", "member, ensemble member, member id, realization, realisation, draw, run, run id"),
    ("member", "replicate, rep, replication, block"),
    ("variable", "variable, variable name, var, trait"),
    ("date", "date, dates, datetime, timestamp, sampling date, sample date, observation date"),
    ("days", "days after sowing, das, days after planting, dap, days"),
    ("doy", "doy, day of year"),
    ("month", "month"),
    ("day", "day, time"),
    ("value", "value, values, val"),
    ("sd", "sd, std, stdev, std dev, standard deviation, sigma"),
    ("unit", "unit, units"),
]
_ALIASES = {
    "yield": "grain yield, yld, dry yield, hwam, hwah, gwam",
    "biomass": "above ground biomass, aboveground biomass, shoot biomass, agb, cwam, cwad",
    "lai": "leaf area index, laid",
    "maximum lai": "max lai, lai max, laix",
}
_UNIT_SUFFIX = re.compile(
    r"(.+?)[ _.,]+(kg|t|mg|g|q|dt)(?:[ _./]|[ _]per[ _])?(ha|m2|m²)(?:-1)?", re.IGNORECASE
)
_SPREAD = re.compile(r"(?:sd|std|stdev)[ _.](.+)|(.+?)[ _.](?:sd|std|stdev)", re.IGNORECASE)
_MEMBER = re.compile(r"(?:member|mem|run|sim|ens|real\w*?|draw|rep|[mrvx])?[ _.-]?\d+", re.I)
_SIMULATED = {"simulated", "sim", "predicted", "pred", "simulation", "modelled", "modeled"}
_OBSERVED = {OBSERVED, "obs", "observation", "observations", "measured", "measurement", "field"}
_ASIDE = {"remarks", "remark", "notes", "note", "comment", "comments", "id", "index", "plot", "x"}
_WEATHER = {"tmin", "tmax", "srad", "mint", "maxt", "radn"}
_OBSERVATIONS_FILE = re.compile(r"(?<![a-z])(obs|measure|field[ _-]?data)", re.IGNORECASE)
_CASES_FILE = re.compile(r"(?<![a-z])(cases|covariates?|sites|treatments)(?![a-z])", re.IGNORECASE)
MODEL_NAMES = re.compile(
    r"(?<![a-z])(dssat|ceres|cropsim|cropgro|nwheat|apsim|stics|wofost|lintul|aquacrop|monica"
    r"|sirius|cropsyst|daisy|hermes|salus|spass|sucros|gecros|oryza|simplace|lpjml|epic)",
    re.IGNORECASE,
)


@functools.lru_cache(2**14)
def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))


_COMMON = {_key(name): name for name in KNOWN} | {
    _key(alias): name for name, aliases in _ALIASES.items() for alias in aliases.split(",")
}
_COMMON |= {f"dateof{event}": f"{event} date" for event in EVENTS}
_ROLES = [(role, [_key(name) for name in names.split(",")]) for role, names in _HEADINGS]


@functools.lru_cache(2**14)
def variable_and_unit(text: str) -> tuple[str, str]:
    """
    >>> variable_and_unit("Grain_Yield_kg_ha"), variable_and_unit("Height [cm]")
    (('yield', 'kg/ha'), ('Height', 'cm'))
    """
    name, unit = split_unit(text)
    if not unit and (match := _UNIT_SUFFIX.fullmatch(text)):
        name, unit = match[1], f"{match[2]}/{match[3]}"
    return _COMMON.get(_key(name), name), unit


def in_usual_order(names: list[str]) -> list[str]:
    """Columns that make up one name, in an order that doesn't depend on the file's."""
    ranks = (
        {key: rank for rank, (_, keys) in enumerate(_ROLES) for key in keys} if names[1:] else {}
    )
    known = all(_key(name) in ranks for name in names)
    return sorted(names, key=lambda name: ranks[_key(name)]) if known else names


def means_observed(name: str) -> bool:
    return _key(name) in _OBSERVED


def named_as_observations(path: str) -> bool:
    return bool(_OBSERVATIONS_FILE.search(path))


def guess(table: Table, path: str, kind: Kind | None) -> tuple[Kind | None, tuple[Column, ...]]:
    """The kind, unless it is given (None if nothing tells it), and every column's role."""
    roles = _key_roles(table)
    rest = [name for name in table.header if name not in roles]
    values = _value_columns(table, rest, set(roles.values()), path)
    kind = kind or _kind(set(roles.values()), values, path)
    if kind == "cases":
        keys = {name: role for name, role in roles.items() if role in ("case", "site", "year")}
        return kind, tuple(Column(name, keys.get(name, "covariate")) for name in table.header)
    columns = {name: Column(name, "ignore") for name in table.header} | values
    for name, role in roles.items():
        unit = split_unit(name)[1] or table.units.get(name) if role in ("value", "sd") else None
        variable = (
            _variable_in(path) if role == "value" and "variable" not in roles.values() else None
        )
        columns[name] = Column(name, role, variable, unit)
    return kind, tuple(columns.values())


def _key_roles(table: Table) -> dict[str, Role]:
    names = {_key(split_unit(name)[0]): name for name in reversed(table.header)}
    roles: dict[str, Role] = {}
    for role, keys in _ROLES:
        if name := next((names[key] for key in keys if key in names), None):
            roles[name] = role
    found = set(roles.values())
    for name, role in roles.items():
        if role == "day" and not {"year", "month"} <= found:
            role = "days" if table.holds_numbers(name) and not _serials(table, name) else "date"
            roles[name] = "ignore" if role in found else role
        elif role in ("doy", "month") and (
            "date" in found or not {"year", "day" if role == "month" else "year"} <= found
        ):
            roles[name] = "days" if role == "doy" and not {"date", "days"} & found else "ignore"
    spelt_out = {"doy", "month"} & set(roles.values())
    if any(key in names for key in _ROLES[2][1]):  # a column named "case" says it all
        for name, role in roles.items():
            other = role == "case" and _key(name) not in _ROLES[2][1]
            if other or role == "site" or (role == "year" and not spelt_out):
                roles[name] = "covariate"
    return roles


def _serials(table: Table, name: str) -> bool:
    return any(re.fullmatch(r"\d{5,}", cell) for cell in table.sample(name))


def _variable_in(path: str) -> str:
    words = re.split(r"[\W_]+", path)
    return next((_COMMON[_key(w)] for w in reversed(words) if _key(w) in _COMMON), "value")


def _value_columns(
    table: Table, names: list[str], roles: set[Role], path: str
) -> dict[str, Column]:
    """The columns of a table that is wide by variable, model or member."""
    if "value" in roles:
        return {}
    columns = {}
    for name in names:
        bare, unit = variable_and_unit(name)
        spread = _SPREAD.fullmatch(bare)
        variable, inner = variable_and_unit(spread[1] or spread[2]) if spread else (bare, "")
        unit = unit or inner or table.units.get(name, "")
        if variable in KNOWN and KNOWN[variable].unit == DAY_NUMBER:
            if all(map(is_date, table.sample(name))):
                columns[name] = Column(name, "value", variable, DAY_NUMBER)
        elif _key(name) not in _ASIDE and (variable in KNOWN or table.holds_numbers(name)):
            columns[name] = Column(name, "sd" if spread else "value", variable, unit or None)
    labels = {name: str(c.variable) for name, c in columns.items() if c.role == "value"}
    shared = None if "variable" in roles else _variable_in(path)
    members = [name for name, label in labels.items() if _MEMBER.fullmatch(label)]
    if len(members) > 1 and "member" not in roles:
        return {n: replace(columns[n], variable=shared, member=labels[n]) for n in members}
    paired = {n: label for n, label in labels.items() if _key(label) in _SIMULATED | _OBSERVED}
    one_variable = "variable" in roles or (shared != "value" and not KNOWN.keys() & labels.values())
    compound = {name: _model_and_variable(label) for name, label in labels.items()}
    models = Counter(pair[0] for pair in compound.values() if pair)
    if len(models) > 1 and all(_is_model(model, "model" in roles, models) for model in models):
        pairs = {name: pair for name, pair in compound.items() if pair}
        return {n: replace(columns[n], model=_model(m), variable=v) for n, (m, v) in pairs.items()}
    if "model" in roles or any(_key(label) in _SIMULATED for label in paired.values()):
        labels = paired or (labels if "variable" in roles else {})
        labels = labels if paired else dict.fromkeys(list(labels)[:1], "simulated")
    elif not (one_variable or paired or any(map(MODEL_NAMES.search, labels.values()))):
        labels = {}
    elif len(labels) == 1 and not any(map(MODEL_NAMES.search, labels)) and not paired:
        labels = dict.fromkeys(labels, "simulated")
    by_model = {n: replace(columns[n], variable=shared, model=_model(m)) for n, m in labels.items()}
    return by_model or _told_apart(columns)


def _model(label: str) -> str | None:
    return OBSERVED if means_observed(label) else None if _key(label) in _SIMULATED else label


def _model_and_variable(label: str) -> tuple[str, str] | None:
    """
    >>> _model_and_variable("Yield_CERES-Wheat"), _model_and_variable("obs LAI")
    (('CERES-Wheat', 'yield'), ('obs', 'lai'))
    """
    for gap in () if label in KNOWN else re.finditer(r"[ _.]", label):
        before, after = label[: gap.start()], label[gap.end() :]
        for model, variable in ((after, before), (before, after)):
            if _key(variable) in _COMMON:
                return model, _COMMON[_key(variable)]
    return None


def _is_model(label: str, has_model: bool, all_labels: Counter[str]) -> bool:
    """Tells "CERES" in yield_CERES from "leaf" in leaf_biomass."""
    if _key(label) in _SIMULATED | _OBSERVED:
        return True
    return not has_model and any(MODEL_NAMES.search(m) or means_observed(m) for m in all_labels)


def _told_apart(columns: dict[str, Column]) -> dict[str, Column]:
    """Where two columns would be one variable, the later keeps its own name."""
    taken: set[tuple[Role, str | None]] = set()
    for name, column in columns.items():
        if (column.role, column.variable) in taken:
            columns[name] = replace(column, variable=name)
        taken.add((column.role, column.variable))
    return columns


def _kind(roles: set[Role], values: dict[str, Column], path: str) -> Kind | None:
    variables = {fold(column.variable or "") for column in values.values()}
    spread = "sd" in roles or any(column.role == "sd" for column in values.values())
    by_run = any(c.model not in (None, OBSERVED) or c.member for c in values.values())
    if "model" in roles:
        return "simulations"
    if named_as_observations(path) and (values or "value" in roles):
        return "simulations" if any(c.model for c in values.values()) and by_run else "observations"
    if by_run:
        return "simulations"
    timed = roles & {"date", "days", "doy", "month"}
    measured = roles & {"value", "variable"} or KNOWN.keys() & variables
    by_case = roles & {"case", "site", "year"} and not timed and "member" not in roles
    if by_case and (not measured or (_CASES_FILE.search(path) and "value" not in roles)):
        return "cases"
    if measured or (timed and values and not variables & _WEATHER):
        return "observations" if spread else "simulations"
    return None
