"""What a wide table's columns of numbers are: variables, models, members, dates, years or sites."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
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
    may_mean_observed,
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
_YEAR = r"(?:19|20)\d\d(?:[-/]\d\d(?:\d\d)?)?"
_WITH_YEAR = re.compile(rf"(?P<year>{_YEAR})[ _.]+(?P<rest>.+)|(.+?)[ _.]+({_YEAR})")
_SITE = re.compile(r"(site|location|station|trial|treatment)[ _.-]?(\d+|[a-z])", re.IGNORECASE)
_TRAIT = re.compile(
    r"(?i)(?<![a-z])(grain|straw|lea(f|ve)|stem|root|shoot|tuber|pod|ear|spike|fruit|seed|tiller"
    r"|yield|biomass|height|weight|mass|number|total|protein|oil|nitrogen|water|moisture|soil"
    r"|rain(fall)?|dry|fresh|green|dead|potential|actual|index|area)s?(?![a-z])"
)
"""Words that show a heading to be a variable's, and not a site's."""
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
    taken = set(roles.values())
    if not taken & {"year", "date", "doy"}:
        numeric = _with_years(numeric) or numeric
    columns = _wide(numeric, taken, variable, observed)
    if not taken & {"case", "site"}:
        named = variable != UNKNOWN or bool(_titled_variable(table))
        columns = (
            _by_site(columns or (numeric if variable is None else []), variable, named) or columns
        )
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


def titled(columns: list[Column], table: Table) -> list[Column]:
    """The columns, with the variable and unit that they lack from the table's title or sheet."""
    if not (stated := _titled_variable(table)):
        return columns
    variable, unit = stated
    return [
        replace(column, variable=variable, unit=column.unit or unit or None)
        if column.variable in (variable, UNKNOWN)
        else column
        for column in columns
    ]


def _titled_variable(table: Table) -> tuple[str, str] | None:
    """The one variable and unit that the title names or, with no title, the sheet's name does."""
    stated = set(filter(None, map(_variable_of_title, table.title)))
    if not stated and not any(map(_TRAIT.search, table.title)):
        return _variable_of_title(table.sheet)
    return min(stated) if len(stated) == 1 else None


