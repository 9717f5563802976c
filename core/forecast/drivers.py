"""Predictors in plain words: what a variable measures, and drivers such as "July rain"."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from stook.core.model.arrays import Floats
from stook.core.model.panels.months import month_of
from stook.core.model.panels.panel import Predictor

_MONTH, _YEAR = 5, 52  # weeks, at most


@dataclass(frozen=True)
class Quantity:
    """What a variable measures."""

    words: str
    kind: str = ""
    """rain, heat, soil water or vegetation; empty if it is none of these, or unknown."""
    harsh: int = 0
    """1 if more of it is hotter or drier, and -1 if it is wetter or greener."""
    has_zero: bool = False
    """Whether 0 means none of it, so that a percent of normal makes sense."""
    adds_up: bool = False
    """Whether its weeks have a running total."""


_STATISTIC, _UNIT = "(?:sum|avg|mean|total)?", "(?:sum|avg|mean|total)?(?:mm|cm|in|c|degc|pct)?"
_QUANTITIES = {
    "rain(fall)?|prec(ip(itation)?)?|prcp|pcpn|ppt|prectotcorr": Quantity(
        "rain", "rain", -1, has_zero=True, adds_up=True
    ),
    "e?gdd|(growing)?degreedays": Quantity("heat", "heat", 1, has_zero=True, adds_up=True),
    "t(avg|mean|as|2m)|temp(erature)?": Quantity("temperature", "heat", 1),
    "t(as|2m)?max|maxtemp": Quantity("daytime temperature", "heat", 1),
    "t(as|2m)?min|mintemp": Quantity("night temperature", "heat", 1),
    "heatd(ays)?|hotdays": Quantity("hot days", "heat", 1, adds_up=True),
    "frostd(ays)?": Quantity("frost days", harsh=-1, adds_up=True),
    "soil(water|moisture)|prcnawhc": Quantity("soil water", "soil water", -1, has_zero=True),
    "ssm": Quantity("surface soil water", "soil water", -1, has_zero=True),
    "rsm": Quantity("root-zone soil water", "soil water", -1, has_zero=True),
    "waterdeficit|(?<=avg)si": Quantity("water stress", "soil water", 1),
    "cwb": Quantity("water balance", harsh=-1),
    "s?rad(iation)?": Quantity("radiation", harsh=1, has_zero=True),
}
_ACRONYM = re.compile(r"\b(ndvi|ndwi|fa?par|evi|lai|vci|vhi|savi|gcvi|sif|gpp)\b", re.IGNORECASE)


def quantities(predictors: Sequence[Predictor]) -> dict[str, Quantity]:
    """What each variable measures. One that is unknown, or has a namesake, goes by its own name.

    >>> from stook.core.model.panels.panel import name_predictors
    >>> found = quantities(name_predictors(["SumPcpn28", "ndvi_28", "grain_price"]))
    >>> [quantity.words for quantity in found.values()]
    ['rain', 'NDVI', 'grain price']
    """
    found = {p.variable: p for p in predictors}
    known = {variable: _quantity(p) for variable, p in found.items()}
    uses = Counter(quantity.words for quantity in known.values())
    return {v: q if uses[q.words] == 1 else replace(q, words=v) for v, q in known.items()}


def _quantity(predictor: Predictor) -> Quantity:
    key = re.sub(r"[\W_]", "", predictor.variable.lower())
    for names, quantity in _QUANTITIES.items():
        if re.fullmatch(f"{_STATISTIC}(?:{names}){_UNIT}", key):
            return quantity
    words = predictor.variable.replace("_", " ")
    if predictor.is_vegetation:
        words = _ACRONYM.sub(lambda match: match[0].upper(), words)
        return Quantity(words, "vegetation", -1, has_zero=True)
    return Quantity(words)


def periods(predictors: Sequence[Predictor]) -> list[str]:
    """The month, or months, that each predictor is of; empty for one that is not dated."""
    last = max((p.week for p in predictors if p.first is not None), default=0)

    def month(week: int) -> str:
        return "previous " * (week + _YEAR - _MONTH < last) + month_of(week)

    def period(p: Predictor) -> str:
        if p.first is None:
            return ""
        if p.week - p.first < _MONTH:
            return month((p.first + p.week + 1) // 2)
        return f"{month(p.first)}–{month_of(p.week)}"

    return list(map(period, predictors))


def driver_names(predictors: Sequence[Predictor]) -> list[str]:
    """The driver that each predictor is part of.

    >>> from stook.core.model.panels.panel import name_predictors
    >>> driver_names(name_predictors(["SumPcpn27", "SumPcpn30", "GDD_May_Jul", "nino34"]))
    ['July rain', 'July rain', 'May–July heat', 'nino34']
    """
    measured = quantities(predictors)
    pairs = zip(periods(predictors), predictors, strict=True)
    return [f"{period} {measured[p.variable].words}".strip() for period, p in pairs]


def drivers_of(
    effects: Mapping[str, Floats], predictors: Sequence[Predictor], regions: Sequence[str]
) -> pd.DataFrame:
    """region, driver, effect and variable, from the effects of the predictors that were used."""
    keys = {
        p.name: (driver, p.variable)
        for p, driver in zip(predictors, driver_names(predictors), strict=True)
    }
    named = [keys.get(name, (name, name)) for name in effects]
    index = pd.MultiIndex.from_tuples(named, names=["driver", "variable"])
    each = pd.DataFrame(list(effects.values()), index, pd.Index(regions, name="region"), float)
    sums = each.groupby(["driver", "variable"], sort=False).sum(min_count=1)
    rows = sums.melt(ignore_index=False, value_name="effect").dropna().reset_index()
    return rows[["region", "driver", "effect", "variable"]]


def mean_effects(drivers: pd.DataFrame, weights: pd.Series) -> pd.DataFrame:
    """driver, effect and variable for regions together, the largest effect first.

    `weights` is indexed by region. A driver that a region's forecast doesn't use adds 0 there.
    """
    own = drivers[drivers["region"].isin(weights.index)]
    parts = own.assign(
        effect=own["effect"] * (weights / weights.sum()).loc[own["region"]].to_numpy()
    )
    sums = parts.groupby(["driver", "variable"], as_index=False)["effect"].sum()
    return sums.sort_values("effect", key=abs, ascending=False)[["driver", "effect", "variable"]]
