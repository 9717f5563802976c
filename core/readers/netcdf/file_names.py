"""What the names of ISIMIP's and GGCMI's files tell, also when people have added words to them.

ISIMIP 2b, 3b   lpjml_gfdl-esm4_w5e5_ssp585_2015soc_default_yield-mai-firr_global_annual_…
ISIMIP 2a, 3a   lpjml_gswp3-w5e5_obsclim_2015soc_default_yield-mai-firr_global_annual-gs_…
Fast Track      epic_hadgem2-es_rcp2p6_ssp2_co2_firr_yield_whe_annual_2005_2099
GGCMI 1         pdssat_agmerra_hist_default_noirr_yield_mai_annual_1980_2010
GGCMI 2         lpjml_agmerra_fullharm_yield_mai_global_annual_1980_2010_C360_T0_W0_N200_A0
"""

import functools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from stook.core.readers.plain.factors import CLIMATE_MODEL, IRRIGATION, SCENARIO, levels_in
from stook.core.readers.plain.headings import MODEL_NAMES

CROP = "crop"
CROPS = (
    r"[sw]wh|whe|mai|soy|ri[c12]|bar|bea|cas|cot|euc|mgr|mil|mis|nut|oat|pea|pop|pot|rap|rye|sg[bc]"
    r"|sor|su[gn]"
)
_WATERING = "(?P<water>firr|cirr|noirr)"
_SUBJECTS = [
    re.compile(
        rf"_(?P<variable>[a-z0-9]+)-(?P<crop>{CROPS})-{_WATERING}(?P<more>-[a-z]+)?(?![a-z])"
    ),
    re.compile(rf"(?:_{_WATERING})?_(?P<variable>[a-z0-9-]+)_(?P<crop>{CROPS})(?P<more>)(?![a-z])"),
]
_SCENARIO = re.compile(
    r"hist(orical|-nat)?|picontrol|(obs|counter|spin|trans|ctrl)clim|rcp\dp?\d|ssp\d{3}(-over)?"
)
_REANALYSIS = re.compile(
    r"(gswp3|20crv3|watch|wfdei|princeton|pgfv2|agmerra|agcfsr|erai|grasp|cfsr).*"
)
_ADJUSTMENT = re.compile(r"ewembi.*|w5e5|nobc|wfd")
_DETAILS = {
    "socioeconomics": re.compile(r"\w*soc(-?\w+)*(\+\w+)?|ssp\d"),
    "harmonisation": re.compile(r"fullharm|harmnon"),
    "sensitivity": re.compile(r"default|\w*co2|2015gs|\w+fert|1901irr|nowatermgt|\w+ndep"),
}
_DISTURBED = re.compile(r"_c(\d+)_t(-?\d+)_w(-?\d+|inf)_n(\d+|na)_a(\d)")
_DISTURBANCES = ("co2", "warming", "rain_change", "nitrogen", "adaptation")
_YEARS = re.compile(r"_(\d{4})_(\d{4})(?!\d)")


@dataclass(frozen=True)
class RunName:
    model: str
    variable: str
    factors: dict[str, str]
    details: dict[str, str]
    """Settings that modellers choose for themselves, and that differ between past and future."""
    years: tuple[int, ...]


@functools.lru_cache(2**14)
def parsed(path: str) -> RunName | None:
    """What a file's name tells, or None if it follows no known scheme.

    >>> name = parsed("my_lpjml_miroc5_ewembi_rcp60_2005soc_co2_yield-whe-firr_EU_2006_2099.nc4")
    >>> name.model, list(name.factors.values())
    ('lpjml', ['miroc5', 'rcp60', 'firr', 'whe'])
    """
    name = path.rpartition("/")[2].lower()
    subject = next(filter(None, (scheme.search(name) for scheme in _SUBJECTS)), None)
    if not (subject and re.search(r"\.nc4?$", name)):
        return None
    words = name[: subject.start()].split("_")
    scenario = next((at for at, w in enumerate(words) if at > 1 and _SCENARIO.fullmatch(w)), None)
    disturbed = _DISTURBED.search(name)
    if scenario is None and not disturbed:
        return None
    forcing = _forcing(words[: scenario or -1])
    if forcing < 1:
        return None
    factors = {CLIMATE_MODEL: words[forcing], SCENARIO: words[scenario] if scenario else ""}
    factors |= {IRRIGATION: subject["water"], CROP: subject["crop"]}
    factors |= zip(_DISTURBANCES, disturbed.groups() if disturbed else (), strict=False)
    details = {}
    for word in [*words[forcing + 1 :], (subject["more"] or "")[1:]]:
        if detail := next((d for d, known in _DETAILS.items() if known.fullmatch(word)), None):
            of_ggcmi = word == "default" and (subject.re is _SUBJECTS[1] or subject["more"])
            details["harmonisation" if of_ggcmi else detail] = word
    model = next(filter(MODEL_NAMES.search, words[:forcing]), words[forcing - 1])
    years = _YEARS.search(name, subject.end())
    stated = {factor: level for factor, level in factors.items() if level}
    return RunName(
        model,
        subject["variable"],
        stated,
        details,
        tuple(map(int, years.groups())) if years else (),
    )


def _forcing(words: list[str]) -> int:
    """Which of the words before the scenario is the climate model, or the observed climate."""
    known = (
        at
        for at, word in enumerate(words)
        if at and (_REANALYSIS.fullmatch(word) or CLIMATE_MODEL in levels_in(word))
    )
    return next(known, len(words) - 1 - bool(words and _ADJUSTMENT.fullmatch(words[-1])))


def telling_details(names: Sequence[RunName]) -> set[str]:
    """The details in which two files differ that otherwise name the same runs."""
    telling = set()
    for detail in _DETAILS:
        levels = defaultdict(set)
        for name in names:
            levels[name.model, name.variable, name.years, *name.factors.values()].add(
                name.details.get(detail)
            )
        telling |= {detail} if any(len(found) > 1 for found in levels.values()) else set()
    return telling


def unlike_details(names: Sequence[RunName]) -> set[str]:
    """The details in which the models differ under one scenario."""
    levels = defaultdict(set)
    for name in names:
        for detail, level in name.details.items():
            levels[detail, name.factors.get(SCENARIO)].add(level)
    return {detail for (detail, _), found in levels.items() if len(found) > 1}
