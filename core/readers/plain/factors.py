"""The words for a study's factors and their levels, and what each means for an import."""

import re
from collections.abc import Sequence

from stook.core.tables.header import split_unit

from .headings import ROLES, is_treatment, key

CLIMATE_MODEL, SCENARIO, IRRIGATION = "climate_model", "scenario", "irrigation"
COORDINATES = ("latitude", "longitude")
_SYNONYMS = {
    "latitude": "lat|latitude",
    "longitude": "lon|long|lng|longitude",
    CLIMATE_MODEL: "gcms?|esm|rcm|climate(model|forcing)|forcing",
    SCENARIO: "(climate|emissions?)?scen(ario)?s?|ssps?|rcps?|pathway",
}
_CASE_HEADINGS = {
    word for role, words in ROLES if role in ("case", "site", "year") for word in words
}
_OTHER_FACTORS = re.compile(r"period|horizon|timeslice|climate|clim(ate)?id|warming|co2|heating")
_REPLICATES = re.compile(
    r"(repl?|replicat?e?|repetition|repeat|(random)?seed|iter(ation)?|sim(ulation)?|ens(emble)?"
    r"|reali[sz]ation|(par|param|parameter)?set|(sub)?sample|draw|run|member|chain|plot)"
    r"(id|no|nr|num|number|index)?"
)
_REMARKS = re.compile(
    r"(remark|note|comment|status|source|file|author|flag|unnamed).*|id|index|row|x|\d*"
    r"|hour|minute|week|month|day|doy|time|(time)?step|units?"
)
_RESULTS = re.compile(
    r"yield|biomass|protein|height|harvest|matur|anthes|flower|heading|emerg|stress|uptake|leach"
    r"|runoff|drain|transpir|evap|grain|leaves|tiller|stage|days|date|fail|lodg|^et|^hi$|wue|nue"
)
_MEASURES = re.compile(r"rain|precip|temp|area|elev|altitude|radiation|gdd|weight")
_USES = re.compile(r"cal(ib.*)?|eval.*|val(id.*)?|train.*|test.*|")
_FUTURE = r"ssp ?\d(?:-?\d\.?\d)?(?:-over)?|rcp ?\d[.p_]?\d"
_PAST = r"hist(?:orical)?|obsclim|baseline"
_AS_OBSERVED = re.compile(
    rf"{_PAST}|base|ref(erence)?|current|present|past|control|ambient|default|observed|obs|co2"
    r"|histsoc|\+?0( ?°?[ck])?|agmerra|agcfsr|watch.*|wfdei.*|gswp3.*|era5.*|princeton|pgfv2|0xxx"
)
_CHANGES = re.compile(r"warming|delta.*|.*(change|shift|sensitivity|socioeconomics)|climate|co2")
_PATH_WORDS = {
    SCENARIO: rf"{_FUTURE}|{_PAST}|picontrol|counterclim",
    CLIMATE_MODEL: r"(?:gfdl|ipsl|mpi|mri|ukesm|hadgem|hadcm|miroc|noresm|canesm|cesm|ccsm|cnrm"
    r"|ec-earth|access-(?:cm|esm)|csiro-mk|giss|inm-?cm|bcc-csm|taiesm|cmcc)\d*"
    r"(?:-(?:esm|cm|mk)\w{0,3}?(?![a-z0-9])|-(?:[lmh]r|ll|mm|es|cc|chem|[me]|veg|\d+)(?![a-z0-9]))*",
    IRRIGATION: r"firr|noirr|rainfed|irrigated",
}
_IN_PATH = re.compile(
    rf"(?<![a-z0-9])(?:{'|'.join(f'(?P<{n}>{words})' for n, words in _PATH_WORDS.items())})"
    r"(?![a-z0-9])",
    re.IGNORECASE,
)


def meaning(heading: str) -> str:
    """What the headings of one attribute share, whichever table they stand in.

    >>> [meaning(heading) for heading in ("GCM", "Climate model", "N rate (kg/ha)", "lat")]
    ['climate_model', 'climate_model', 'nrate', 'latitude']
    """
    word = key(split_unit(heading)[0]) or heading
    return next((name for name, words in _SYNONYMS.items() if re.fullmatch(words, word)), word)


def is_factor_name(heading: str) -> bool:
    """Whether a heading can only be a factor's, and never a result's."""
    word = meaning(heading)
    known = word in _SYNONYMS or word in _CASE_HEADINGS or bool(_OTHER_FACTORS.fullmatch(word))
    return known or is_treatment(heading, surely=True)


def may_be_treatment(heading: str) -> bool:
    """Whether a heading is often a treatment's, though N may be a count, and cv a spread."""
    return meaning(heading) in ("n", "cv") or is_treatment(heading)


def is_setting(heading: str) -> bool:
    """Whether a heading is one of a scenario, a climate model or a treatment."""
    return meaning(heading) in (SCENARIO, CLIMATE_MODEL) or is_treatment(heading, surely=True)


def names_the_trial(heading: str) -> bool:
    """Whether a heading is one like site, year or cultivar, which observations always state."""
    return (word := meaning(heading)) in _CASE_HEADINGS | {*COORDINATES} and word != SCENARIO


def counts_replicates(heading: str) -> bool:
    return bool(_REPLICATES.fullmatch(meaning(heading)))


def is_remark(heading: str) -> bool:
    """Whether a column holds remarks, row numbers or a part of a time, and so is no attribute."""
    return bool(_REMARKS.fullmatch(key(heading)))


def is_result_name(heading: str) -> bool:
    """Whether a heading sounds like something that a crop model computes."""
    return bool(_RESULTS.search(meaning(heading))) and not is_treatment(heading)


def only_describes(heading: str, levels: Sequence[object]) -> bool:
    """Whether an attribute is a covariate even if its levels repeat: a measure, or a case's use."""
    if all(isinstance(level, str) for level in levels):
        return all(_USES.fullmatch(key(str(level))) for level in levels)
    word = meaning(heading)
    return word in COORDINATES or bool(_MEASURES.search(word) and not _CHANGES.fullmatch(word))


def observed_levels(factor: str, levels: Sequence[str]) -> list[str]:
    """The levels of a factor that an observation belongs to, if it doesn't state one.

    >>> observed_levels("ssp", ["historical", "ssp585"]), observed_levels("gcm", ["GFDL", "MPI"])
    (['historical'], ['GFDL', 'MPI'])
    >>> observed_levels("N rate", ["0", "100"]), observed_levels("ssp", ["585"])
    ([], [])
    """
    word = meaning(factor)
    real = [level for level in levels if not level or _AS_OBSERVED.fullmatch(level.lower())]
    if word == CLIMATE_MODEL:
        return real or list(levels)
    if word in ("period", "horizon", "timeslice"):
        return real or [level for level in levels if re.match(r"19\d\d|20[01]\d", level)]
    future = word == SCENARIO and re.fullmatch(rf"(?i){_FUTURE}|\d\.?\d\d?", levels[0])
    if len(levels) == 1 and not future:
        return list(levels)
    return real if word == SCENARIO or _CHANGES.fullmatch(word) else []


def levels_in(name: str) -> dict[str, str]:
    """The scenario, climate model and watering that a file's or folder's name tells.

    >>> levels_in("APSIM_MPI-ESM1-2-HR_ssp585")
    {'climate_model': 'MPI-ESM1-2-HR', 'scenario': 'ssp585'}
    """
    return {str(match.lastgroup): match[0] for match in _IN_PATH.finditer(name)}
