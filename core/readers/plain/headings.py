"""The words that people head columns and name files with, and what they mean."""

import functools
import re

from stook.core.model.spelling import fold
from stook.core.model.units import is_mass_per_area, spelt
from stook.core.model.variables import EVENTS, KNOWN
from stook.core.readers.sheet import Role
from stook.core.tables.header import split_unit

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
    (
        "member",
        "member, ensemble member, member id, realization, realisation, draw, run, run id, "
        "run number, iteration, parameter set, sample",
    ),
    ("member", "replicate, rep, replication, block"),
    ("variable", "variable, variable name, var, trait, parameter"),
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
    "yield": "grain yield, yld, dry yield, hwam, hwah, gwam, hwad, gwad",
    "biomass": "above ground biomass, aboveground biomass, shoot biomass, agb, cwam, cwad",
    "lai": "leaf area index, laid",
    "maximum lai": "max lai, lai max, laix",
}
_SIMULATED = re.compile(
    r"sim|simul(ated|ations?|iert|ée?|ado)|pred(icted|ictions?)?|modell?(ed|iert|output)"
    r"|estimated|calculated|computed|berechnet"
)
_OBSERVED = re.compile(
    r"(field)?(obs|observ(ed|ations?)|meas(ured|urements?)?)|(field|trial|experimental)data"
    r"|groundtruth|insitu|gemessen|beobachtet|(observ|mesur)ée?|observado|medido"
)
_OBSERVED_AMONG_MODELS = re.compile(
    r"(actual|real|true|truth|exp|experiment(al)?|field|reported|recorded|survey(ed)?|official"
    r"|census|statistics)(data|values?)?|data"
)
_OBSERVATIONS_FILE = re.compile(
    r"(?<![a-z])(obs(?![a-df-z])|measure|field[ _-]?data)", re.IGNORECASE
)
_TREATMENT = re.compile(
    r"(n|nitrogen|fert[a-z]*|irrig[a-z]*|water)(rate|level|dose|regime|treatment)|depth|layer"
    r"|(sowing|planting)(density|rate)|tillage|management|crop|species|soil(type)?|organ"
)
_TREATMENT_OR_VARIABLE = re.compile(
    r"n(itrogen)?applied|nitrogen|fertili[sz]\w+|irrig\w*|(sowing|planting)(date)?|density|co2"
)
MODEL_NAMES = re.compile(
    r"(?<![a-z])(dssat|ceres|cropsim|cropgro|nwheat|apsim|stics|wofost|lintul|aquacrop|monica"
    r"|sirius|cropsyst|daisy|hermes|salus|spass|sucros|gecros|oryza|simplace|lpjml|epic)",
    re.IGNORECASE,
)


@functools.lru_cache(2**14)
def key(name: str) -> str:
    """A name's letters and digits in lower case, by which headings are compared."""
    return re.sub(r"[\W_]", "", fold(name))


_COMMON = {key(name): name for name in KNOWN} | {
    key(alias): name for name, aliases in _ALIASES.items() for alias in aliases.split(",")
}
_COMMON |= {f"dateof{event}": f"{event} date" for event in EVENTS}
ROLES = [(role, [key(name) for name in names.split(",")]) for role, names in _HEADINGS]


@functools.lru_cache(2**14)
def variable_and_unit(text: str) -> tuple[str, str]:
    """The variable in a heading, by its common name if it has one, and the unit or "".

    >>> variable_and_unit("Grain_Yield_kg_ha"), variable_and_unit("Height [cm]")
    (('yield', 'kg/ha'), ('Height', 'cm'))
    """
    name, unit = split_unit(text)
    if not unit:
        name, unit = _split_ending(text)
    return _COMMON.get(key(name), name), unit


def _split_ending(text: str) -> tuple[str, str]:
    """A name, and the mass per area that ends it with no brackets."""
    for gap in re.finditer(r"[ _.,]+", text[:80]):
        name, ending = text[: gap.start()], text[gap.end() :]
        if name and is_mass_per_area(ending):
            return name, spelt(ending)
    return text, ""


def is_dssat_code(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Z]{4}", name)) and key(name) not in KNOWN


def in_usual_order(names: list[str]) -> list[str]:
    """The columns that make up one name, in an order that doesn't depend on the file's."""
    ranks = (
        {word: rank for rank, (_, words) in enumerate(ROLES) for word in words} if names[1:] else {}
    )
    known = all(key(name) in ranks for name in names)
    return sorted(names, key=lambda name: ranks[key(name)]) if known else names


def is_treatment(name: str, surely: bool = False) -> bool:
    """Whether rows that differ in this column are of different cases."""
    word = key(split_unit(name)[0])
    return bool(
        _TREATMENT.fullmatch(word) or (not surely and _TREATMENT_OR_VARIABLE.fullmatch(word))
    )


def means_observed(name: str) -> bool:
    return bool(_OBSERVED.fullmatch(key(name)))


def may_mean_observed(name: str) -> bool:
    """Whether a word such as "actual" means observed if it stands beside models, and only then."""
    return bool(_OBSERVED_AMONG_MODELS.fullmatch(key(name)))


def means_simulated(name: str) -> bool:
    return bool(_SIMULATED.fullmatch(key(name)))


def common_name(name: str) -> str | None:
    """Stook's name for a variable that it knows by this one."""
    return _COMMON.get(key(name))


def named_as_observations(path: str) -> bool:
    """Whether a file's name, or its folder's, says that it holds observations.

    >>> [named_as_observations(p) for p in ("lai_obs.csv", "Observed/a.csv", "obs vs sim/a.csv")]
    [True, True, False]
    """
    *folders, name = path.split("/")
    in_name = _OBSERVATIONS_FILE.search(name) and not MODEL_NAMES.search(name)
    return bool(in_name or any(map(means_observed, folders[-1:])))