def _variable_of_title(title: str) -> tuple[str, str] | None:
    """The known variable and the unit in a title that says no more than those.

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
    elif _holds_compared_dates(table, name):
        return Column(name, "value", variable, DAY_NUMBER)
    # Text among a known variable's numbers is a fault, but a stage may well be given in words.
    numeric = (variable in KNOWN and variable != "stage") or table.holds_numbers(name)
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
        model, event = _whose(heading)
        if event and key(event) != "date" and (_is_side(model) or MODEL_NAMES.search(model)):
            events[heading] = key(event)
    return name in events and [*events.values()].count(events[name]) > 1


def _with_years(columns: list[Column]) -> list[Column]:
    """Columns such as "2019 DSSAT" and "yield_2020", each with its year taken for its case."""
    dated = []
    for column in (column for column in columns if column.role == "value"):
        if match := _WITH_YEAR.fullmatch(str(column.variable)):
            variable, unit = variable_and_unit(match["rest"] or match[3])
            year = match["year"] or match[4]
            dated.append(
                replace(column, variable=variable, unit=column.unit or unit or None, case=year)
            )
        elif _may_be_model(column) or column.variable in KNOWN:
            return []
    repeated = len({column.variable for column in dated}) < len(dated)
    return dated if repeated and len({column.case for column in dated}) > 1 else []


def _by_site(columns: list[Column], variable: str | None, named: bool) -> list[Column]:
    """Columns of a table with no cases, with their variables taken for sites if they seem to be.

    They do if they are headed like "Site 1", or with proper names where the variable is `named`.
    """
    names = {str(column.variable) for column in columns}
    proper = all(n[0].isupper() and not n.isupper() and not _TRAIT.search(n) for n in names)
    alike = len({c.unit for c in columns}) == 1 and all(
        c.role == "value" and not c.case for c in columns
    )
    if len(names) > 1 and alike and (all(map(_SITE.fullmatch, names)) or (named and proper)):
        return [replace(column, variable=variable, case=column.variable) for column in columns]
    return []


def _wide(
    columns: list[Column], roles: set[Role], variable: str | None, observed: bool
) -> list[Column]:
    """The columns in the first way of being wide that fits them; by variable is what is left."""
    labels = {c: _without_fillers(str(c.variable)) for c in columns if c.role == "value"}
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
    whose = {column: _whose(label) for column, label in labels.items()}
    models = [model for model, _ in whose.values()]
    simulated = [model for model in models if means_simulated(model) or MODEL_NAMES.search(model)]
    if not simulated or any(map(means_observed, models)):
        return {}
    found = {
        column: f"{OBSERVED} {variable or ''}".strip()
        for column, (model, variable) in whose.items()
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
    pairs = {c: pair for c, label in labels.items() if (pair := _model_and_variable(label))}
    models, taken = ({pair[i] for pair in pairs.values()} for i in (0, 1))
    named = not has_model and any(MODEL_NAMES.search(m) or means_observed(m) for m in models)
    if len(models) < 2 or not (named or all(map(_is_side, models))):
        return []
    rest = {c: p for c, x in labels.items() if c not in pairs and (p := _of_a_model(x, models))}
    counts = Counter(key(variable) for _, variable in rest.values())
    pairs |= {c: p for c, p in rest.items() if _is_side(p[0]) or counts[key(p[1])] > 1}
    if len(taken) == 1 and not has_model:  # "Observed" needn't say again what is observed
        bare = {c: x for c, x in labels.items() if means_observed(x) or MODEL_NAMES.search(x)}
        pairs = {column: (label, min(taken)) for column, label in bare.items()} | pairs
    paired = [replace(c, model=_model(model), variable=v) for c, (model, v) in pairs.items()]
    return paired + [c for c, x in labels.items() if has_model and x in KNOWN.keys() - taken]


def _of_a_model(label: str, models: Collection[str]) -> tuple[str, str] | None:
    """The model and the variable in a heading such as "DSSAT protein", given the table's models."""
    words = set(map(key, models))
    named = (pair for pair in _halves(label) if key(pair[0]) in words)
    pair = _side_and_rest(label) or next(named, None)
    if not pair or _REPLICATE.fullmatch(pair[1]) or names_statistic(pair[1]):
        return None
    return pair


def _by_side(labels: Labels, has_model: bool, variable: str | None) -> list[Column]:
    """The columns "simulated" and "observed", with any pairs of other variables beside them."""
    sides = {column: label for column, label in labels.items() if _is_side(label)}
    if has_model and len(sides) == 1:  # elsewhere "actual" falls short of the potential yield
        sides |= {column: OBSERVED for column, label in labels.items() if key(label) == "actual"}
    simulated = any(map(means_simulated, sides.values()))
    if not sides or not (
        has_model or (simulated and not any(map(MODEL_NAMES.search, labels.values())))
    ):
        return []
    others = [
        paired
        for c in labels
        if (paired := _sided(c, labels)) != c and not names_statistic(str(paired.variable))
    ]
    return [replace(c, variable=variable, model=_model(s)) for c, s in sides.items()] + others


def _by_model(labels: Labels, variable: str | None, observed: bool) -> list[Column]:
    """The columns as models, if a heading says so or the file is named for one variable."""
    measured = [pair[1] for pair in map(_side_and_rest, labels.values()) if pair]
    headed = {c: _whose(label, measured) for c, label in labels.items() if _may_be_model(c)}
    sides = [model for model, _ in headed.values() if _is_side(model)]
    no_variables = not any(x in KNOWN and c.unit != DAY_NUMBER for c, x in labels.items())
    may_be_models = no_variables and not observed and not all(map(_SITE.fullmatch, labels.values()))
    unnamed = len(headed) - len(sides)
    if not (
        any(MODEL_NAMES.search(label) or means_observed(label) for label in labels.values())
        or (may_be_models and variable != UNKNOWN and len(headed) > 1)
        or (may_be_models and len(sides) == 1 and unnamed > 1)
    ):
        return []
    stated = {own for _, own in headed.values() if own}
    shared = min(stated) if variable == UNKNOWN and len(stated) == 1 else variable
    return [replace(c, model=_model(m), variable=own or shared) for c, (m, own) in headed.items()]


def _may_be_model(column: Column) -> bool:
    """Whether a column is not a variable, a date or a treatment that stands beside the models."""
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
    """The columns of the observations' sd, such as "Observed SD", among the models' columns."""
    seen = [column.variable for column in values if column.model == OBSERVED]
    spreads = []
    for column in (c for c in numeric if c.role == "sd"):
        model, variable = _whose(str(column.variable))
        if means_observed(model) and (variable in seen or (not variable and len(seen) == 1)):
            spreads.append(replace(column, variable=variable or seen[0]))
    return spreads


def _sided(column: Column, columns: Collection[Column]) -> Column:
    """A column such as "observed height" with its side as its model, if another is of height."""
    if not (found := _side_and_rest(str(column.variable))):
        return column
    side, name = found
    labels = [str(other.variable) for other in columns if other.role == "value"]
    opposite = [pair[1] for pair in map(_side_and_rest, labels) if pair and pair[0] != side]
    alike = (other for other in (*labels, *opposite) if key(other) == key(name))
    variable = common_name(name) or next(alike, None)
    return replace(column, variable=variable, model=_model(side)) if variable else column


def _without_fillers(label: str) -> str:
    """A simulated or observed column's label without words that tell no columns apart.

    >>> [_without_fillers(label) for label in ("Observed mean wheat yield", "mean height")]
    ['Observed yield', 'mean height']
    """
    words = _words(label)
    kept = [word for word in words if word.lower() not in _FILLERS and not crop_in(word)]
    return " ".join(kept) if kept != words and any(map(_is_side, words)) else label


def _words(label: str) -> list[str]:
    return re.findall(r"[^ _.,:]+", label)


def _is_side(label: str) -> bool:
    """Whether a label says only "simulated" or "observed", the two sides of a comparison."""
    return means_observed(label) or means_simulated(label)


def _side_and_rest(label: str) -> tuple[str, str] | None:
    """The word for "simulated" or "observed" that begins or ends a label, and the rest.

    >>> _side_and_rest("plant_height_obs"), _side_and_rest("Anthesis sim (DAP)")
    (('obs', 'plant height'), ('sim', 'Anthesis (DAP)'))
    """
    before, bracket, within = label.partition(" (")
    words = _words(before)
    for side, rest in ((words[0], words[1:]), (words[-1], words[:-1])) if words[1:] else ():
        if _is_side(side):
            return side, " ".join(rest) + bracket + within
    return None


def _model(label: str) -> str | None:
    """The model that a label names; None for "simulated", which leaves that to the file's name."""
    return OBSERVED if means_observed(label) else None if means_simulated(label) else label


def _model_and_variable(label: str, others: Collection[str] = ()) -> tuple[str, str] | None:
    """The model and the variable in a label that names a known variable, or one of `others`.

    >>> _model_and_variable("Yield_CERES-Wheat"), _model_and_variable("obs LAI")
    (('CERES-Wheat', 'yield'), ('obs', 'lai'))
    """
    for model, variable in () if label.removesuffix(_AS_A_NUMBER) in KNOWN else _halves(label):
        alike = (name for name in others if key(name) == key(variable))
        if known := common_name(variable) or next(alike, None):
            return model, known
    return None


def _halves(label: str) -> Iterator[tuple[str, str]]:
    """Every way to cut a label between words, with the two parts in either order."""
    for gap in re.finditer(r"[ _.]", label):
        before, after = label[: gap.start()], label[gap.end() :]
        yield from ((after, before), (before, after))


def _told_apart(columns: list[Column]) -> list[Column]:
    """The columns, where the later of two that would be one variable keeps its whole heading."""
    first = {(c.role, c.variable, c.model, c.case): c for c in reversed(columns)}
    return [
        c if first[c.role, c.variable, c.model, c.case] is c else replace(c, variable=c.name)
        for c in columns
    ]
